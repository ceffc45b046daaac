"""The files on a stick. All lie in one folder, and what they are is decided by what they hold."""

import os
import re
from contextlib import suppress
from pathlib import Path

from agent.errors import UserError
from agent.upstream.envelope import HEAD, MAX_BYTES, TAG_BYTES, Kind, named_gateway, sender

SUFFIXES = {Kind.BUNDLE: ".bundle", Kind.RECEIPT: ".receipt", Kind.SNAPSHOT: ".models"}


def file_name(data: bytes, kind: Kind) -> str:
    """A name for a sealed message that FAT accepts, and that no other message has in any letter case."""
    return f"{_stem(sender(data, kind).gateway)}-{data[-TAG_BYTES:].hex()[:16]}{SUFFIXES[kind]}"


def is_named_for(path: Path, gateway: str) -> bool:
    return bool(re.fullmatch(rf"\.?{_stem(gateway)}-[0-9a-f]{{16}}\..+", path.name.lower()))


def _stem(gateway: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", gateway.lower()).strip("-")[:24] or "gateway"


def files(folder: Path, kind: Kind) -> list[Path]:
    """Hidden files are left out: they are half-written, or a Mac's notes about the real ones."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder: is the stick mounted?")
    named = (path for path in folder.iterdir() if path.suffix.lower() == SUFFIXES[kind])
    return sorted(path for path in named if not path.name.startswith(".") and path.is_file())


def read(path: Path) -> bytes:
    """No more than it takes to see that a file is too large."""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_BYTES + 1))


def write(folder: Path, data: bytes, kind: Kind) -> Path:
    """The file has its name only once it is whole, and is on the stick when this returns."""
    path = folder / file_name(data, kind)
    partial = path.with_name(f".{path.name}.part")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    with suppress(OSError):  # not every file system can flush a folder
        os.fsync(descriptor)
    os.close(descriptor)
    return path


def gateway_of(path: Path) -> str | None:
    """Whose file this says it is, if anyone's. Others' bundles need not be read through."""
    with path.open("rb") as file:
        return named_gateway(file.read(HEAD.size + 255))
