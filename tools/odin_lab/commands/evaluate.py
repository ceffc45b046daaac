"""`odin-lab evaluate`: hide blocks of readings, and see which method estimates them best."""

import argparse
from collections.abc import Iterator

from odin_lab.arguments import add_common_arguments, add_names, share, whole, workers
from odin_lab.display import Figures, Grid, show
from odin_lab.networks.comparison import METHODS, compare
from odin_lab.networks.learners import LEARNERS
from odin_lab.networks.own import faulty
from odin_lab.networks.tables import detail_grids, summary_grid
from odin_lab.networks.trial import GAP, HIDDEN, Plan
from odin_lab.record import Record, add_record_arguments, read_record

TARGETS, STEPS = 8, 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--each", action="store_true", help="each FILE is a network of its own")
    parser.add_argument("--brief", action="store_true", help="leave out gap ages and the confusion matrix")
    add_trial_arguments(parser, TARGETS, STEPS)
    add_record_arguments(parser)
    add_common_arguments(parser, cache=True)


def add_trial_arguments(parser: argparse.ArgumentParser, targets: int, steps: int) -> None:
    add_names(parser, "--method", METHODS, METHODS)
    add_gap_argument(parser)
    about = f"of the readings (default: {HIDDEN})"
    parser.add_argument("--hidden", type=share(0.001, 0.9), default=HIDDEN, metavar="SHARE", help=about)
    add = parser.add_argument_group(
        "the sample",
        f"{', '.join(LEARNERS)} are slow, so they meet the other methods on a part of a long record",
    ).add_argument
    add("--targets", type=whole(1, 1000), default=targets, metavar="N", help=f"sensors (default: {targets})")
    add("--steps", type=whole(10, 10**9), default=steps, metavar="N", help=f"default: {steps:,}")
    add("--full", action="store_true", help="no sample: run every method on the whole record")


def add_gap_argument(parser: argparse.ArgumentParser) -> None:
    about = f"of a hidden block (default: {GAP})"
    parser.add_argument("--gap", type=whole(1, 10**7), default=GAP, metavar="STEPS", help=about)


def run(args: argparse.Namespace) -> int:
    found: dict[str, Figures] = {}
    for files in [[file] for file in args.files] if args.each else [args.files]:
        record = read_record(files, args)
        found[str(files[0]) if record.name in found else record.name] = evaluate(record, args)
    grids = (grid for name, figures in found.items() for grid in _grids(name, figures, args.brief))
    show({"networks": found} if args.each else found[record.name], grids, args.json)
    return 0


def evaluate(record: Record, args: argparse.Namespace) -> Figures:
    """The figures of the whole record. Those of the sample, if one is needed, are under "sample"."""
    methods, table = args.method, record.table
    plan = Plan(record.options, methods, args.detector, args.gap, args.hidden, args.seed, cache=args.cache)
    inputs = table, faulty(record.replayed), record.positions
    quick = [method for method in methods if method not in LEARNERS]
    if args.full or quick == methods or table.readings.size <= args.targets * args.steps:
        return compare(*inputs, plan, workers(args))
    sample = compare(*inputs, plan._replace(targets=args.targets, steps=args.steps), workers(args))
    if not quick:
        return sample
    return compare(*inputs, plan._replace(methods=quick), workers(args)) | {"sample": sample}


def _grids(name: str, figures: Figures, brief: bool) -> Iterator[Grid]:
    yield summary_grid(name, figures)
    if "sample" in figures:
        yield summary_grid(f"{name}, sample from {figures['sample']['start'][:10]}", figures["sample"])
    if not brief:
        yield from detail_grids(figures)
