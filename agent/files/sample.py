"""The start of a table, and which of its columns hold the time."""

import re
from collections.abc import Sequence

from agent.files import headings
from agent.files.model import NotSensorFileError, ReadOptions
from agent.files.times import time_kind

CLOCK = re.compile(
    r"\s*\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?\s*(z|utc|[-+][\d:]+)?\s*", re.IGNORECASE
)
# These could also be readings, so they count only under a heading such as "Time" or "Hour".
BARE_CLOCKS = (r"[01]?\d|2[0-4]", r"0|\d{3,4}", r"\d{6}", r"\d\d?([.h]\d\d){1,2}", r"\d\d? ?[ap]\.?m\.?")


class Sample:
    """A header and the first rows below it."""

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

    def _time_kind(self, at: int) -> str:
        kinds = set(map(time_kind, {row[at] for row in self._rows[:20] if at < len(row)}))
        # Bare numbers are times only under a heading that says so.
        named = headings.is_time(self.header[at]) or "time" in self._keys[at]
        allowed = ("zoned", "datetime", "date", "count", "days")[: 5 if named else 3]
        return next((kind for kind in allowed if kind in kinds), "")

    def _holds_days(self, at: int) -> bool:
        """Whether the rows are calendar days, which no zone may move. One bare date may be just midnight."""
        cells = set(self._filled(at))
        return (
            all(time_kind(cell) in ("", "date") for cell in cells)
            and sum(map(bool, map(time_kind, cells))) > 1
        )

    def _time_rank(self, at: int, kind: str) -> tuple[bool, bool, bool]:
        exact = kind in ("zoned", "count") or headings.says_utc(self.header[at])
        return not headings.is_time(self.header[at]), not exact, kind == "date"

    def _position(self, name: str) -> int:
        for matches in (name.__eq__, lambda heading: headings.key(heading) == headings.key(name)):
            if found := [at for at, heading in enumerate(self.header) if matches(heading)]:
                return found[0]
        if name.isdecimal() and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        raise NotSensorFileError(f"no column {name!r} among {', '.join(self.header)[:300]}")

    def _filled(self, at: int) -> list[str]:
        return [cell for row in self._rows if at < len(row) and (cell := row[at].strip())]
