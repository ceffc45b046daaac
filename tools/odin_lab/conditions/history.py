"""Each sensor's active model over time: from results, from a gateway's store, or from a fresh replay."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.errors import UserError
from agent.files.model import SECOND, Array
from agent.files.text import blocks, open_bytes
from agent.files.times import parse_times
from agent.live import control
from agent.output.tables import JSON_SUFFIXES
from agent.store import Store
from agent.store.block import MEASURED, MODEL, PM25, SOURCE
from agent.store.database import STORE_FILE
from agent.store.query import read
from odin_lab.sheet import Sheet, read_parts

FIELDS = ["time", "gateway", "sensor", "pm25", "source", "model"]
MAX_CELLS = 200_000_000


class History(NamedTuple):
    names: list[str]
    times: Array  # (steps,) seconds, rising
    models: Array  # (steps, sensors); -1 where there is no row
    readings: Array  # (steps, sensors) measured values only, else NaN


def of_results(names: Iterable[str], times: Array, results: Array) -> History:
    """`results` is (steps, sensors, COLUMNS)."""
    readings = np.where(results[..., SOURCE] == MEASURED, results[..., PM25] / 10, np.nan)
    return History(list(names), times, np.where(results[..., SOURCE] < 0, -1, results[..., MODEL]), readings)


def has_models(path: Path) -> bool:
    """Whether this is a gateway's folder, or rows that `replay` or an `export` wrote."""
    if not path.is_file():
        return (path / STORE_FILE).is_file()
    with open_bytes(path) as (stream, _):
        start = stream.read(2000).lower()
    if all(word in start for word in (b"since", b"kind", b"model", b"previous")):
        raise UserError(f"{path} lists events: give the rows instead, which have the model at every step")
    return all(word in start for word in (b"sensor", b"source", b"level", b"model"))


def read_history(paths: Iterable[Path]) -> History:
    parts = [part for path in paths for part in (_stored(path) if path.is_dir() else _exported(path))]
    if not parts:
        raise UserError("there are no rows with a model in them")
    names = sorted({name for part in parts for name in part.names})
    times = np.unique(np.concatenate([part.times for part in parts]))
    whole = _empty(names, times)
    for part in parts:
        steps, sensors = np.nonzero(part.models >= 0)
        cells = np.searchsorted(times, part.times)[steps], np.searchsorted(names, part.names)[sensors]
        whole.models[cells] = part.models[steps, sensors]
        whole.readings[cells] = part.readings[steps, sensors]
    return whole


def _empty(names: list[str], times: Array) -> History:
    shape = len(times), len(names)
    if len(times) * len(names) > MAX_CELLS:
        raise UserError(f"{shape[0]:,} times by {shape[1]:,} sensors is too much: export a shorter period")
    return History(names, times, np.full(shape, -1, np.int32), np.full(shape, np.nan, np.float32))


def _stored(folder: Path) -> Iterator[History]:
    control.ask(folder, "commit")  # a running agent holds its last minutes in memory
    with Store(folder) as store:
        yield from (of_results(sheet.names, sheet.times, sheet.results) for sheet in read(store))


def _exported(path: Path) -> Iterator[History]:
    as_json = JSON_SUFFIXES & {suffix.lower() for suffix in path.suffixes}
    for sheet in _json_parts(path) if as_json else read_parts(path):
        time, sensor, source = (sheet.columns[sheet.require(name)] for name in ("time", "sensor", "source"))
        if (gateway := sheet.find("gateway")) is not None:
            sensor = [f"{a}/{b}" if a else b for a, b in zip(sheet.columns[gateway], sensor, strict=True)]
        parsed = parse_times(time)
        pm25, models = (sheet.numbers(sheet.require(name)) for name in ("pm25", "model"))
        if pm25 is None or models is None or (np.abs(models) >= 2**31).any():
            raise UserError(f"{path}: pm25 and model must be numbers, as `replay` and `export` write them")
        for row in np.flatnonzero(~parsed.valid | parsed.ordered)[:1]:
            raise UserError(
                f"{path}, line {sheet.lines[row]}: {time[row][:40]!r} is not a time with the year first"
            )
        if time:
            times, steps = np.unique(parsed.time // SECOND, return_inverse=True)
            names = {name: at for at, name in enumerate(dict.fromkeys(sensor))}
            part, cells = _empty(list(names), times), (steps, np.fromiter(map(names.get, sensor), int))
            part.models[cells] = np.nan_to_num(models, nan=-1)
            part.readings[cells] = np.where([cell.lower() == "measured" for cell in source], pm25, np.nan)
            yield part


def _json_parts(path: Path) -> Iterator[Sheet]:
    with open_bytes(path) as (stream, _):
        for block in blocks(stream):
            lines = {number: line for number, line in enumerate(block.lines, block.first) if line.strip()}
            try:
                rows = json.loads(f"[{','.join(lines.values())}]", parse_float=str, parse_int=str)
                columns = [[str(row.get(name) or "") for row in rows] for name in FIELDS]
            except (ValueError, AttributeError, RecursionError):
                raise UserError(
                    f"{path}: from line {block.first} on, not every line is a JSON object"
                ) from None
            yield Sheet(path, FIELDS, columns, np.resize(list(lines), len(rows)))
