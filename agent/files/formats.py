"""Tells the formats apart by their content, and cuts each into the same columns of text."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from agent.errors import UserError
from agent.files.header import SEPARATORS
from agent.files.model import Cells, EmptyFileError, NotSensorFileError
from agent.files.sample import CLOCK
from agent.files.tables import Context, join_times, read_delimited, read_json_lines
from agent.files.text import CONTEXT_CELLS, Block, Columns, blocks, split_line
from agent.files.times import time_kind
from firmware_bridge import capture, odin

HEAD_LINES = 50
CAPTURE_ROWS = 1 << 14
GARBLED = re.compile("[\x00-\x1f\ufffd]")
SD = {name: position for position, name in enumerate(odin.SD_LAYOUT)}


def name_from_path(path: Path) -> str:
    """The file's name without its extension. Every card has a DATA.TXT, so there the folder says whose."""
    stem = re.sub(r"(\.(csv|tsv|txt|log|dat|jsonl?|ndjson))?(\.gz)?$", "", path.name, flags=re.IGNORECASE)
    name = (path.absolute().parent.name if stem.upper() == "DATA" else stem) or path.name
    return name.encode(errors="replace").decode()


def read_cells(stream: BinaryIO, context: Context) -> Iterator[Cells]:
    rest = blocks(stream)
    head = next(rest, Block(1, []))
    whole = chain([head], rest)
    first = list(islice(filter(None, map(str.strip, head.lines)), HEAD_LINES))
    if not first:
        raise EmptyFileError("the file is empty")
    if first[0].startswith(capture.MAGIC):
        return _read_capture(whole, context)
    if first[0].startswith(("PK\x03\x04", "\ufffd\ufffd\x11")):
        raise NotSensorFileError("this is a spreadsheet or zip archive: save it as CSV, or unpack it")
    if re.fullmatch(r"[\[{]|\[\s*{.*", first[0]):
        raise NotSensorFileError("this is one JSON document: write it as JSON Lines, an object on each line")
    if 2 * sum(line.startswith("{") for line in first) >= len(first):
        return read_json_lines(whole, context)
    if not context.options.time_columns and not context.options.value_columns:
        for separator in SEPARATORS:
            if any(_is_sd_row(split_line(line, separator)) for line in first if separator in line):
                return _read_sd(whole, separator, context)
    return read_delimited(head, rest, context)


def _is_sd_row(row: list[str]) -> bool:
    return (
        len(row) >= odin.SD_WIDTHS[0]
        and row[SD["framelength"]].strip().isdecimal()
        and time_kind(row[SD["date"]]) == "date"
        and bool(CLOCK.fullmatch(row[SD["time"]]))
    )


def _read_sd(whole: Iterable[Block], separator: str, context: Context) -> Iterator[Cells]:
    """ODIN-SD DATA.TXT: no header, and the network's time on some rows only."""
    padding = [""] * len(SD)
    for block in whole:
        lines, cells, junk = [], [], []
        for number, line in enumerate(block.lines, block.first):
            row = split_line(line.rstrip(separator + " "), separator)
            if odin.SD_WIDTHS[0] <= len(row) <= len(SD) and not GARBLED.search(row[SD["id"]]):
                lines.append(number)
                cells += row + padding[len(row) :]
            elif "".join(row).strip():
                junk.append(number)
        context.skip("not an ODIN-SD line", junk)
        yield _sd_cells(Columns(np.array(lines, np.int64), cells, len(SD)), context)


def _sd_cells(table: Columns, context: Context) -> Cells:
    def times(prefix: str) -> list[str]:
        return join_times([table.column(SD[prefix + part]) for part in ("date", "time")])

    given = context.options.sensor
    return Cells(
        table.lines,
        times(""),
        [given or name.strip() or context.lone_name for name in table.column(SD["id"])],
        {"": table.column(SD["pm25"])},
        table.cells[:CONTEXT_CELLS],
        odin=True,
        syncs=(times("network_"), times("rtc_")) if any(table.column(SD["network_date"])) else None,
        others={name: table.column(SD[name]) for name in context.options.others},
    )


def _read_capture(whole: Iterable[Block], context: Context) -> Iterator[Cells]:
    number = 0

    def lines() -> Iterator[str]:
        nonlocal number
        for line in chain.from_iterable(block.lines for block in whole):
            number += 1
            yield line

    readings = capture.read_capture(lines(), lambda damaged: context.skip("damaged", [damaged]))
    given, wanted = context.options.sensor, context.options.others
    rows = (
        (
            number,
            f"{time:014.3f}",
            given or reading.sensor,
            *map(str, (reading.pm25, *map(reading.values.get, wanted))),
        )
        for time, reading in readings
    )
    try:
        while chunk := list(islice(rows, CAPTURE_ROWS)):
            numbers, times, sensors, values, *others = map(list, zip(*chunk, strict=True))
            named = dict(zip(wanted, others, strict=True))
            yield Cells(np.array(numbers), times, sensors, {"": values}, others=named)
    except capture.CaptureError as error:
        raise UserError(str(error)) from None
