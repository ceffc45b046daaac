"""Rows timed by an ODIN's own clock. They wait until every file is read, since any may hold the true time."""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from agent.errors import UserError
from agent.files import clocks
from agent.files.model import SECOND, Array, groups
from agent.files.recording import Parsed, Recording
from agent.files.spool import Shelved

HELD = [("clock", "i8"), ("value", "f8"), ("offset", "i8"), ("line", "i8")]


class OdinRows:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._held: dict[int, list[tuple[Path, Shelved]]] = defaultdict(list)  # by sensor

    def add(self, path: Path, rows: Parsed, offset: Array) -> None:
        held = np.empty(len(rows.time), [*HELD, ("others", "f4", rows.others.shape[1:])])
        held["others"] = rows.others
        held["clock"], held["offset"], held["line"] = rows.time, offset, rows.lines
        for sensors, values in zip(rows.sensors.T, rows.values.T, strict=True):
            held["value"] = values
            for part in groups(sensors):
                self._held[int(sensors[part[0]])].append((path, self._recording.shelf.put(held[part])))

    def release(self) -> None:
        """Correct each unit's clock, and hand its rows to the recording."""
        options, names, report = self._recording.options, self._recording.names, self._recording.report
        starts = {options.rename.get(name, name): start for name, start in options.starts.items()}
        for name in sorted(starts.keys() - {"", *names}):
            raise UserError(f"--start names {name!r}, but the sensors are {', '.join(names)[:300]}")
        unused = set(starts)
        for sensor, parts in self._held.items():
            name = names[sensor]
            given = name if name in starts else ""
            columns = [self._column(sensor, column) for column in ("clock", "value", "offset")]
            time, method = clocks.correct(*columns, start=self._milliseconds(starts.get(given)))
            if (method == clocks.UNKNOWN).all() and len(time) > 2:  # fewer are damaged lines, not a unit
                shown = np.datetime64(int(time.min()) // SECOND, "s")
                raise UserError(
                    f"{parts[0][0]}: the clock of {name} was never set (it starts at {shown}) and there is "
                    f'no network time: give the time of its first reading with --start "{name}=TIME"'
                )
            if (method == clocks.NETWORK).any():
                report.note(f"{name}: its clock was corrected from network time.")
            if (method == clocks.START).any():
                report.note(f"{name}: its first reading was placed at {starts[given]} (--start).")
                unused.discard(given)
            self._hand_on(sensor, time, method)
        for name in sorted(unused):
            report.note(f"--start was not used{name and ' for ' + name}: it is for offline ODINs only.")

    def _milliseconds(self, moment: datetime | None) -> int | None:
        if moment is None:
            return None
        zone = moment.tzinfo or self._recording.options.timezone or UTC
        return round(moment.replace(tzinfo=zone).timestamp() * SECOND)

    def _column(self, sensor: int, name: str) -> Array:
        shelf = self._recording.shelf
        return np.concatenate([shelf.get(place)[name].copy() for _, place in self._held[sensor]])

    def _hand_on(self, sensor: int, time: Array, method: Array) -> None:
        recording, parts, done = self._recording, self._held[sensor], 0
        for number, (path, place) in enumerate(parts, 1):
            held, these = recording.shelf.get(place), slice(done, done + place.size)
            how, done = method[these], these.stop
            sensors = np.full((len(held), 1), sensor, np.int16)
            rows = Parsed(held["line"], time[these], sensors, held["value"][:, None], held["others"])
            reason = "the clock was reset, and no network time or --start applies"
            recording.report.skip(path, reason, rows.lines[how == clocks.UNKNOWN])
            recording.add_utc(path, rows.take(how == clocks.START))
            recording.add_local(path, rows.take((how == clocks.AS_IS) | (how == clocks.NETWORK)))
            if number == len(parts) or parts[number][0] != path:
                recording.end_file(path)
