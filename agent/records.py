"""History and the sensors' own values as CSV or JSON Lines. Result rows are in `agent.output`."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from agent.output import Array, csv_text, iso_times
from agent.store import ABSENT, NO_ROW, ROW_FLAGS, Entry
from agent.store.block import FLAG, MEASURED, PM25, SOURCE
from agent.store.query import Sheet

HISTORY = ("time", "since", "sensor", "kind", "model", "previous", "detail")
DUST = ("raw", "pm1", "pm10", "pm1_cf1", "pm25_cf1", "pm10_cf1", "pm1x", "pm25x", "pm10x")
VALUES = (*DUST, "temperature", "humidity")
READINGS = ("time", "sensor", "flag", *VALUES)


def header(columns: Sequence[str], as_json: bool) -> bytes:
    return b"" if as_json else ",".join(columns).encode() + b"\n"


def history_lines(entries: Sequence[Entry], as_json: bool) -> list[bytes]:
    lines = []
    stamps = iso_times(np.array([time for entry in entries for time in (entry.time, entry.since)], np.int64))
    for entry, *times in zip(entries, stamps[::2], stamps[1::2], strict=True):
        models = [None if model < 0 else model for model in (entry.model, entry.previous)]
        cells = [*times, entry.sensor or None, entry.kind, *models, entry.detail or None]
        lines.append(_line([_cell(*pair, as_json) for pair in zip(HISTORY, cells, strict=True)], as_json))
    return lines


def reading_lines(sheet: Sheet, as_json: bool) -> list[bytes]:
    """A line for each sensor and step in which the sensor said something."""
    source, absent = sheet.results[..., SOURCE], np.full(sheet.written.shape, ABSENT)
    raw = sheet.values.get("raw", absent)
    raw = np.where((raw == ABSENT) & (source == MEASURED), sheet.results[..., PM25], raw)
    steps, sensors = said = np.nonzero((raw != ABSENT) & (source != NO_ROW))

    def column(name: str, cells: Iterable[object], indices: Array) -> list[Any]:
        table = np.array([_cell(name, cell, as_json) for cell in cells], object)
        return list(table[indices].tolist())

    columns = [
        column("time", iso_times(sheet.times), steps),
        column("sensor", sheet.names, sensors),
        column("flag", [flag or None for flag in ROW_FLAGS], sheet.results[..., FLAG][said]),
    ]
    for name in VALUES:
        tenths = raw if name == "raw" else sheet.values.get(name, absent)
        distinct, indices = np.unique(tenths[said], return_inverse=True)
        columns.append(column(name, [None if x == ABSENT else x / 10 for x in distinct.tolist()], indices))
    return [_line(cells, as_json) for cells in zip(*columns, strict=True)]


def _cell(column: str, value: object, as_json: bool) -> str:
    if as_json:
        return f'"{column}":{json.dumps(value)}'
    return "" if value is None else csv_text(value) if isinstance(value, str) else str(value)


def _line(cells: Sequence[str], as_json: bool) -> bytes:
    text = ",".join(cells)
    return ("{" + text + "}\n" if as_json else text + "\n").encode(errors="replace")
