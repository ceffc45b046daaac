"""Tables with a header, as delimited text or as JSON Lines."""

import functools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, pairwise
from typing import NamedTuple

import numpy as np

from agent.files import headings
from agent.files.layout import MAPPING_HINT, Layout, Table
from agent.files.model import Cells, EmptyFileError, NotSensorFileError, ReadOptions
from agent.files.text import CONTEXT_CELLS, Block, Columns, Skip, columns, split_line
from agent.files.times import time_kind
from firmware_bridge.plantower import PlantowerDecoder

SEPARATORS = (",", ";", "\t", "|")
TITLE_LINES = 100  # that are not empty, above the header
SAMPLE_ROWS = 200
MAX_COLUMNS = 4096


class Context(NamedTuple):
    options: ReadOptions
    lone_name: str  # for the sensor of a file that does not name it
    skip: Skip
    ignore: Callable[[Iterable[str]], None]  # told the headings of columns that were not used


def read_delimited(head: Block, rest: Iterator[Block], context: Context) -> Iterator[Cells]:
    separator, start, header = _find_header(head.lines, context.options)
    body = head.part(start, len(head.lines))
    layout = _layout(header, body, separator, context)
    time_heading = header[layout.times[0]].strip()
    for block in chain([body], rest):
        # Joined files and restarted loggers repeat the header, perhaps with other columns.
        repeats = _repeated_headers(block.lines, time_heading, separator)
        for before, after in pairwise([-1, *repeats, len(block.lines)]):
            part = block.part(before + 1, after)
            if before >= 0 and (again := split_line(block.lines[before], separator)) != header:
                header, layout = (
                    again,
                    _layout(again, block.part(before + 1, len(block.lines)), separator, context),
                )
            for table in columns(part, separator, len(header), layout.least, context.skip):
                yield _cells(table, layout)


def read_json_lines(blocks: Iterable[Block], context: Context) -> Iterator[Cells]:
    layouts: dict[tuple[str, ...], Layout | NotSensorFileError] = {}
    for block in blocks:
        for header, (lines, rows) in _json_rows(block, context.skip).items():
            if not isinstance(layouts.get(header), Layout):
                try:
                    layouts[header] = Table(header, rows[:SAMPLE_ROWS], context.options).layout(
                        context.lone_name
                    )
                except NotSensorFileError as error:
                    layouts[header] = error
            if isinstance(layout := layouts[header], Layout):
                context.ignore(layout.ignored)
                yield _cells(Columns(np.array(lines), list(chain.from_iterable(rows)), len(header)), layout)
            else:
                context.skip("no time or no PM2.5", lines)
    errors = [layout for layout in layouts.values() if isinstance(layout, NotSensorFileError)]
    if errors and len(errors) == len(layouts):
        raise errors[0]


def _json_rows(block: Block, skip: Skip) -> dict[tuple[str, ...], tuple[list[int], list[list[str]]]]:
    """Line numbers and cells, for each set of keys."""
    decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode
    found: dict[tuple[str, ...], tuple[list[int], list[list[str]]]] = {}
    broken = []
    for number, line in enumerate(block.lines, block.first):
        try:
            record = decode(line)
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict):
            lines, rows = found.setdefault(tuple(record), ([], []))
            lines.append(number)
            rows.append([v.replace("\n", " ") if isinstance(v, str) else "" for v in record.values()])
        elif line.strip():
            broken.append(number)
    skip("not a JSON object", broken)
    return found


def _layout(header: list[str], body: Block, separator: str, context: Context) -> Layout:
    rows = _sample(body.lines, separator)
    layout = Table(header, rows, context.options).layout(context.lone_name)
    context.ignore(layout.ignored)
    return layout


def _sample(lines: list[str], separator: str) -> list[list[str]]:
    filled = (line for line in lines if line.strip(separator + ' "'))
    return [split_line(line, separator) for line, _ in zip(filled, range(SAMPLE_ROWS), strict=False)]


def _find_header(lines: list[str], options: ReadOptions) -> tuple[str, int, list[str]]:
    """The separator, the first line of the body, and the header, which may lie below titles."""
    filled = [at for at, line in enumerate(lines) if line.strip(' ",;\t|')][: TITLE_LINES + 20]
    candidates = []
    for separator in SEPARATORS:
        rows = [split_line(lines[at], separator)[: MAX_COLUMNS + 1] for at in filled]
        for number, row in enumerate(rows[:TITLE_LINES]):
            named = sum(bool(cell.strip()) for cell in row)
            if len(row) > 1 and _may_be_header(row):
                known = any(map(headings.is_time, row))
                below = rows[number + 1 : number + 21]
                fits = any(len(row) - 1 <= len(other) for other in below)
                candidates.append(((known, fits, named, -number), separator, row, below))
    candidates.sort(key=lambda candidate: candidate[0], reverse=True)
    refusal = None
    for rank, separator, row, below in candidates[:10]:
        if len(row) > MAX_COLUMNS:
            raise NotSensorFileError(f"more than {MAX_COLUMNS} columns")
        try:
            if Table(row, below, options).time_columns():
                return separator, filled[-rank[-1]] + 1, row
        except NotSensorFileError as error:
            refusal = refusal or error
    if filled and options.time_columns and all(map(str.isdecimal, options.time_columns)):
        return _no_header(lines, filled)
    raise refusal or _no_header_error(*(candidates[0][2:] if candidates else ([], [])))


def _may_be_header(row: list[str]) -> bool:
    """Sensors may have numbers for names, but a header has some word in it, and no time."""
    return any(re.search(r"[^\W\d_]", cell) for cell in row) and not any(
        time_kind(cell) in ("zoned", "datetime", "date") for cell in row[:20]
    )


def _no_header(lines: list[str], filled: list[int]) -> tuple[str, int, list[str]]:
    line = lines[filled[len(filled) // 2]]
    separator = max(reversed(SEPARATORS), key=lambda mark: (mark != "," and mark in line, mark in line))
    width = max(len(split_line(lines[at], separator)) for at in filled)
    return separator, 0, [str(position + 1) for position in range(min(width, MAX_COLUMNS))]


def _no_header_error(header: list[str], below: list[list[str]]) -> NotSensorFileError:
    for at, heading in enumerate(header):
        if headings.is_time(heading):
            if not below:
                return EmptyFileError("there are no rows below the header")
            example = below[-1][at][:40] if at < len(below[-1]) else ""
            return NotSensorFileError(
                f"{example!r} under {heading.strip()!r} is not a date and time such as 2024-07-31 18:00"
            )
    return NotSensorFileError(f"found no table of UTF-8 text with a header and a time column; {MAPPING_HINT}")


def _repeated_headers(lines: list[str], time_heading: str, separator: str) -> list[int]:
    if not re.search(r"[^\W\d_]", time_heading) or time_heading not in "".join(lines):
        return []
    suspects = ((at, split_line(line, separator)) for at, line in enumerate(lines) if time_heading in line)
    return [at for at, row in suspects if time_heading in map(str.strip, row) and _may_be_header(row)]


def _cells(table: Columns, layout: Layout) -> Cells:
    values = {name: table.column(at) for name, at in layout.values.items()}
    if layout.frames:
        values = {name: list(map(_frame_value, cells)) for name, cells in values.items()}
    times = join_times([table.column(at) for at in layout.times])
    sensors = None if layout.sensor is None else table.column(layout.sensor)
    lines = table.lines
    if layout.only:
        keep = list(map(functools.cache(layout.only[1]), table.column(layout.only[0])))
        values = {name: list(compress(cells, keep)) for name, cells in values.items()}
        times, lines = list(compress(times, keep)), lines[np.array(keep, bool)]
        sensors = sensors and list(compress(sensors, keep))
    return Cells(lines, times, sensors, values, table.cells[:CONTEXT_CELLS], layout.utc, layout.odin)


def join_times(parts: list[list[str]]) -> list[str]:
    """One cell from a date and a clock, or from year, month, day and so on."""
    if len(parts) == 1:
        return parts[0]
    if len(parts) == 2:
        return list(map("T".join, zip(*parts, strict=True)))
    parts = [list(map(str.strip, part)) for part in parts] + [["0"] * len(parts[0])] * (6 - len(parts))
    return list(map("{}-{}-{}T{}:{:0>2}:{:0>2}".format, *parts))


def _frame_value(text: str) -> str:
    try:
        readings = PlantowerDecoder().feed(bytes.fromhex(text))
    except ValueError:
        readings = []
    return str(readings[-1].pm25) if readings else "damaged"
