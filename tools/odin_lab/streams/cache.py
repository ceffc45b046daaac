"""Results of other libraries' methods, kept on disk because they take minutes and never change."""

import zipfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import numpy as np

from agent.output import whole_file
from odin_lab.streams.model import Outcome

FORMAT = 1  # part of every key, so that another release's entries are neither read nor overwritten

Timed = tuple[Outcome, float]  # with its processor time


def cached(folder: Path, library: str, key: object, run: Callable[[], Timed]) -> Timed:
    """`key` holds the method's name and all its input."""
    import joblib

    path = folder / f"{joblib.hash((FORMAT, library, version(library), key), coerce_mmap=True)}.npz"
    try:
        with np.load(path) as kept:
            return Outcome(kept["predictions"], kept.get("models"), int(kept["size"])), float(kept["seconds"])
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # not there yet, or damaged
        folder.mkdir(parents=True, exist_ok=True)
    outcome, seconds = run()
    arrays = {"predictions": outcome.predictions} | (
        {} if outcome.models is None else {"models": outcome.models}
    )
    with whole_file(path) as file:
        np.savez_compressed(file, allow_pickle=False, size=outcome.size, seconds=seconds, **arrays)
    return outcome, seconds
