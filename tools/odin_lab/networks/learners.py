"""Other libraries' classifiers on the paper's features: each predicts the level of one sensor."""

from pathlib import Path

import numpy as np

from agent.files.model import Array
from odin_lab.gaps import carried
from odin_lab.networks.baselines import median
from odin_lab.networks.scoring import Estimates
from odin_lab.networks.trial import LEVEL_COUNT, Trial, plausible
from odin_lab.streams import Setup, Stream
from odin_lab.streams.scoring import timed

LEARNERS = {"random-forest": "batch-forest", "adaptive-forest": "river-forest", "dynse": "dynse"}
NEIGHBOURS = 32


def paper_stream(trial: Trial, sensor: int) -> Stream:
    """The others now and a step ago, their gaps filled by their median; and this sensor's last level."""
    visible = trial.visible()
    own, others = visible[:, sensor], np.delete(visible, sensor, axis=1)
    others = others[:, np.sort(np.argsort(np.isnan(others).sum(axis=0), kind="stable")[:NEIGHBOURS])]
    others = np.where(np.isnan(others), carried(median(others))[:, None], others) / 10
    levels = trial.levels(carried(own))
    before = np.maximum(np.arange(len(own)) - 1, 0)
    values = np.column_stack([others, others[before], levels[before]])
    labels = np.where(np.isnan(own), -1, levels).astype(np.int32)
    features, classes = (list(map(str, range(count))) for count in (values.shape[1], LEVEL_COUNT))
    return Stream(features, values, labels, classes)


def learn(trial: Trial, sensor: int, method: str, cache: Path | None) -> Estimates:
    stream = paper_stream(trial, sensor)
    asked = (stream.labels < 0) & plausible(trial.truth[:, sensor])
    outcome, seconds = timed(stream, LEARNERS[method], Setup(trial.seed, wanted=asked), cache)
    concentrations = np.append(_typical(trial), np.nan)  # the last is for -1, no answer
    levels = outcome.predictions[trial.scored[:, sensor]]
    return Estimates(concentrations[levels], seconds=seconds, size=outcome.size)


def _typical(trial: Trial) -> Array:
    """A concentration for each level: the median reading at that level in the warm-up, or else its start."""
    readings = trial.table.readings[: trial.warm_up]
    readings = readings[plausible(readings)]
    levels = trial.levels(readings)
    return np.array(
        [
            np.median(readings[levels == level]) if (levels == level).any() else start
            for level, start in enumerate((0, *trial.breakpoints))
        ]
    )
