"""Whether methods differ over the sensors: Friedman's test, then Nemenyi's (Demšar, 2006)."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from agent.files.model import Array
from odin_lab.display import Figures

ALPHA = 0.05


def rank_tests(methods: Sequence[str], scores: Array) -> Figures | None:
    """`scores` is (sensors, methods), and higher is better. None if there is too little to test."""
    scores = scores[~np.isnan(scores).any(axis=1)]
    sensors, count = scores.shape
    if sensors < 2 or count < 3 or not np.ptp(scores, axis=1).any():
        return None
    ranks = stats.rankdata(-scores, axis=1).mean(axis=0)
    friedman = stats.friedmanchisquare(*scores.T)
    error = math.sqrt(count * (count + 1) / 12 / sensors)
    critical = stats.studentized_range.ppf(1 - ALPHA, count, np.inf) * error
    level = (ranks - ranks.min() <= critical) | (friedman.pvalue >= ALPHA)
    return {
        "sensors": sensors,
        "friedman_statistic": float(friedman.statistic),
        "friedman_p": float(friedman.pvalue),
        "mean_ranks": dict(zip(methods, ranks.tolist(), strict=True)),
        "nemenyi_critical_difference": float(critical),
        "level_with_best": [method for method, tied in zip(methods, level, strict=True) if tied],
    }
