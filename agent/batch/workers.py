"""`fill` on several processors. No sensor's models depend on another's, so each process takes some."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np

from agent.batch.fill import Filled, fill
from agent.batch.steps import Steps
from agent.core import Network
from agent.errors import UserError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

MOST_WORKERS = 4  # each judges every sensor's health, and with more the writing cannot keep up
MOST_SENSORS = 64  # with more, the workers' copies of the models would take too much memory
WORTH_SHARING = 50_000  # readings; fewer are done by the time that the processes have started


def fill_shared(
    network: Network, names: list[str], chunks: Iterable[Steps], step: int, readings: int
) -> Iterator[Filled]:
    """What `fill` gives for `names`, the first of the network's sensors. The network is of no use after."""
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    workers = min(processors, len(names), MOST_WORKERS)
    if workers == 1 or readings < WORTH_SHARING or len(network.names) > MOST_SENSORS:
        yield from _fill_some(network, slice(len(names)), chunks, step)
        return
    shares = [slice(*ends) for ends in pairwise(len(names) * n // workers for n in range(workers + 1))]
    with ExitStack() as stack:
        pipes = [_start(network, share, step, stack) for share in shares]
        # The workers take the next chunk while the caller deals with this one.
        for taken, following in pairwise(chain([None], chunks, [None])):
            parts = [_exchange(pipe, taken, following) for pipe in pipes]
            if taken:
                yield _joined(taken, list(filter(None, parts)))


def _fill_some(network: Network, share: slice, chunks: Iterable[Steps], step: int) -> Iterator[Filled]:
    network.estimate_only(network.names[share])
    return (chunk._replace(results=chunk.results[:, share]) for chunk in fill(network, chunks, step))


def _start(network: Network, share: slice, step: int, stack: ExitStack) -> "Connection":
    import multiprocessing  # a small file is done sooner without this

    def work() -> None:
        ours.close()  # so that it ends with the command, even one that is killed
        with suppress(EOFError, ConnectionError, KeyboardInterrupt):
            for chunk in _fill_some(network, share, iter(theirs.recv, None), step):
                theirs.send(chunk[1:])  # the command has the steps

    ours, theirs = multiprocessing.Pipe()
    with theirs:
        # An uncaught error keeps the pipe open, and Python would wait at exit for any but a daemon.
        worker = multiprocessing.get_context("fork").Process(target=work, daemon=True)
        worker.start()
    stack.callback(worker.join)
    return stack.enter_context(ours)


def _exchange(pipe: "Connection", taken: Steps | None, following: Steps | None) -> Filled | None:
    try:
        part = Filled(taken, *pipe.recv()) if taken else None
        pipe.send(following and Steps(following.numbers, following.readings))
    except (EOFError, OSError):
        raise UserError("a worker process was ended, perhaps for lack of memory") from None
    return part


def _joined(steps: Steps, parts: list[Filled]) -> Filled:
    results = np.concatenate([part.results for part in parts], axis=1)
    events = [event for part in parts for event in part.events]
    return Filled(
        steps, results, sorted(events, key=lambda event: (event.step, event.sensor)), parts[0].origin
    )
