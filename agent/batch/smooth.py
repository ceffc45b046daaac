"""Estimates for finished records, which also use the readings after a gap.

A second network takes the measured rows backwards, a block at a time, starting some way beyond the block.
In each gap its estimate is blended with the forward one, and the nearer end of the gap counts for more.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from agent.core import AMEND_REACH, COLUMNS, MAX_READING, MAX_SENSORS, MISSING, Network, Options
from agent.core.scales import LOG_OFFSET
from agent.files.model import Array
from agent.grid import minute_of_day
from agent.store.block import CLOCK, FLAG, INFERRED, LEVEL, MEASURED, PM25, SOURCE, WIDTH
from agent.store.query import Sheet

AHEAD = 1024  # steps seen beyond a block
BLOCK = 4 * AHEAD
FAR = 1 << 40  # seconds: the time of a reading that is not known
CORRELATION = 0.7  # of the two directions' errors

AMOUNTS = [COLUMNS.index(name) for name in ("low", "pm25", "high")]

Former = Sequence[tuple[int, Sequence[int]]]  # breakpoints since replaced, and until when; the oldest first


class _Held(NamedTuple):
    sheet: Sheet
    ages: Array  # for each of its gaps' rows, the seconds since the sensor's last reading


def smoothed(sheets: Iterable[Sheet], options: Options, former: Former = ()) -> Iterator[Sheet]:
    """The same rows, with the inferred ones changed in place. How they are cut into sheets has no effect."""
    backward, latest = _Backward(options, former), dict[str, int]()
    held: list[_Held] = []
    steps = ready = 0
    for sheet in _cut(sheets, AHEAD):
        held.append(_Held(sheet, _distances(sheet, latest, 1)))
        steps += len(sheet.times)
        if steps <= BLOCK:
            ready = len(held)
        elif steps == BLOCK + AHEAD:
            backward.smooth(held, ready)
            yield from (part.sheet for part in held[:ready])
            held, steps = held[ready:], AHEAD
    if held:
        backward.smooth(held, len(held))
        yield from (part.sheet for part in held)


def _cut(sheets: Iterable[Sheet], size: int) -> Iterator[Sheet]:
    """Cut the sheets so that one ends at every multiple of `size` steps."""
    done = 0
    for sheet in sheets:
        length = len(sheet.times)
        for low, high in pairwise([0, *range(size - done % size, length, size), length]):
            yield sheet.pick(slice(low, high))
        done += length


def _having(sheet: Sheet, source: int) -> Array:
    """Where the rows have this source, and a time that can be trusted."""
    return np.asarray((sheet.results[..., SOURCE] == source) & (sheet.results[..., FLAG] != CLOCK))


def _distances(sheet: Sheet, latest: dict[str, int], direction: int) -> Array:
    """For each inferred row, the seconds back (1) or on (-1) to a reading. `latest` carries the search on."""
    times = direction * sheet.times[:, None]
    earlier = np.array([latest.get(name, -FAR) for name in sheet.names], np.int64)
    marks = np.maximum.accumulate(np.where(_having(sheet, MEASURED), times, earlier)[::direction])
    latest.update(zip(sheet.names, marks[-1].tolist(), strict=True))
    return np.asarray((times - marks[::direction])[_having(sheet, INFERRED)])


class _Backward:
    """The second network. It keeps what it has learned from block to block."""

    def __init__(self, options: Options, former: Former) -> None:
        self._ends = np.array([time for time, _ in former], np.int64)
        self._breakpoints = np.array([*(breakpoints for _, breakpoints in former), options.breakpoints])
        if options.method != "paper":  # levels are chosen after the blend, so none may pull at an estimate
            options = options.replace(breakpoints=tuple(range(MAX_READING - 4, MAX_READING + 1)))
        self._network = Network([], options)

    def smooth(self, held: Sequence[_Held], count: int) -> None:
        """Smooth the first `count` sheets. The others are only looked at."""
        sheets = [part.sheet for part in held]
        intervals = np.diff(np.concatenate([sheet.times for sheet in sheets]))
        step = int(np.median(intervals)) if len(intervals) else 1  # a store may hold several grids
        untrained = not self._network.clock
        self._seat({name for sheet in sheets for name in sheet.names})
        if untrained:  # or the last gaps of a short record would be filled by a beginner
            for _ in self._run(sheets, step):
                pass
        following: dict[str, int] = {}
        for number, results in zip(reversed(range(len(held))), self._run(sheets, step), strict=True):
            sheet, ages = held[number]
            waits = _distances(sheet, following, -1)
            if number < count:
                self._blend(sheet, results, ages, waits)

    def _seat(self, names: set[str]) -> None:
        seated = set(self._network.names)
        if not seated & names:
            self._network = Network(sorted(names)[:MAX_SENSORS], self._network.options)
            return
        for name in sorted(seated - names):
            self._network.remove(name)
        for name in sorted(names - seated)[: MAX_SENSORS - len(self._network.names)]:
            self._network.add(name)

    def _run(self, sheets: Sequence[Sheet], step: int) -> Iterator[Array]:
        """The network's results for each sheet, the last sheet first."""
        network = self._network
        places = {name: place for place, name in enumerate(network.names)}
        spare = len(places)  # a column for the sensors that the network has no room for
        previous = sheets[-1].times[-1] + AMEND_REACH * step  # the last block is no longer the recent past
        for sheet in reversed(sheets):
            times, columns = sheet.times[::-1], [places.get(name, spare) for name in sheet.names]
            readings = np.full((len(times), spare + 1), MISSING, np.int32)
            readings[::-1, columns] = np.where(_having(sheet, MEASURED), sheet.results[..., PM25], MISSING)
            minutes = minute_of_day(-times).astype(np.int32)  # the network expects its day to run forwards
            silences = np.maximum(-np.diff(times, prepend=previous) // step - 1, 0)
            results = np.full((*readings.shape, WIDTH), MISSING, np.int32)
            for low, high in pairwise(sorted({0, *np.flatnonzero(silences).tolist(), len(times)})):
                if silences[low]:
                    network.skip(int(silences[low]))
                cells = network.run(np.ascontiguousarray(readings[low:high, :spare]), minutes[low:high])
                results[low:high, :spare] = np.frombuffer(cells, np.int32).reshape(-1, spare, WIDTH)
            network.take_events()
            previous = times[-1]
            yield results[::-1].take(columns, axis=1)

    def _blend(self, sheet: Sheet, backward: Array, ages: Array, waits: Array) -> None:
        """Change the sheet's inferred rows wherever a later reading is in sight."""
        steps, sensors = np.nonzero(_having(sheet, INFERRED))
        both = (backward[steps, sensors, SOURCE] == INFERRED) & (waits < FAR // 2)
        steps, sensors = steps[both], sensors[both]
        cells = steps[:, None], sensors[:, None], AMOUNTS
        share = (ages / (ages + waits))[both, None]
        sheet.results[cells] = amounts = _weighted_mean(sheet.results[cells], backward[cells], share)
        breakpoints = self._breakpoints[self._ends.searchsorted(sheet.times[steps], "right")]
        sheet.results[steps, sensors, LEVEL] = (amounts[:, 1:2] >= breakpoints).sum(axis=1)


def _weighted_mean(forward: Array, backward: Array, share: Array) -> Array:
    """Rows of AMOUNTS from those of both directions. `share` is the weight of the backward ones."""
    logs = (1 - share) * _logs(forward) + share * _logs(backward)
    narrowing = np.sqrt(1 - 2 * (1 - CORRELATION) * share * (1 - share))  # the errors partly cancel
    logs = logs[:, 1:2] + narrowing * (logs - logs[:, 1:2])
    return np.asarray(np.clip(np.rint(np.exp(logs)) - LOG_OFFSET, 0, MAX_READING), np.int32)


def _logs(amounts: Array) -> Array:
    logs: Array = np.log(amounts + LOG_OFFSET)
    low, middle, high = logs.T
    np.minimum(low, 2 * middle - high, out=low, where=amounts[:, 0] == 0)  # it was cut off at zero
    return logs
