"""Finding a table's header among titles, and again further down."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from agent.files import headings
from agent.files.layout import MAPPING_HINT
from agent.files.model import EmptyFileError, NotSensorFileError, ReadOptions
from agent.files.sample import Sample
from agent.files.text import split_line
from agent.files.times import time_kind

SEPARATORS = (",", ";", "\t", "|")
TITLE_LINES = 100  # that are not empty, above the header
ROWS_BELOW = 20  # in which a time must turn up
MAX_COLUMNS = 4096
LETTER = re.compile(r"[^\W\d_]")


class Header(NamedTuple):
    separator: str
    line: int  # counted from 0; -1 if the table has none
    cells: list[str]


class _Candidate(NamedTuple):
    merit: tuple[bool, bool, int, int]
    header: Header
    below: list[list[str]]


def find_header(lines: list[str], options: ReadOptions) -> Header:
    filled = list(
        islice((at for at, line in enumerate(lines) if line.strip(' ",;\t|')), TITLE_LINES + ROWS_BELOW)
    )
    found = [candidate for mark in SEPARATORS for candidate in _candidates(lines, filled, mark)]
    found.sort(key=lambda candidate: candidate.merit, reverse=True)
    refusal = None
    for _, header, below in found[:10]:
        if len(header.cells) > MAX_COLUMNS:
            raise NotSensorFileError(f"more than {MAX_COLUMNS} columns")
        try:
            if Sample(header.cells, below, options).time_columns():
                return header
        except NotSensorFileError as error:
            refusal = refusal or error
    if filled and options.time_columns and all(map(str.isdecimal, options.time_columns)):
        return _numbered([lines[at] for at in filled])
    raise refusal or _why_none(found[0] if found else None)


def _candidates(lines: list[str], filled: list[int], separator: str) -> Iterator[_Candidate]:
    for number, at in enumerate(filled[:TITLE_LINES]):
        if separator in lines[at] and _may_be_header(row := split_line(lines[at], separator)):
            below = [split_line(lines[at], separator) for at in filled[number + 1 : number + 1 + ROWS_BELOW]]
            times = [place for place, cell in enumerate(row[:MAX_COLUMNS]) if headings.is_time(cell)]
            fits = any(len(row) - 1 <= len(other) for other in below)
            named = sum(bool(cell.strip()) for cell in row)
            yield _Candidate((bool(times), fits, named, -at), Header(separator, at, row), below)
            if below and any(time_kind(below[0][place]) for place in times if place < len(below[0])):
                return  # the readings have begun


def _may_be_header(row: list[str]) -> bool:
    """Sensors may have numbers for names, but a header has some word in it, and no time."""
    dated = any(time_kind(cell) in ("zoned", "datetime", "date") for cell in row[:20])
    return len(row) > 1 and not dated and any(map(LETTER.search, row))


def _numbered(lines: list[str]) -> Header:
    """A header of positions, for a table that has none."""
    typical = lines[len(lines) // 2]
    separator = next((mark for mark in reversed(SEPARATORS) if mark in typical), ",")
    width = min(MAX_COLUMNS, max(len(split_line(line, separator)) for line in lines))
    return Header(separator, -1, [str(position + 1) for position in range(width)])


def _why_none(best: _Candidate | None) -> NotSensorFileError:
    for at, heading in enumerate(best.header.cells if best else ()):
        if best and headings.is_time(heading):
            if not best.below:
                return EmptyFileError("there are no rows below the header")
            example = "".join(best.below[-1][at : at + 1])[:40]
            return NotSensorFileError(
                f"{example!r} under {heading.strip()!r} is not a date and time such as 2024-07-31 18:00"
            )
    return NotSensorFileError(f"found no table of UTF-8 text with a header and a time column; {MAPPING_HINT}")


def repeated_headers(lines: list[str], time_heading: str, separator: str) -> list[int]:
    """Joined files and restarted loggers repeat the header, perhaps with other columns."""
    if not LETTER.search(time_heading) or time_heading not in "".join(lines):
        return []
    suspects = ((at, split_line(line, separator)) for at, line in enumerate(lines) if time_heading in line)
    return [at for at, row in suspects if time_heading in map(str.strip, row) and _may_be_header(row)]
