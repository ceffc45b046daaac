"""`odin-lab town`: model history against the emulated town's true wind regime."""

import argparse
from functools import partial

import numpy as np

from agent.core import Options
from odin_lab import metrics
from odin_lab.arguments import add_common_arguments, add_names, share, whole, workers
from odin_lab.detectors import DETECTORS
from odin_lab.display import Figures, Grid, cell, show
from odin_lab.metrics import WARM_UP
from odin_lab.networks.own import VARIANTS, replay
from odin_lab.town import town_table, wind_c_f1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_names(parser, "--method", VARIANTS, VARIANTS)
    add("--detector", choices=DETECTORS, help="in place of the default")
    add("--seeds", type=whole(1, 10_000), default=30, metavar="N", help="towns, from --seed on (default: 30)")
    add("--days", type=whole(1, 366), default=30, metavar="N", help="default: 30")
    add("--sensors", type=whole(2, 100), default=9, metavar="N", help="default: 9")
    add("--failing", type=share(0, 0.9), default=0.0, metavar="SHARE", help="of the time (default: 0)")
    add_common_arguments(parser)


def run(args: argparse.Namespace) -> int:
    methods, seeds = args.method, range(args.seed, args.seed + args.seeds)
    tasks = [
        partial(_run, seed, args.days, args.sensors, args.failing, methods, args.detector) for seed in seeds
    ]
    runs = workers(args).run("emulating", tasks)
    figures: Figures = {
        method: metrics.means([run[method] for run in runs])
        | {"c_f1_by_seed": [run[method]["c_f1"] for run in runs]}
        for method in methods
    }
    rows = [
        [
            method,
            found["c_f1"],
            min(found["c_f1_by_seed"]),
            found["c_f1_whole"],
            *(cell(found[key], ".1f") for key in ("models", "changes", "wind_changes")),
        ]
        for method, found in figures.items()
    ]
    grid = Grid(
        f"Seeds {seeds[0]} to {seeds[-1]}: {args.sensors} sensors for {args.days} days",
        ["Method", "C-F1", "Worst town", "With warm-up", "Models", "Model changes", "Wind changes"],
        rows,
    )
    show({"seeds": list(seeds), "methods": figures}, [grid], args.json)
    return 0


def _run(
    seed: int, days: int, sensors: int, failing: float, methods: list[str], detector: str | None
) -> dict[str, Figures]:
    table, regimes = town_table(seed, days, sensors, failing)
    figures = {}
    for method in methods:
        replayed = replay(table, Options().replace(**VARIANTS[method]), detector)
        histories = replayed.column("model").T
        figures[method] = {
            "c_f1": wind_c_f1(replayed, regimes, round(WARM_UP * len(regimes))),
            "c_f1_whole": wind_c_f1(replayed, regimes),
            "models": metrics.mean(len(np.unique(models)) for models in histories),
            "changes": metrics.mean(np.count_nonzero(np.diff(histories), axis=1)),
            "wind_changes": np.count_nonzero(np.diff(regimes)),
        }
    return figures
