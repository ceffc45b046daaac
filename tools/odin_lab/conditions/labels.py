"""Weather for the periods that have no record, from the models that were active in them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.output import csv_text, iso_times, whole_file
from odin_lab.conditions.history import History
from odin_lab.conditions.relation import Lookup
from odin_lab.conditions.weather import Condition
from odin_lab.display import Figures, cell

BREAK = 3  # steps without rows that end a period
UNKNOWN = "unknown"


class Period(NamedTuple):
    start: int
    end: int  # the last step's time
    steps: int
    condition: str
    label: str  # UNKNOWN if no active model was ever seen beside a record
    share: float  # of the recorded steps under these models that had this level


def label_periods(history: History, condition: Condition) -> Iterator[Period]:
    known, steps = condition.levels >= 0, np.flatnonzero(condition.levels < 0)
    if not len(steps):
        return
    votes = np.zeros((len(steps), len(condition.labels)))
    for models in history.models.T:
        votes += Lookup(models[known], condition.levels[known], len(condition.labels))(models[steps])
    levels = np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
    shares, times = votes.max(axis=1) / np.maximum(votes.sum(axis=1), 1), history.times[steps]
    apart = (np.diff(steps) > 1) | (np.diff(times) > BREAK * np.median(np.diff(history.times)))
    for run in np.split(np.arange(len(steps)), np.flatnonzero(apart | (np.diff(levels) != 0)) + 1):
        label = [*condition.labels, UNKNOWN][levels[run[0]]]
        start, end = times[run[[0, -1]]].tolist()
        yield Period(start, end, len(run), condition.name, label, float(shares[run].mean()))


def write_labels(path: Path, periods: list[Period], found: Figures, inputs: Iterable[Path]) -> None:
    """Each row carries the cross-validated accuracy of such labels, so that none passes for a record."""
    starts, ends = (iso_times(np.array([period[at] for period in periods], np.int64)) for at in (0, 1))
    with whole_file(path, inputs) as file:
        file.write(b"start,end,condition,label,share,accuracy,majority\n")
        for start, end, period in zip(starts, ends, periods, strict=True):
            accuracy = found[period.condition]["accuracy"]
            shares = period.share, accuracy["all_models"], accuracy["majority"]
            cells = [start, end, csv_text(period.condition), csv_text(period.label), *map(cell, shares)]
            file.write(f"{','.join(cells)}\n".encode())
