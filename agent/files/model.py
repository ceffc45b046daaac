"""What the readers are told, what they hand on, and what they report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent.errors import UserError
from agent.words import plural

Array = NDArray[Any]

SECOND = 1000  # times are whole milliseconds since 1970
HOUR = 3600 * SECOND
DAY = 24 * HOUR
LINES_SHOWN = 5
OTHERS = ("pm1", "pm10", "temperature", "humidity")  # what a line may hold besides PM2.5


class NotSensorFileError(UserError):
    """The file holds no PM2.5 readings. In a folder it is passed over; named itself, it is an error."""


class EmptyFileError(NotSensorFileError):
    """Cards hold many of these, so they are passed over even when named."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the files cannot say for themselves."""

    timezone: tzinfo | None = None  # of times that state none; None is UTC
    date_order: str | None = None  # "dmy", "mdy" or "ymd"
    starts: Mapping[str, datetime] = field(default_factory=dict)  # of offline ODINs, by name; "" is any
    time_columns: Sequence[str] = ()  # each a heading, or a position from 1
    sensor_column: str | None = None
    value_columns: Sequence[str] = ()
    sensor: str | None = None  # the name, where a file holds one sensor
    rename: Mapping[str, str] = field(default_factory=dict)  # name in the files -> name in the results
    span: tuple[float, float] | None = None  # seconds since 1970; readings outside are skipped
    others: Sequence[str] = ()  # those of OTHERS to read as well


class Cells(NamedTuple):
    """A block of rows, cut into the columns that matter. All of it is still text."""

    lines: Array  # the line number of each row
    times: list[str]
    sensors: list[str] | None  # each row's sensor; None if the column alone names it
    values: Mapping[str, list[str]]  # by sensor name, or by what is appended to the row's sensor
    context: Sequence[str] = ()  # some cells of the other columns, which may show the decimal mark
    utc: bool = False  # the heading or the format says that the times are UTC
    odin: bool = False  # the times are an ODIN's own, and may need correcting
    syncs: tuple[list[str], list[str]] | None = None  # network time and the ODIN's clock, read together
    others: Mapping[str, list[str]] = {}  # those of the wanted OTHERS that the rows have
    places: Mapping[str, list[str]] = {}  # further columns that could name the sensor, by heading


class Readings(NamedTuple):
    """Columns of one length."""

    time: Array  # int64
    sensor: Array  # int16, an index into a list of names
    value: Array  # float64, µg/m³ as recorded
    others: Array  # float32, a column for each of the wanted OTHERS; NaN where missing

    def take(self, which: Array | slice) -> "Readings":
        return Readings(*(column[which] for column in self))

    @staticmethod
    def join(parts: Sequence["Readings"]) -> "Readings":
        if len(parts) == 1:
            return parts[0]
        return Readings(*(np.concatenate(column) for column in zip(*parts, strict=True)))


@dataclass
class Skipped:
    count: int = 0
    first: list[int] = field(default_factory=list)


@dataclass
class Report:
    """Everything that was assumed or left out, for the closing summary."""

    files: int = 0
    readings: int = 0
    skipped: dict[tuple[Path, str], Skipped] = field(default_factory=dict)  # by file and reason
    notes: dict[str, None] = field(default_factory=dict)  # in order, each once
    passed_over: list[str] = field(default_factory=list)  # files in folders, with the reason

    def skip(self, path: Path, reason: str, lines: Array | Sequence[int]) -> None:
        if len(lines):
            entry = self.skipped.setdefault((path, reason), Skipped())
            entry.count += len(lines)
            entry.first = sorted({*entry.first, *np.sort(lines)[:LINES_SHOWN].tolist()})[:LINES_SHOWN]

    def note(self, text: str) -> None:
        self.notes[text] = None

    def skipped_lines(self) -> list[str]:
        return [
            f"{path}: {plural(entry.count, 'line')} skipped, {reason} (line{'s' * (entry.count > 1)} "
            f"{', '.join(map(str, entry.first))}{', ...' * (entry.count > len(entry.first))})"
            for (path, reason), entry in self.skipped.items()
        ]


def run_starts(values: Array) -> Array:
    """The positions at which a value differs from the one before it, the first included."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]])[: len(values)])


def groups(keys: Array) -> list[Array]:
    """The positions of each distinct key, in their original order."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, run_starts(keys[order])[1:]) if len(keys) else []


def clusters(times: Array, gap: int) -> list[Array]:
    """The positions of each set of times that lies more than `gap` from all the others."""
    ordered = np.sort(times)
    starts = ordered[1:][np.diff(ordered) > gap]
    return groups(np.searchsorted(starts, times, "right")) if len(starts) else [np.arange(len(times))]
