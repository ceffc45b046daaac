"""A record with blocks of readings hidden, and the figures of one method's estimates of them."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from agent.batch import Table
from agent.core import LEVELS, MISSING
from agent.files.model import Array
from odin_lab import metrics
from odin_lab.display import Figures
from odin_lab.streams.generators import WARM_UP

GAP = 60  # steps, as in the paper
HIDDEN = 0.1
PLAUSIBLE = 10_000  # tenths; a failed sensor sits far above this for weeks
AGES = (1, 6, 16, 31, 61, 1441)  # the first age of each band, in steps
LEVEL_COUNT = 6


class Trial(NamedTuple):
    table: Table  # as the methods get it, without the hidden readings
    truth: Array  # (steps, sensors) tenths; what was read, wherever `scored`
    scored: Array  # (steps, sensors) the hidden readings that count
    warm_up: int  # steps at the start in which nothing is hidden
    breakpoints: tuple[int, ...] = LEVELS["epa2024"]
    seed: int = 0

    def levels(self, tenths: Array) -> Array:
        return np.digitize(tenths, self.breakpoints)

    def visible(self) -> Array:
        """The readings for methods with no health check of their own: NaN if missing or implausible."""
        return np.where(plausible(self.table.readings), self.table.readings, np.nan)


class Estimates(NamedTuple):
    """One for each scored reading, in the order of `trial.truth[trial.scored]`. In tenths; NaN is none."""

    pm25: Array
    low: Array | None = None
    high: Array | None = None
    seconds: float = 0.0  # of processor time, for each sensor
    size: float = 0.0  # bytes held, for each sensor; 0 is unknown


def plausible(readings: Array) -> Array:
    return (readings >= 0) & (readings <= PLAUSIBLE)


def hide(
    table: Table,
    gap: int = GAP,
    seed: int = 0,
    share: float = HIDDEN,
    breakpoints: tuple[int, ...] = LEVELS["epa2024"],
) -> Trial:
    """After the warm-up, each sensor loses blocks of `gap` steps at random, about `share` of its record."""
    steps, sensors = table.readings.shape
    warm_up, between = round(WARM_UP * steps), gap * (1 - share) / share
    hidden = np.zeros((steps, sensors), bool)
    for sensor in range(sensors):
        rng = np.random.default_rng([seed, sensor])
        start = warm_up + int(rng.uniform(0, min(between, max(steps - warm_up - gap, 1))))
        while start < steps:
            hidden[start : start + gap, sensor] = True
            start += gap + 1 + int(between * rng.uniform(0.5, 1.5))
    masked = table._replace(readings=np.where(hidden, MISSING, table.readings).astype(np.int32))
    return Trial(masked, table.readings, hidden & plausible(table.readings), warm_up, breakpoints, seed)


def latest(known: Array) -> Array:
    """For each step, the last step up to it at which `known` holds, or -1. Steps run along the first axis."""
    steps = np.arange(len(known)).reshape(-1, *[1] * (known.ndim - 1))
    found: Array = np.maximum.accumulate(np.where(known, steps, -1))
    return found


def carried(values: Array) -> Array:
    """Each NaN replaced by the value before it; by 0 at the start."""
    last: Array = np.take_along_axis(values, np.maximum(latest(~np.isnan(values)), 0), axis=0)
    return np.where(np.isnan(last), 0, last)


def figures(trial: Trial, estimates: Estimates) -> Figures:
    """Means over the sensors, in µg/m³. Where a method gives no estimate, the last reading counts."""
    steps, sensors = np.nonzero(trial.scored)
    truth, visible = trial.truth[trial.scored], trial.visible()
    answered = ~np.isnan(estimates.pm25)
    guess = (
        estimates.pm25
        if answered.all()
        else np.where(answered, estimates.pm25, carried(visible)[trial.scored])
    )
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
        **{
            key: metrics.mean(own[key] for own in each.values())
            for key in ("kappa", "mrr", "accuracy", "mae")
        },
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
