"""Weather records and the calendar as conditions: a level for each step of a history."""

import re
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.errors import UserError
from agent.files import ReadOptions, headings
from agent.files.date_order import DateEvidence
from agent.files.layout import Table
from agent.files.model import SECOND, Array
from agent.files.tables import join_times
from agent.files.times import parse_times
from agent.files.zones import to_utc
from agent.grid import is_missing
from agent.output import iso_times
from agent.words import plural
from odin_lab.display import warn
from odin_lab.sheet import EMPTY, Sheet, read_sheet

LEVELS = 8  # as in the paper
MOST_CATEGORIES = 32
COMPASS = ("N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW")
DEGREES = {point: 22.5 * at for at, point in enumerate(COMPASS)} | dict.fromkeys(
    ("CALM", "VAR", "VRB"), np.nan
)
DIRECTION = re.compile(r"wind.*(dir|deg|bearing)|^(wd|wdir|dir|direction|drct)(deg|degrees)?$")
SPEED = re.compile(r"wind.*(speed|spd|velocity)|^(ws|wspm|wspd|wind|speed|sknt)$")
NOT_WEATHER = re.compile(r"pm(\d.*|coarse)|co|co2|no|no2|nox|o3|so2|aqi|id|index|row|unnamed.*|")
QUARTER = 900  # seconds; every zone's offset is a whole number of these


class Condition(NamedTuple):
    name: str
    levels: Array  # (steps,) an index into `labels`; -1 where there is no record
    labels: list[str]
    values: Array | None = None  # (steps,) as recorded, if they are numbers
    kind: str = ""  # "direction" or "speed", for the wind


def calendar(times: Array, zone: tzinfo | None) -> list[Condition]:
    quarters, which = np.unique(times // QUARTER, return_inverse=True)
    moments = (datetime.fromtimestamp(quarter * QUARTER, zone or UTC) for quarter in quarters.tolist())
    hours, weekend = np.array([(moment.hour, moment.weekday() >= 5) for moment in moments])[which].T
    spans = [f"{hour:02}:00 to {hour + 3:02}:00" for hour in range(0, 24, 3)]
    return [
        Condition("time of day", hours // 3, spans),
        Condition("weekend", weekend, ["weekday", "weekend"]),
    ]


def read_weather(path: Path, times: Array, zone: tzinfo | None, order: str | None) -> list[Condition]:
    """Each column that varies, other than pollutants, at the record nearest to each of `times`."""
    sheet = read_sheet(path)
    sample = list(zip(*(column[:200] for column in sheet.columns), strict=True))
    time_columns = Table(sheet.header, sample, ReadOptions()).time_columns()
    if not time_columns:
        raise UserError(f"{path}: no column holds a date and time")
    rows = _nearest(sheet, *_times(sheet, time_columns, zone, order), times)
    conditions: dict[str, Condition] = {}
    for at, name in enumerate(sheet.header):
        if at in time_columns or headings.is_time(name) or NOT_WEATHER.fullmatch(headings.bare(name)):
            continue
        condition = _condition(sheet, at, rows)
        if 1 < len(np.unique(condition.levels[condition.levels >= 0])) <= MOST_CATEGORIES:
            conditions.setdefault(name, condition)
    if not conditions:
        raise UserError(f"{path}: no column holds weather that changes within the sensors' period")
    return list(conditions.values())


def _times(sheet: Sheet, columns: list[int], zone: tzinfo | None, order: str | None) -> tuple[Array, Array]:
    """The rows that have a time, and their times in seconds, in order."""
    cells = join_times([sheet.columns[at] for at in columns])
    if order is None:
        evidence = DateEvidence()
        evidence.add(cells)
        if (order := evidence.order()) is None:
            raise UserError(
                f"{sheet.path}: the dates do not show whether the day or the month comes first: "
                "add --date-order dmy or --date-order mdy"
            )
    parsed = parse_times(cells, order)
    if len(lines := sheet.lines[~parsed.valid]):
        warn(f"{sheet.path}: no time on {plural(len(lines), 'line')}, from {lines[0]}")
    local = parsed.valid & ~parsed.zoned & (not any(headings.says_utc(sheet.header[at]) for at in columns))
    if local.any() and zone is None:
        warn(f"{sheet.path} states no time zone, and was read as UTC (see --weather-timezone)")
    parsed.time[local] = to_utc(parsed.time[local], zone or UTC)[0]
    rows = np.flatnonzero(parsed.valid)
    times, first = np.unique(parsed.time[rows] // SECOND, return_index=True)
    if len(times) < 2:
        raise UserError(f"{sheet.path}: a weather record needs at least two times")
    if len(times) < 0.9 * len(rows):
        warn(f"{sheet.path}: times repeat, as if from several stations; the first row of each time was used")
    return rows[first], times


def _nearest(sheet: Sheet, rows: Array, recorded: Array, times: Array) -> Array:
    """For each time, the row that lies within half the record's interval of it, or -1."""
    nearest = np.searchsorted((recorded[1:] + recorded[:-1]) / 2, times)
    close = np.abs(recorded[nearest] - times) <= 0.55 * np.median(np.diff(recorded))
    if not close.any():
        spans = [" to ".join(iso_times(span[[0, -1]])) for span in (recorded, times)]
        raise UserError(
            f"{sheet.path} has no record at the sensors' times: it runs from {spans[0]}, they from {spans[1]}"
        )
    return np.where(close, rows[nearest], -1)


def _condition(sheet: Sheet, at: int, rows: Array) -> Condition:
    name, numbers = sheet.header[at], sheet.numbers(at)
    bare = headings.bare(name)
    kind = "direction" if DIRECTION.search(bare) else "speed" if SPEED.search(bare) else ""
    if numbers is None:
        codes, words = sheet.categories(at)
        if not all(word.upper() in DEGREES or word.lower() in EMPTY for word in words):
            return Condition(name, np.append(codes, -1)[rows], words)
        degrees = [DEGREES.get(word.upper(), np.nan) for word in words]
        numbers, kind = np.array([*degrees, np.nan])[codes], "direction"
    values = np.append(np.where(is_missing(numbers), np.nan, numbers), np.nan)[rows]
    if kind == "direction":
        values[np.abs(values) > 360] = np.nan  # 990 and the like stand for "variable"
        sectors = np.nan_to_num((values + 22.5) % 360 // 45, nan=-1).astype(int)
        return Condition(name, sectors, list(COMPASS[::2]), values, kind)
    return Condition(name, *_equal_shares(values), values, kind)


def _equal_shares(values: Array) -> tuple[Array, list[str]]:
    """Up to eight levels that hold about the same number of steps each."""
    known = values[~np.isnan(values)]
    edges = np.unique(known)
    if len(edges) > LEVELS:
        edges = np.unique(np.quantile(known, np.arange(1, LEVELS + 1) / LEVELS, method="inverted_cdf"))
    levels = np.where(np.isnan(values), -1, np.searchsorted(edges, values))
    lows = [values[levels == level].min() for level in range(len(edges))]
    spans = (
        f"{low:.5g} to {high:.5g}" if low < high else f"{low:.5g}"
        for low, high in zip(lows, edges, strict=True)
    )
    return levels, [span.replace("-", "−") for span in spans]  # a hyphen would start a spreadsheet formula
