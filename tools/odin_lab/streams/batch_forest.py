"""A random forest that is trained once and never again: what online learning is measured against."""

import pickle

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from odin_lab.metrics import WARM_UP
from odin_lab.streams.dynse import numeric
from odin_lab.streams.model import Outcome, Setup, Stream

TRAINING = 20_000  # rows at most, as in the paper


def batch_forest(stream: Stream, setup: Setup) -> Outcome:
    """Trains on the first fifth of the rows or, if none of those has a label, of the labelled rows."""
    rows, labelled = len(stream.labels), np.flatnonzero(stream.labels >= 0)
    warm_up = round(WARM_UP * rows)
    training = labelled[labelled < warm_up][-TRAINING:]
    training = training if len(training) else labelled[: min(warm_up, TRAINING, len(labelled) // 5)]
    predictions = np.full(rows, -1, np.int32)
    if not len(training):
        return Outcome(predictions)
    values = numeric(stream)
    forest = RandomForestClassifier(random_state=setup.seed).fit(values[training], stream.labels[training])
    asked = (np.arange(rows) > training[-1]) & (True if setup.wanted is None else setup.wanted)
    if asked.any():
        predictions[asked] = forest.predict(values[asked])
    return Outcome(predictions, size=len(pickle.dumps(forest)))
