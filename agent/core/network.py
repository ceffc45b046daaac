"""A network of sensors, each of which is estimated from the others whenever it has no good reading."""

from array import array

from agent.core.checkpoint import Reader, Transfer, Writer
from agent.core.fixed import copy, ints, log_of, reading_of
from agent.core.history import Event
from agent.core.levels import level_of
from agent.core.options import Options
from agent.core.recipe import Recipe
from agent.core.scales import (
    ABSENT,
    AMEND_REACH,
    COLUMNS,
    DOUBTED,
    FLAGS,
    GOOD,
    INFERRED,
    LARGEST,
    MAX_READING,
    MAX_SENSORS,
    MEASURED,
    MISSING,
    NOBODY,
    NONE,
    ONE,
    RANGE,
)
from agent.core.sensor import Sensor
from agent.core.tables import check_width, flat_ints
from agent.core.town import Town

MAGIC = b"ODNN"
WIDTH = len(COLUMNS)
LAST_FLAG = len(FLAGS) - 1

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from agent.core.detector import Detector


class Network:
    """Readings are integer tenths of µg/m³. Each step leaves a row of COLUMNS for each sensor in `results`.

    >>> from array import array
    >>> network = Network(["bridge", "school"])
    >>> for minute in range(300):
    ...     network.step(array("i", [100 + minute, 110 + minute]), minute)
    >>> network.step(array("i", [400, MISSING]), 300)
    >>> pm25, level, source, low, high, model, flag = network.results[7:]
    >>> low <= 410 <= high, level, source == INFERRED
    (True, 2, True)
    """

    def __init__(
        self,
        names: "Iterable[str]",
        options: "Options | None" = None,
        detector: "Callable[[], Detector] | None" = None,
    ) -> None:
        """`detector` makes each sensor's drift detector, in place of the one that the options name."""
        self.make_detector: Any = detector
        self.options = options or Options()
        self.starts = _level_starts(self.options)
        self.ticks = 0  # steps as the learners count them: a long silence counts as a short one,
        self.leaps: Any = 0  # and the rest of it is here, as an integer of any size
        self.minute = -1
        self.taken: list[Event] = []
        self.names: list[str] = []
        self.ranked: list[str] = []  # the names in order; `sensors` follows it
        self.sensors: list[Sensor] = []
        self._arrange(list(names), {})

    def _arrange(self, names: "list[str]", renamed: "dict[str, str]") -> None:
        """Make the network hold these sensors. Those it has already keep what they have learned."""
        if len(names) > MAX_SENSORS:
            raise ValueError(f"a network holds at most {MAX_SENSORS} sensors, not {len(names)}")
        if len(set(names)) < len(names) or not all([isinstance(name, str) for name in names]):  # noqa: C419
            raise ValueError("every sensor needs a name of its own, as text")
        self._collect_events()
        ranked = sorted(names)
        ranks = {name: rank for rank, name in enumerate(ranked)}
        moved = [ranks.get(renamed.get(name, name), NOBODY) for name in self.ranked]
        kept = {rank: self.sensors[old] for old, rank in enumerate(moved) if rank != NOBODY}
        for rank in kept:
            _renumber(kept[rank], moved)
        self.sensors = [kept.get(rank) or self._new_sensor() for rank in range(len(names))]
        self.names = names
        self.ranked = ranked
        columns = {name: column for column, name in enumerate(names)}
        self.columns = array("i", [columns[name] for name in ranked])
        self.wanted = ints(len(names), 1)  # by rank
        self.town = Town(len(names))
        self.cells = self.results = ints(len(names) * WIDTH, MISSING)

    def _new_sensor(self) -> Sensor:
        sensor: Sensor = Sensor(self.options)
        if self.make_detector is not None:
            sensor.method.learner.detector = self.make_detector()
        return sensor

    @property
    def clock(self) -> int:
        """The number of steps so far, skipped ones included."""
        return int(self.leaps + self.ticks)

    def add(self, name: str) -> None:
        self._arrange(self.names + [name], {})  # noqa: RUF005 (MicroPython)

    def remove(self, name: str) -> None:
        self._named(name)
        self._arrange([other for other in self.names if other != name], {})

    def rename(self, old: str, new: str) -> None:
        self._named(old)
        self._arrange([new if name == old else name for name in self.names], {old: new})

    def estimate_only(self, names: "list[str]") -> None:
        """Give results for these sensors alone. Theirs stay the same; the others are only neighbours."""
        self.wanted = array("i", [name in names for name in self.ranked])

    def set_breakpoints(self, breakpoints: "tuple[int, ...]") -> None:
        self.options = self.options.replace(breakpoints=breakpoints)
        self.starts = _level_starts(self.options)
        for rank in range(self.town.size):
            self._sensor(rank).method.set_breakpoints(self.options.breakpoints)
            self._sensor(rank).levels.set_breakpoints(self.options.breakpoints)

    def _named(self, name: str) -> Sensor:
        if name not in self.ranked:
            raise ValueError(f"there is no sensor named {name!r}")
        return self._sensor(self.ranked.index(name))

    def _sensor(self, rank: int) -> Sensor:
        return self.sensors[rank]

    def step(self, readings: "Any", minute: int) -> None:
        """One reading for each of `names`, or MISSING, or a `set_aside` code; and the minute of the day."""
        if len(readings) != self.town.size:
            raise ValueError(f"expected {self.town.size} readings, got {len(readings)}")
        row: array[int] = readings if type(readings) is array else flat_ints(readings)
        self._step(row, 0, minute)

    def run(self, readings: "Any", minutes: "Any") -> "array[int]":
        """`step` for each row of a numpy or ulab table. Returns all the results, one after the other."""
        check_width(readings, self.town.size, "readings")
        table: array[int] = flat_ints(readings)
        times: array[int] = flat_ints(minutes)
        size = self.town.size
        if len(table) != len(times) * size:
            raise ValueError(f"expected {len(times)} rows of {size} readings, got {len(table)} readings")
        results = ints(len(table) * WIDTH)
        cells: array[int] = results
        for row in range(len(times)):
            if self._step(table, row * size, times[row]):
                self._collect_events()
            copy(self.cells, 0, cells, row * size * WIDTH, size * WIDTH)
        return results

    def skip(self, steps: int) -> None:
        """Let steps pass in which nobody reports, at no cost."""
        if steps < 0:
            raise ValueError("cannot skip backwards")
        self._collect_events()
        counted = min(steps, AMEND_REACH)
        self.ticks = (self.ticks + counted) & LARGEST
        self.leaps += steps - counted
        self.minute = -1
        for rank in range(self.town.size):
            self._sensor(rank).skip(min(steps, LARGEST))

    def _step(self, readings: "array[int]", at: int, minute: int) -> bool:
        """True if there are events to take."""
        minute %= 1440
        self._judge(readings, at, (minute - self.minute) % 1440 if self.minute >= 0 else 0)
        self.minute = minute
        eventful = False
        for rank in range(self.town.size):
            if not self.wanted[rank]:
                continue
            sensor: Sensor = self._sensor(rank)
            sensor.step(self.town, rank, minute, self.ticks)
            column = self.columns[rank]
            self._report(sensor, readings[at + column], column * WIDTH)
            eventful = eventful or sensor.method.learner.history.count > 0
        self.ticks = (self.ticks + 1) & LARGEST
        return eventful

    def _judge(self, readings: "array[int]", at: int, minutes: int) -> None:
        """Leave in the town only the readings that models may see."""
        town = self.town
        for rank in range(town.size):
            reading = readings[at + self.columns[rank]]
            witness = 0 <= reading <= MAX_READING and not self._sensor(rank).health.is_frozen(reading)
            town.logs[rank] = log_of(reading) if witness else ABSENT
        town.sort()
        for rank in range(town.size):
            sensor: Sensor = self._sensor(rank)
            reading = readings[at + self.columns[rank]]
            sensor.health.wait(minutes)
            if 0 <= reading <= MAX_READING:
                log = log_of(reading) if town.logs[rank] == ABSENT else town.logs[rank]
                sensor.verdict = sensor.health.check(reading, log, town.lower_median(rank))
            else:
                sensor.verdict = MISSING - reading if MISSING - LAST_FLAG <= reading <= MISSING else RANGE
        for rank in range(town.size):
            if self._sensor(rank).verdict != GOOD:
                town.logs[rank] = ABSENT
        town.drop_absent()

    def _report(self, sensor: Sensor, reading: int, at: int) -> None:
        pm25 = low = high = level = MISSING
        source = NONE
        if reading >= 0 and (sensor.verdict == GOOD or sensor.verdict == DOUBTED):
            source = MEASURED
            pm25 = reading
        elif sensor.has_estimate():
            source = INFERRED
            pm25 = reading_of(sensor.log)
            low = reading_of(sensor.log - sensor.below - sensor.drift())
            high = reading_of(sensor.log + sensor.above + sensor.drift())
        if source != NONE:
            level = level_of(pm25, self.starts)
        self.cells[at] = pm25
        self.cells[at + 1] = level
        self.cells[at + 2] = source
        self.cells[at + 3] = low
        self.cells[at + 4] = high
        self.cells[at + 5] = sensor.method.learner.model()
        self.cells[at + 6] = max(sensor.verdict, GOOD)

    def _collect_events(self) -> None:
        for rank in range(len(self.sensors)):
            history = self._sensor(rank).method.learner.history
            if history.count:
                self.taken.extend(history.take(self.ranked[rank], self.leaps))

    def take_events(self) -> "list[Event]":
        """The events since the last call. Each sensor's are in order."""
        self._collect_events()
        events = self.taken
        self.taken = []
        return events

    def describe(self, name: str) -> "dict[str, Any]":
        """A sensor's state. `error` and `coverage` are percentages, from its rehearsals."""
        sensor: Sensor = self._named(name)
        learner = sensor.method.learner
        interval = sensor.interval
        seats = [sensor.neighbours.sensors[slot] for slot in range(1, sensor.neighbours.slots)]
        following = learner.repository.likely_next(learner.active)
        tried = interval.rehearsed >= 50
        return {
            "model": learner.model(),
            "next": None if following == NOBODY else following,
            "models": sorted([model for model in learner.repository.ids if model >= 0]),
            "neighbours": sorted([self.ranked[rank] for rank in seats if rank != NOBODY]),
            "flag": FLAGS[max(sensor.verdict, GOOD)],
            "gap": sensor.age,
            "error": ((interval.error >> 8) * 69 + ONE // 2) // ONE if tried else None,  # ln 2 is 0.69
            "coverage": (interval.covered * 100 + (1 << 19)) >> 20 if tried else None,
        }

    def _transfer(self, io: Transfer) -> None:
        self.ticks = io.number(self.ticks, 0, LARGEST)
        self.leaps = io.number(self.leaps & LARGEST, 0) + (io.number(self.leaps >> 29, 0) << 29)
        self.minute = io.number(self.minute, -1, 1439)
        for rank in range(self.town.size):
            self._sensor(rank).transfer(io, self.town.size)

    def save(self) -> bytes:
        """The state, without events that wait to be taken. Loaded, it goes on exactly as this one does."""
        writer = Writer(MAGIC)
        writer.options(self.options)
        writer.number(len(self.names))
        for name in self.names:
            writer.text(name)
        self._transfer(writer)
        return writer.finish()

    @staticmethod
    def load(data: bytes, detector: "Callable[[], Detector] | None" = None) -> "Network":
        reader = Reader(MAGIC, data)
        options = reader.options(Options())
        names = [reader.text("") for _ in range(reader.number(0, 0, MAX_SENSORS))]
        reader.require(len(set(names)) == len(names))
        reader.expect(len(names) * Recipe(options, options.method != "paper").least_bytes(3, 2))
        network: Network = Network(names, options, detector)
        network._transfer(reader)
        reader.finish()
        return network


def _level_starts(options: Options) -> "array[int]":
    return array("i", (0,) + options.breakpoints)  # noqa: RUF005 (MicroPython)


def _renumber(sensor: Sensor, moved: "list[int]") -> None:
    neighbours = sensor.neighbours
    for slot in range(1, neighbours.slots + 1):
        if neighbours.sensors[slot] != NOBODY:
            neighbours.sensors[slot] = moved[neighbours.sensors[slot]]
            if neighbours.sensors[slot] == NOBODY:
                neighbours.vacate(slot)
                neighbours.weigh()
                if slot < neighbours.slots:
                    sensor.method.forget_slot(slot)
