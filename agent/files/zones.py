"""Local clock times to UTC, through the hours that daylight saving leaves out and repeats."""

import re
import zoneinfo
from datetime import UTC, datetime, timedelta, timezone, tzinfo

import numpy as np

from agent.errors import UserError
from agent.files.model import HOUR, SECOND, Array, clusters, groups

QUARTER = HOUR // 4  # clocks change on a quarter of an hour
EPOCH = datetime(1970, 1, 1)


def parse_zone(name: str) -> tzinfo:
    """A place such as Pacific/Auckland, or a fixed offset such as UTC+12 or +05:30."""
    if name.upper() in ("UTC", "Z", "GMT"):
        return UTC
    if fixed := re.fullmatch(r"(?:UTC|GMT)?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?", name.upper()):
        offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        return timezone(-offset if fixed[1] == "-" else offset)
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise UserError(
            f"unknown time zone {name!r}: give a place such as Pacific/Auckland, or an offset such as UTC+12"
        ) from None


def to_utc(local: Array, zone: tzinfo) -> tuple[Array, Array]:
    """Two readings of each time. They are equal, or rise in a repeated hour, or fall in one left out."""
    quarters, which = np.unique(local // QUARTER, return_inverse=True)
    moments = [EPOCH + timedelta(milliseconds=quarter * QUARTER) for quarter in quarters.tolist()]
    first, second = (
        np.array([milliseconds(zone.utcoffset(moment.replace(fold=fold))) for moment in moments], np.int64)
        for fold in (0, 1)
    )
    return local - first[which], local - second[which]


def milliseconds(span: timedelta | None) -> int:
    return round(span.total_seconds() * SECOND) if span else 0


def second_pass(time: Array, sensor: Array, newest_first: bool) -> Array:
    """For rows of repeated hours, in file order: 0 the first time round, 1 the second, -1 if unknown."""
    passes = np.zeros(len(time), np.int8)
    for night in clusters(time, 3 * HOUR):
        night = night[::-1] if newest_first else night
        turns = _turns(time[night])
        if len(turns) == 1 and set(sensor[night[: turns[0]]]) & set(sensor[night[turns[0] :]]):
            passes[night[turns[0] :]] = 1  # the sensors go round together, even one that was there only once
        else:
            for rows in groups(sensor[night]):
                passes[night[rows]] = _one_sensor(time[night[rows]])
    return passes


def _turns(time: Array) -> Array:
    return np.flatnonzero(np.diff(time) < 0) + 1


def _one_sensor(time: Array) -> Array:
    turns = _turns(time)
    if len(turns) > 1:
        return np.full(len(time), -1)
    if len(turns) == 1:
        return np.arange(len(time)) >= int(turns[0])
    return np.concatenate([[False], np.diff(time) == 0])  # hourly, or sorted by local time: each time twice
