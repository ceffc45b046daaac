"""Which columns of a table hold the time, the sensor and the readings."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from agent.errors import UserError
from agent.files import headings
from agent.files.model import NotSensorFileError, ReadOptions
from agent.files.numbers import UNREADABLE, Numbers
from agent.files.times import time_kind
from firmware_bridge.odin import DUST_REFUSAL

CLOCK = re.compile(
    r"\s*\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?\s*(z|utc|[-+][\d:]+)?\s*", re.IGNORECASE
)
# These could also be readings, so they count only under a heading such as "Time" or "Hour".
BARE_CLOCKS = (r"[01]?\d|2[0-4]", r"0|\d{3,4}", r"\d{6}", r"\d\d?([.h]\d\d){1,2}", r"\d\d? ?[ap]\.?m\.?")
MAPPING_HINT = "name the columns with --time-column, --sensor-column and --value-column"


@dataclass
class Layout:
    times: list[int]  # one column; a date and a clock; or year, month, day, hour and so on
    utc: bool
    sensor: int | None = None
    values: dict[str, int] = field(default_factory=dict)  # by the names that Cells.values will have
    others: dict[str, int] = field(default_factory=dict)  # the wanted OTHERS, by name
    frames: bool = False  # the values are Plantower frames in hexadecimal
    odin: bool = False
    only: tuple[int, Callable[[str], bool]] | None = None  # rows count only if this column passes
    ignored: list[str] = field(default_factory=list)  # columns of a wide table that are not sensors

    @property
    def least(self) -> int:
        """The fields a row must have. In a wide table, the last sensors may be left off."""
        needed = [] if self.sensor is None and len(self.values) > 1 else list(self.values.values())
        return 1 + max(*self.times, self.sensor or 0, *needed)


class Table:
    """A header and a sample of the rows below it."""

    def __init__(self, header: Sequence[str], rows: Sequence[Sequence[str]], options: ReadOptions) -> None:
        self.header = [heading.strip() for heading in header]
        self._keys = [headings.bare(heading) for heading in self.header]
        self._rows = rows
        self._options = options

    def time_columns(self) -> list[int]:
        """Empty if the table has no time."""
        if self._options.time_columns:
            return [self._position(name) for name in self._options.time_columns]
        if set(headings.CALENDAR[:3]) <= set(self._keys):
            parts = [self._keys.index(part) for part in headings.CALENDAR if part in self._keys]
            return parts if len(parts) > 3 else [*parts, *self._clock(parts[-1], parts)]
        kinds = {at: kind for at in range(len(self.header)) if (kind := self._time_kind(at))}
        if not kinds:
            return []
        best = min(kinds, key=lambda at: self._time_rank(at, kinds[at]))
        whole_days = kinds[best] == "days" and all(map(str.isdecimal, self._filled(best)[:5]))
        if whole_days and self._clock(best, list(kinds)):
            raise NotSensorFileError(f"{self.header[best]!r} holds day numbers: format the column as dates")
        if kinds[best] != "date":
            return [best]
        return [best, *self._clock(best, list(kinds))]

    def _clock(self, date: int, taken: list[int]) -> list[int]:
        """The column, if any, with the time of day that goes with `date`."""
        among = [at for at in range(len(self.header)) if at not in taken]
        if "ampm" in self._keys:
            raise NotSensorFileError("AM and PM have a column of their own: write the time as in 18:00")
        if clocks := [at for at in among if any(map(CLOCK.fullmatch, self._filled(at)[:5]))]:
            return [min(clocks, key=lambda at: (at < date, abs(at - date)))]
        if sum(bool(CLOCK.fullmatch(heading)) for heading in self.header) > 1:
            raise NotSensorFileError("the times of day run across the table: give each time a row of its own")
        found = [at for at in among if self._keys[at] in headings.CLOCKS and self._filled(at)]
        if not found:
            return []
        rows = (row for row in self._rows if len(row) > max(date, found[0]) and re.search(r"\d", row[date]))
        cells = [cell for row in rows if (cell := row[found[0]].strip().lower())[:1].isdecimal()]
        if len(found) == 1 and any(all(re.fullmatch(form, cell) for cell in cells) for form in BARE_CLOCKS):
            return found if cells else []
        named = " and ".join(repr(self.header[at]) for at in found)
        raise NotSensorFileError(f"cannot read the time of day under {named}: write it as in 18:00")

    def layout(self, lone_name: str) -> Layout:
        """`lone_name` names the sensor if the table holds one and does not say which."""
        times = self.time_columns()
        if not times:
            raise NotSensorFileError(f"no column holds a date and time; {MAPPING_HINT}")
        layout = Layout(times, any(headings.says_utc(self.header[at]) for at in times))
        layout.utc |= len(times) == 1 and self._holds_days(times[0])
        layout.odin = bool({"framelength", "recordtime"} & set(self._keys))
        quantity = self._quantity_column()
        rest = [at for at in range(len(self.header)) if at not in times and at != quantity]
        values = self._named_values(rest)
        layout.sensor = self._sensor_column(rest, values, times)
        self._refuse_shared_names(layout.sensor, times)
        rest = [at for at in rest if at != layout.sensor]
        if self._is_purpleair() and not self._options.value_columns:
            channels = {"": "pm25atm", "-b": "pm25atmb"}  # two lasers, which fail separately
            layout.values = {
                end: self._keys.index(name) for end, name in channels.items() if name in self._keys
            }
        elif layout.sensor is not None:
            layout.values = {"": self._only_value(values or self._numeric(rest), layout.sensor)}
        elif len(values) == 1 and self._holds_a_quantity(values[0]):
            layout.values = {"": values[0]}
            others = [at for at in rest if at != values[0] and not layout.odin]
            layout.ignored = [self.header[at] for at in self._numeric(others)]
        else:
            self._wide(layout, values, rest)
            return layout
        if layout.sensor is None or (self._options.sensor and not self._options.sensor_column):
            self._require_one_sensor(layout.sensor)
            layout.sensor, layout.values = None, {lone_name + end: at for end, at in layout.values.items()}
        layout.frames = self._keys[min(layout.values.values())] == "hex"
        if len(layout.values) == 1:
            found = {headings.other_quantity(self.header[at]): at for at in reversed(rest)}
            layout.others = {name: found[name] for name in self._options.others if name in found}
        layout.only = self._row_filter(quantity)
        return layout

    def _wide(self, layout: Layout, values: list[int], rest: list[int]) -> None:
        if "dust" in self._keys and not self._options.value_columns:
            raise NotSensorFileError(DUST_REFUSAL)
        values = values or [at for at in rest if not self._is_something_else(at)]
        if not values:
            raise NotSensorFileError(f"no column holds PM2.5; {MAPPING_HINT}")
        for at in values:
            if layout.values.setdefault(self.header[at], at) != at:
                raise UserError(f"two columns are headed {self.header[at]!r}: give each sensor its own name")
        unused = (at for at in sorted(set(rest) - set(values)) if self.header[at] or self._filled(at))
        layout.ignored = [self.header[at] or f"number {at + 1} (no heading)" for at in unused]

    def _named_values(self, rest: list[int]) -> list[int]:
        """The columns that the user or their heading marks as readings."""
        if self._options.value_columns:
            return [self._position(name) for name in self._options.value_columns]
        mentions = [at for at in rest if headings.mentions_pm25(self.header[at])]
        plain = [at for at in mentions if self._keys[at] == "pm25"]
        atmospheric = [at for at in mentions if self._keys[at] in ("pm25atm", "pm25env", "pm25ae")]
        archive = [at for at in rest if self._keys[at] == "p2" and "sensorid" in self._keys]
        general = [at for at in rest if self._keys[at] in (*headings.VALUES, "hex")]
        found = plain or atmospheric or mentions or archive or (general if len(general) == 1 else [])
        for at in found:
            if re.search(r"\bmg\W*m", self.header[at].lower()):
                raise UserError(f"the column {self.header[at]!r} is in mg/m³: convert it to µg/m³")
        return found

    def _holds_a_quantity(self, at: int) -> bool:
        """Whether the heading says what was measured, where a wide table's would say by which sensor."""
        name = self._keys[at]
        return bool(self._options.sensor) or name.startswith("pm2") or name in (*headings.VALUES, "hex")

    def _sensor_column(self, rest: list[int], values: list[int], times: list[int]) -> int | None:
        if self._options.sensor_column:
            return self._position(self._options.sensor_column)
        if len(self._options.value_columns) > 1:
            return None
        named = {headings.key(self.header[at]): at for at in reversed(rest) if at not in values}
        numeric = values or self._numeric(rest)
        for at in (named[name] for name in headings.SENSORS if name in named):
            if self._filled(at) and (values or len(numeric) < 2 or not self._is_decimal(at)):
                return at
        moments = [tuple(row[at] for at in times if at < len(row)) for row in self._rows]
        repeats = len(set(moments)) < len(moments)
        for name in headings.VAGUE_SENSORS if len(numeric) == 1 else ():
            cells = self._filled(named[name]) if name in named else []
            if cells and (repeats or name != "id" or len(set(cells)) < len(cells) or not cells[0].isdigit()):
                return named[name]
        # Under any heading, text that tells apart rows of one time is the sensor.
        for at in rest if repeats and len(numeric) == 1 else ():
            cells = self._filled(at)
            if at not in numeric and len(cells) == len(moments) and len(set(cells)) > 1:
                return at
        return None

    def _only_value(self, candidates: list[int], sensor: int) -> int:
        if len(candidates) == 1 and ("sensortype" not in self._keys or self._named_values(candidates)):
            return candidates[0]
        if "dust" in self._keys:
            raise NotSensorFileError(DUST_REFUSAL)
        choices = ", ".join(repr(self.header[at]) for at in candidates[:8])
        raise NotSensorFileError(
            f"{self.header[sensor]!r} names the sensor, but no one column is plainly PM2.5"
            + (f"; choose among {choices} with --value-column" if choices else f"; {MAPPING_HINT}")
        )

    def _require_one_sensor(self, column: int | None) -> None:
        if column is not None and len(set(self._filled(column))) > 1:
            raise UserError(f"--sensor gives one name, but the column {self.header[column]!r} holds several")

    def _row_filter(self, quantity: int | None) -> tuple[int, Callable[[str], bool]] | None:
        if {"source", "level", "model"} <= set(self._keys):  # our own results: estimates are not readings
            return self._keys.index("source"), lambda cell: cell.strip().lower() == "measured"
        return None if quantity is None else (quantity, headings.mentions_pm25)

    def _quantity_column(self) -> int | None:
        """The column that says what each row's value is of, where no heading says that it is PM2.5."""
        if any(map(headings.mentions_pm25, self.header)):
            return None
        for name in headings.QUANTITIES:
            if name in self._keys:
                return self._keys.index(name)
        chosen = self._position(self._options.sensor_column) if self._options.sensor_column else None
        for at, name in enumerate(self._keys if set(headings.VALUES) & set(self._keys) else ()):
            said = set(map(headings.bare, set(self._filled(at))))
            if at != chosen and name not in headings.SENSORS and said & headings.MEASURANDS:
                return at
        return None

    def _refuse_shared_names(self, sensor: int | None, times: list[int]) -> None:
        """Sensor A of one site and sensor A of another must not be averaged."""
        if sensor is None or self._options.sensor_column:
            return
        places = (*headings.PLACES, "gateway")  # the last is a column of the hub's export
        for at in (at for at, name in enumerate(self._keys) if name in places and at != sensor):
            seen: dict[tuple[str, ...], str] = {}
            for row in (row for row in self._rows if len(row) > max(at, sensor, *times) and row[at].strip()):
                place, name = row[at].strip(), row[sensor].strip()
                if name and (first := seen.setdefault((name, *(row[t] for t in times)), place)) != place:
                    raise UserError(
                        f"the sensor {name!r} is at both {first!r} and {place!r} at one time: give each "
                        "its own name, or choose the column of names with --sensor-column"
                    )

    def _is_purpleair(self) -> bool:
        return {"pm25atm", "macaddress"} <= set(self._keys)

    def _position(self, name: str) -> int:
        for matches in (name.__eq__, lambda heading: headings.key(heading) == headings.key(name)):
            if found := [at for at, heading in enumerate(self.header) if matches(heading)]:
                return found[0]
        if name.isdecimal() and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        raise NotSensorFileError(f"no column {name!r} among {', '.join(self.header)[:300]}")

    def _filled(self, at: int) -> list[str]:
        return [cell for row in self._rows if at < len(row) and (cell := row[at].strip())]

    def _numeric(self, among: list[int]) -> list[int]:
        return [at for at in among if not self._is_something_else(at) and not self._is_text(at)]

    def _is_something_else(self, at: int) -> bool:
        if self._keys[at] in ("pm1", "pm4", "pm10") and "pm10" in self._keys:
            return not {"pm3", "pm9"} & set(self._keys)  # sizes of particle, unless they number the sensors
        return headings.is_something_else(self.header[at])

    def _is_text(self, at: int) -> bool:
        cells = self._filled(at)[:20]
        return bool(2 * np.sum(Numbers().parse([cells], len(cells)) == UNREADABLE) > len(cells))

    def _is_decimal(self, at: int) -> bool:
        """Whether a column headed "station" holds the station's readings, and not its name."""
        return any(re.fullmatch(r"\d+[.,]\d*[1-9]", cell) for cell in self._filled(at))

    def _time_kind(self, at: int) -> str:
        kinds = set(map(time_kind, {row[at] for row in self._rows[:20] if at < len(row)}))
        # Bare numbers are times only under a heading that says so.
        named = headings.is_time(self.header[at]) or "time" in self._keys[at]
        allowed = ("zoned", "datetime", "date", "count", "days")[: 5 if named else 3]
        return next((kind for kind in allowed if kind in kinds), "")

    def _holds_days(self, at: int) -> bool:
        """Whether the rows are calendar days, which no zone may move. One bare date may be just midnight."""
        cells = {cell for cell in self._filled(at) if time_kind(cell)}
        return len(cells) > 1 and all(time_kind(cell) == "date" for cell in cells)

    def _time_rank(self, at: int, kind: str) -> tuple[bool, bool, bool]:
        exact = kind in ("zoned", "count") or headings.says_utc(self.header[at])
        return not headings.is_time(self.header[at]), not exact, kind == "date"
