"""Results of other libraries' methods, kept on disk because they take minutes and never change."""

import zipfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import numpy as np

from agent.files.model import Array
from agent.output import whole_file

FORMAT = 1  # part of every key, so that another release's entries are neither read nor overwritten

Arrays = dict[str, Array]


def cached(folder: Path | None, library: str, key: object, compute: Callable[[], Arrays]) -> Arrays:
    """`key` holds the method's name and all its input. Without a folder or a library, nothing is kept."""
    if folder is None or not library:
        return compute()
    import joblib

    path = folder / f"{joblib.hash((FORMAT, library, version(library), key), coerce_mmap=True)}.npz"
    try:
        with np.load(path) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # not there yet, or damaged
        folder.mkdir(parents=True, exist_ok=True)
    arrays = compute()
    with whole_file(path, ()) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
    return arrays
