"""What a method is given, and what it gives back."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from agent.core import Event
from agent.files.model import Array
from odin_lab.jobs import Workers

UNLABELLED = -1
CHUNK = 4096


class Stream(NamedTuple):
    features: list[str]
    values: Array  # (rows, features) float64; NaN is missing; a category is its code
    labels: Array  # (rows,) int32 from 0, or UNLABELLED
    classes: list[str]  # the labels' names
    categorical: tuple[int, ...] = ()  # positions in `features`
    context: Array | None = None  # (rows,) the true concept, which no method sees; -1 is unknown
    warm_up: float = 0.0  # the share of rows, at the start, that is not scored
    times: Array | None = None  # (rows,) when each row arrived, in any unit; NaN is unknown

    def rows(self) -> Iterator[list[Any]]:
        """Each row as the core takes it: floats, and strings for categories."""
        for start in range(0, len(self.values), CHUNK):
            for row in self.values[start : start + CHUNK].tolist():
                for at in self.categorical:
                    row[at] = row[at] if isnan(row[at]) else f"{row[at]:.0f}"
                yield row

    def dicts(self) -> Iterator[dict[str, Any]]:
        """Each row as River takes it, without its missing values."""
        complete = not np.isnan(self.values).any()
        for row in self.rows():
            pairs = zip(self.features, row, strict=True)
            yield dict(pairs) if complete else {name: x for name, x in pairs if x == x}  # not NaN


class Setup(NamedTuple):
    seed: int = 0
    detector: str | None = None  # one of detectors.DETECTORS; None is the method's own
    wanted: Array | None = None  # (rows,) the predictions that will be looked at; None is all
    progress: bool = False  # a slow method may draw a bar: no other is showing
    workers: Workers | None = None  # for a method that has parallel work of its own


class Outcome(NamedTuple):
    predictions: Array  # (rows,) each made before its row was learned; -1 is no answer
    models: Array | None = None  # (rows,) the active model after repairs; None is one model throughout
    size: int = 0  # bytes that the learner holds at the end; 0 is unknown
    events: Sequence[Event] = ()
    extra: Mapping[str, Any] | None = None  # further figures of the method's own, for JSON
