"""The classifier's accuracy beside River's trees, on the tables and generators of River and scikit-learn.

    python tools/benchmarks/labelled.py

Every learner predicts a row and then learns it. Each figure is the mean of three seeds, which make the
generated streams and shuffle the tables.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from river import datasets, tree
from river.datasets import synth
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine

from agent.core import Classifier
from benchmarks.core import Labels, Table, one_by_one

ROWS = 20_000
SEEDS = (11, 12, 13)


def arrays(stream: Iterable[tuple[dict[Any, Any], Any]]) -> tuple[Table, Labels]:
    rows, labels = zip(*islice(stream, ROWS), strict=True)
    return pd.DataFrame(rows).to_numpy(float), np.unique(labels, return_inverse=True)[1]


def streams(seed: int) -> Iterator[tuple[str, Table, Labels]]:
    tables = {
        "phishing": arrays(datasets.Phishing()),
        "bananas": arrays(datasets.Bananas()),
        "segments": arrays(datasets.ImageSegments()),
        "digits": load_digits(return_X_y=True),
        "wine": load_wine(return_X_y=True),
        "cancer": load_breast_cancer(return_X_y=True),
        "iris": load_iris(return_X_y=True),
    }
    for name, (rows, labels) in tables.items():
        order = np.random.default_rng(seed).permutation(len(labels))
        yield name, rows[order], labels[order]
    for generator in (
        synth.Agrawal(2, seed, perturbation=0.05),
        synth.LED(seed, noise_percentage=0.1, irrelevant_features=True),
        synth.SEA(0, 0.1, seed),
        synth.Hyperplane(seed, n_drift_features=4, mag_change=0.01),
        synth.RandomRBF(seed, seed, n_classes=4),
        synth.RandomRBFDrift(seed, seed, n_classes=4, change_speed=0.0005, n_drift_centroids=25),
        synth.Waveform(seed),
        synth.Sine(2, seed),
    ):
        yield type(generator).__name__, *arrays(generator)


def accuracies(rows: Table, labels: Labels) -> dict[str, float]:
    dicts, answers = [dict(enumerate(row)) for row in rows.tolist()], labels.tolist()
    guesses = {
        "River tree": one_by_one(tree.HoeffdingTreeClassifier, dicts, answers),
        "River adaptive tree": one_by_one(
            lambda: tree.HoeffdingAdaptiveTreeClassifier(seed=1), dicts, answers
        ),
        "Classifier": list(Classifier(rows.shape[1], max(answers) + 1).learn_many(rows, labels)),
    }
    return {name: float(np.mean(np.array(guess) == labels)) for name, guess in guesses.items()}


def main() -> None:
    runs = [
        {"stream": name, **accuracies(rows, labels)} for seed in SEEDS for name, rows, labels in streams(seed)
    ]
    table = pd.DataFrame(runs).groupby("stream", sort=False).mean()
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
