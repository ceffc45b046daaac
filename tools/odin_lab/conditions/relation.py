"""How much the active models say about a condition."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold

from agent.files.model import Array
from odin_lab import metrics
from odin_lab.conditions.history import History
from odin_lab.conditions.weather import Condition
from odin_lab.display import Figures, Grid, cell
from odin_lab.jobs import Workers

FOLDS = 5
ROWS = 4000  # evenly spread over the record; the forest needs no more
LEAST_ROWS = 20
TREES, LEAF = 25, 3
PREDICTORS = {
    "model": "One sensor's model",
    "all_models": "All models",
    "readings": "Readings",
    "majority": "Majority",
}


class Lookup:
    """For one sensor, the share of each level among the steps under each model."""

    def __init__(self, models: Array, levels: Array, count: int) -> None:
        # The id -1 comes first. Its row stays empty, and serves for any model that was never seen.
        self._ids, index = np.unique(np.append(models[models >= 0], -1), return_inverse=True)
        counts = metrics.counts(index[:-1], levels[models >= 0], len(self._ids), count)
        self._shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def __call__(self, models: Array) -> Array:
        """(steps, levels); all zero under a model that was never seen."""
        rows = np.where(np.isin(models, self._ids), np.searchsorted(self._ids, models), 0)
        shares: Array = self._shares[rows]
        return shares


def relate(history: History, conditions: Sequence[Condition], seed: int, workers: Workers) -> Figures:
    """Figures by condition. One that is constant, or has hardly any record, is left out."""
    found, groups = {}, {}
    for condition in conditions:
        known = np.flatnonzero(condition.levels >= 0)
        levels = condition.levels[known]
        if len(known) < LEAST_ROWS or not np.ptp(levels):
            continue
        each = {
            name: metrics.c_f1(models[models >= 0], levels[models >= 0])
            for name, models in zip(history.names, history.models[known].T, strict=True)
        }
        found[condition.name] = {
            "levels": condition.labels,
            "recorded_steps": len(known),
            "c_f1": metrics.mean(each.values()),
            "c_f1_of_one_model": metrics.c_f1(np.zeros_like(levels), levels),
            "c_f1_by_sensor": each,
        }
        rows = known[np.linspace(0, len(known) - 1, min(ROWS, len(known))).astype(int)]
        sample = history.models[rows], history.readings[rows], condition.levels[rows]
        groups[condition.name] = [partial(_accuracies, *sample, shuffled, seed) for shuffled in (False, True)]
    for name, (by_time, shuffled) in workers.run_groups("relating", groups).items():
        found[name] |= {"accuracy": by_time, "accuracy_shuffled": shuffled}
    return found


def _accuracies(models: Array, readings: Array, levels: Array, shuffled: bool, seed: int) -> dict[str, float]:
    """Unless shuffled, the folds are blocks of time, so that a step's neighbours cannot give it away."""
    count, right = int(levels.max()) + 1, dict.fromkeys(PREDICTORS, 0.0)
    for train, test in KFold(FOLDS, shuffle=shuffled, random_state=seed if shuffled else None).split(levels):
        prior = np.bincount(levels[train], minlength=count) * 1e-9  # decides where the models say nothing
        votes = np.array([Lookup(own[train], levels[train], count)(own[test]) for own in models.T]) + prior
        forest = RandomForestClassifier(TREES, min_samples_leaf=LEAF, random_state=seed)
        features = np.nan_to_num(readings, nan=-1)
        guesses = {
            "model": votes.argmax(axis=2),
            "all_models": votes.sum(axis=0).argmax(axis=1),
            "readings": forest.fit(features[train], levels[train]).predict(features[test]),
            # Of the whole record: what is commonest outside a block of time tends to be rare inside it.
            "majority": np.bincount(levels).argmax(),
        }
        for name, guess in guesses.items():
            right[name] += float(np.mean(guess == levels[test])) * len(test) / len(levels)
    return right


def relation_grid(title: str, found: Figures) -> Grid:
    rows = []
    for name, own in found.items():
        accuracy, shuffled = own["accuracy"], own["accuracy_shuffled"]
        pairs = (f"{accuracy[key]:.1%} ({shuffled[key]:.1%})" for key in PREDICTORS if key != "majority")
        rows.append([name, own["c_f1"], own["c_f1_of_one_model"], *pairs, cell(accuracy["majority"], ".1%")])
    return Grid(
        f"{title}: how well each condition's level is predicted",
        ["Condition", "C-F1", "C-F1 if one model", *PREDICTORS.values()],
        rows,
        f"Accuracy on {FOLDS} folds that are blocks of time. In brackets: on shuffled folds, which flatter.",
    )
