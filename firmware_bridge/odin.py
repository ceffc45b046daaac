"""The lines that ODIN units log and print: every known layout, and layouts that users map themselves."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from firmware_bridge.reading import Reading

MISSING = -999
# ODIN-SD DATA.TXT, which has no header. The last four fields are on some rows of networked units only.
SD_LAYOUT = (
    *("framelength", "pm1", "pm25", "pm10", "pm1x", "pm25x", "pm10x", "gas_serial", "gas1", "tgas1", "gas2"),
    *("temperature", "humidity", "device", "id", "date", "time"),
    *("network_date", "network_time", "rtc_date", "rtc_time"),
)
SD_WIDTHS = (17, 19, 21)
# The 2016 to 2017 layout names its columns, but a port that is opened late has missed the header.
LAYOUT_2017 = (
    *("date", "time", "framelength", "pm1", "pm25", "pm10", "pm1x", "pm25x", "pm10x"),
    *("data7", "data8", "data9", "temperature", "humidity"),
)
VALUES = ("pm1", "pm10", "pm1x", "pm25x", "pm10x", "temperature", "humidity")
MAPPABLE = ("pm25", "pm1", "pm10", "temperature", "humidity", "id", "date", "time")
# Names in headers and JSON, in lower case and without punctuation, that differ from ours.
ALIASES = {
    "day": "date",
    "recordtime": "time",
    "timestamp": "time",
    "rh": "humidity",
    "temp": "temperature",
    "xpm1": "pm1x",
    "xpm25": "pm25x",
    "xpm10": "pm10x",
    **dict.fromkeys(("serialn", "serial", "serialnumber", "sensor"), "id"),
}
DUST_REFUSAL = "this is a 2014 ODIN: its Dust column is an analogue voltage, not a concentration"

Columns = Mapping[str, int | str]  # one of MAPPABLE -> a position counted from 1, or a header or JSON name

_STAMP = re.compile(r"(\d{4})[/-](\d\d?)[/-](\d\d?)[ ;T]+(\d\d?):(\d\d?)(?::(\d\d?))?Z?", re.ASCII)
_PUNCTUATION = re.compile(r"\(.*|[\W_]")


class LineError(ValueError):
    """The line is neither a reading nor a header."""


class DustError(LineError):
    """The unit measures no concentration."""


def check_columns(columns: Columns) -> None:
    """Raise ValueError unless this is a usable column mapping."""
    for field, place in columns.items():
        if field not in MAPPABLE:
            raise ValueError(f"{field!r} cannot be mapped; choose from {', '.join(MAPPABLE)}")
        if not ((type(place) is int and place >= 1) or (type(place) is str and place)):
            raise ValueError(f"{field} must be a column's name or its position counted from 1, not {place!r}")
    kinds = {type(place) for place in columns.values()}
    if len(kinds) > 1:
        raise ValueError("give every column by name or every column by position")
    if int in kinds and "pm25" not in columns:
        raise ValueError("columns given by position must include pm25")


def field_name(label: str) -> str:
    """Our name for a header cell or JSON key: "PM2.5" is pm25, "RH (%)" is humidity."""
    label = label.strip().lower()
    plain = "pm1" if label.startswith(("pm1.0", "pm1_0")) else _PUNCTUATION.sub("", label)
    return ALIASES.get(plain, plain)


def split(line: str) -> list[str]:
    """The cells of a line, without the empty one that a trailing separator makes."""
    separator = "\t" if "\t" in line else ";" if ";" in line else ","
    return line.removesuffix(separator).split(separator)


def unit_time(text: str) -> float | None:
    """Unix seconds for a year-first date and time, read as UTC. None if it is not one."""
    if match := _STAMP.fullmatch(text.strip()):
        year, month, day, hour, minute, second = map(int, match.groups("0"))
        try:
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
        except ValueError:  # a clock chip with a flat battery prints 2165/165/165
            return None
    return None


def number(text: str) -> float | None:
    """None for the ways of writing a missing value. Raises ValueError for other text."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        if text.strip().upper() in ("", "NA", "N/A", "NULL", "NONE"):
            return None
        raise
    return value if math.isfinite(value) and value != MISSING else None


class LineParser:
    """Parses one unit's or one receiver's lines in order, remembering the latest header.

    >>> LineParser().parse('{"PM2.5": 7, "RH": 44.1, "recordtime": "2018/07/11;00:21:01"}')[:4]
    ('', 7.0, {'humidity': 44.1}, 1531268461.0)
    """

    def __init__(self, columns: Columns | None = None) -> None:
        columns = columns or {}
        self.positions = {field: at - 1 for field, at in columns.items() if isinstance(at, int)}
        self._renames = {name.casefold(): field for field, name in columns.items() if isinstance(name, str)}
        self._header: Sequence[str] = ()

    def parse(self, line: str) -> Reading | None:
        """The reading on a line; None for a header or an empty line. Raises LineError for anything else."""
        line = line.strip("\r\n\0 ")
        if not line:
            return None
        if line[0] == "{":
            return _reading(self._json_fields(line))
        cells = split(line)
        try:
            return _reading(self._fields(cells))
        except LineError:
            if len(cells) < 2 or "pm25" not in (names := self._names(cells)):
                raise
            self._header = names
            return None

    def _names(self, labels: Sequence[str]) -> list[str]:
        """Our names for these labels. A mapped column displaces one that merely has the usual name."""
        mapped = self._renames.values()
        names = [
            self._renames.get(label.strip(' "').casefold()) or ("" if usual in mapped else usual)
            for label, usual in zip(labels, map(field_name, labels), strict=True)
        ]
        if "dust" in names and "pm25" not in names:
            raise DustError(DUST_REFUSAL)
        return names

    def _json_fields(self, line: str) -> dict[str, str]:
        try:
            record = json.loads(line)
            cells = ["" if value is None else str(value) for value in record.values()]
        except (ValueError, RecursionError):
            raise LineError("broken JSON") from None
        return _named(self._names(list(record)), cells)

    def _fields(self, cells: list[str]) -> dict[str, str]:
        if self.positions:
            if len(cells) <= max(self.positions.values()):
                raise LineError("fewer fields than the column mapping needs")
            return {field: cells[at] for field, at in self.positions.items()}
        if len(cells) == len(self._header):
            return _named(self._header, cells)
        if _is_sd(cells):
            return self._rename(dict(zip(SD_LAYOUT, cells, strict=False)))
        if _is_2017(cells):
            return self._rename(dict(zip(LAYOUT_2017, cells, strict=True)))
        raise LineError(f"no known layout has these {len(cells)} fields")

    def _rename(self, fields: dict[str, str]) -> dict[str, str]:
        """Apply a mapping by name to a layout whose names are known without a header."""
        names = ((field, field_name(name)) for name, field in self._renames.items())
        return fields | {field: fields[name] for field, name in names if name in fields}


def _is_sd(cells: list[str]) -> bool:
    """The first date shows that the fields are in place. On a line without its start, a time precedes it."""
    return (
        len(cells) in SD_WIDTHS and ":" not in cells[14] and cells[15].count("/") == cells[16].count(":") == 2
    )


def _is_2017(cells: list[str]) -> bool:
    return len(cells) == len(LAYOUT_2017) and cells[0].count("/") == 2 and cells[2] == "20"


def _named(names: Sequence[str], cells: Sequence[str]) -> dict[str, str]:
    """Where a name comes twice, the first column has it."""
    return dict(zip(reversed(names), reversed(cells), strict=True))


def _reading(fields: Mapping[str, str]) -> Reading:
    try:
        pm25 = number(fields["pm25"])
    except (KeyError, ValueError):
        raise LineError("no PM2.5 value") from None
    unit = fields.get("id", "").strip(' "')
    if len(unit) > 64 or not unit.isprintable() or "\ufffd" in unit:
        raise LineError("a damaged serial number")
    values = {}
    for name in VALUES:
        try:
            if name in fields and (value := number(fields[name])) is not None:
                values[name] = value
        except ValueError:  # a broken thermometer ("ovf") is no reason to lose PM2.5
            continue
    return Reading(unit, pm25, values, unit_time(f"{fields.get('date', '')} {fields.get('time', '')}"))
