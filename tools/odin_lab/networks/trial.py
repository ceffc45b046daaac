"""A record with blocks of readings hidden."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.batch import Table
from agent.core import LEVELS, MISSING, Options
from agent.errors import UserError
from agent.files.model import Array
from odin_lab.metrics import WARM_UP

GAP = 60  # steps, as in the paper
HIDDEN = 0.1
PLAUSIBLE = 10_000  # tenths; a failed sensor sits far above this for weeks
FAILED = 0.01  # a sensor with a larger share of implausible readings is input, but is not scored
LEVEL_COUNT = 6


class Plan(NamedTuple):
    options: Options
    methods: Sequence[str] = ()
    detector: str | None = None
    gap: int = GAP
    hidden: float = HIDDEN
    seed: int = 0
    targets: int | None = None  # sensors that are scored; None is all
    steps: int | None = None
    cache: Path | None = None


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


def make_trial(table: Table, faulty: Array, plan: Plan) -> Trial:
    if len(table.names) < 2:
        raise UserError(f"estimates come from the neighbours, but the files hold only {table.names[0]!r}")
    usable = plausible(table.readings)
    if plan.steps and plan.steps < len(usable):  # the stretch with the most readings
        total = np.cumsum([0, *usable.sum(axis=1)])
        start = int(np.argmax(total[plan.steps :] - total[: -plan.steps]))
        kept = slice(start, start + plan.steps)
        table = table._replace(times=table.times[kept], readings=table.readings[kept])
        usable, faulty = usable[kept], faulty[kept]
    trial = hide(table, plan.gap, plan.seed, plan.hidden, plan.options.breakpoints)
    sound = ((table.readings >= 0) & ~usable).mean(axis=0) < FAILED
    candidates = np.flatnonzero(sound & trial.scored.any(axis=0))
    if plan.targets:  # drawn at random, first among those that report through most of the stretch
        candidates = np.random.default_rng(plan.seed).permutation(candidates)
        sparse = usable[:, candidates].mean(axis=0) < 0.5
        candidates = candidates[np.argsort(sparse, kind="stable")][: plan.targets]
    scored = trial.scored & ~faulty & np.isin(np.arange(len(table.names)), candidates)
    if not scored.any():
        raise UserError(f"the record's {len(usable):,} steps have no good readings to hide after the warm-up")
    return trial._replace(scored=scored)
