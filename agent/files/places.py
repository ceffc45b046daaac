"""Sensor A of one site, device or gateway and sensor A of another must not be averaged as one."""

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
    """Notes where each row says its sensor is. A sensor may move, but never gives two readings in two places
    at one time. The same reading twice is a copy: downloads overlap, and a site may be respelled between."""

    def __init__(self, recording: Recording) -> None:
        self._names = recording.names
        self._numbers: dict[str, int] = defaultdict(count(NOWHERE + 1).__next__, {"": NOWHERE})
        # By heading. The rows may come in any order, so they are sorted as readings whose value is a
        # place's number, and whose one other quantity is the PM2.5.
        self._spools: dict[str, Spool] = defaultdict(lambda: Spool(recording.shelf))

    def add(self, columns: Mapping[str, list[str]], rows: Parsed, keep: Array) -> None:
        for heading, cells in columns.items():
            if len(self._numbers) < MOST_PLACES:
                numbers = np.fromiter(map(self._numbers.__getitem__, map(str.strip, cells)), np.int32)
                first = np.arange(len(keep)), np.isnan(rows.values).argmin(axis=1)  # reading of each row
                pm25 = rows.values[first]
                visits = Readings(rows.time, rows.sensors[first], numbers, pm25[:, None])
                self._spools[heading].add(visits.take(keep & (numbers != NOWHERE) & ~np.isnan(pm25)))

    def check(self) -> None:
        for heading, spool in self._spools.items():
            for window in spool.windows():
                time, sensor, place, pm25 = window.take(np.argsort(window.sensor, kind="stable"))
                clashes = (np.diff(sensor) == 0) & (np.diff(time) == 0) & (np.diff(place) != 0)
                clashes &= np.diff(pm25[:, 0]) != 0
                if clashes.any():
                    at = clashes.argmax()
                    raise self._refusal(heading, self._names[sensor[at]], place[at : at + 2])

    def _refusal(self, heading: str, name: str, numbers: Array) -> UserError:
        first, second = (list(self._numbers)[number] for number in numbers)
        remedy = f"give each its own name, or take the names from --sensor-column {heading!r}"
        if heading == "gateway":
            remedy = "take one gateway at a time, with `odin-hub export --gateway NAME`"
        return UserError(f"the sensor {name!r} is at both {first!r} and {second!r} at one time: {remedy}")
