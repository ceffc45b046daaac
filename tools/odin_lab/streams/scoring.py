"""Test-then-train: each row is predicted before it is learned."""

import math
import time
from collections import Counter
from pathlib import Path

import numpy as np

from odin_lab import metrics
from odin_lab.display import Figures
from odin_lab.streams.cache import cached
from odin_lab.streams.model import UNLABELLED, Outcome, Setup, Stream
from odin_lab.streams.registry import METHODS


def score(
    stream: Stream, method: str, setup: Setup | None = None, labelled: float = 1.0, cache: Path | None = None
) -> Figures:
    """The method learns from a random share `labelled` of the labels, and is scored on all."""
    setup = setup or Setup()
    shown = np.random.default_rng([setup.seed, len(stream.labels)]).random(len(stream.labels)) < labelled
    seen = stream._replace(labels=np.where(shown, stream.labels, UNLABELLED).astype(np.int32), context=None)
    outcome, seconds = timed(seen, method, setup, cache)
    return {"method": method, **figures(stream, outcome), "seconds": seconds, **(outcome.extra or {})}


def timed(stream: Stream, method: str, setup: Setup, cache: Path | None = None) -> tuple[Outcome, float]:
    """What the method makes of the stream, and the processor time that took."""

    def run() -> tuple[Outcome, float]:
        function, start = METHODS[method].load(), time.process_time()
        return function(stream, setup), time.process_time() - start

    if cache and (library := METHODS[method].library):
        key = (method, stream.values, stream.labels, repr(stream.categorical), setup.seed, setup.wanted)
        return cached(cache, library, key, run)
    return run()


def figures(stream: Stream, outcome: Outcome) -> Figures:
    truth, guess, rows = stream.labels, outcome.predictions, len(stream.labels)
    late = np.arange(rows) >= round(stream.warm_up * rows)
    scored = late & (truth >= 0)
    models = np.zeros(rows, np.int32) if outcome.models is None else outcome.models
    kappa_150 = c_f1 = math.nan
    if stream.context is not None:
        known = stream.context >= 0
        recovering = np.zeros(rows, bool)
        recovering[known] = metrics.after_changes(stream.context[known])
        kappa_150 = metrics.kappa(truth[scored & recovering], guess[scored & recovering])
        c_f1 = metrics.c_f1(models[late & known], stream.context[late & known])
    return {
        "rows": rows,
        "scored": int(scored.sum()),
        "accuracy": metrics.mean(truth[scored] == guess[scored]),
        "kappa": metrics.kappa(truth[scored], guess[scored]),
        "kappa_150": kappa_150,
        "c_f1": c_f1,
        "models": len(np.unique(models[models >= 0])),
        "events": dict(Counter(event.kind for event in outcome.events)),
        "bytes": outcome.size or None,
    }
