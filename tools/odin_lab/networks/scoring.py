"""The figures of one method's estimates of the hidden readings."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from agent.files.model import Array
from odin_lab import metrics
from odin_lab.display import Figures
from odin_lab.gaps import carried, latest
from odin_lab.networks.trial import LEVEL_COUNT, Trial

AGES = (1, 6, 16, 31, 61, 1441)  # the first age of each band, in steps


class Estimates(NamedTuple):
    """One for each scored reading, in the order of `trial.truth[trial.scored]`. In tenths; NaN is none."""

    pm25: Array
    low: Array | None = None
    high: Array | None = None
    seconds: float = 0.0  # of processor time, for each sensor
    size: float = 0.0  # bytes held, for each sensor; 0 is unknown


def figures(trial: Trial, estimates: Estimates) -> Figures:
    """Means over the sensors, in µg/m³. Where a method gives no estimate, the last reading counts."""
    steps, sensors = np.nonzero(trial.scored)
    truth, visible = trial.truth[trial.scored], trial.visible()
    answered = ~np.isnan(estimates.pm25)
    guess = estimates.pm25
    if not answered.all():
        guess = np.where(answered, guess, carried(visible)[trial.scored])
    real, guessed, error = trial.levels(truth), trial.levels(guess), np.abs(truth - guess) / 10
    each = {}
    for sensor in np.unique(sensors).tolist():
        own = sensors == sensor
        each[trial.table.names[sensor]] = {
            # Where the level never changes there is nothing to agree on beyond chance.
            "kappa": metrics.kappa(real[own], guessed[own]) if np.ptp(real[own]) else math.nan,
            "mrr": metrics.reciprocal_rank(real[own], guessed[own]),
            "accuracy": metrics.mean(real[own] == guessed[own]),
            "mae": metrics.mean(error[own]),
        }
    ages = steps - latest(~np.isnan(visible))[trial.scored]
    bands = {
        f"{low}-{high - 1}" if high < math.inf else f"{low}+": (ages >= low) & (ages < high)
        for low, high in pairwise([*AGES, math.inf])
    }
    coverage = width = math.nan
    if estimates.low is not None and estimates.high is not None:
        coverage = metrics.mean((estimates.low <= truth) & (truth <= estimates.high))
        width = metrics.mean(estimates.high - estimates.low) / 10
    return {
        **metrics.means(list(each.values())),
        "coverage": coverage,
        "interval_width": width,
        "answered": metrics.mean(answered),
        "mae_by_gap_age": {name: metrics.mean(error[band]) for name, band in bands.items() if band.any()},
        "readings_by_gap_age": {name: int(band.sum()) for name, band in bands.items() if band.any()},
        "confusion": metrics.counts(real, guessed, LEVEL_COUNT, LEVEL_COUNT),
        "seconds": estimates.seconds,
        "bytes": round(estimates.size) or None,
        "sensors": each,
    }
