"""The pipeline over recorded files: `replay` and `import`, and the same in memory for analysis.

table = read_table([Path("winter.csv")])
replayed = replay_table(table)
replayed.column("pm25")     # (steps, sensors), in tenths of a µg/m³
"""

from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.batch.fill import amended, fill
from agent.batch.steps import Calibrations, Steps, all_steps, find_step
from agent.core import COLUMNS, Detector, Event, Network, Options
from agent.files import ReadOptions, Report, list_files, read_files
from agent.files.model import Array


class Table(NamedTuple):
    """Readings on the grid. The steps are consecutive, except that a long silence is cut short."""

    names: list[str]  # sorted
    step: int  # seconds
    times: Array  # (steps,) seconds since 1970
    readings: Array  # (steps, sensors) int32: tenths of a µg/m³, MISSING, or the code of one set aside
    report: Report | None = None


class Replayed(NamedTuple):
    results: Array  # (steps, sensors, COLUMNS), row for row with the table
    events: list[Event]  # an event's time is `table.times[0] + event.step * table.step`
    network: Network

    def column(self, name: str) -> Array:
        return self.results[..., COLUMNS.index(name)]


def read_table(
    paths: Iterable[Path],
    options: ReadOptions | None = None,
    step: int | None = None,
    patience: int | None = None,
    calibrations: Calibrations | None = None,
) -> Table:
    """Read files and folders as `replay` does. `patience` is how many silent steps in a row are kept."""
    patience = Options().patience if patience is None else patience
    with read_files(list_files(paths), options or ReadOptions()) as recording:
        names, step = list(recording.spans()), step or find_step(recording)
        chunks = list(all_steps(recording, names, step, patience, calibrations or {}))
    numbers, readings = (np.concatenate([chunk[part] for chunk in chunks]) for part in (0, 1))
    return Table(names, step, numbers * step, readings, recording.report)


def replay_table(
    table: Table, options: Options | None = None, detector: Callable[[], Detector] | None = None
) -> Replayed:
    """Fill the table's gaps as `replay` does. To hide readings first, set them to MISSING."""
    network = Network(table.names, options, detector=detector)
    numbers = table.times // table.step
    edges = [0, *(np.flatnonzero(np.diff(numbers) != 1) + 1).tolist(), len(numbers)]
    runs = (Steps(numbers[low:high], table.readings[low:high]) for low, high in pairwise(edges))
    chunks = list(amended(fill(network, runs, table.step), table.names))
    events = [event for chunk in chunks for event in chunk.events]
    return Replayed(np.concatenate([chunk.results for chunk in chunks]), events, network)
