"""The synthetic streams of Halstead et al. (2022): MOA's RBF and random tree concepts, taking turns."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from agent.files.model import Array
from odin_lab.metrics import WARM_UP
from odin_lab.streams.model import Stream

ROWS, MAX_ROWS = 50_000, 20_000_000
CONCEPTS = 3
SEGMENTS = 9  # each concept comes three times
GRADUAL = 4000 / ROWS  # the width of a gradual change
FEATURES = 7

CENTROIDS, RBF_CLASSES = 8, 4
NOMINAL, VALUES, DEPTH, EARLY_LEAVES = 3, 5, 2, 0.15

Concept = Callable[[Generator, int], tuple[Array, Array]]  # draws a concept, then so many rows of it


def _rbf(rng: Generator, rows: int) -> tuple[Array, Array]:
    centres, spreads = rng.random((CENTROIDS, FEATURES)), rng.random(CENTROIDS)
    labels, weights = rng.integers(RBF_CLASSES, size=CENTROIDS), rng.random(CENTROIDS)
    chosen = rng.choice(CENTROIDS, rows, p=weights / weights.sum())
    directions = rng.uniform(-1, 1, (rows, FEATURES))
    distances = rng.normal(size=rows) * spreads[chosen] / np.linalg.norm(directions, axis=1)
    return centres[chosen] + directions * distances[:, None], labels[chosen]


def _tree(rng: Generator, rows: int) -> tuple[Array, Array]:
    values = np.hstack([rng.integers(VALUES, size=(rows, NOMINAL)), rng.random((rows, FEATURES - NOMINAL))])
    while True:
        labels = _grow(rng, values, 0, dict.fromkeys(range(FEATURES), (0.0, 1.0)))
        if rows < 100 or labels.min() < labels.max():  # a tree of one class is no concept
            return values, labels


def _grow(rng: Generator, values: Array, depth: int, ranges: dict[int, tuple[float, float]]) -> Array:
    """The labels that a random subtree gives these rows. `ranges` has the features it may still test."""
    if depth == DEPTH or (depth and rng.random() < EARLY_LEAVES):
        return np.full(len(values), rng.integers(2))
    feature = int(rng.choice(list(ranges)))
    if feature < NOMINAL:
        branches = values[:, feature]
        below = [{other: span for other, span in ranges.items() if other != feature}] * VALUES
    else:
        low, high = ranges[feature]
        cut = rng.uniform(low, high)
        branches = values[:, feature] >= cut
        below = [ranges | {feature: (low, cut)}, ranges | {feature: (cut, high)}]
    labels = np.zeros(len(values), int)
    for branch, remaining in enumerate(below):
        labels[branches == branch] = _grow(rng, values[branches == branch], depth + 1, remaining)
    return labels


def _alternate(
    concept: Concept, classes: int, nominal: int, width: float, seed: int, rows: int = ROWS
) -> Stream:
    position = np.arange(rows)
    # Logistic noise on a row's position gives MOA's sigmoid mix of the concepts around each change.
    blurred = position + np.random.default_rng([seed, CONCEPTS]).logistic(0, width * rows / 4, rows)
    context, source = (
        np.clip(at * SEGMENTS // rows, 0, SEGMENTS - 1).astype(np.int32) % CONCEPTS
        for at in (position, blurred)
    )
    values, labels = np.empty((rows, FEATURES)), np.empty(rows, np.int32)
    for number in range(CONCEPTS):
        drawn = source == number
        values[drawn], labels[drawn] = concept(np.random.default_rng([seed, number]), int(drawn.sum()))
    features, names = [f"x{at}" for at in range(FEATURES)], list(map(str, range(classes)))
    return Stream(features, values, labels, names, tuple(range(nominal)), context, WARM_UP)


rbf_abrupt = partial(_alternate, _rbf, RBF_CLASSES, 0, 0)
rbf_gradual = partial(_alternate, _rbf, RBF_CLASSES, 0, GRADUAL)
tree_abrupt = partial(_alternate, _tree, 2, NOMINAL, 0)
tree_gradual = partial(_alternate, _tree, 2, NOMINAL, GRADUAL)
