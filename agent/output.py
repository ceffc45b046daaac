"""Result rows to CSV or JSON Lines.

No cell is formatted on its own. Each column is looked up in a table of ready-made text, padded with NUL
bytes to one width; the columns are laid side by side and the padding is dropped in a single pass.
"""

import functools
import gzip
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from agent.core import COLUMNS, SOURCES
from agent.errors import UserError
from agent.store.block import NO_ROW, ROW_FLAGS, SOURCE, WIDTH
from agent.store.query import Sheet

Array = NDArray[Any]

JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".parquet", ".tsv", ".zip", ".bz2", ".xz", ".zst"}
WORDS: Mapping[str, Sequence[str]] = {"source": SOURCES, "flag": ROW_FLAGS}
TENTHS = {"pm25", "low", "high"}
BLOCK = 8192  # rows laid out at a time: few enough to stay in the processor's cache
TABLE_LIMIT = 1 << 17  # values below this are looked up; it covers every concentration


class Labels(NamedTuple):
    """A column of text: row i holds `names[index[i]]`."""

    indices: Array
    names: Sequence[str]


class Rows(NamedTuple):
    """A chunk of results."""

    time: Array  # (n,) whole seconds since 1970
    labels: Mapping[str, Labels]  # "sensor", and any other text column
    results: Array  # (n, 7) integers, in the order of the core's COLUMNS; -1 is an empty cell


def sheet_rows(sheet: Sheet) -> Rows:
    steps, sensors = sheet.written.shape
    times, places = sheet.times.repeat(sensors), np.tile(np.arange(sensors), steps)
    results = sheet.results.reshape(-1, WIDTH)
    present = results[:, SOURCE] != NO_ROW
    if not present.all():
        times, places, results = times[present], places[present], results[present]
    return Rows(times, {"sensor": Labels(places, sheet.names)}, results)


def write_results(
    path: Path, chunks: Iterable[Rows], inputs: Iterable[Path] = (), labels: Sequence[str] = ("sensor",)
) -> int:
    """Write the chunks in the format that the extension names, and return the number of rows."""
    as_json = is_json(path)
    count = 0
    with whole_file(path, inputs) as file:
        if not as_json:
            file.write(",".join(["time", *labels, *COLUMNS]).encode() + b"\n")
        for rows in chunks:
            file.writelines(_encode(rows, labels, as_json))
            count += len(rows.time)
    return count


def is_json(path: Path) -> bool:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in OTHER_FORMATS:
        raise UserError(f"cannot write {suffix} files: name the output .csv or .jsonl, with or without .gz")
    return suffix in JSON_SUFFIXES


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a place that cannot or must not be written, before any work is done."""
    if path.is_dir():
        raise UserError(f"{path} is a folder: name a file for the output")
    if not path.resolve().parent.is_dir():
        raise UserError(f"cannot write {path}: the folder {path.resolve().parent} does not exist")
    if path.is_file() and any(source.exists() and path.samefile(source) for source in inputs):
        raise UserError(f"{path} is an input and would be overwritten: choose another output")


@contextmanager
def whole_file(path: Path, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all, compressed if it ends in .gz. `-` is standard output."""
    with _destination(path, inputs) as file:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield file


@contextmanager
def _destination(path: Path, inputs: Iterable[Path]) -> Iterator[BinaryIO]:
    if str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    check_output(path, inputs)
    if path.exists() and not path.is_file():  # a pipe or device must not be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.partial")
    try:
        file = partial.open("xb")
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
    try:
        with file:
            if target.exists() and target.stat().st_mode != partial.stat().st_mode:
                partial.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def csv_text(text: str) -> str:
    """A cell that stays one cell of text: quoted if need be, and never a spreadsheet formula."""
    text = text.replace("\0", "\ufffd")
    if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]', text) else text


def iso_times(seconds: Array) -> list[str]:
    return [text + "Z" for text in np.datetime_as_string(seconds.astype("datetime64[s]")).tolist()]


def _encode(rows: Rows, labels: Sequence[str], as_json: bool) -> Iterator[bytes]:
    if not len(rows.time):
        return
    columns = [_time_column(rows.time, as_json)]
    for name in labels:
        indices, names = rows.labels[name]
        columns.append((_label_table(name, tuple(names), as_json), indices))
    for position, name in enumerate(COLUMNS):
        columns.append(_result_column(name, rows.results[:, position], as_json))
    block = np.empty(BLOCK, [(str(number), table.dtype) for number, (table, _) in enumerate(columns)])
    for start in range(0, len(rows.time), BLOCK):
        lines = block[: len(rows.time) - start]
        for number, (table, indices) in enumerate(columns):
            lines[str(number)] = table.take(indices[start : start + BLOCK])
        yield lines.tobytes().translate(None, b"\0")


def _table(cells: Iterable[str]) -> Array:
    return _opaque(np.array([cell.encode(errors="replace") for cell in cells]))


def _opaque(table: Array) -> Array:
    """Plain bytes are copied faster than strings."""
    return table.view(f"V{table.itemsize}")


def _time_column(time: Array, as_json: bool) -> tuple[Array, Array]:
    changes = np.concatenate([[True], time[1:] != time[:-1]])
    opening, closing = (b'{"time":"', b'Z"') if as_json else (b"", b"Z")
    stamps = time[changes].astype("datetime64[s]").astype("S19")
    return _opaque(np.char.add(np.char.add(opening, stamps), closing)), np.cumsum(changes) - 1


@functools.lru_cache(maxsize=8)
def _label_table(column: str, names: tuple[str, ...], as_json: bool) -> Array:
    if as_json:
        return _table(f',"{column}":{json.dumps(name)}' for name in names)
    return _table("," + csv_text(name) for name in names)


def _result_column(column: str, values: Array, as_json: bool) -> tuple[Array, Array]:
    highest = max(int(values.max()), 0)
    if highest < TABLE_LIMIT:
        return _counting_table(column, 1 << highest.bit_length(), as_json), values
    distinct, indices = np.unique(values, return_inverse=True)
    return _result_table(column, distinct.tolist(), as_json), indices


@functools.cache
def _counting_table(column: str, size: int, as_json: bool) -> Array:
    """The cells for 0 to size - 1, then the empty cell, which an index of -1 reaches."""
    return _result_table(column, [*range(min(size, len(WORDS.get(column, range(size))))), -1], as_json)


def _result_table(column: str, values: list[int], as_json: bool) -> Array:
    if column in WORDS:
        words = (WORDS[column][value] for value in values)
        texts = [json.dumps(word or None) if as_json else word for word in words]
    elif column in TENTHS:
        texts = [f"{value // 10}.{value % 10}" for value in values]
    else:
        texts = list(map(str, values))
    lead, empty, end = (f',"{column}":', "null", "}\n") if as_json else (",", "", "\n")
    end *= column == COLUMNS[-1]
    return _table(
        lead + (empty if value < 0 else text) + end for value, text in zip(values, texts, strict=True)
    )
