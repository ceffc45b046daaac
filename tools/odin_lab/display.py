"""Results as JSON, and as tables that read well in a terminal and paste into Markdown."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from agent.words import printable

Figures = dict[str, Any]


class Grid(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]  # floats get three decimals; format others yourself
    note: str = ""

    def cells(self) -> list[list[str]]:
        return [[cell(value) for value in row] for row in self.rows]

    def __str__(self) -> str:
        lines = [
            [printable(text).replace("|", "\\|") for text in row] for row in (self.header, *self.cells())
        ]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        table = "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
        return "\n\n".join(filter(None, [printable(self.title), table, printable(self.note)]))


def cell(value: object, pattern: str = ".3f") -> str:
    if isinstance(value, float):
        return "–" if math.isnan(value) else format(value, pattern)
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def kilobytes(size: int | None) -> int | None:
    return size and round(size / 1000)


def show(figures: Figures, grids: Iterable[Grid], as_json: bool) -> None:
    print(json.dumps(_plain(figures), indent=2) if as_json else "\n\n".join(map(str, grids)))


def warn(text: str) -> None:
    print(f"odin-lab: {printable(text)}", file=sys.stderr)


def _plain(value: Any) -> Any:
    """JSON has no NaN and no numpy."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value
