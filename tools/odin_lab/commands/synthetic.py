"""`odin-lab synthetic`: the paper's experiments on streams whose concepts are known."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from odin_lab.arguments import add_common_arguments, add_names, one_of, whole, workers
from odin_lab.detectors import DETECTORS
from odin_lab.display import Figures, Grid, cell, show
from odin_lab.metrics import mean
from odin_lab.streams import METHODS, STREAMS, Setup, built_in, score
from odin_lab.streams.generators import MAX_ROWS

PAPER_STREAMS = ["rbf-abrupt", "tree-abrupt", "rbf-gradual", "tree-gradual"]
REPAIRED = ("airstream", "airstream-no-repair")
PEERS = ("river-forest", "river-adaptive-tree", "dynse", "no-change")
COMPARED = (*REPAIRED, "paper", "paper-no-repair", *PEERS)
SIGNALLING = [name for name in DETECTORS if name != "none"]
MEASURES = {"kappa": "Kappa", "kappa_150": "Kappa 150", "c_f1": "C-F1"}

Variant = tuple[str, str | None]  # a method and a detector


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_names(parser, "--stream", STREAMS, PAPER_STREAMS)
    add_names(parser, "--method", METHODS, COMPARED)
    about = f"also try these with and without repair: all, or some of {', '.join(SIGNALLING)}"
    add_names(parser, "--detector", [*SIGNALLING, "all"], [], about)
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
    return stream and one_of(STREAMS, stream), whole(1, 10_000)(count)


def run(args: argparse.Namespace) -> int:
    methods = args.method
    detectors = SIGNALLING if "all" in args.detector else args.detector
    variants: list[Variant] = [(method, None) for method in methods]
    variants += [(method, detector) for detector in detectors for method in REPAIRED]
    own = [variant for variant in variants if not METHODS[variant[0]].library]
    seeds, limits = range(args.seed, args.seed + args.seeds), dict(args.peer_seeds)
    groups = {}
    for name in args.stream:
        with_peers = seeds[: limits.get(name, limits.get(""))]
        groups[name] = [
            partial(_run, name, seed, args.rows, variants if seed in with_peers else own, args.cache)
            for seed in seeds
        ]
    figures = {}
    for name, runs in workers(args).run_groups("learning", groups).items():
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
    show({"streams": figures}, _grids(figures, detectors), args.json)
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


def _grids(figures: Figures, detectors: list[str]) -> Iterator[Grid]:
    header = ["Method", "Seeds", *MEASURES.values(), "Kappa 150 behind", "C-F1 behind", "Models", "CPU s"]
    for name, stream in figures.items():
        rows: list[list[object]] = []
        for method, found in stream["methods"].items():
            behind = [_lead(found[f"{key}_behind"]) if rows else None for key in ("kappa_150", "c_f1")]
            costs = cell(found["models"], ".1f"), cell(found["seconds"], ".2f")
            rows.append([method, found["runs"], *(found[measure] for measure in MEASURES), *behind, *costs])
        yield Grid(f"{name}, seeds {stream['seeds'][0]} to {stream['seeds'][-1]}", header, rows)
    if detectors:
        yield from (_detector_grid(figures, detectors, measure) for measure in MEASURES)


def _detector_grid(figures: Figures, detectors: list[str], measure: str) -> Grid:
    def pair(stream: Figures, detector: str) -> str:
        return " / ".join(cell(found[measure]) for found in stream["detectors"][detector].values())

    rows = [[name, *(pair(stream, name) for stream in figures.values())] for name in detectors]
    return Grid(f"{MEASURES[measure]} by detector, with repair / without", ["Detector", *figures], rows)


def _lead(lead: Figures) -> str:
    return cell(lead["mean"], "+.3f") + (f" ± {lead['error']:.3f}" if lead["error"] is not None else "")
