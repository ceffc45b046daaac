"""River's classifiers as stream methods, with their default settings."""

import pickle
from itertools import repeat
from typing import Any

import numpy as np
from river.forest import ARFClassifier
from river.tree import HoeffdingAdaptiveTreeClassifier, HoeffdingTreeClassifier

from agent.progress import Progress
from odin_lab.streams.model import Outcome, Setup, Stream


def run_river(model: Any, stream: Stream, setup: Setup) -> Outcome:
    """Test, then train, any River classifier."""
    predictions = []
    wanted = repeat(True) if setup.wanted is None else setup.wanted.tolist()
    with Progress("learning", len(stream.labels), setup.progress) as bar:
        for row, label, asked in zip(stream.dicts(), stream.labels.tolist(), wanted, strict=False):
            guess = model.predict_one(row) if asked else None
            predictions.append(-1 if guess is None else guess)
            if label >= 0:
                model.learn_one(row, label)
            bar.advance(1)
    return Outcome(np.array(predictions, np.int32), size=len(pickle.dumps(model)))


def nominal(stream: Stream) -> list[Any] | None:
    return [stream.features[at] for at in stream.categorical] or None


def tree(stream: Stream, setup: Setup) -> Outcome:
    return run_river(HoeffdingTreeClassifier(nominal_attributes=nominal(stream)), stream, setup)


def adaptive_tree(stream: Stream, setup: Setup) -> Outcome:
    model = HoeffdingAdaptiveTreeClassifier(seed=setup.seed, nominal_attributes=nominal(stream))
    return run_river(model, stream, setup)


def forest(stream: Stream, setup: Setup) -> Outcome:
    return run_river(ARFClassifier(seed=setup.seed, nominal_attributes=nominal(stream)), stream, setup)
