"""The readings of the step that is still open, summed sensor by sensor."""

from array import array
from collections.abc import Sequence
from typing import Any

from agent import grid
from agent.core import MISSING, set_aside
from agent.settings.sensors import Sensor
from agent.store import ABSENT
from firmware_bridge.reading import Reading

LARGEST = 1e8  # what is kept of an absurd value; in tenths it still fits 32 bits


class Sums:
    """The usable readings of one sensor or, while there is none, those set aside."""

    __slots__ = ("aside", "count", "total", "values")

    def __init__(
        self, total: int = 0, count: int = 0, aside: int = MISSING, values: dict[str, list[int]] | None = None
    ) -> None:
        self.total = total
        self.count = count
        self.aside = aside
        self.values = values or {}  # name -> [thousandths, count]


class OpenStep:
    def __init__(self, number: int) -> None:
        self.number = number
        self.doubtful = False  # the clock was wrong during this step
        self.sums: dict[str, Sums] = {}

    def add(self, sensor: Sensor, raw: float, reading: Reading) -> None:
        sums = self.sums.get(sensor.name) or self.sums.setdefault(sensor.name, Sums())
        value = grid.calibrate(raw, sensor.slope, sensor.offset)
        if code := grid.check(raw, value) or (reading.flag and set_aside(reading.flag)):
            if sums.count:
                return
            sums.aside = min(sums.aside, code)
        else:
            if not sums.count:
                sums.values.clear()
            sums.total += int(grid.thousandths(value))
            sums.count += 1
        for name, number in (("raw", raw), *reading.values.items()):
            if not grid.is_missing(number):
                pair = sums.values.get(name) or sums.values.setdefault(name, [0, 0])
                if not -LARGEST < number < LARGEST:
                    number = LARGEST if number > 0 else -LARGEST
                pair[0] += int(grid.thousandths(number))
                pair[1] += 1

    def readings(self, names: Sequence[str]) -> "array[int]":
        """What the core is given."""
        found = map(self.sums.get, names)
        return array("i", [grid.step_reading(s.total, s.count, s.aside) if s else MISSING for s in found])

    def values(self, names: Sequence[str]) -> "dict[str, array[int]]":
        """The means of the other values, and of the uncalibrated reading as "raw"."""
        columns: dict[str, array[int]] = {}
        for place, sensor in enumerate(names):
            if sums := self.sums.get(sensor):
                for name, (total, count) in sums.values.items():
                    column = columns.get(name) or columns.setdefault(name, array("i", [ABSENT]) * len(names))
                    column[place] = grid.step_reading(total, count)
        return columns

    def save(self) -> list[Any]:
        sums = {name: [s.total, s.count, s.aside, s.values] for name, s in self.sums.items()}
        return [self.number, self.doubtful, sums]

    @classmethod
    def load(cls, saved: list[Any]) -> "OpenStep":
        step = cls(saved[0])
        step.doubtful = saved[1]
        step.sums = {name: Sums(*fields) for name, fields in saved[2].items()}
        return step
