"""`odin-lab synthetic`: the paper's experiments on streams whose concepts are known."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from odin_lab.arguments import add_common_arguments, names, whole, workers
from odin_lab.detectors import DETECTORS
from odin_lab.display import Figures, Grid, cell, show
from odin_lab.metrics import mean
from odin_lab.streams import METHODS, STREAMS, Setup, built_in, score
from odin_lab.streams.generators import MAX_ROWS

PAPER_STREAMS = ["rbf-abrupt", "tree-abrupt", "rbf-gradual", "tree-gradual"]
REPAIRED = ("airstream", "airstream-no-repair")
COMPARED = [
    *REPAIRED,
    "paper",
    "paper-no-repair",
    "river-forest",
    "river-adaptive-tree",
    "dynse",
    "no-change",
]
SIGNALLING = [name for name in DETECTORS if name != "none"]
MEASURES = {"kappa": "Kappa", "kappa_150": "Kappa 150", "c_f1": "C-F1"}

Variant = tuple[str, str | None]  # a method and a detector


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--stream", type=names(STREAMS), action="extend", metavar="NAME", help="default: the paper's four")
    add(
        "--method",
        type=names(METHODS),
        action="extend",
        metavar="NAME",
        help=f"default: {', '.join(COMPARED)}",
    )
    add(
        "--detector",
        type=names([*SIGNALLING, "all"]),
        action="extend",
        default=[],
        metavar="NAME",
        help=f"also try these with and without repair: all, or some of {', '.join(SIGNALLING)}",
    )
    add("--seeds", type=whole(1, 10_000), default=30, metavar="N", help="runs, from --seed on (default: 30)")
    add(
        "--peer-seeds",
        type=_peer_seeds,
        action="append",
        default=[],
        metavar="[STREAM=]N",
        help="run other libraries' methods, which are slow, on the first N seeds only; may be repeated",
    )
    add("--rows", type=whole(1000, MAX_ROWS), metavar="N", help="of each stream (default: 50,000)")
    add_common_arguments(parser, cache=True)


def _peer_seeds(text: str) -> tuple[str, int]:
    stream, _, count = text.rpartition("=")
    return stream and names(STREAMS)(stream)[0], whole(1, 10_000)(count)


def run(args: argparse.Namespace) -> int:
    methods = list(dict.fromkeys(args.method or COMPARED))
    detectors = SIGNALLING if "all" in args.detector else list(dict.fromkeys(args.detector))
    variants: list[Variant] = [(method, None) for method in methods]
    variants += [(method, detector) for detector in detectors for method in REPAIRED]
    own = [variant for variant in variants if not METHODS[variant[0]].library]
    streams, seeds = (
        list(dict.fromkeys(args.stream or PAPER_STREAMS)),
        range(args.seed, args.seed + args.seeds),
    )
    limits = {"": args.seeds} | dict(args.peer_seeds)
    tasks = [
        partial(
            _run,
            name,
            seed,
            args.rows,
            variants if seed - args.seed < limits.get(name, limits[""]) else own,
            args.cache,
        )
        for name in streams
        for seed in seeds
    ]
    results = iter(workers(args).run("learning", tasks))
    figures = {}
    for name in streams:
        runs = [next(results) for _ in seeds]
        figures[name] = {
            "seeds": list(seeds),
            "methods": {method: _summary(runs, (method, None), (methods[0], None)) for method in methods},
            "detectors": {
                detector: {
                    method: _summary(runs, (method, detector), (REPAIRED[0], detector)) for method in REPAIRED
                }
                for detector in detectors
            },
        }
    show({"streams": figures}, _grids(figures, methods[0], detectors), args.json)
    return 0


def _run(
    name: str, seed: int, rows: int | None, variants: list[Variant], cache: Path | None
) -> dict[Variant, Figures]:
    stream = built_in(name, seed, rows)
    return {variant: score(stream, variant[0], Setup(seed, variant[1]), cache=cache) for variant in variants}


def _summary(runs: list[dict[Variant, Figures]], variant: Variant, first: Variant) -> Figures:
    """Means over the seeds; and how far the first variant leads, seed by seed, with a standard error."""
    runs = [run for run in runs if variant in run]
    summary: Figures = {"runs": len(runs)} | {
        measure: mean(run[variant][measure] for run in runs)
        for measure in ("accuracy", *MEASURES, "models", "seconds")
    }
    for measure in MEASURES:
        leads = np.array([run[first][measure] - run[variant][measure] for run in runs if first in run])
        error = float(leads.std(ddof=1)) / len(leads) ** 0.5 if len(leads) > 1 else None
        summary[f"{measure}_behind"] = {"mean": mean(leads), "error": error}
    return summary


def _grids(figures: Figures, first: str, detectors: list[str]) -> Iterator[Grid]:
    for name, stream in figures.items():
        rows = [
            [
                method,
                found["runs"],
                *(found[measure] for measure in MEASURES),
                *(
                    None if method == first else _lead(found[f"{key}_behind"])
                    for key in ("kappa_150", "c_f1")
                ),
                cell(found["models"], ".1f"),
                cell(found["seconds"], ".2f"),
            ]
            for method, found in stream["methods"].items()
        ]
        header = ["Method", "Seeds", *MEASURES.values(), "Kappa 150 behind", "C-F1 behind", "Models", "CPU s"]
        yield Grid(f"{name}, seeds {stream['seeds'][0]} to {stream['seeds'][-1]}", header, rows)
    for measure, title in MEASURES.items() if detectors else ():
        rows = [
            [
                name,
                *(
                    " / ".join(cell(found[measure]) for found in s["detectors"][name].values())
                    for s in figures.values()
                ),
            ]
            for name in detectors
        ]
        yield Grid(f"{title} by detector, with repair / without", ["Detector", *figures], rows)


def _lead(lead: Figures) -> str:
    return cell(lead["mean"], "+.3f") + (f" ± {lead['error']:.3f}" if lead["error"] is not None else "")
