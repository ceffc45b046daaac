"""The three tables that are written: results, the sensors' own readings, and history."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from agent.core import COLUMNS, SOURCES
from agent.errors import UserError
from agent.output.cells import Columns, Labels, Numbers, Times, lines
from agent.output.destination import whole_file
from agent.store import ABSENT, NO_ROW, ROW_FLAGS, Entry
from agent.store.block import CONCENTRATIONS, FLAG, MEASURED, PM25, SOURCE, WIDTH
from agent.store.query import Sheet

DUST = ("raw", "pm1", "pm10", "pm1_cf1", "pm25_cf1", "pm10_cf1", "pm1x", "pm25x", "pm10x")
VALUES = (*DUST, "temperature", "humidity")
RESULTS = ("time", "sensor", *COLUMNS)
READINGS = ("time", "sensor", "flag", *VALUES)
HISTORY = ("time", "since", "sensor", "kind", "model", "previous", "detail")

JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".parquet", ".tsv", ".zip", ".bz2", ".xz", ".zst"}


def result_columns(sheet: Sheet) -> Columns:
    steps, sensors, _ = sheet.results.shape
    times, places = sheet.times.repeat(sensors), np.tile(np.arange(sensors), steps)
    results = sheet.results.reshape(-1, WIDTH)
    present = results[:, SOURCE] != NO_ROW
    if not present.all():
        times, places, results = times[present], places[present], results[present]
    column = dict(zip(COLUMNS, results.T, strict=True))
    return {
        "time": Times(times),
        "sensor": Labels(places, sheet.names),
        **{name: Numbers(column[name], tenths=True) for name in CONCENTRATIONS},
        **{name: Numbers(column[name]) for name in ("level", "model")},
        "source": Labels(column["source"], SOURCES),
        "flag": Labels(column["flag"], ROW_FLAGS),
    }


def reading_columns(sheet: Sheet) -> Columns:
    """A row for each sensor and step in which the sensor said something."""
    source = sheet.results[..., SOURCE]
    values = dict.fromkeys(VALUES, np.full(source.shape, ABSENT)) | sheet.values
    raw = values["raw"]  # it is not stored where it would repeat the row
    values["raw"] = np.where((raw == ABSENT) & (source == MEASURED), sheet.results[..., PM25], raw)
    steps, sensors = said = np.nonzero((values["raw"] != ABSENT) & (source != NO_ROW))
    return {
        "time": Times(sheet.times[steps]),
        "sensor": Labels(sensors, sheet.names),
        "flag": Labels(sheet.results[..., FLAG][said], ROW_FLAGS),
        **{name: Numbers(values[name][said], tenths=True, empty=ABSENT) for name in VALUES},
    }


def history_columns(entries: Sequence[Entry]) -> Columns:
    column = {name: [getattr(entry, name) for entry in entries] for name in HISTORY}
    return {
        **{name: Times(np.array(column[name])) for name in ("time", "since")},
        **{name: Labels(np.arange(len(entries)), column[name]) for name in ("sensor", "kind", "detail")},
        **{name: Numbers(np.array(column[name])) for name in ("model", "previous")},
    }


def is_json(path: Path) -> bool:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in OTHER_FORMATS:
        raise UserError(f"cannot write {suffix} files: name the output .csv or .jsonl, with or without .gz")
    return suffix in JSON_SUFFIXES


class TableWriter:
    def __init__(self, file: BinaryIO, headings: Sequence[str], as_json: bool) -> None:
        self.rows = 0
        self._file, self._headings, self._as_json = file, headings, as_json
        if not as_json:
            file.write(",".join(headings).encode() + b"\n")

    def write(self, columns: Columns) -> None:
        if rows := len(columns["time"][0]):
            self._file.writelines(lines({name: columns[name] for name in self._headings}, self._as_json))
            self.rows += rows


@contextmanager
def table_file(path: Path, headings: Sequence[str], inputs: Iterable[Path] = ()) -> Iterator[TableWriter]:
    """A table in the format that the extension names."""
    as_json = is_json(path)
    with whole_file(path, inputs) as file:
        yield TableWriter(file, headings, as_json)
