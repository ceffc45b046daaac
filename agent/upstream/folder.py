"""The files on a stick. All lie in one folder, and what they are is decided by what they hold."""

import os
import re
from pathlib import Path

from agent.errors import UserError
from agent.upstream.envelope import HEAD, MAX_BYTES, TAG_BYTES, Kind, named_gateway, sender

SUFFIXES = {Kind.BUNDLE: ".bundle", Kind.RECEIPT: ".receipt", Kind.SNAPSHOT: ".models"}


def file_name(data: bytes, kind: Kind) -> str:
    """A name for a sealed message that FAT accepts, and that no other message has in any letter case."""
    gateway = re.sub(r"[^a-z0-9]+", "-", sender(data, kind).gateway.lower()).strip("-")[:24]
    return f"{gateway or 'gateway'}-{data[-TAG_BYTES:].hex()[:16]}{SUFFIXES[kind]}"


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
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
    return path


def gateway_of(path: Path) -> str | None:
    """Whose file this says it is, if anyone's. Others' bundles need not be read through."""
    with path.open("rb") as file:
        return named_gateway(file.read(HEAD.size + 255))
