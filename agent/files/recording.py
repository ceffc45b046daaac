"""The readings of all the files, gathered under their sensors' names."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from agent.core import MAX_SENSORS
from agent.errors import UserError
from agent.files.model import SECOND, Array, Readings, ReadOptions, Report
from agent.files.spool import Shelf, Spool
from agent.files.zones import second_pass, to_utc

MAX_NAME = 200


class Parsed(NamedTuple):
    """Rows whose times are not yet known to be UTC. A row may hold several sensors' readings."""

    lines: Array  # (rows,)
    time: Array  # (rows,)
    sensors: Array  # (rows, readings)
    values: Array  # (rows, readings), NaN where missing
    others: Array  # (rows, wanted OTHERS)

    def take(self, which: Array) -> "Parsed":
        return self if which.all() else Parsed(*(column[which] for column in self))


class Recording:
    """Readings waiting to be put on a grid. Close it, or use it in a `with`, to free its temporary file."""

    def __init__(self, options: ReadOptions, scratch: Path | None = None) -> None:
        self.options = options
        self.report = Report()
        self.names: list[str] = []
        self.remarks: set[str] = set()  # names of columns that turned out to hold text
        # Each sensor's earliest and latest dated cell, even an empty one.
        self._first = np.full(MAX_SENSORS, np.iinfo(np.int64).max)
        self._last = np.full(MAX_SENSORS, np.iinfo(np.int64).min)
        self._heard = np.zeros(MAX_SENSORS, bool)
        self.shelf = Shelf(scratch)
        self.spool = Spool(self.shelf)
        self._indices: dict[str, int] = {}
        self._repeated: list[tuple[Parsed, Array]] = []
        self._rises = 0  # steps forward in the file's times, less the steps back

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.shelf.close()

    def spans(self) -> dict[str, tuple[int, int]]:
        """The sensors, in order of name, with the first and last time at which the files mention each."""
        spans = zip(self.names, zip(self._first.tolist(), self._last.tolist(), strict=True), strict=False)
        remarks = self.remarks - {self.names[sensor] for sensor in np.flatnonzero(self._heard)}
        return {name: span for name, span in sorted(spans) if span[0] <= span[1] and name not in remarks}

    def index(self, name: str) -> int:
        name = unicodedata.normalize("NFC", name).replace("\xa0", " ")
        name = self.options.rename.get(name, name)
        if name not in self._indices:
            if re.search("[\ufffd\ud800-\udfff]", name):
                raise UserError(f"the sensor name {name[:40]!r} is not UTF-8: save the file as CSV UTF-8")
            if len(name) > MAX_NAME:
                raise UserError(f"the sensor name {name[:40]!r}... is longer than {MAX_NAME} characters")
            if len(self.names) == MAX_SENSORS:
                raise UserError(f"more than {MAX_SENSORS} sensors, such as {name!r}: check --sensor-column")
            self._indices[name] = len(self.names)
            self.names.append(name)
        return self._indices[name]

    def add_utc(self, path: Path, rows: Parsed) -> None:
        if self.options.span:
            earliest, latest = self.options.span
            inside = (rows.time >= earliest * SECOND) & (rows.time <= latest * SECOND)
            self.report.skip(path, "dated in the future, or by an unset clock", rows.lines[~inside])
            rows = rows.take(inside)
        if not len(rows.time):
            return
        if (rows.sensors == rows.sensors[0]).all():
            which, first, last = rows.sensors[0], rows.time.min(), rows.time.max()
        else:
            which, first, last = rows.sensors, rows.time[:, None], rows.time[:, None]
        np.minimum.at(self._first, which, first)
        np.maximum.at(self._last, which, last)
        filled = ~np.isnan(rows.values)
        counts = filled.sum(axis=1)
        time = np.repeat(rows.time, counts)
        others = np.repeat(rows.others, counts, axis=0)
        sensors = rows.sensors[filled]
        self._heard[sensors] = True
        self.spool.add(Readings(time, sensors, rows.values[filled], others))

    def add_local(self, path: Path, rows: Parsed) -> None:
        """Rows whose times state no zone. Call `end_file` after a file's last."""
        if not len(rows.time):
            return
        zone = self.options.timezone
        how = f"as {zone}" if zone else "as UTC (see --timezone)"
        self.report.note(f"Times without a zone were read {how}.")
        if zone is None:
            self.add_utc(path, rows)
            return
        first, second = to_utc(rows.time, zone)
        self._rises += int(np.sign(np.diff(rows.time)).sum())
        reason = f"in an hour that {zone} leaves out; for standard time all year give an offset, as in UTC+12"
        self.report.skip(path, reason, rows.lines[first > second])
        rows = rows._replace(time=first)
        self.add_utc(path, rows.take(first == second))
        if (twice := first < second).any():
            self._repeated.append((rows.take(twice), second[twice]))

    def end_file(self, path: Path) -> None:
        """Place the rows of hours that daylight saving repeats, now that the file's order is known."""
        repeated, self._repeated = self._repeated, []
        newest_first, self._rises = self._rises < 0, 0
        for width in {rows.values.shape[1] for rows, _ in repeated}:
            parts = [(*rows, second) for rows, second in repeated if rows.values.shape[1] == width]
            *columns, second = map(np.concatenate, zip(*parts, strict=True))
            rows = Parsed(*columns)
            passes = second_pass(rows.time, rows.sensors[:, 0], newest_first)
            self.report.note("Where daylight saving repeats an hour, the order of rows told the two apart.")
            self.report.skip(path, "out of order in an hour that the zone repeats", rows.lines[passes < 0])
            self.add_utc(path, rows._replace(time=np.where(passes == 1, second, rows.time)).take(passes >= 0))
