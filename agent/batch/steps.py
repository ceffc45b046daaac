"""A recording on the time grid: the step that suits it, and each sensor's reading at each step."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from agent import grid
from agent.core import MISSING
from agent.files import Recording
from agent.files.model import SECOND, Array, Readings, run_starts
from agent.grid import DAY
from agent.store import ABSENT

CELLS = 1 << 16  # steps times sensors in one chunk
ROUND_STEPS = (1, 2, 5, 10, 15, 20, 30, 60, 120, 150, 180, 300, 600, 900, 1200, 1800, 3600)
LONG_STEPS = tuple(3600 * hours for hours in (2, 3, 4, 6, 12, 24))
LONE_STEP = 60  # where no sensor has two readings

Calibrations = Mapping[str, tuple[float, float]]  # slope and offset, by name


class Steps(NamedTuple):
    numbers: Array  # (steps,) rising; a step's time is its number times the step
    readings: Array  # (steps, sensors) int32, as the core takes them
    values: Mapping[str, Array] = {}  # each (steps, sensors), in tenths or ABSENT: "raw" and the OTHERS


def find_step(recording: Recording) -> int:
    """The median interval between a sensor's readings: exact if they keep to it, else the next round one."""
    intervals = _intervals(recording)
    if not intervals:
        return LONE_STEP
    keys, counts = np.array(sorted(intervals.items())).T
    sensors, seconds = np.divmod(keys, DAY + 1)
    # Every sensor has one vote however often it reports, but a few stray rows are no sensor.
    totals = np.bincount(sensors, counts)[sensors]
    votes = counts / totals * np.minimum(totals, 100)
    order = np.argsort(seconds, kind="stable")
    typical = int(seconds[order][np.searchsorted(np.cumsum(votes[order]), votes.sum() / 2)])
    shares = np.bincount(seconds, votes) / votes.sum()
    # Readings lost from a regular series leave multiples of its interval.
    for step in np.flatnonzero(shares[: typical + 1] >= 0.2).tolist():
        tidy = DAY % step == 0 or step % 60 == 0
        if tidy and 4 * step >= typical and shares[::step].sum() >= 0.9:
            return int(step)
    return next((step for step in ROUND_STEPS + LONG_STEPS if step >= 0.9 * typical), DAY)


def _intervals(recording: Recording) -> Counter[int]:
    """How often each sensor leaves each whole number of seconds between readings, up to a day."""
    intervals: Counter[int] = Counter()
    carried: list[Readings] = []
    for window in recording.spool.windows():
        readings = Readings.join([*carried, window])
        order = np.argsort(readings.sensor, kind="stable")
        sensor, gaps = readings.sensor[order], np.diff(readings.time[order])
        same = sensor[1:] == sensor[:-1]
        carried = [readings.take(order[np.append(~same, True)])] if len(order) else []
        seconds = np.clip((gaps + SECOND // 2) // SECOND, 1, DAY)
        keys = (sensor[1:].astype(np.int32) * (DAY + 1) + seconds.astype(np.int32))[same & (gaps > 0)]
        distinct, counts = np.unique(keys, return_counts=True)
        intervals.update(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))
    return intervals


def widest_step(recording: Recording, step: int) -> int:
    """The largest multiple of `step` that moves no reading, so hourly data is not spread over minutes."""
    factor = DAY // step
    for window in recording.spool.windows():
        numbers = grid.nearest_step(window.time[run_starts(window.time)], step * SECOND)
        if (factor := math.gcd(factor, int(np.gcd.reduce(numbers)))) == 1:
            break
    return factor * step


def _reported_steps(
    recording: Recording,
    names: Sequence[str],
    step: int,
    calibrations: Calibrations,
    raw: bool,
    advance: Callable[[int], None],
) -> Iterator[Steps]:
    """The steps at which any of `names` has a reading, with a column for each name."""
    places = {name: place for place, name in enumerate(names)}
    columns = np.array([places.get(name, -1) for name in recording.names])
    slopes, offsets = np.array([calibrations.get(name, (1, 0)) for name in recording.names], float).T
    for window in recording.spool.windows(step):
        if (columns < 0).any():
            window = window.take(columns[window.sensor] >= 0)
        moments = run_starts(window.time)
        numbers = grid.nearest_step(window.time[moments], step * SECOND)
        changes = run_starts(numbers)
        numbers, starts = numbers[changes], np.append(moments[changes], len(window.time))
        for first, last in pairwise([*range(0, len(numbers), max(1, CELLS // len(names))), len(numbers)]):
            part = window.take(slice(starts[first], starts[last]))
            rows = np.repeat(np.arange(last - first) * len(names), np.diff(starts[first : last + 1]))
            advance(len(part.time))
            part, cells = _without_copies(part, rows + columns[part.sensor])
            values = part.value
            if calibrations:
                values = grid.calibrate(values, slopes[part.sensor], offsets[part.sensor])
            shape, codes = (last - first, len(names)), grid.check(part.value, values)
            said = zip(("raw", *recording.options.others), (part.value, *part.others.T), strict=True)
            means = _means(cells, dict(said), codes == 0, shape) if raw else {}
            yield Steps(numbers[first:last], _average(cells, values, codes, shape), means)


def _without_copies(readings: Readings, cells: Array) -> tuple[Readings, Array]:
    """Downloads that overlap hold some readings twice, which must not count double in the mean."""
    if np.bincount(cells).max() < 3:  # two copies of a lone reading have its own mean
        return readings, cells
    order = np.argsort(readings.sensor, kind="stable")
    if not ((np.diff(readings.time[order]) == 0) & (np.diff(cells[order]) == 0)).any():
        return readings, cells
    order = np.lexsort((readings.value, readings.time, cells))
    same = np.logical_and.reduce([np.diff(column[order]) == 0 for column in readings[:3]])
    keep = order[np.append(True, ~same)]
    return readings.take(keep), cells[keep]


def _mean(cells: Array, values: Array, otherwise: Array) -> Array:
    total = np.bincount(cells, grid.thousandths(values), len(otherwise)).astype(np.int64)
    return grid.step_reading(total, np.bincount(cells, minlength=len(otherwise)), otherwise).astype(np.int32)


def _average(cells: Array, values: Array, codes: Array, shape: tuple[int, int]) -> Array:
    bad = np.flatnonzero(codes)
    good = codes == 0 if len(bad) else slice(None)
    aside = np.full(math.prod(shape), MISSING)
    np.minimum.at(aside, cells[bad], codes[bad])
    return _mean(cells[good], values[good], aside).reshape(shape)


def _means(cells: Array, said: Mapping[str, Array], good: Array, shape: tuple[int, int]) -> dict[str, Array]:
    """The means of what the sensors said. Lines that were set aside count only if the step has no other."""
    absent = np.full(math.prod(shape), ABSENT)
    counted = good | (np.bincount(cells[good], minlength=len(absent)) == 0)[cells]
    means = {}
    for name, column in said.items():
        if (known := counted & ~np.isnan(column)).any():
            values = np.clip(column[known].astype(float), -1e8, 1e8)
            means[name] = _mean(cells[known], values, absent).reshape(shape)
    return means


def _with_silence(chunks: Iterable[Steps], patience: int, first: int, last: int) -> Iterator[Steps]:
    """Add the silent steps that get rows: up to `patience` after each report, between `first` and `last`.

    Each chunk that comes out is a run of consecutive steps.
    """
    previous = None
    for chunk in chunks:
        if previous is None:
            previous = max(first, int(chunk.numbers[0]) - patience) - 1
        gaps = np.diff(chunk.numbers, prepend=previous)
        breaks = np.flatnonzero(gaps > patience + 1).tolist()
        start = previous + 1
        for end in [*breaks, len(gaps)]:
            before = int(chunk.numbers[end - 1]) if end else previous
            yield from _dense(chunk, start, before + 1 + (patience if end < len(gaps) else 0))
            start = int(chunk.numbers[min(end, len(gaps) - 1)])
        previous = int(chunk.numbers[-1])
    if previous is not None:
        yield from _dense(chunk, previous + 1, min(last, previous + patience) + 1)


def _dense(chunk: Steps, start: int, stop: int) -> Iterator[Steps]:
    for low, high in pairwise([*range(start, stop, max(1, CELLS // chunk.readings.shape[1])), stop]):
        rows = slice(*np.searchsorted(chunk.numbers, (low, high)))
        places = chunk.numbers[rows] - low
        values = {name: _spread(of[rows], places, high - low, ABSENT) for name, of in chunk.values.items()}
        yield Steps(np.arange(low, high), _spread(chunk.readings[rows], places, high - low, MISSING), values)


def _spread(rows: Array, places: Array, length: int, filler: int) -> Array:
    if len(rows) == length:
        return rows
    spread = np.full((length, rows.shape[1]), filler, np.int32)
    spread[places] = rows
    return spread


def all_steps(
    recording: Recording,
    names: Sequence[str],
    step: int,
    patience: int,
    calibrations: Calibrations,
    raw: bool = False,
    advance: Callable[[int], None] = lambda _: None,
) -> Iterator[Steps]:
    """Every step that gets rows, in runs of consecutive steps. `advance` is told of the readings used."""
    ends = [time for name, span in recording.spans().items() if name in names for time in span]
    first, last = (grid.nearest_step(time, step * SECOND) for time in (min(ends), max(ends)))
    reported = _reported_steps(recording, names, step, calibrations, raw, advance)
    return _with_silence(reported, patience, first, last)
