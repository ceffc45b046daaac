"""`odin-lab town`: model history against the emulated town's true wind regime."""

import argparse
from functools import partial

import numpy as np

from agent.core import Options
from odin_lab import metrics
from odin_lab.arguments import add_common_arguments, names, share, whole, workers
from odin_lab.detectors import DETECTORS
from odin_lab.display import Figures, Grid, cell, show
from odin_lab.networks.own import VARIANTS, replay
from odin_lab.streams.generators import WARM_UP
from odin_lab.town import town_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--method",
        type=names(VARIANTS),
        action="extend",
        metavar="NAME",
        help=f"default: {', '.join(VARIANTS)}",
    )
    add("--detector", choices=DETECTORS, help="in place of the default")
    add("--seeds", type=whole(1, 10_000), default=30, metavar="N", help="towns, from --seed on (default: 30)")
    add("--days", type=whole(1, 366), default=30, metavar="N", help="default: 30")
    add("--sensors", type=whole(2, 100), default=9, metavar="N", help="default: 9")
    add("--failing", type=_failing, default=0.0, metavar="SHARE", help="of each sensor's time (default: 0)")
    add_common_arguments(parser)


def _failing(text: str) -> float:
    if share(text) > 0.9:
        raise argparse.ArgumentTypeError("sensors can fail for at most 0.9 of the time")
    return share(text)


def run(args: argparse.Namespace) -> int:
    methods, seeds = list(dict.fromkeys(args.method or VARIANTS)), range(args.seed, args.seed + args.seeds)
    tasks = [
        partial(_run, seed, args.days, args.sensors, args.failing, methods, args.detector) for seed in seeds
    ]
    runs = workers(args).run("emulating", tasks)
    figures: Figures = {
        method: {key: metrics.mean(run[method][key] for run in runs) for key in runs[0][method]}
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
    late = slice(round(WARM_UP * len(regimes)), None)
    figures = {}
    for method in methods:
        histories = replay(table, Options().replace(**VARIANTS[method]), detector).column("model").T
        figures[method] = {
            "c_f1": metrics.mean(metrics.c_f1(models[late], regimes[late]) for models in histories),
            "c_f1_whole": metrics.mean(metrics.c_f1(models, regimes) for models in histories),
            "models": metrics.mean(len(np.unique(models)) for models in histories),
            "changes": metrics.mean(np.count_nonzero(np.diff(histories), axis=1)),
            "wind_changes": np.count_nonzero(np.diff(regimes)),
        }
    return figures
