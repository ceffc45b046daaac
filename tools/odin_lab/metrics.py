"""The figures of Halstead et al. (2022). Labels, levels and contexts are whole numbers from 0.

A figure that is undefined, such as kappa where only one class occurs, is NaN.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from agent.files.model import Array
from odin_lab.gaps import latest

WARM_UP = 0.2  # the share of a record, at its start, that is not scored
RECOVERY = 150  # rows after a change


def mean(values: Array | Iterable[float]) -> float:
    """Of the values that are not NaN."""
    numbers = np.asarray(values if isinstance(values, np.ndarray) else list(values), float)
    numbers = numbers[~np.isnan(numbers)]
    return float(numbers.mean()) if len(numbers) else math.nan


def means(runs: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Of each figure, over the runs."""
    return {key: mean(run[key] for run in runs) for key in runs[0]}


def counts(rows: Array, columns: Array, height: int, width: int) -> Array:
    """How often each pair occurs: a confusion matrix, for truths and guesses."""
    cells = rows.astype(np.int64) * width + columns
    return np.bincount(cells, minlength=height * width).reshape(height, width)


def kappa(truth: Array, guess: Array) -> float:
    """Cohen's. A guess of -1, for "no answer", is wrong.

    >>> kappa(np.array([0, 0, 1, 1]), np.array([0, 0, 1, 0]))
    0.5
    """
    if not len(truth):
        return math.nan
    size = int(max(truth.max(), guess.max())) + 1
    shares = [np.bincount(labels[labels >= 0], minlength=size) / len(truth) for labels in (truth, guess)]
    chance = float(shares[0] @ shares[1])
    return (mean(truth == guess) - chance) / (1 - chance) if chance < 1 else math.nan


def reciprocal_rank(truth: Array, guess: Array) -> float:
    """Levels are ranked by their distance from the guess: 1 for the right one, 1/2 for one beside it."""
    return mean(1 / (1 + np.abs(truth - guess)))


def after_changes(context: Array, rows: int = RECOVERY) -> Array:
    """A mask of the first rows after each change of context."""
    change = latest(np.diff(context, prepend=context[:1]) != 0)
    mask: Array = (change >= 0) & (np.arange(len(context)) - change < rows)
    return mask


def c_f1(models: Array, context: Array) -> float:
    """For each context, the F1 of the model that matches it best; then the mean over contexts.

    >>> c_f1(np.array([7, 7, 9, 9]), np.array([0, 0, 1, 1]))
    1.0
    """
    if not len(context):
        return math.nan
    _, model, used = np.unique(models, return_inverse=True, return_counts=True)
    _, level, lasted = np.unique(context, return_inverse=True, return_counts=True)
    pairs, together = np.unique(model * len(lasted) + level, return_counts=True)
    model, level = np.divmod(pairs, len(lasted))
    best = np.zeros(len(lasted))
    np.maximum.at(best, level, 2 * together / (used[model] + lasted[level]))
    return float(best.mean())
