"""Tables with a header, as delimited text or as JSON Lines."""

import functools
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, islice, pairwise
from typing import NamedTuple

import numpy as np

from agent.files.header import find_header, repeated_headers
from agent.files.layout import Layout, Table
from agent.files.model import Cells, NotSensorFileError, ReadOptions
from agent.files.text import CONTEXT_CELLS, Block, Columns, Skip, columns, split_line
from agent.files.times import time_kind
from firmware_bridge.plantower import PlantowerDecoder

SAMPLE_ROWS = 200


class Context(NamedTuple):
    options: ReadOptions
    lone_name: str  # for the sensor of a file that does not name it
    skip: Skip
    ignore: Callable[[Iterable[str]], None]  # told the headings of columns that were not used


def read_delimited(head: Block, rest: Iterator[Block], context: Context) -> Iterator[Cells]:
    separator, line, header = find_header(head.lines, context.options)
    body = head.part(line + 1, len(head.lines))
    layout = _layout(header, _sample(body, separator), context)
    known, time_heading = header, header[layout.times[0]].strip()
    titles = enumerate(head.lines[: max(line, 0)], head.first)
    at = layout.times[0]
    dated = [n for n, title in titles if any(map(time_kind, split_line(title, separator)[at : at + 1]))]
    context.skip("above the header", dated)
    for block in chain([body], rest):
        repeats = repeated_headers(block.lines, time_heading, separator)
        for before, after in pairwise([-1, *repeats, len(block.lines)]):
            part = block.part(before + 1, after)
            header = split_line(block.lines[before], separator) if before >= 0 else header
            if header != known and (rows := _sample(part, separator)):
                known, layout = header, _layout(header, rows, context)
            for table in columns(part, separator, len(known), layout.least, context.skip):
                yield _cells(table, layout)


def _sample(block: Block, separator: str) -> list[list[str]]:
    filled = (line for line in block.lines if line.strip(separator + ' "'))
    return [split_line(line, separator) for line in islice(filled, SAMPLE_ROWS)]


def _layout(header: Sequence[str], rows: list[list[str]], context: Context) -> Layout:
    layout = Table(header, rows, context.options).layout(context.lone_name)
    context.ignore(layout.ignored)
    return layout


def read_json_lines(blocks: Iterable[Block], context: Context) -> Iterator[Cells]:
    layouts: dict[tuple[str, ...], Layout | NotSensorFileError] = {}
    for block in blocks:
        for header, table in _json_tables(block, context.skip):
            if not isinstance(layouts.get(header), Layout):
                try:
                    layouts[header] = _layout(header, table.rows(SAMPLE_ROWS), context)
                except NotSensorFileError as error:
                    layouts[header] = error
            if isinstance(layout := layouts[header], Layout):
                yield _cells(table, layout)
            else:
                context.skip("no time or no PM2.5", table.lines)
    errors = [layout for layout in layouts.values() if isinstance(layout, NotSensorFileError)]
    if errors and len(errors) == len(layouts):
        raise errors[0]


def _json_tables(block: Block, skip: Skip) -> Iterator[tuple[tuple[str, ...], Columns]]:
    """A table for each set of keys."""
    decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).raw_decode
    found: dict[tuple[str, ...], tuple[list[int], list[object]]] = defaultdict(lambda: ([], []))
    broken = []
    for number, line in enumerate(map(str.strip, block.lines), block.first):
        try:
            record, end = decode(line)
        except (ValueError, RecursionError):
            record = end = None
        if isinstance(record, dict) and end == len(line):
            lines, values = found[tuple(record)]
            lines.append(number)
            values += record.values()
        elif line:
            broken.append(number)
    skip("not a JSON object", broken)
    for keys, (lines, values) in found.items():
        cells = [value.replace("\n", " ") if isinstance(value, str) else "" for value in values]
        yield keys, Columns(np.array(lines), cells, len(keys))


def _cells(table: Columns, layout: Layout) -> Cells:
    lines, column = table.lines, table.column
    if layout.only:
        at, passes = layout.only
        keep = list(map(functools.cache(passes), table.column(at)))
        lines = lines[np.array(keep, bool)]

        def column(position: int) -> list[str]:
            return list(compress(table.column(position), keep))

    values, others, places = (
        {name: column(at) for name, at in named.items()}
        for named in (layout.values, layout.others, layout.places)
    )
    if layout.frames:
        values = {name: list(map(_frame_value, cells)) for name, cells in values.items()}
    times = join_times(list(map(column, layout.times)))
    sensors = None if layout.sensor is None else column(layout.sensor)
    context = table.cells[:CONTEXT_CELLS]
    return Cells(
        lines, times, sensors, values, context, layout.utc, layout.odin, others=others, places=places
    )


def join_times(parts: list[list[str]]) -> list[str]:
    """One cell from a date and a clock, or from year, month, day and so on."""
    if len(parts) == 1:
        return parts[0]
    if len(parts) == 2:
        return list(map("T".join, zip(*parts, strict=True)))
    parts = [list(map(str.strip, part)) for part in parts]
    if len(parts) == 4:  # the last may be an hour or a whole time of day
        return list(map("{}-{}-{}T{}".format, *parts))
    parts += [["0"] * len(parts[0])] * (6 - len(parts))
    return list(map("{}-{}-{}T{}:{:0>2}:{:0>2}".format, *parts))


def _frame_value(text: str) -> str:
    try:
        readings = PlantowerDecoder().feed(bytes.fromhex(text))
    except ValueError:
        readings = []
    return str(readings[-1].pm25) if readings else "damaged"
