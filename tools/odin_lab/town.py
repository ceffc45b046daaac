"""The emulated town as a table, with the wind that really blew."""

from itertools import islice

import numpy as np

from agent.batch import Replayed, Table
from agent.core import MAX_READING, MISSING, set_aside
from agent.files.model import Array
from firmware_bridge.town import DAY, Town, random_failures
from odin_lab import metrics

START = 1_780_272_000  # 2026-06-01: a southern winter
STEP = 60


def town_table(seed: int, days: int, sensors: int = 9, failing: float = 0.0) -> tuple[Table, Array]:
    """The readings, and each step's wind regime. Each sensor is broken for a share `failing` of the time."""
    town = Town(sensors, seed, random_failures(sensors, days * DAY, seed, failing) if failing else ())
    minutes = list(islice(town, days * DAY))
    tenths = np.array([minute.readings for minute in minutes], float) * 10
    readings = np.where(tenths > MAX_READING, set_aside("range"), np.nan_to_num(tenths, nan=MISSING))
    times = START + STEP * np.arange(len(minutes))
    table = Table([site.name for site in town.sites], STEP, times, readings.astype(np.int32))
    return table, np.array([minute.regime for minute in minutes])


def wind_c_f1(replayed: Replayed, regimes: Array, first: int = 0) -> float:
    """How well the models follow the wind from step `first` on: the mean over the sensors."""
    return metrics.mean(metrics.c_f1(own[first:], regimes[first:]) for own in replayed.column("model").T)
