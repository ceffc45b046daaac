"""The gateway's own methods, through the same pipeline as `odin-agent replay`."""

import time

import numpy as np

from agent.batch import Replayed, Table, replay_table
from agent.core import FLAGS, Options
from agent.files.model import Array
from odin_lab import detectors
from odin_lab.networks.scoring import Estimates
from odin_lab.networks.trial import Trial

# Changes to the options, by the method's name.
VARIANTS: dict[str, dict[str, object]] = {
    "odin": {},
    "odin-no-repair": {"repair": False},
    "paper": {"method": "paper"},
    "paper-no-repair": {"method": "paper", "repair": False},
}


def replay(table: Table, options: Options, detector: str | None = None) -> Replayed:
    options, factory = detectors.choose(detector, options)
    return replay_table(table, options, factory)


def product(trial: Trial, options: Options, detector: str | None = None) -> Estimates:
    start = time.process_time()
    replayed = replay(trial.table, options.replace(breakpoints=trial.breakpoints), detector)
    seconds, sensors = time.process_time() - start, len(trial.table.names)
    size = len(replayed.network.save())
    return estimates(trial, replayed)._replace(seconds=seconds / sensors, size=size / sensors)


def estimates(trial: Trial, replayed: Replayed) -> Estimates:
    cells = (replayed.column(name)[trial.scored] for name in ("pm25", "low", "high"))
    pm25, low, high = (np.where(tenths < 0, np.nan, tenths) for tenths in cells)
    return Estimates(pm25, low, high)


def faulty(replayed: Replayed) -> Array:
    """The readings that come from a stuck, dead or runaway sensor, and so are no truth to score against."""
    return np.isin(replayed.column("flag"), [FLAGS.index(flag) for flag in ("stuck", "zero", "runaway")])
