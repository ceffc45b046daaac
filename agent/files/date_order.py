"""Whether 01/02/2024 is in January or February, from all the dates in a file."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from agent.errors import UserError
from agent.files.formats import read_cells
from agent.files.model import DAY, HOUR, ReadOptions, run_starts
from agent.files.tables import Context
from agent.files.text import open_bytes
from agent.files.times import ORDERS, parse_times

THROUGH_MIDNIGHT = 6 * HOUR  # readings this close on either side of midnight belong to one run


class DateEvidence:
    """For each order, how many cells are real dates, and each day's first and last time."""

    def __init__(self) -> None:
        self.example = ""  # a cell that reads differently day first and month first
        self.only = {"dmy": "", "mdy": ""}  # a cell that is a date in this order alone
        self._valid = dict.fromkeys(ORDERS, 0)
        self._days: dict[str, dict[int, tuple[int, int]]] = {order: {} for order in ORDERS}

    def add(self, cells: list[str]) -> None:
        parsed = {order: parse_times(cells, order) for order in ORDERS}
        valid = {order: times.valid & times.ordered for order, times in parsed.items()}
        for order, times in parsed.items():
            self._valid[order] += int(valid[order].sum())
            if len(time := np.sort(times.time[valid[order]])):
                starts = run_starts(time // DAY)
                lasts = time[np.append(starts[1:], len(time)) - 1]
                self._extend(order, zip(time[starts].tolist(), lasts.tolist(), strict=True))
        for order, other in (("dmy", "mdy"), ("mdy", "dmy")):
            if (alone := valid[order] & ~valid[other]).any():
                self.only[order] = self.only[order] or cells[alone.argmax()]
        if (differs := valid["dmy"] & valid["mdy"] & (parsed["dmy"].time != parsed["mdy"].time)).any():
            self.example = self.example or cells[differs.argmax()]

    def merge(self, other: "DateEvidence") -> None:
        self.example = self.example or other.example
        for order in self.only:
            self.only[order] = self.only[order] or other.only[order]
        for order in ORDERS:
            self._valid[order] += other._valid[order]
            self._extend(order, other._days[order].values())

    def order(self) -> str | None:
        """The one order that fits, or None."""
        crossings = {order: self._crossings(order) for order in ORDERS}
        most = max(self._valid.values())
        if self._valid["ymd"] == most and crossings["ymd"] > max(crossings["dmy"], crossings["mdy"]):
            return "ymd"  # 18/11/16, 18/11/17: too rare to assume, but here the days follow one another
        proven = [order for order, cell in self.only.items() if cell]
        if proven:
            return proven[0] if len(proven) == 1 else None
        if not self.example:
            return "dmy"  # it makes no difference
        running = [order for order in self.only if crossings[order]]
        return running[0] if len(running) == 1 else None

    def _extend(self, order: str, spans: Iterable[tuple[int, int]]) -> None:
        days = self._days[order]
        for first, last in spans:
            known = days.get(first // DAY, (first, last))
            days[first // DAY] = min(first, known[0]), max(last, known[1])

    def _crossings(self, order: str) -> int:
        days = self._days[order]
        return sum(
            day + 1 in days and days[day + 1][0] - last <= THROUGH_MIDNIGHT for day, (_, last) in days.items()
        )


class DateOrders:
    """Settles day and month from a whole file or, where that is not enough, from all the files."""

    def __init__(self, files: Sequence[Path], options: ReadOptions) -> None:
        self._files, self._options = files, options

    def of(self, path: Path) -> str:
        own = self._evidence(path)
        if order := own.order() or (not any(own.only.values()) and len(self._files) > 1 and self._of_all):
            return order
        if all(own.only.values()):
            raise UserError(
                f"{own.only['dmy']!r} has the day first, but {own.only['mdy']!r} the month: "
                "correct the dates, or choose with --date-order dmy or --date-order mdy"
            )
        raise UserError(
            f"the date {own.example!r} is ambiguous, and no other date shows whether the day or the month "
            "comes first: add --date-order dmy or --date-order mdy"
        )

    @cached_property
    def _of_all(self) -> str | None:
        evidence = DateEvidence()
        for path in self._files:
            try:
                evidence.merge(self._evidence(path))
            except UserError:  # it is reported when that file's turn comes
                continue
        return evidence.order()

    def _evidence(self, path: Path) -> DateEvidence:
        evidence = DateEvidence()
        with open_bytes(path) as (stream, _):
            for cells in read_cells(stream, Context(self._options, "", lambda *_: None, lambda _: None)):
                evidence.add(list(dict.fromkeys(cells.times + (cells.syncs[0] if cells.syncs else []))))
        return evidence
