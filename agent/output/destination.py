"""Output files, which appear whole or not at all and never replace an input."""

import gzip
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from agent.errors import UserError


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a place that cannot or must not be written, before any work is done."""
    with suppress(FileNotFoundError):
        path.stat()  # a loop of links raises OSError here, and something worse in `resolve`
    if path.is_dir():
        raise UserError(f"{path} is a folder: name a file for the output")
    if not path.resolve().parent.is_dir():
        raise UserError(f"cannot write {path}: the folder {path.resolve().parent} does not exist")
    if path.is_file() and any(source.exists() and path.samefile(source) for source in inputs):
        raise UserError(f"{path} is an input and would be overwritten: choose another output")


@contextmanager
def whole_file(path: Path, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all, compressed if it ends in .gz. `-` is standard output."""
    with _destination(path, inputs) as file:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield file


@contextmanager
def _destination(path: Path, inputs: Iterable[Path]) -> Iterator[BinaryIO]:
    if str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    check_output(path, inputs)
    if path.exists() and not path.is_file():  # a pipe or device must not be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.partial")
    try:
        file = partial.open("xb")
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
    try:
        with file:
            if target.exists() and target.stat().st_mode != partial.stat().st_mode:
                partial.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
