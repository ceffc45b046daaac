"""Every method on one trial."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from agent.batch import Table
from agent.errors import UserError
from agent.files.model import Array
from agent.output import iso_times
from odin_lab.display import Figures
from odin_lab.jobs import Workers
from odin_lab.networks import sites
from odin_lab.networks.baselines import PLAIN, SPATIAL, Question
from odin_lab.networks.learners import LEARNERS, learn
from odin_lab.networks.own import VARIANTS, product
from odin_lab.networks.ranks import rank_tests
from odin_lab.networks.scoring import Estimates, figures
from odin_lab.networks.trial import Plan, Trial, make_trial

METHODS = (*VARIANTS, *PLAIN, *SPATIAL, *LEARNERS)


def compare(table: Table, faulty: Array, positions: sites.Sites, plan: Plan, workers: Workers) -> Figures:
    """`faulty` marks the readings that are not to be scored."""
    trial = make_trial(table, faulty, plan)
    targets = np.flatnonzero(trial.scored.any(axis=0)).tolist()
    placed = len(positions) > 1 and any(table.names[sensor] in positions for sensor in targets)
    methods = [method for method in plan.methods if placed or method not in SPATIAL]
    if not methods:
        raise UserError(f"{plan.methods[0]} needs the sensors' positions: give --sites")
    places, groups = sites.places(positions, table.names), dict[str, list[Callable[[], Estimates]]]()
    for method in methods:
        if method in VARIANTS:
            groups[method] = [
                partial(product, trial, plan.options.replace(**VARIANTS[method]), plan.detector)
            ]
        elif method in LEARNERS:
            groups[method] = [partial(learn, trial, sensor, method, plan.cache) for sensor in targets]
        else:
            groups[method] = [partial(_baseline, trial, method, places)]
    found = {
        method: figures(trial, _joined(trial, parts) if method in LEARNERS else parts[0])
        for method, parts in workers.run_groups("estimating", groups).items()
    }
    names = [table.names[sensor] for sensor in targets]
    tests = {}
    for measure, sign in (("kappa", 1), ("mrr", 1), ("mae", -1)):
        scores = [[found[method]["sensors"][name][measure] for method in methods] for name in names]
        tests[measure] = rank_tests(methods, sign * np.array(scores))
    start, end = iso_times(trial.table.times[[0, -1]])
    return {
        "start": start,
        "end": end,
        "steps": len(trial.table.times),
        "step_seconds": table.step,
        "gap": plan.gap,
        "sensors": len(table.names),
        "targets": names,
        "scored": int(trial.scored.sum()),
        "methods": found,
        "tests": tests,
    }


def _baseline(trial: Trial, method: str, places: Array) -> Estimates:
    visible, each = trial.visible(), []
    for sensor in np.flatnonzero(trial.scored.any(axis=0)).tolist():
        question = Question(visible, sensor, np.flatnonzero(trial.scored[:, sensor]), places, trial.seed)
        # A sensor without a position has no distances, so it gets the neighbours' median.
        usable = method if method in PLAIN or np.isfinite(places[sensor]).all() else "neighbour-median"
        start = time.process_time()
        each.append(Estimates((PLAIN | SPATIAL)[usable](question), seconds=time.process_time() - start))
    return _joined(trial, each)


def _joined(trial: Trial, each: list[Estimates]) -> Estimates:
    """From sensor after sensor to step after step."""
    pm25 = np.empty(trial.scored.shape)
    pm25.T[trial.scored.T] = np.concatenate([part.pm25 for part in each])
    seconds, size = np.mean([(part.seconds, part.size) for part in each], axis=0).tolist()
    return Estimates(pm25[trial.scored], seconds=seconds, size=size)
