"""Methods that learn nothing. Each estimates one sensor at some steps, from what is visible there."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import pdist

from agent.files.model import Array, groups
from odin_lab.gaps import carried

KRIGING_NEIGHBOURS = 32
NUGGET = 1.0  # metres; sensors on one pole would otherwise leave the equations without a solution


class Question(NamedTuple):
    visible: Array  # (steps, sensors) tenths; NaN is missing
    sensor: int
    steps: Array
    places: Array  # (sensors, 3) metres; NaN is unknown
    seed: int

    def around(self) -> Array:
        """(steps asked, sensors): the readings of the others."""
        readings: Array = self.visible[self.steps]
        readings[:, self.sensor] = np.nan
        return readings

    def distances(self) -> Array:
        distances: Array = np.linalg.norm(self.places - self.places[self.sensor], axis=1)
        return distances


def no_change(question: Question) -> Array:
    last: Array = carried(question.visible[:, question.sensor])[question.steps]
    return last


def chance(question: Question) -> Array:
    """One of the sensor's earlier readings, at random."""
    own = question.visible[:, question.sensor]
    earlier = np.cumsum(~np.isnan(own))[question.steps]
    drawn = np.random.default_rng([question.seed, question.sensor]).integers(np.maximum(earlier, 1))
    return np.where(earlier > 0, np.append(own[~np.isnan(own)], np.nan)[drawn], np.nan)


def median(readings: Array) -> Array:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # steps at which nobody reports
        middle: Array = np.nanmedian(readings, axis=1)
    return middle


def neighbour_median(question: Question) -> Array:
    return median(question.around())


def _weighted(question: Question, weights: Array) -> Array:
    readings, weights = question.around(), np.nan_to_num(weights)
    with np.errstate(invalid="ignore"):
        mean: Array = (np.nan_to_num(readings) @ weights) / (~np.isnan(readings) @ weights)
    return mean


def inverse_distance(question: Question) -> Array:
    return _weighted(question, 1 / np.maximum(question.distances(), NUGGET))


def gaussian(question: Question) -> Array:
    """Weights fall off as a normal curve whose deviation is the mean distance between two sensors."""
    deviation = max(float(np.nanmean(pdist(question.places))), NUGGET)
    return _weighted(question, np.exp(-((question.distances() / deviation) ** 2) / 2))


def kriging(question: Question) -> Array:
    """Ordinary kriging with a linear variogram: the same as a linear kernel plus a constant."""
    distances = question.distances()
    nearest = np.argsort(distances)[: min(KRIGING_NEIGHBOURS + 1, np.isfinite(distances).sum())]
    readings = question.around()[:, nearest]
    places = question.places[nearest] - question.places[question.sensor]
    patterns = ~np.isnan(readings) @ (1 << np.arange(len(nearest)))  # who reports, as bits
    estimates = np.full(len(readings), np.nan)
    for rows in groups(patterns):
        if (present := ~np.isnan(readings[rows[0]])).any():
            values = readings[rows][:, present].T
            surface = RBFInterpolator(places[present], values, smoothing=NUGGET, kernel="linear", degree=0)
            estimates[rows] = surface(np.zeros((1, 3)))[0]
    return estimates.clip(min=0)


PLAIN: dict[str, Callable[[Question], Array]] = {
    "neighbour-median": neighbour_median,
    "no-change": no_change,
    "chance": chance,
}
SPATIAL = {"inverse-distance": inverse_distance, "gaussian": gaussian, "kriging": kriging}
