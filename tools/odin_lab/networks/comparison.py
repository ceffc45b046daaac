"""Every method on one trial."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.batch import Table
from agent.core import Options
from agent.errors import UserError
from agent.files.model import Array
from agent.output import iso_times
from odin_lab.display import Figures, Grid, cell
from odin_lab.jobs import Workers
from odin_lab.networks import sites
from odin_lab.networks.baselines import PLAIN, SPATIAL, Question
from odin_lab.networks.learners import LEARNERS, learn
from odin_lab.networks.own import VARIANTS, product
from odin_lab.networks.ranks import rank_tests
from odin_lab.networks.trial import GAP, HIDDEN, Estimates, Trial, figures, hide, plausible

METHODS = (*VARIANTS, *PLAIN, *SPATIAL, *LEARNERS)
FAILED = 0.01  # a sensor with a larger share of implausible readings is input, but is not scored


class Plan(NamedTuple):
    options: Options
    methods: Sequence[str] = METHODS
    detector: str | None = None
    gap: int = GAP
    hidden: float = HIDDEN
    seed: int = 0
    targets: int | None = None  # sensors that are scored; None is all
    steps: int | None = None
    cache: Path | None = None


def compare(table: Table, faulty: Array, positions: sites.Sites, plan: Plan, workers: Workers) -> Figures:
    """`faulty` marks the readings that are not to be scored."""
    trial = make_trial(table, faulty, plan)
    targets = np.flatnonzero(trial.scored.any(axis=0)).tolist()
    placed = len(positions) > 1 and any(table.names[sensor] in positions for sensor in targets)
    methods = [method for method in plan.methods if placed or method not in SPATIAL]
    if not methods:
        raise UserError(f"{plan.methods[0]} needs the sensors' positions: give --sites")
    tasks: list[Callable[[], Estimates]] = []
    for method in methods:
        if method in VARIANTS:
            tasks.append(partial(product, trial, plan.options.replace(**VARIANTS[method]), plan.detector))
        elif method in LEARNERS:
            tasks += [partial(learn, trial, sensor, method, plan.cache) for sensor in targets]
        else:
            tasks.append(partial(_baseline, trial, method, sites.places(positions, table.names)))
    results = iter(workers.run("estimating", tasks))
    found = {
        method: figures(
            trial, _joined(trial, [next(results) for _ in targets]) if method in LEARNERS else next(results)
        )
        for method in methods
    }
    names = [table.names[sensor] for sensor in targets]
    scores = {
        measure: sign
        * np.array([[found[method]["sensors"][name][measure] for method in methods] for name in names])
        for measure, sign in (("kappa", 1), ("mrr", 1), ("mae", -1))
    }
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
        "tests": {measure: rank_tests(methods, values) for measure, values in scores.items()},
    }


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
        candidates = candidates[np.argsort(usable[:, candidates].mean(axis=0) < 0.5, kind="stable")][
            : plan.targets
        ]
    scored = trial.scored & ~faulty & np.isin(np.arange(len(table.names)), candidates)
    if not scored.any():
        raise UserError(f"the record's {len(usable):,} steps have no good readings to hide after the warm-up")
    return trial._replace(scored=scored)


def _baseline(trial: Trial, method: str, places: Array) -> Estimates:
    visible, each = trial.visible(), []
    for sensor in np.flatnonzero(trial.scored.any(axis=0)).tolist():
        question = Question(visible, sensor, np.flatnonzero(trial.scored[:, sensor]), places, trial.seed)
        # A sensor without a position has no distances, and then every neighbour counts alike.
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


def summary_grid(title: str, found: Figures) -> Grid:
    test, note = found["tests"]["kappa"], "Too few sensors or methods for Friedman's test."
    ranks = {method: f"{rank:.1f}" for method, rank in test["mean_ranks"].items()} if test else {}
    if test:
        ranks |= {method: f"{ranks[method]} †" for method in test["level_with_best"]}
        note = (
            f"Friedman's test of kappa over {test['sensors']} sensors: p = {test['friedman_p']:.2g}. "
            "† Not told apart from the best by Nemenyi's test at 5%, "
            f"which takes {test['nemenyi_critical_difference']:.1f} ranks."
        )
    rows = [
        [
            method,
            own["kappa"],
            own["mrr"],
            cell(own["mae"], ".2f"),
            cell(own["coverage"], ".1%"),
            ranks.get(method),
            cell(own["seconds"], ".3f"),
            own["bytes"] and round(own["bytes"] / 1000),
        ]
        for method, own in found["methods"].items()
    ]
    return Grid(
        f"{title}: {found['scored']:,} hidden readings of {len(found['targets'])} "
        f"of {found['sensors']} sensors, in {found['steps']:,} steps of {found['step_seconds']:,} s",
        ["Method", "Kappa", "MRR", "MAE µg/m³", "In interval", "Rank", "CPU s/sensor", "kB/sensor"],
        rows,
        note,
    )


def detail_grids(found: Figures) -> Iterator[Grid]:
    yield _age_grid("Mean absolute error in µg/m³, by steps since the last reading", found)
    if "sample" in found:
        yield _age_grid("The same in the sample", found["sample"])
    first, own = next(iter(found["methods"].items()))
    yield Grid(
        f"Confusion matrix of {first}: true levels down, estimated levels across",
        ["Level", *map(str, range(len(own["confusion"])))],
        [[level, *row] for level, row in enumerate(own["confusion"].tolist())],
    )


def _age_grid(title: str, found: Figures) -> Grid:
    counts = next(iter(found["methods"].values()))["readings_by_gap_age"]
    rows = [
        [name, *(cell(mae, ".2f") for mae in own["mae_by_gap_age"].values())]
        for name, own in found["methods"].items()
    ]
    return Grid(title, ["Method", *counts], [*rows, ["(readings)", *counts.values()]])
