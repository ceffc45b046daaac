"""Reading rows in bulk: overlapping blocks merged by rank, and history's amendments applied."""

from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent.store.block import (
    ABSENT,
    CLOCK,
    FLAG,
    INPUT,
    MODEL,
    NO_ROW,
    SOURCE,
    WIDTH,
    Block,
    DamagedError,
    rank,
)
from agent.store.database import FOREVER, Span, Store
from agent.store.history import AMENDING, Entry


class Sheet(NamedTuple):
    """Rows as arrays. Where `results[step, sensor, SOURCE]` is NO_ROW there is no row."""

    names: tuple[str, ...]
    times: NDArray[np.int64]  # (steps,)
    results: NDArray[np.int32]  # (steps, sensors, COLUMNS)
    values: dict[str, NDArray[np.int32]]  # each (steps, sensors)
    written: NDArray[np.int32]  # (steps, sensors): each row's flag before any amendment
    seqs: NDArray[np.int64]  # (steps,)

    def pick(self, steps: Any) -> "Sheet":
        values = {name: column[steps] for name, column in self.values.items()}
        arrays = (self.times[steps], self.results[steps], values, self.written[steps], self.seqs[steps])
        return Sheet(self.names, *arrays)

    def between(self, start: int, stop: int) -> "Sheet":
        """The steps with `start` <= time < `stop`."""
        return self.pick(slice(*np.searchsorted(self.times, (start, stop))))

    def only(self, names: Sequence[str]) -> "Sheet":
        if tuple(names) == self.names:
            return self
        columns = [self.names.index(name) for name in names]
        values = {name: column[:, columns] for name, column in self.values.items()}
        results, written = self.results[:, columns], self.written[:, columns]
        return Sheet(tuple(names), self.times, results, values, written, self.seqs)


def read(
    store: Store,
    start: int = -FOREVER,
    stop: int = FOREVER,
    sensors: Collection[str] | None = None,
    values: bool = False,
    damaged: Callable[[Span], None] | None = None,
) -> Generator[Sheet, None, None]:
    """The rows with `start` <= time < `stop`, in time order, with sensors in order of name.

    A block that cannot be read is passed to `damaged`; without that, it raises DamagedError.
    """
    with store.transaction(write=False):
        spans = store.spans(start, stop - 1)
        if not spans:
            return
        kinds = (*AMENDING, "clock")
        query = f"SELECT * FROM history WHERE seq > ? AND time >= ? AND since <= ? AND kind IN {kinds}"
        bounds = min(span.first_seq for span in spans), spans[0].start, max(span.stop for span in spans)
        entries = list(map(Entry._make, store.sql(query + " ORDER BY seq", *bounds)))
        yield from final_rows(
            spans, lambda span: store.block(span.seq, values), entries, start, stop, sensors, damaged
        )


def final_rows(
    spans: Sequence[Span],
    fetch: Callable[[Span], Block],
    entries: Sequence[Entry],
    start: int,
    stop: int,
    sensors: Collection[str] | None = None,
    damaged: Callable[[Span], None] | None = None,
) -> Iterator[Sheet]:
    """What `read` gives, for blocks kept anywhere. `spans` go by `start`, `entries` by `seq`."""
    amendments = _Amendments(entries)
    waiting: list[Sheet] = []
    for position, span in enumerate(spans):
        try:
            block = fetch(span)
        except DamagedError:
            if damaged is None:
                raise
            damaged(span)
        else:
            names = sorted(name for name in block.names if sensors is None or name in sensors)
            if names:
                sheet = _sheet(block)
                amendments.apply(sheet, block.learner)
                waiting.append(sheet.only(names))
        # No later block reaches back before this time, so what lies before it is final.
        final = spans[position + 1].start if position + 1 < len(spans) else stop
        if final > start:
            parts = [part for sheet in waiting if len((part := sheet.between(start, final)).times)]
            if parts:
                yield merge(parts)
            waiting, start = [sheet for sheet in waiting if sheet.times[-1] >= final], final


def blank(names: Sequence[str], times: NDArray[np.int64]) -> Sheet:
    results = np.full((len(times), len(names), WIDTH), NO_ROW, np.int32)
    return Sheet(
        tuple(names), times, results, {}, np.zeros(results.shape[:2], np.int32), np.zeros_like(times)
    )


def merge(sheets: Sequence[Sheet]) -> Sheet:
    if len(sheets) == 1:
        return sheets[0]
    names = sorted({name for sheet in sheets for name in sheet.names})
    places = {name: place for place, name in enumerate(names)}
    merged = blank(names, np.unique(np.concatenate([sheet.times for sheet in sheets])))
    best = np.full(merged.written.shape, -1, np.int64)
    for name in {name for sheet in sheets for name in sheet.values}:
        merged.values[name] = np.full(best.shape, ABSENT, np.int32)
    for sheet in sheets:
        rows = np.searchsorted(merged.times, sheet.times)[:, None]
        cells = rows * len(names) + np.array([places[name] for name in sheet.names], np.intp)
        score = (rank(sheet.results[..., SOURCE], sheet.written).astype(np.int64) << 56) + sheet.seqs[:, None]
        wins = score > best.take(cells)
        cells = cells[wins]
        best.put(cells, score[wins])
        merged.written.put(cells, sheet.written[wins])
        merged.results.reshape(-1, WIDTH)[cells] = sheet.results[wins]
        for name, column in merged.values.items():
            column.put(cells, sheet.values[name][wins] if name in sheet.values else ABSENT)
    return merged


def _sheet(block: Block) -> Sheet:
    shape = (len(block.times), len(block.names))
    results = np.frombuffer(block.results, np.int32).reshape(*shape, WIDTH)
    block.values.pop(INPUT, None)
    values = {name: np.frombuffer(column, np.int32).reshape(shape) for name, column in block.values.items()}
    times, seqs = np.frombuffer(block.times, np.int64), np.frombuffer(block.seqs, np.int64)
    return Sheet(block.names, times, results, values, results[..., FLAG].copy(), seqs)


class _Amendments:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = [entry for entry in entries if entry.kind in AMENDING or entry.kind == "clock"]
        reach = [(entry.since, entry.time, entry.learner) for entry in self.entries]
        self.since, self.time, self.learner = np.array(reach, np.int64).reshape(-1, 3).T.copy()

    def apply(self, sheet: Sheet, learner: int) -> None:
        near = (self.learner == learner) & (self.since <= sheet.times[-1]) & (self.time >= sheet.times[0])
        for index in np.flatnonzero(near):
            entry = self.entries[index]
            first, last = sheet.times.searchsorted((entry.since, entry.time + 1))
            rows = sheet.results[first : min(last, sheet.seqs.searchsorted(entry.seq))]
            if entry.kind == "clock":
                flags = rows[..., FLAG]
                flags[flags == 0] = CLOCK
            elif entry.sensor in sheet.names:
                models = rows[:, sheet.names.index(entry.sensor), MODEL]
                models[models >= 0] = entry.model
