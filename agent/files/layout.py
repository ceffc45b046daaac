"""Which columns of a table hold the sensor and the readings."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from agent.errors import UserError
from agent.files import headings
from agent.files.model import NotSensorFileError
from agent.files.numbers import UNREADABLE, Numbers
from agent.files.sample import Sample
from firmware_bridge.odin import DUST_REFUSAL

MAPPING_HINT = "name the columns with --time-column, --sensor-column and --value-column"


@dataclass
class Layout:
    times: list[int]  # one column; a date and a clock; or year, month, day, hour and so on
    utc: bool
    sensor: int | None = None
    values: dict[str, int] = field(default_factory=dict)  # by the names that Cells.values will have
    others: dict[str, int] = field(default_factory=dict)  # the wanted OTHERS, by name
    places: dict[str, int] = field(default_factory=dict)  # further columns that could name the sensor
    frames: bool = False  # the values are Plantower frames in hexadecimal
    odin: bool = False
    only: tuple[int, Callable[[str], bool]] | None = None  # rows count only if this column passes
    ignored: list[str] = field(default_factory=list)  # columns of a wide table that are not sensors

    @property
    def least(self) -> int:
        """The fields a row must have. In a wide table, the last sensors may be left off."""
        needed = [] if self.sensor is None and len(self.values) > 1 else list(self.values.values())
        return 1 + max(*self.times, self.sensor or 0, *needed)


class Table(Sample):
    """A sample whose other columns are told apart too."""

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
            layout.places = self._places(layout)
            return layout
        if layout.sensor is None or (self._options.sensor and not self._options.sensor_column):
            self._require_one_sensor(layout.sensor)
            layout.sensor, layout.values = None, {lone_name + end: at for end, at in layout.values.items()}
        layout.frames = self._keys[min(layout.values.values())] == "hex"
        if len(layout.values) == 1:
            found = {headings.other_quantity(self.header[at]): at for at in reversed(rest)}
            layout.others = {name: found[name] for name in self._options.others if name in found}
        layout.places = self._places(layout)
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

    def _places(self, layout: Layout) -> dict[str, int]:
        if self._options.sensor_column:
            return {}  # the user has said what tells the sensors apart
        telling = (*headings.SENSORS, *headings.PLACES, "gateway")
        found = [at for at, name in enumerate(self._keys) if name in telling and at != layout.sensor]
        # A wide table's values include its columns of text.
        found = [at for at in found if at not in layout.values.values() or self._is_text(at)]
        return {self.header[at]: at for at in found if not self._numbers_rows(at, layout.times[-1])}

    def _numbers_rows(self, at: int, time: int) -> bool:
        """Whether a column such as "Serial" only counts up. Within one time, it could be counting sensors."""
        cells = self._filled(at)
        if len(cells) < 2 or not all(re.fullmatch(r"\d{1,18}", cell) for cell in cells):
            return False
        return all(int(b) - int(a) == 1 for a, b in pairwise(cells)) and len(set(self._filled(time))) > 1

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

    def _is_purpleair(self) -> bool:
        return {"pm25atm", "macaddress"} <= set(self._keys)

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
