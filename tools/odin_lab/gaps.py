"""Carrying the last known value through a gap. Steps run along the first axis."""

import numpy as np

from agent.files.model import Array


def latest(known: Array) -> Array:
    """For each step, the last step up to it at which `known` holds, or -1."""
    steps = np.arange(len(known)).reshape(-1, *[1] * (known.ndim - 1))
    found: Array = np.maximum.accumulate(np.where(known, steps, -1))
    return found


def carried(values: Array) -> Array:
    """Each NaN replaced by the value before it; by 0 at the start."""
    last: Array = np.take_along_axis(values, np.maximum(latest(~np.isnan(values)), 0), axis=0)
    return np.where(np.isnan(last), 0, last)
