"""Readings go in in any order and come out by time. Beyond a few megabytes they wait on disk."""

import math
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.files.model import SECOND, Array, Readings
from agent.grid import nearest_step

IN_MEMORY = 20 << 20
RUN = 1 << 17  # readings sorted at a time, and about as many are handed back at a time
STRIDE = 128  # every so many times of a run stay in memory, as its index


class Shelved(NamedTuple):
    """Where an array lies in the temporary file."""

    offset: int
    dtype: np.dtype[np.generic]
    size: int
    row: tuple[int, ...]  # the shape of each item


class Shelf:
    """Arrays put aside in a temporary file that has no name, so that nothing is left behind."""

    def __init__(self, folder: Path | None) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY, dir=str(folder) if folder else None)  # noqa: SIM115

    def put(self, array: Array) -> Shelved:
        offset = self._file.seek(0, 2)
        self._file.write(array.tobytes())
        return Shelved(offset, array.dtype, len(array), array.shape[1:])

    def get(self, place: Shelved, start: int = 0, stop: int | None = None) -> Array:
        stop = place.size if stop is None else min(stop, place.size)
        width = place.dtype.itemsize * math.prod(place.row)
        self._file.seek(place.offset + start * width)
        data = self._file.read((stop - start) * width)
        return np.frombuffer(data, place.dtype).reshape(stop - start, *place.row)

    def close(self) -> None:
        self._file.close()


class Spool:
    """An external sort: sorted runs on the shelf, read back a window of time at a time."""

    def __init__(self, shelf: Shelf) -> None:
        self.count = 0
        self._shelf = shelf
        self._waiting: list[Readings] = []
        self._sorted = 0
        self._runs: list[tuple[Array, list[Shelved]]] = []
        self._spans: list[tuple[int, int]] = []

    def add(self, readings: Readings) -> None:
        if len(readings.time):
            self._waiting.append(readings)
            self.count += len(readings.time)
            if self.count - self._sorted >= RUN // 2:
                self._flush()

    def windows(self, step: int = 1) -> Iterator[Readings]:
        """All readings in time order. Those of one step of `step` seconds stay together."""
        self._flush()
        if not self._runs:
            return
        firsts, lasts = np.array(self._spans).T
        marks = np.sort(np.concatenate([index for index, _ in self._runs]))[:: RUN // STRIDE]
        numbers = nearest_step(np.append(marks, lasts.max() + step * SECOND), step * SECOND)
        edges = sorted(set((numbers * step * SECOND - step * SECOND // 2).tolist()))
        for start, stop in pairwise(edges):
            runs = np.flatnonzero((firsts < stop) & (lasts >= start)).tolist()
            yield _by_time(Readings.join([self._slice(run, start, stop) for run in runs]))

    def _flush(self) -> None:
        if self._waiting:
            run = _by_time(Readings.join(self._waiting))
            self._runs.append((run.time[::STRIDE].copy(), [self._shelf.put(column) for column in run]))
            self._spans.append((run.time[0], run.time[-1]))
            self._waiting, self._sorted = [], self.count

    def _slice(self, run: int, start: int, stop: int) -> Readings:
        index, places = self._runs[run]
        low, high = np.searchsorted(index, [start, stop]).tolist()
        near = Readings(
            *(self._shelf.get(place, max(low - 1, 0) * STRIDE, high * STRIDE) for place in places)
        )
        return near.take(slice(*np.searchsorted(near.time, [start, stop])))


def _by_time(readings: Readings) -> Readings:
    if (readings.time[1:] >= readings.time[:-1]).all():
        return readings
    return readings.take(np.argsort(readings.time, kind="stable"))
