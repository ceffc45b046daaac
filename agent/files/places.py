"""Sensor A of one site or gateway and sensor A of another must not be averaged as one."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count

import numpy as np

from agent.errors import UserError
from agent.files.model import Array, Readings
from agent.files.recording import Parsed, Recording
from agent.files.spool import Spool

MOST_PLACES = 100_000  # a column with more holds positions, not the names of places
NOWHERE = 0  # the number of an empty cell


class Places:
    """Notes where each row says its sensor is. A sensor may move, but is never in two places at one time."""

    def __init__(self, recording: Recording) -> None:
        self._names = recording.names
        self._numbers: dict[str, int] = defaultdict(count(NOWHERE + 1).__next__, {"": NOWHERE})
        # By heading. The rows may come in any order, so they are sorted as readings of a place's number.
        self._spools: dict[str, Spool] = defaultdict(lambda: Spool(recording.shelf))

    def add(self, columns: Mapping[str, list[str]], rows: Parsed, keep: Array) -> None:
        for heading, cells in columns.items():
            if len(self._numbers) < MOST_PLACES:
                numbers = np.fromiter(map(self._numbers.__getitem__, map(str.strip, cells)), np.int32)
                visits = Readings(rows.time, rows.sensors[:, 0], numbers, rows.others[:, :0])
                self._spools[heading].add(visits.take(keep & (numbers != NOWHERE)))

    def check(self) -> None:
        for window in (window for spool in self._spools.values() for window in spool.windows()):
            time, sensor, place, _ = window.take(np.argsort(window.sensor, kind="stable"))
            clashes = (np.diff(sensor) == 0) & (np.diff(time) == 0) & (np.diff(place) != 0)
            if clashes.any():
                at, places = clashes.argmax(), list(self._numbers)
                raise UserError(
                    f"the sensor {self._names[sensor[at]]!r} is at both {places[place[at]]!r} and "
                    f"{places[place[at + 1]]!r} at one time: give each its own name, choose the column of "
                    "names with --sensor-column, or export one gateway with `odin-hub export --gateway NAME`"
                )
