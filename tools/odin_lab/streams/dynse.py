"""DYNSE (Almeida et al., 2016), from its description, on scikit-learn's trees.

Every batch of labelled rows trains one more classifier for a pool, and the oldest leaves it. A row is
classified by those members that are right on its nearest neighbours among the latest batches.
"""

import pickle
from collections import deque
from itertools import pairwise

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.tree import DecisionTreeClassifier

from agent.files.model import Array
from odin_lab.gaps import carried
from odin_lab.streams.model import Outcome, Setup, Stream

BATCH = 200
POOL = 25
WINDOW = 4  # batches
NEIGHBOURS = 9
SLACK = 2  # neighbours that a member may get wrong and still be chosen
LEAF = 5
PART = 4096  # rows classified at a time
ONE_HOT = 32  # values of a category that are told apart


class Dynse:
    def __init__(self, classes: int, seed: int) -> None:
        self.classes, self.seed = classes, seed
        self.pool: deque[DecisionTreeClassifier] = deque(maxlen=POOL)
        self.window: deque[tuple[Array, Array]] = deque(maxlen=WINDOW)
        self.trained = 0

    def learn(self, values: Array, labels: Array) -> None:
        member = DecisionTreeClassifier(min_samples_leaf=LEAF, random_state=self.seed)
        self.pool.append(member.fit(values, labels))
        self.window.append((values, labels))
        self.trained += 1

    def predict(self, values: Array) -> tuple[Array, Array]:
        """Each row's label, and the number of the oldest member that voted for it."""
        known, labels = (np.concatenate(part) for part in zip(*self.window, strict=True))
        both = np.concatenate([known, values])
        answers = np.column_stack([member.predict(both, check_input=False) for member in self.pool])
        right, votes = answers[: len(known)] == labels[:, None], answers[len(known) :]
        span = np.where(np.ptp(known, axis=0) > 0, np.ptp(known, axis=0), 1)
        distances = cdist(values / span, known / span, "sqeuclidean")
        nearest = np.argpartition(distances, NEIGHBOURS)[:, :NEIGHBOURS]
        hits = right[nearest].sum(axis=1)
        # KNORA-Eliminate: where no member is good enough, the demand falls until one is.
        chosen = hits >= np.minimum(NEIGHBOURS - SLACK, hits.max(axis=1, keepdims=True))
        tally = np.zeros((len(values), self.classes), int)
        np.add.at(tally, (np.arange(len(values))[:, None], votes), chosen)
        guesses = tally.argmax(axis=1)
        return guesses, self.trained - len(self.pool) + (chosen & (votes == guesses[:, None])).argmax(axis=1)


def dynse(stream: Stream, setup: Setup) -> Outcome:
    values, rows = numeric(stream), len(stream.labels)
    labelled = np.flatnonzero(stream.labels >= 0)
    wanted = np.ones(rows, bool) if setup.wanted is None else setup.wanted
    predictions, models = np.full((2, rows), -1, np.int32)
    learner = Dynse(len(stream.classes), setup.seed)
    for number, (start, stop) in enumerate(pairwise([*(labelled[BATCH - 1 :: BATCH] + 1), rows])):
        batch = labelled[number * BATCH :][:BATCH]
        learner.learn(values[batch], stream.labels[batch])
        asked = start + np.flatnonzero(wanted[start:stop])
        for part in (asked[at : at + PART] for at in range(0, len(asked), PART)):
            predictions[part], models[part] = learner.predict(values[part])
    return Outcome(predictions, models, len(pickle.dumps(learner)))


def numeric(stream: Stream) -> Array:
    """Distances need numbers: a column for each value of a category, and the last value for a missing one."""
    columns = []
    for at, column in enumerate(stream.values.T):
        if at in stream.categorical:
            columns += [column == code for code in range(min(ONE_HOT, int(np.nan_to_num(column).max()) + 1))]
        else:
            columns.append(np.clip(carried(column), -1e30, 1e30))
    return np.column_stack(columns).astype(np.float32)
