"""Cells to concentrations. Readings repeat a great deal, so each distinct cell is parsed once."""

import math
import re
from collections.abc import Iterable

import numpy as np

from agent import grid
from agent.files.model import Array

UNREADABLE = -math.inf  # text that is neither a number nor a way to say "missing"
UNDECIDED = math.inf  # 1,234 where nothing shows whether that is one or a thousand
NOTHING = {"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "nil", "-", "--", "–", "—", "\\n"}
REMEMBERED = 100_000
LARGEST = 1e12

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<mark>[., '\u2019\xa0\u202f])\d{3}((?P=mark)\d{3})*([.,]\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+")
_UNIT = re.compile(r"\s*[uµμ\ufffd]g\s*/\s*m\^?[3³\ufffd]$")


class Numbers(dict[str, float]):
    """One file's cells and their values. It learns from them whether the decimal mark is `.` or `,`."""

    def __init__(self) -> None:
        self._marks: set[str] = set()
        self._waiting = False

    def parse(self, columns: Iterable[list[str]], rows: int, context: Iterable[str] = ()) -> Array:
        """A (rows, columns) array, NaN where a reading is missing."""
        if len(self) > REMEMBERED:
            self.clear()
        columns = list(columns)
        self._waiting = True
        values = self._look_up(columns, rows)
        if not (values == UNDECIDED).any():
            return values
        # Now that the whole block has shown its marks, settle cells such as 1,234.
        for cell in () if self._marks else context:
            self.__missing__(cell)
        self._waiting = False
        return self._look_up(columns, rows)

    def _look_up(self, columns: list[list[str]], rows: int) -> Array:
        values = np.empty((len(columns), rows))
        for position, cells in enumerate(columns):
            values[position] = np.fromiter(map(self.__getitem__, cells), float, rows)
        return values.T

    def __missing__(self, cell: str) -> float:
        if "." in self._marks and cell.replace(".", "", 1).isdecimal():  # nearly every cell
            value = self[cell] = min(float(cell), LARGEST)
            return value
        text = cell.strip().lower().replace("−", "-").removeprefix("'")
        text = _UNIT.sub("", text) if "/" in text and len(text) < 40 else text
        if (either := _EITHER.fullmatch(text)) is None:
            value = self._plain(text)
        elif self._waiting and either[1] not in self._marks:
            return UNDECIDED
        elif either[1] in self._marks or (either[1] == "." and not self._marks):
            value = float(text.replace(",", "."))
        else:
            value = float(text.replace(either[1], "")) if self._marks else UNDECIDED
        self[cell] = value
        return value

    def _plain(self, text: str) -> float:
        if text in NOTHING:
            return math.nan
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped["mark"], "")
        if decimal := _DECIMAL.fullmatch(text):
            self._marks.add(decimal[1])
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            return UNREADABLE
        return math.nan if grid.is_missing(value) else max(-LARGEST, min(value, LARGEST))
