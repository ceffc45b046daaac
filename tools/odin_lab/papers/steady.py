"""A stream of the shape that the DVFDTc paper used: 50,000 rows, 20 features, 2 classes, no drift."""

import numpy as np
from river.datasets.synth import RandomRBF

from odin_lab.streams.model import Stream

FEATURES = 20


def rbf_steady(seed: int, rows: int = 50_000) -> Stream:
    generator = RandomRBF(seed_model=seed, seed_sample=seed + 1, n_classes=2, n_features=FEATURES)
    table = np.fromiter(((*row.values(), label) for row, label in generator), (float, FEATURES + 1), rows)
    names = [f"x{at}" for at in range(FEATURES)]
    return Stream(names, table[:, :-1].copy(), table[:, -1].astype(np.int32), ["0", "1"])
