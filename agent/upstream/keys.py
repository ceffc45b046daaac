"""A gateway's key, and the file that holds it."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from agent.credentials import keep_private
from agent.errors import UserError

FORMAT = 1
KEY_FILE = "gateway.key"
SECRET_BYTES = 32
LONGEST_NAME = 60
LARGEST_FILE = 4096


@dataclass(frozen=True)
class Key:
    gateway: str
    secret: bytes = field(repr=False)
    url: str = ""  # where the hub that made the key is, for `init` to put in the settings

    @property
    def id(self) -> str:
        """Tells a gateway's keys apart. It is no secret."""
        return hashlib.sha256(b"odin key id" + self.secret).hexdigest()[:8]


def is_name(name: object) -> bool:
    return (
        isinstance(name, str)
        and 0 < len(name) <= LONGEST_NAME
        and name.isprintable()
        and name == name.strip()
    )


def new_key(gateway: str, url: str = "") -> Key:
    if not is_name(gateway):
        raise UserError(f"a gateway's name is 1 to {LONGEST_NAME} printable characters, not {gateway!r:.80}")
    return Key(gateway, os.urandom(SECRET_BYTES), url)


def write_key(path: Path, key: Key) -> None:
    """Make a new file that only its owner can read."""
    fields = {"format": FORMAT, "gateway": key.gateway, "secret": key.secret.hex(), "url": key.url}
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise UserError(f"{path} exists, and a key is never written over a file") from None
    with os.fdopen(descriptor, "w") as file:
        file.write(json.dumps(fields, indent=2) + "\n")
        file.flush()
        os.fsync(descriptor)


def read_key(path: Path) -> Key:
    with path.open("rb") as file:
        data = file.read(LARGEST_FILE)
    try:
        fields = json.loads(data)
        if fields["format"] > FORMAT:
            raise UserError(f"{path} is from a later release: upgrade odin-agent")
        key = Key(fields["gateway"], bytes.fromhex(fields["secret"]), fields.get("url", ""))
        if is_name(key.gateway) and len(key.secret) == SECRET_BYTES and isinstance(key.url, str):
            return key
    except (ValueError, TypeError, KeyError, RecursionError):
        pass  # the cause is left out: it could quote the secret
    raise UserError(f"{path} is not a gateway's key, or is damaged: `odin-hub add-gateway` writes one")


def load_key(directory: Path) -> Key:
    """The key of the gateway in `directory`."""
    path = directory / KEY_FILE
    if not path.exists():
        remedy = "make one with `odin-hub add-gateway`, and give it to `odin-agent init --key-file`"
        raise UserError(f"there is no {KEY_FILE} in {directory}: {remedy}")
    keep_private(path)
    return read_key(path)


def install_key(directory: Path, key: Key) -> None:
    """Make this the gateway's key, in place of any other."""
    new = directory / f"{KEY_FILE}.new"
    new.unlink(missing_ok=True)
    write_key(new, key)
    if os.geteuid() == 0:  # the service must be able to read it
        os.chown(new, directory.stat().st_uid, directory.stat().st_gid)
    new.replace(directory / KEY_FILE)
