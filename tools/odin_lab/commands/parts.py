"""`odin-lab parts`: what each part of the gateway's learner is worth."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from agent.batch import Table, read_table
from agent.core import Options
from agent.errors import UserError
from agent.files.model import Array
from odin_lab import parts
from odin_lab.arguments import add_common_arguments, whole, workers
from odin_lab.display import show
from odin_lab.networks.own import faulty, replay
from odin_lab.networks.trial import Plan, make_trial
from odin_lab.town import town_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="a file or folder for each network")
    add("--towns", type=whole(0, 100), default=3, metavar="N", help="emulated, from --seed on (default: 3)")
    add("--days", type=whole(1, 366), default=30, metavar="N", help="in each town (default: 30)")
    add_common_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if not args.files and not args.towns:
        raise UserError("there is nothing to replay: name a file, or ask for an emulated town")
    cases: list[parts.Case] = []
    for path in args.files:
        name = path.resolve().name.partition(".")[0]
        taken = name == "town" or any(case.network == name for case in cases)
        try:
            cases += _cases(str(path) if taken else name, read_table([path]), args.seed)
        except UserError as error:
            raise UserError(f"{name}: {error}") from None
    for seed in range(args.seed, args.seed + args.towns):
        table, regimes = town_table(seed, args.days)
        cases += _cases("town", table, seed, regimes)
    found = parts.compare(cases, parts.variants(Options()), workers(args))
    show(found, [parts.grid(found)], args.json)
    return 0


def _cases(name: str, table: Table, seed: int, regimes: Array | None = None) -> Iterator[parts.Case]:
    broken = faulty(replay(table, Options()))
    for outage, gap in parts.outage_steps(table).items():
        trial = make_trial(table, broken, Plan(Options(), gap=gap, seed=seed))
        yield parts.Case(name, outage, trial, regimes)
