"""`odin-lab reproduce`: the experiments of the DBDM, DVFDTc and AML4S papers."""

import argparse
from pathlib import Path

from agent.errors import UserError
from odin_lab.arguments import add_common_arguments, whole, workers
from odin_lab.display import show
from odin_lab.papers import alarms, experiments
from odin_lab.streams import Stream
from odin_lab.streams.files import read_stream

SEEDS = {"dbdm": 10, "dvfdtc": 5, "aml4s": 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paper", choices=SEEDS, type=str.lower)
    add("files", nargs="*", type=Path, metavar="FILE", help="labelled CSV files, beside the built-in streams")
    add("--label", metavar="COLUMN", help="what to predict in each file (default: the last column)")
    defaults = ", ".join(f"{count} for {paper}" for paper, count in SEEDS.items())
    add("--seeds", type=whole(1, 1000), metavar="N", help=f"runs, from --seed on (default: {defaults})")
    add_common_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.files and args.paper == "dbdm":
        raise UserError("the detectors' experiment makes its own streams, and takes no file")
    seeds = range(args.seed, args.seed + (args.seeds or SEEDS[args.paper]))
    files: dict[str, Stream] = {}
    for path in args.files:
        files[str(path) if path.name in files else path.name] = read_stream(path, label=args.label)
    if args.paper == "dbdm":
        found, grids = alarms.experiment(seeds, workers(args))
    elif args.paper == "dvfdtc":
        found, grids = experiments.few_labels(files, seeds, workers(args))
    else:
        found, grids = experiments.searching(files, seeds, workers(args))
    show(found, grids, args.json)
    return 0
