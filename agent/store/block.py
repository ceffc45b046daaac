"""A block: the rows of some sensors over some steps, and its packed form."""

import json
import zlib
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from agent.core import COLUMNS, FLAGS, SOURCES
from agent.errors import UserError

WIDTH = len(COLUMNS)
PM25, LEVEL, SOURCE, MODEL, FLAG = map(COLUMNS.index, ("pm25", "level", "source", "model", "flag"))
MEASURED, INFERRED = SOURCES.index("measured"), SOURCES.index("inferred")
CONCENTRATIONS = ("pm25", "low", "high")
NO_ROW = -1  # in `source`: the block has no row for this sensor and step
ABSENT = -32768  # in `values`: the sensor did not give this one
INPUT = "input"  # in `values`: what the learner was given, kept only to replay the journal
ROW_FLAGS = (*FLAGS, "clock")  # "clock" marks a row whose time is not to be trusted
CLOCK = ROW_FLAGS.index("clock")
BLOCK_ROWS = 32768  # keeps a block in the processor's cache while it is packed
BLOCK_STEPS = 2048
VARIES = -1


class DamagedError(UserError):
    """Part of the store cannot be read."""


class Row(NamedTuple):
    """The core's COLUMNS. Concentrations are in tenths, and -1 is an empty cell."""

    pm25: int = -1
    level: int = -1
    source: int = SOURCES.index("none")
    low: int = -1
    high: int = -1
    model: int = -1
    flag: int = 0

    def cells(self) -> dict[str, object]:
        """As they are written in JSON."""
        cells: dict[str, object] = {}
        for name, value in self._asdict().items():
            cells[name] = None if value < 0 else value / 10 if name in CONCENTRATIONS else value
        return cells | {"source": SOURCES[self.source], "flag": ROW_FLAGS[self.flag] or None}


def rank(source: Any, flag: Any) -> Any:
    """Of two rows for one sensor and time, the higher rank counts; at equal rank, the later written.

    A measurement beats an estimate, which beats nothing. Then a trusted time beats a doubtful one, and a
    row that kept a set-aside reading beats one with no reading. Takes numbers or numpy arrays.
    """
    measured = source == MEASURED
    better_flag = (flag > 0) != measured  # none on a measurement, or one on anything else
    return 4 * measured + 2 * (source == INFERRED) + better_flag - 2 * (source == NO_ROW)


def steps_per_block(sensors: int) -> int:
    return min(BLOCK_STEPS, BLOCK_ROWS // max(sensors, 1))


class Block:
    # Not a dataclass: importing that module costs the agent a megabyte.
    def __init__(
        self,
        learner: int,
        names: tuple[str, ...],
        times: "array[int]",
        results: "array[int]",
        values: "dict[str, array[int]] | None" = None,
        seqs: "array[int] | None" = None,
    ) -> None:
        self.learner = learner  # which network of models made the rows
        self.names = names
        self.times = times  # "q": seconds since 1970, rising
        self.results = results  # "i": steps × sensors × COLUMNS
        self.values = values or {}  # "i": steps × sensors, in tenths
        self.seqs = seqs or array("q")  # one for each step, set by the store

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Block) and vars(self) == vars(other)

    def rows(self) -> dict[str, Row]:
        """Those of the first step, by sensor."""
        return {name: Row(*self.results[at * WIDTH : (at + 1) * WIDTH]) for at, name in enumerate(self.names)}

    def count_rows(self) -> int:
        sources = self.results[SOURCE::WIDTH]
        return len(sources) - sources.tobytes().count(b"\xff") // 4  # only NO_ROW has such bytes

    def part(self, start: int, stop: int) -> "Block":
        """The steps at positions `start` to `stop`."""
        low, high = start * len(self.names), stop * len(self.names)
        values = {name: column[low:high] for name, column in self.values.items()}
        results = self.results[low * WIDTH : high * WIDTH]
        return Block(self.learner, self.names, self.times[start:stop], results, values, self.seqs[start:stop])

    def continues(self, earlier: "Block") -> bool:
        same = (self.learner, self.names) == (earlier.learner, earlier.names)
        return same and self.times[0] > earlier.times[-1]

    def extend(self, later: "Block") -> None:
        before, added = (len(block.times) * len(self.names) for block in (self, later))
        absent = array("i", [ABSENT])
        for name in later.values.keys() - self.values.keys():
            self.values[name] = absent * before
        for name, column in self.values.items():
            column.extend(later.values.get(name) or absent * added)
        self.times.extend(later.times)
        self.results.extend(later.results)
        self.seqs.extend(later.seqs)

    def pack(self) -> bytes:
        """Two zlib streams, so that a reader of results alone need not inflate the other values."""
        steps, names = len(self.times), sorted(self.values)
        rows = [(self.times, 8), (self.seqs, 8), (self.results, 4 * WIDTH)]
        head = _deflate([self.learner, self.names, steps], rows)
        return head + _deflate(names, [(self.values[name], 4) for name in names])

    @classmethod
    def unpack(cls, data: bytes, values: bool = True) -> "Block":
        head = _Inflated(data)
        learner, names, steps = head.label
        rows = steps * len(names)
        times, seqs = head.take("q", steps, 8), head.take("q", steps, 8)
        block = cls(learner, tuple(names), times, head.take("i", rows, 4 * WIDTH), {}, seqs)
        if values:
            tail = _Inflated(head.rest)
            block.values = {name: tail.take("i", rows, 4) for name in tail.label}
        return block


def verify(data: bytes) -> None:
    """Raise DamagedError unless the checksums of a packed block hold."""
    _Inflated(_Inflated(data).rest)


def joined(blocks: Iterable[Block]) -> list[Block]:
    """As few blocks as will hold the same rows. The first of each run is extended in place."""
    result: list[Block] = []
    for block in blocks:
        if result and block.continues(result[-1]):
            result[-1].extend(block)
        else:
            result.append(block)
    return result


def constant_of(plane: bytes) -> int:
    """The one value of all the plane's bytes, or VARIES."""
    return sum(plane[:1]) if plane == plane[:1] * len(plane) else VARIES


def _deflate(label: object, arrays: "Sequence[tuple[array[int], int]]") -> bytes:
    """Store each byte of a record as its own plane. Most planes hold one value, and only that is kept."""
    constants, planes = [], []
    for numbers, size in arrays:
        data = numbers.tobytes()
        for position in range(size):
            plane = data[position::size]
            constants.append(constant_of(plane))
            if constants[-1] == VARIES:
                planes.append(plane)
    header = json.dumps([label, constants], separators=(",", ":")).encode()
    stream = zlib.compressobj(1)
    return b"".join([*map(stream.compress, [header, b"\n", *planes]), stream.flush()])


class _Inflated:
    def __init__(self, data: bytes) -> None:
        stream = zlib.decompressobj()
        with suppress(zlib.error, TypeError):
            self.planes = stream.decompress(data)
        if not stream.eof:
            raise DamagedError(
                "a block of the store is damaged; restart `odin-agent run`, which sets it aside"
            )
        self.rest = stream.unused_data
        self.offset = self.planes.index(b"\n") + 1
        self.label, constants = json.loads(self.planes[: self.offset])
        self.constants = iter(constants)

    def take(self, typecode: str, records: int, size: int) -> "array[int]":
        constants = [next(self.constants) for _ in range(size)]
        data = bytearray(max(constant, 0) for constant in constants) * records
        for position, constant in enumerate(constants):
            if constant == VARIES:
                data[position::size] = self.planes[self.offset : self.offset + records]
                self.offset += records
        return array(typecode, data)
