"""Steps through the core, and its history applied to the rows it has already given."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from agent.batch.steps import Steps
from agent.core import AMEND_REACH, COLUMNS, Event, Network
from agent.files.model import Array
from agent.grid import minute_of_day
from agent.store.block import MODEL
from agent.store.history import AMENDING


class Filled(NamedTuple):
    """The results of a run of consecutive steps."""

    steps: Steps
    results: Array  # (steps, sensors, COLUMNS)
    events: list[Event]
    origin: int  # the number of the step at which the network's clock was 0


def fill(network: Network, chunks: Iterable[Steps], step: int) -> Iterator[Filled]:
    origin = None
    for steps in chunks:
        first = int(steps.numbers[0])
        origin = first - network.clock if origin is None else origin
        if silence := first - origin - network.clock:
            network.skip(silence)
        minutes = minute_of_day(steps.numbers * step).astype(np.int32)
        results = np.frombuffer(network.run(np.ascontiguousarray(steps.readings), minutes), np.int32)
        yield Filled(
            steps, results.reshape(*steps.readings.shape, len(COLUMNS)), network.take_events(), origin
        )


def amended(chunks: Iterable[Filled], names: list[str]) -> Iterator[Filled]:
    """Hold each chunk back until no event can reach it, so that `model` is the model after repairs."""
    places = {name: place for place, name in enumerate(names)}
    held: deque[Filled] = deque()
    for chunk in chunks:
        held.append(chunk)
        for event in chunk.events:
            if event.kind in AMENDING:
                _amend(held, places[event.sensor], event)
        while held[0].steps.numbers[-1] + AMEND_REACH < chunk.steps.numbers[-1]:
            yield held.popleft()
    yield from held


def _amend(held: deque[Filled], sensor: int, event: Event) -> None:
    for chunk in reversed(held):
        start = int(chunk.steps.numbers[0]) - chunk.origin
        models = chunk.results[max(event.since - start, 0) : max(event.step + 1 - start, 0), sensor, MODEL]
        models[models >= 0] = event.model
        if start <= event.since:
            break
