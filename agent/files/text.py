"""Files to blocks of lines, and lines to columns."""

import csv
import gzip
import io
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import numpy as np

from agent.errors import UserError
from agent.files.model import Array

BLOCK = 1 << 19  # characters read at a time
MAX_LINE = 1 << 16
CELLS = 1 << 15  # cut out at a time: few enough to stay in the processor's cache
CONTEXT_CELLS = 200
NOTE_LINES = 20  # that a quoted cell may span
PADDING = "\0\x1a\ufeff"  # left by power cuts, by OpenLog cards and by joining files

Skip = Callable[[str, Array | Sequence[int]], None]  # told the reason and the line numbers


class Block(NamedTuple):
    first: int  # the number of its first line
    lines: list[str]
    cut: bool = False  # the file ends in this block's last line, without a line break

    def part(self, start: int, stop: int) -> "Block":
        return Block(self.first + start, self.lines[start:stop], self.cut and stop >= len(self.lines))


class Columns(NamedTuple):
    """Rows of one width, end to end in a single list, so that a column is a slice."""

    lines: Array
    cells: list[str]
    width: int

    def column(self, position: int) -> list[str]:
        return self.cells[position :: self.width]

    def rows(self, most: int) -> list[list[str]]:
        return [
            self.cells[row * self.width : (row + 1) * self.width] for row in range(len(self.lines[:most]))
        ]


@contextmanager
def open_bytes(path: Path) -> Iterator[tuple[BinaryIO, Callable[[], int]]]:
    """The file's content, unpacked if it is gzip, and a function that tells how far into the file that is."""
    with path.open("rb") as file:
        packed = file.peek(2).startswith(b"\x1f\x8b")
        stream = cast(BinaryIO, gzip.GzipFile(fileobj=file)) if packed else file
        try:
            yield stream, lambda: path.stat().st_size if file.closed else file.tell()
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UserError(
                f"{path}: the gzip file is damaged or cut short ({error}); `zcat` recovers the readable part"
            ) from None


def blocks(stream: BinaryIO) -> Iterator[Block]:
    """Whole lines, a block at a time. A line beyond MAX_LINE gives way to junk, and is counted as such."""
    with io.TextIOWrapper(stream, encoding="utf-8", errors="replace") as text:
        first, rest, piece = 1, "", text.read(BLOCK)
        while piece:
            for character in PADDING:
                piece = piece.replace(character, "")
            *lines, rest = (rest + piece).split("\n")
            rest, piece = rest[: MAX_LINE + 1], text.read(BLOCK)
            cut = bool(rest) and not piece
            if cut:
                lines.append(rest)
            if lines:
                if max(map(len, lines)) > MAX_LINE:
                    lines = [line if len(line) <= MAX_LINE else "?" for line in lines]
                yield Block(first, lines, cut)
            first += len(lines)


def split_line(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def columns(block: Block, separator: str, width: int, least: int, skip: Skip) -> Iterator[Columns]:
    """Cut lines into `width` cells. A row may leave off its last cells, as long as it has `least`."""
    size = max(256, CELLS // width)
    for start in range(0, len(block.lines), size):
        part = block.part(start, start + size)
        numbers = np.arange(part.first, part.first + len(part.lines))
        text = separator.join(part.lines)
        if '"' in text:
            yield _ragged(_quoted_rows(part.lines, separator, width), numbers, width, least, part.cut, skip)
        elif set(map(str.count, part.lines, repeat(separator))) == {width - 1}:
            yield Columns(numbers, text.split(separator), width)
        else:
            rows = [line.split(separator) for line in part.lines]
            yield _ragged(rows, numbers, width, least, part.cut, skip)


def _quoted_rows(lines: list[str], separator: str, width: int) -> list[list[str]]:
    """One row a line. A stray quote must spoil only its own line; a note may still run over several."""
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        if len(rows) == len(lines):
            return rows
    except csv.Error:
        pass
    rows = []
    while len(rows) < len(lines):
        following = lines[len(rows) : len(rows) + NOTE_LINES]
        reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            row = next(reader)
        except csv.Error:
            row = []
        if len(row) == width:
            rows += [row, *[[]] * (reader.line_num - 1)]
        else:
            rows.append(split_line(following[0], separator))
    return rows


def _ragged(rows: list[list[str]], numbers: Array, width: int, least: int, cut: bool, skip: Skip) -> Columns:
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    keep = np.ones(len(rows), bool)
    odd = np.flatnonzero(lengths != width).tolist()
    # Where most rows are whole and spell out their empty last cell, a short row has lost something.
    spelled_out = 0 < 2 * len(odd) < len(rows) and any(len(row) == width and not row[-1] for row in rows)
    long, short = [], []
    for at in odd:
        row = rows[at]
        if not "".join(row).strip():
            keep[at] = False
        elif "".join(row[width:]).strip():
            long.append(at)
        elif len(row) < width and (len(row) < least or spelled_out):
            short.append(at)
        else:
            rows[at] = (row + [""] * (width - len(row)))[:width]
    if cut and keep[-1] and len(rows) > 1 and lengths[-1] < min(width, lengths[:-1].max()):
        short.append(len(rows) - 1)
    skip("more fields than the header", numbers[long])
    skip("too few fields", numbers[sorted(set(short))])
    keep[long + short] = False
    kept = rows if keep.all() else [rows[at] for at in np.flatnonzero(keep).tolist()]
    return Columns(numbers[keep], list(chain.from_iterable(kept)), width)
