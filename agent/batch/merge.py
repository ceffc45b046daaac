"""A recording into a gateway's store."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from agent.batch.steps import Calibrations, Steps, all_steps
from agent.batch.summary import Tally
from agent.batch.workers import fill_shared
from agent.core import MAX_SENSORS, MISSING, Network, Options
from agent.files import Recording
from agent.files.model import SECOND
from agent.grid import nearest_step
from agent.store import ABSENT, CLOCK, NO_ROW, Store
from agent.store.block import FLAG, MEASURED, PM25, SOURCE
from agent.store.importer import Importer
from agent.store.query import read


def merge(
    recording: Recording,
    names: list[str],
    importer: Importer,
    options: Options,
    calibrations: Calibrations,
    tally: Tally,
    advance: Callable[[int], None],
) -> None:
    """Fill the recording's gaps, helped by what the store has measured, and write its sensors' rows."""
    step, spans = tally.step, recording.spans()
    first, last = nearest_step(np.array([spans[name] for name in names]).T, step * SECOND)
    stored = _stored_names(importer.store, int(first.min()) * step, int(last.max()) * step + 1)
    everyone = [*names, *sorted(stored - set(names))][:MAX_SENSORS]
    calibrated = np.array([name in calibrations for name in names])
    steps = all_steps(recording, names, step, options.patience, calibrations, raw=True, advance=advance)
    steps = _with_stored(steps, importer.store, everyone, step)
    for chunk in fill_shared(Network(everyone, options), names, steps, step, recording.spool.count):
        numbers, _, said = chunk.steps
        results = chunk.results
        # A card says nothing of its sensor before its first line or after its last.
        results[..., SOURCE][(numbers[:, None] < first) | (numbers[:, None] > last)] = NO_ROW
        tally.add(chunk)
        # Elsewhere the raw value would only repeat the row.
        raw = np.where(calibrated | (results[..., FLAG] > 0), said.get("raw", ABSENT), ABSENT)
        values = {name: column for name, column in {**said, "raw": raw}.items() if (column != ABSENT).any()}
        importer.write(names, numbers * step, results, values, chunk.events, chunk.origin * step, step)


def _stored_names(store: Store, start: int, stop: int) -> set[str]:
    return {name for sheet in read(store, start, stop) for name in sheet.names}


def _with_stored(chunks: Iterable[Steps], store: Store, names: list[str], step: int) -> Iterator[Steps]:
    """Widen each chunk to `names`. Where the files have no reading, take the store's measurement."""
    places = {name: place for place, name in enumerate(names)}
    for numbers, own, values in chunks:
        readings = np.full((len(numbers), len(names)), MISSING, np.int32)
        for sheet in read(store, int(numbers[0]) * step, int(numbers[-1]) * step + 1, places):
            on_grid = sheet.times % step == 0
            rows = sheet.results[on_grid]
            usable = (rows[..., SOURCE] == MEASURED) & (rows[..., FLAG] != CLOCK)
            cells = np.ix_(sheet.times[on_grid] // step - numbers[0], [places[name] for name in sheet.names])
            readings[cells] = np.where(usable, rows[..., PM25], MISSING)
        np.copyto(readings[:, : own.shape[1]], own, where=own != MISSING)
        yield Steps(numbers, readings, values)
