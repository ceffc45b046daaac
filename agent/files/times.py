"""Cells to times.

A column of times has few shapes, such as `0000-00-00T00:00:00Z`. Each shape is matched once, to learn
where its fields lie; the digits of all its rows are then read together.
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agent.files.model import DAY, HOUR, SECOND, Array, groups

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
MONTHS = "january february march april may june july august september october november december"
FIRST_YEAR, LAST_YEAR = 1900, 2200
LONGEST = 64
SPREADSHEET_1970 = 25569  # spreadsheets count days from 1899-12-30

_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_CLOCK = r"""
    (?: (?:\s*t\s* | [_-] | [;,]?\s* | \sat\s) (?P<hour>00?)
        (?: [:.h]?(?P<minute>00) (?: [:.]?(?P<second>00) (?:[.,](?P<fraction>0{1,3})0*)? )? | (?=\s*[ap])
          | (?:(?<=t0)|(?<=t00)|(?<=t\s0)|(?<=t\s00))(?=\s*$) )
        \s* (?: (?P<half>[ap]) \.?\s?m\.? \s* )?
        (?P<utc>z|utc|gmt)? (?: (?P<sign>[-+]) (?P<zone_hour>00?) (?::?(?P<zone_minute>00))? (?:\sutc)? )?
    )?
"""
_DATES = [
    r"(?P<year>0000)(?P<mark>[-/.])(?P<month>00?)(?P=mark)(?P<day>00?)(?!0)",
    r"(?P<a>00?)(?P<mark>[-/.])\s?(?P<b>00?)(?P=mark)\s?(?P<year>0000|00)(?!0)",
    r"(?P<day>00?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<name>[a-z]{3,9})[.,]?[-/ ]?(?P<year>0000|00)(?!0)",
    r"(?P<name>[a-z]{3,9})\.?[-/ ](?P<day>00?)(?:st|nd|rd|th)?,?[-/ ](?P<year>0000)(?!0)",
    r"(?P<year>0000)[-/ ](?P<name>[a-z]{3,9})[-/ ](?P<day>00?)(?!0)",
    r"(?P<year>0000)(?P<month>00)(?P<day>00)(?=(?:0000|000000)?(?!0))",
]
_COUNTS = [
    r"(?P<seconds>0{9,10})(?:[.,](?P<fraction>0{1,3})0*)?",
    r"(?P<seconds>0{10})(?P<fraction>000)(?:000){0,2}(?:\.0*)?",
    r"(?P<days>0{5})(?:[.,](?P<fraction>0{1,12})0*)?",
]
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s)?"


class Times(NamedTuple):
    time: Array  # UTC where `zoned`, else as the clock showed it
    valid: Array
    zoned: Array
    ordered: Array  # the reading depends on the order of day and month


def parse_times(cells: list[str], order: str = "dmy") -> Times:
    times = Times(np.zeros(len(cells), np.int64), *np.zeros((3, len(cells)), bool))
    for match, rows, digits in _shapes(cells):
        fields = _Fields(match, digits)
        if fields.has("year"):
            times.time[rows], times.valid[rows] = _calendar(fields, order)
        else:
            times.time[rows], times.valid[rows] = _counted(fields)
        times.zoned[rows] = fields.has("utc") or fields.has("sign") or fields.has("seconds")
        times.ordered[rows] = fields.has("a")
    return times


def time_kind(cell: str) -> str:
    """What a cell looks like: "zoned", "datetime", "date", "count" (seconds), "days", or "" for no time."""
    return _kind(cell.encode(errors="replace").translate(_ZEROS)) if len(cell) <= LONGEST else ""


@functools.lru_cache(maxsize=1024)
def _kind(shape: bytes) -> str:
    if not (match := _match(shape)):
        return ""
    found = {name for name, text in match.groupdict().items() if text}
    if "hour" in found:
        return "zoned" if found & {"utc", "sign"} else "datetime"
    return "date" if "year" in found else "count" if "seconds" in found else "days"


def _shapes(cells: list[str]) -> Iterator[tuple[re.Match[bytes], Array | slice, Array]]:
    """Each shape that is a time, its rows, and their bytes as a matrix."""
    if not cells:
        return
    text = "\n".join([*cells, ""]).encode(errors="replace")
    data, shapes = np.frombuffer(text, np.uint8), text.translate(_ZEROS)
    first = shapes[: shapes.index(b"\n") + 1]
    if len(shapes) == len(first) * len(cells) and shapes == first * len(cells):
        if match := _match(first[:-1]):
            yield match, slice(None), data.reshape(len(cells), -1)
        return
    each = shapes.split(b"\n")[:-1]
    numbers = {shape: number for number, shape in enumerate(set(each))}
    starts = np.concatenate([[0], np.flatnonzero(data == ord("\n")) + 1])
    for rows in groups(np.fromiter(map(numbers.__getitem__, each), np.int32, len(each))):
        if match := _match(each[rows[0]]):
            yield match, rows, data[starts[rows, None] + np.arange(match.end())]


def _match(shape: bytes) -> re.Match[bytes] | None:
    return _match_short(shape) if len(shape) <= LONGEST else None


@functools.lru_cache(maxsize=1024)
def _match_short(shape: bytes) -> re.Match[bytes] | None:
    shape = shape.lower().replace("\u202f".encode(), b"   ").replace("\xa0".encode(), b"  ")
    # Names and readings have a single number or too few digits. This spares compiling every pattern.
    if len(re.findall(rb"0+|[a-z]{3,}", shape)) < 3 and not shape.lstrip(b" \t'").startswith(b"00000"):
        return None
    for pattern in [*(_WEEKDAY + date + _CLOCK for date in _DATES), *_COUNTS]:
        if match := re.fullmatch(rf"[\s']*{pattern}\s*".encode(), shape, re.VERBOSE):
            return match
    return None


class _Fields:
    """The fields of all the rows that share a shape."""

    def __init__(self, match: re.Match[bytes], digits: Array) -> None:
        self._match, self._digits = match, digits
        self._found = match.groupdict()

    def text(self, name: str) -> str:
        return (self._found.get(name) or b"").decode()

    def has(self, name: str) -> bool:
        return bool(self._found.get(name))

    def number(self, name: str) -> Array:
        value = np.zeros(len(self._digits), np.int64)
        for position in range(*self._match.span(name)) if self.has(name) else ():
            value = value * 10 + (self._digits[:, position] - ord("0"))
        return value

    def fraction(self, unit: int) -> Array:
        """The decimal fraction, in whole parts of which `unit` make one."""
        scale = 10 ** len(self.text("fraction"))
        parts: Array = (self.number("fraction") * unit + scale // 2) // scale
        return parts


def _counted(fields: _Fields) -> tuple[Array, Array]:
    if fields.has("seconds"):
        time = fields.number("seconds") * SECOND + fields.fraction(SECOND)
    else:
        time = (fields.number("days") - SPREADSHEET_1970) * DAY + fields.fraction(DAY // SECOND) * SECOND
    return time, (time >= 0) & (time < (LAST_YEAR - 1970) * 365 * DAY)


def _calendar(fields: _Fields, order: str) -> tuple[Array, Array]:
    year, month, day = _date(fields, order)
    hour, minute, second = map(fields.number, ("hour", "minute", "second"))
    valid = (year >= FIRST_YEAR) & (year <= LAST_YEAR) & (month >= 1) & (month <= 12) & (day >= 1)
    valid &= (minute < 60) & (second <= 60) & ((hour < 24) | ((hour == 24) & (minute + second == 0)))
    if fields.has("half"):
        valid &= hour <= 12
        hour = hour % 12 + 12 * (fields.text("half") == "p")
    months = np.where(valid, (year - FIRST_YEAR) * 12 + month - 1, 0)
    days = _month_starts()[months] + day - 1
    valid &= days < _month_starts()[months + 1]
    time = days * DAY + ((hour * 60 + minute) * 60 + second) * SECOND + fields.fraction(SECOND)
    if fields.has("sign"):
        offset = (fields.number("zone_hour") * 60 + fields.number("zone_minute")) * 60 * SECOND
        valid &= offset <= 14 * HOUR
        time += offset if fields.text("sign") == "-" else -offset
    return time, valid


def _date(fields: _Fields, order: str) -> tuple[Array, Array, Array]:
    year, month, day = map(fields.number, ("year", "month", "day"))
    short = len(fields.text("year")) == 2
    if fields.has("a"):
        a, b = fields.number("a"), fields.number("b")
        year, month, day = {"dmy": (year, b, a), "mdy": (year, a, b), "ymd": (a, b, year)}[order]
    elif name := fields.text("name"):
        month += next((n for n, full in enumerate(MONTHS.split(), 1) if full.startswith(name)), 0)
    return (year + np.where(year < 69, 2000, 1900) if short else year), month, day


@functools.cache
def _month_starts() -> Array:
    months = np.arange(f"{FIRST_YEAR}-01", f"{LAST_YEAR + 1}-02", dtype="datetime64[M]")
    return months.astype("datetime64[D]").astype(np.int64)
