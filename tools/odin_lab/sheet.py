"""Tables that hold no sensor readings (labelled streams, weather, positions), cut up by `agent.files`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.errors import UserError
from agent.files import Report, headings
from agent.files.header import MAX_COLUMNS, SEPARATORS, TITLE_LINES
from agent.files.model import Array
from agent.files.numbers import LARGEST, NOTHING, UNDECIDED, UNREADABLE, Numbers
from agent.files.text import Block, blocks, columns, open_bytes, split_line
from agent.progress import Progress
from agent.words import printable
from odin_lab.display import warn

EMPTY = {*NOTHING, "?"}
NO_CATEGORY = EMPTY - {"na", "none", "nil", "-", "--"}  # those may be answers, or sodium
FEW = 32  # distinct numbers among words may be categories, such as 2, 4 and "more"
SAMPLE = 500  # lines that are compared with the first, to see whether it is a header
STRAY = 0.05  # a smaller share of words among numbers is damage
WITH_UNIT = re.compile(r"\s*([$€£¥]?)\s*([-+]?[\d.,]*\d)\s*(\D*?)\s*")


class Sheet(NamedTuple):
    path: Path
    header: list[str]
    columns: list[list[str]]
    lines: Array

    def find(self, *wanted: str) -> int | None:
        """The first column with one of these headings, whatever its case, punctuation and unit."""
        for spelling in (str, headings.key, headings.bare):
            spelled = list(map(spelling, self.header))
            for name in filter(None, map(spelling, wanted)):
                if name in spelled:
                    return spelled.index(name)
        return None

    def require(self, *wanted: str) -> int:
        if (at := self.find(*wanted)) is not None:
            return at
        if wanted[0].isdecimal() and 1 <= int(wanted[0]) <= len(self.header):
            return int(wanted[0]) - 1
        raise UserError(
            f"{self.path}: no column {wanted[0]!r} among {printable(', '.join(self.header))[:300]}"
        )

    def numbers(self, at: int) -> Array | None:
        """NaN where a cell is empty. None if the column holds categories."""
        cells = _without_unit(self.columns[at])
        for spelled in (cells, ("nan" if cell.strip().lower() in EMPTY else cell for cell in cells)):
            with suppress(ValueError):  # `Numbers` is slower, and made for the range of concentrations
                values = np.fromiter(map(float, spelled), float, len(cells))
                return np.where(np.isinf(values), np.nan, values)
        context = chain.from_iterable(column[:100] for column in self.columns)
        values = Numbers().parse([cells], len(cells), context)[:, 0]
        for row in np.flatnonzero(values == UNDECIDED)[:1]:
            raise UserError(
                f"{self.path}, line {self.lines[row]}: {cells[row]!r} may have a decimal comma "
                "or a thousands separator: save the file with decimal points"
            )
        words = [row for row in np.flatnonzero(values == UNREADABLE) if cells[row].strip() != "?"]
        if len(words) > STRAY * len(cells) and len(np.unique(values[np.isfinite(values)])) <= FEW:
            return None
        # `Numbers` caps concentrations, and takes -999 and the like for missing.
        for row in np.flatnonzero(np.isnan(values) | (np.abs(values) == LARGEST)):
            with suppress(ValueError):
                values[row] = float(cells[row].replace(",", "."))
        if words:
            warn(
                f"{self.path}: {len(words):,} of the cells under {self.header[at]!r} are not numbers and "
                f"count as empty, such as {cells[words[0]][:40]!r} on line {self.lines[words[0]]}"
            )
        return np.where(np.isinf(values), np.nan, values)

    def categories(self, at: int) -> tuple[Array, list[str]]:
        """A code for each cell, -1 where it is empty, and the codes' names in order of appearance."""
        known: dict[str, tuple[int, str]] = {}
        codes = dict.fromkeys(self.columns[at], -1)
        for cell in codes:
            if (name := cell.strip()) != "NA" and name.lower() not in NO_CATEGORY:
                # Single letters are codes, in which case may matter.
                spelling = unicodedata.normalize("NFKC", name).casefold() if len(name) > 1 else name
                codes[cell] = known.setdefault(spelling, (len(known), name))[0]
        return np.fromiter(map(codes.__getitem__, self.columns[at]), np.int32), [n for _, n in known.values()]


def _without_unit(cells: list[str]) -> list[str]:
    """Amounts such as $4.50 or 3.2 m/s as plain numbers, if all have one unit."""
    amounts, units = {}, set()
    for cell in cells:
        if cell not in amounts and cell.strip().lower() not in EMPTY:
            if not (match := WITH_UNIT.fullmatch(cell[:100])) or not (unit := match[1] + match[3]):
                return cells
            amounts[cell] = match[2]
            units.add(unit)
    if len(units) != 1 or (len(amounts) <= FEW and units.pop().isalpha()):  # 3G and 4G may be categories
        return cells
    return [amounts.get(cell, cell) for cell in cells]


def read_sheet(path: Path) -> Sheet:
    """The whole table, without its empty rows and columns."""
    first, *others = read_parts(path)
    cells = [list(chain(*parts)) for parts in zip(first.columns, *(o.columns for o in others), strict=True)]
    lines = np.concatenate([part.lines for part in (first, *others)])
    if not len(lines):
        raise UserError(f"{path}: there are no rows below the header")
    used = [name or any(map(str.strip, column)) for name, column in zip(first.header, cells, strict=True)]
    start = int(_has_units(cells))
    kept = [column[start:] for column in compress(cells, used)]
    return Sheet(path, list(compress(first.header, used)), kept, lines[start:])


def _has_units(cells: list[list[str]]) -> bool:
    """Whether the first row has words, and no number, above most columns of numbers."""
    top = Numbers().parse([column[:20] for column in cells], len(cells[0][:20]))
    numeric = np.isfinite(top[1:]).any(axis=0) & (top[1:] != UNREADABLE).all(axis=0)
    words = np.sum(top[0, numeric] == UNREADABLE)
    return bool(2 * words > max(numeric.sum(), 2) and not np.isfinite(top[0]).any())


def read_parts(path: Path) -> Iterator[Sheet]:
    """The table a block at a time; at least one."""
    report, done = Report(), 0
    with open_bytes(path) as (stream, position), Progress("reading", path.stat().st_size) as bar:
        rest = blocks(stream)
        head = next(rest, Block(1, []))
        separator, start, header = _find_header(path, head.lines)
        yield Sheet(path, header, [[] for _ in header], np.zeros(0, int))
        for block in chain([head.part(start, len(head.lines))], rest):
            for table in columns(block, separator, len(header), len(header), partial(report.skip, path)):
                cells = [table.column(at) for at in range(len(header))]
                yield _without_junk(Sheet(path, header, cells, table.lines))
            read = position()
            bar.advance(read - done)
            done = read
    for line in report.skipped_lines():
        warn(line)


def _without_junk(sheet: Sheet) -> Sheet:
    """Drop empty rows and repeats of the header."""
    headed = sheet.header != _numbered(len(sheet.header))  # otherwise 1,2,3 is a row of data
    keep = np.ones(len(sheet.lines), bool)
    for at, cell in enumerate(sheet.columns[0]):
        if cell.strip() in ("", sheet.header[0]):
            row = [column[at].strip() for column in sheet.columns]
            keep[at] = any(row) and not (headed and row == sheet.header)
    if keep.all():
        return sheet
    return sheet._replace(columns=[list(compress(c, keep)) for c in sheet.columns], lines=sheet.lines[keep])


def _find_header(path: Path, lines: list[str]) -> tuple[str, int, list[str]]:
    """The separator, the first line of the body, and the header: the first row that is as full as any."""
    filled = [at for at, line in enumerate(lines) if line.strip(' ",;\t|')][:TITLE_LINES]

    def shape(separator: str) -> tuple[bool, int, bool, int]:
        """Best is the one that cuts most lines alike; then not the comma, which may be a decimal mark."""
        widths = Counter(len(split_line(lines[at], separator)) for at in filled)
        rows, width = max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))
        return width > 1, rows, separator != ",", width

    separator = max(SEPARATORS, key=shape)
    if not 1 < (width := shape(separator)[-1]) <= MAX_COLUMNS:
        raise UserError(f"{path}: found no table of UTF-8 text with 2 to {MAX_COLUMNS} columns")
    rows = {at: [cell.strip() for cell in split_line(lines[at], separator)] for at in filled}
    rows = {at: row for at, row in rows.items() if abs(len(row) - width) <= 1}
    start = max(rows, key=lambda at: sum(map(bool, rows[at][1:width])))
    header = (rows[start] + [""])[: max(width, len(rows[start]))]
    below = ([cell.strip() for cell in split_line(line, separator)] for line in lines[start + 1 :][:SAMPLE])
    if _is_header(header, [row for row in below if len(row) >= len(header) and row != header]):
        return separator, start + 1, header
    return separator, min(rows), _numbered(width)


def _numbered(width: int) -> list[str]:
    return [str(position + 1) for position in range(width)]


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """A row of data has numbers, and words that come again in their columns."""
    values = Numbers().parse([row], len(row))[:, 0]
    words = [at for at, cell in enumerate(row) if values[at] == UNREADABLE and cell != "?"]
    again = [at for at in words if any(other[at] == row[at] for other in below)]
    if len(below) >= 20 and len(row) - 1 in set(words) - set(again):  # such as 400, 410, 420, class
        return True
    numbers = int((values > UNREADABLE).sum())
    return _counts_up(row) or (2 * numbers < len(row) and 2 * (numbers + len(again)) <= len(row))


def _counts_up(header: list[str]) -> bool:
    """Columns that a program has numbered: 0, 1, 2, label."""
    return len(header) > 3 and any(
        header[:-1] == [str(first + at) for at in range(len(header) - 1)] for first in (0, 1)
    )
