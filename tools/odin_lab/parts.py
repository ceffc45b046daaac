"""Each part of the gateway's learner, switched the other way, through short and long outages."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from agent.batch import Table
from agent.core import DETECTORS, Options
from agent.files.model import Array
from odin_lab import metrics
from odin_lab.display import Figures, Grid, cell
from odin_lab.jobs import Workers
from odin_lab.networks.own import estimates, replay
from odin_lab.networks.scoring import figures
from odin_lab.networks.trial import Trial
from odin_lab.town import wind_c_f1

OUTAGES = {"hour": 3600, "week": 7 * 86400}  # seconds
DEFAULTS = "defaults"


class Case(NamedTuple):
    network: str  # cases of the same name are averaged
    outage: str
    trial: Trial
    regimes: Array | None = None  # the true wind, where it is known


def outage_steps(table: Table) -> dict[str, int]:
    """In a record shorter than four outages, most sensors would be out at once."""
    steps = {name: max(round(seconds / table.step), 1) for name, seconds in OUTAGES.items()}
    return {name: gap for name, gap in steps.items() if name == "hour" or 4 * gap <= len(table.times)}


def variants(options: Options) -> dict[str, Options]:
    """The options, and then the same with one part changed."""
    found = {DEFAULTS: options}
    found["leaves = 1"] = options.replace(leaves=1)
    found["models = 1"] = options.replace(models=1)
    for detector in DETECTORS:
        found[f'detector = "{detector}"'] = options.replace(detector=detector)
    for name, value in options.as_dict().items():
        if isinstance(value, bool):
            found[f"{name} = {str(not value).lower()}"] = options.replace(**{name: not value})
    return {name: changed for name, changed in found.items() if name == DEFAULTS or changed != options}


def measure(case: Case, options: Options) -> Figures:
    trial = case.trial
    replayed = replay(trial.table, options)
    found, c_f1 = figures(trial, estimates(trial, replayed)), np.nan
    if case.regimes is not None:
        c_f1 = wind_c_f1(replayed, case.regimes, trial.warm_up)
    return {
        "level_error": 1 - found["kappa"],
        "mae": found["mae"],
        "coverage": found["coverage"],
        "c_f1": c_f1,
    }


def compare(cases: Sequence[Case], chosen: Mapping[str, Options], workers: Workers) -> Figures:
    """Figures by outage, variant and network."""
    groups: dict[tuple[str, str, str], list[Callable[[], Figures]]] = defaultdict(list)
    for case in cases:
        for name, options in chosen.items():
            groups[case.outage, name, case.network].append(partial(measure, case, options))
    found: Figures = {}
    for (outage, name, network), runs in workers.run_groups("replaying", groups).items():
        found.setdefault(outage, {}).setdefault(name, {})[network] = metrics.means(runs)
    return found


def _change(own: Figures, defaults: Figures, key: str) -> str:
    ratios = (own[name][key] / usual[key] for name, usual in defaults.items() if usual[key])
    return "" if own is defaults else cell(metrics.mean(ratios) - 1, "+.1%")


def _cells(own: Figures) -> str:
    return f"{cell(own['level_error'])} {cell(own['mae'], '.2f')} {cell(own['coverage'], '.0%')}"


def grid(found: Figures) -> Grid:
    networks = list(dict.fromkeys(name for block in found.values() for name in block[DEFAULTS]))
    rows = [
        [
            outage,
            name,
            *(_change(own, block[DEFAULTS], key) for key in ("level_error", "mae")),
            metrics.mean(network["c_f1"] for network in own.values()),
            *(_cells(own[network]) if network in own else None for network in networks),
        ]
        for outage, block in found.items()
        for name, own in block.items()
    ]
    return Grid(
        "Each row changes one setting. A network's cell holds level error, absolute error and coverage.",
        ["Outage", "Setting", "Level error", "Absolute error", "Town C-F1", *networks],
        rows,
        "The changes in error are from the defaults, averaged over the networks: above zero is worse.",
    )
