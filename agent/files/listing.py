"""Which files to read, of the files and folders that are named."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent.errors import UserError
from agent.files.text import open_bytes

OWN_OUTPUT = re.compile(  # how our results and history begin, in CSV and in JSON Lines
    rb"time,(sensor,pm25,level,source|since,sensor,kind),"
    rb'|{"time":"[^"]+Z",("sensor":".*,"level":|"since":"[^"]+Z","sensor":)'
)
NOT_FOR_US = ("System Volume Information", "$RECYCLE.BIN", "__MACOSX", "lost+found")


def list_files(paths: Iterable[Path]) -> dict[Path, bool]:
    """Every file, once, and whether it was named itself. Folders give all below them but hidden files."""
    found: dict[tuple[int, int], tuple[Path, bool]] = {}
    for path in paths:
        if not path.exists():
            raise UserError(f"{path}: no such file or folder")
        if not path.is_dir() and not path.is_file():
            raise UserError(f"{path} is a pipe or device: save its content to a file first")
        for file in _walk(path) if path.is_dir() else [path]:
            status = file.stat()
            if file is path or (status.st_dev, status.st_ino) not in found:
                found[status.st_dev, status.st_ino] = file, file is path
    return dict(sorted(found.values()))


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in NOT_FOR_US]
        paths = (Path(parent, name) for name in files if not name.startswith("."))
        yield from (path for path in paths if path.is_file() and not _is_result(path))


def _is_result(path: Path) -> bool:
    """An earlier run's output, lying in the folder of its inputs."""
    with open_bytes(path) as (stream, _):
        return bool(OWN_OUTPUT.match(stream.read(2000)))
