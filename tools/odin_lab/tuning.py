"""Searching the gateway's options on the start of a record, and checking the result on the rest."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import stats

from agent.core import DETECTORS, Options
from agent.errors import UserError
from agent.files.model import Array
from odin_lab.display import Figures
from odin_lab.jobs import Workers
from odin_lab.networks.own import product
from odin_lab.networks.scoring import figures
from odin_lab.networks.trial import Trial

SPACE: dict[str, Sequence[object]] = {
    "rate": (8, 15, 30, 60, 100),
    "neighbours": (4, 8, 16, 24),
    "leaves": (1, 3, 12),
    "models": (1, 3, 6, 12),
    "window": (128, 512),
    "detector": DETECTORS,
    **{name: (False, True) for name, value in Options().as_dict().items() if isinstance(value, bool)},
}
SEARCHED = 0.6  # of the record; the rest is for the check
WORTH_TRYING = 0.001  # a change that gains a smaller share of the error is left alone

# What the check asks of the tuned options.
STRETCHES = 12  # of time. Errors cluster in time and across sensors, so each stretch counts once.
CONFIDENCE = 0.95
LEAST_GAIN = 0.01  # of the absolute error
LEVEL_SLACK = 0.005  # of kappa
COVERAGE_SLACK = 0.02


class Check(NamedTuple):
    """The tuned options against a rival's, on the later part of the record."""

    rival: Figures
    tuned: Figures
    gain: float  # the share by which the absolute error falls
    at_least: float  # its lower confidence bound

    def objection(self) -> str:
        """Why the tuned options are not to be used; empty if they are."""
        if not self.gain >= LEAST_GAIN:
            return f"the error does not fall by {LEAST_GAIN:.0%}"
        if not self.at_least > 0:
            return "the gain is within the noise"
        if self.tuned["kappa"] < self.rival["kappa"] - LEVEL_SLACK:
            return "the levels get worse"
        if self.tuned["coverage"] < min(self.rival["coverage"], 0.9) - COVERAGE_SLACK:
            return "the intervals miss more often"
        return ""


def split(trial: Trial) -> tuple[Trial, Trial]:
    """The start of the record by itself; and all of it, scored only after that start."""
    cut = round(SEARCHED * len(trial.truth))
    table = trial.table._replace(times=trial.table.times[:cut], readings=trial.table.readings[:cut])
    early = trial._replace(table=table, truth=trial.truth[:cut], scored=trial.scored[:cut])
    late = trial._replace(scored=trial.scored & (np.arange(len(trial.truth)) >= cut)[:, None])
    if not early.scored.any() or late.scored.any(axis=1).sum() < STRETCHES:
        raise UserError(f"the record's {len(trial.truth):,} steps are too few to search and then to check")
    return early, late


def _error(trial: Trial, options: Options) -> float:
    return float(figures(trial, product(trial, options))["mae"])


def search(early: Trial, start: Options, fixed: Collection[str], workers: Workers) -> Options:
    """Try every change by itself; then pile up those that helped, best first, as far as they add up."""
    others = len(early.table.names) - 1
    changes = [
        (name, value)
        for name, values in SPACE.items()
        for value in values
        if name not in fixed and value != getattr(start, name)
    ]
    if start.neighbours >= others:  # room for more neighbours than there are changes nothing
        changes = [(name, value) for name, value in changes if name != "neighbours" or value in range(others)]
    singles = [start.replace(**{name: value}) for name, value in changes]
    usual, *errors = workers.run("searching", [partial(_error, early, each) for each in [start, *singles]])
    chosen: dict[str, object] = {}
    piles = []
    for error, (name, value) in sorted(zip(errors, changes, strict=True), key=lambda pair: pair[0]):
        if error < usual * (1 - WORTH_TRYING) and name not in chosen:
            chosen[name] = value
            piles.append(start.replace(**chosen))
    best, least = start, usual
    errors = workers.run("combining", [partial(_error, early, pile) for pile in piles])
    for pile, error in zip(piles, errors, strict=True):
        if error < least * (1 - WORTH_TRYING):
            best, least = pile, error
    return best


def _outcome(trial: Trial, options: Options) -> tuple[Figures, Array]:
    """The figures, and the mean absolute error in each stretch of time."""
    estimates = product(trial, options)
    found = figures(trial, estimates)
    errors = np.abs(trial.truth[trial.scored] - np.nan_to_num(estimates.pm25))
    stretches = np.array([part.mean() for part in np.array_split(errors, STRETCHES)])
    return {key: found[key] for key in ("mae", "kappa", "coverage")}, stretches


def check(late: Trial, tuned: Options, rivals: Sequence[Options], workers: Workers) -> list[Check]:
    (ours, errors), *others = workers.run("checking", [partial(_outcome, late, o) for o in [tuned, *rivals]])
    checks = []
    for theirs, their_errors in others:
        gains = (their_errors - errors) / (their_errors.mean() or 1)
        noise = stats.t.ppf(CONFIDENCE, STRETCHES - 1) * stats.sem(gains)
        gain = 1 - ours["mae"] / theirs["mae"] if theirs["mae"] else 0.0
        checks.append(Check(theirs, ours, gain, min(gain, float(gains.mean())) - float(noise)))
    return checks
