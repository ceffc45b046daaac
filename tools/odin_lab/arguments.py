"""Options that several commands take."""

import argparse
from collections.abc import Callable, Collection
from pathlib import Path

from odin_lab.jobs import Workers


def whole(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {lowest} to {highest:,}")
        return int(text)

    return parse


def share(text: str) -> float:
    """A share such as 0.1 or 10%."""
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share from 0 to 1, such as 0.1 or 10%")
    return value


def names(choices: Collection[str]) -> Callable[[str], list[str]]:
    """Some of the choices, with commas between them. Use with `action="extend"`."""

    def parse(text: str) -> list[str]:
        chosen = [name.strip().lower() for name in text.split(",")]
        for name in chosen:
            if name not in choices:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of: {', '.join(choices)}")
        return chosen

    return parse


def add_common_arguments(parser: argparse.ArgumentParser, *, cache: bool = False) -> None:
    """--json, --seed, --jobs and --scheduler; and --cache for commands that run other libraries' methods."""
    add = parser.add_argument_group("running").add_argument
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--seed", type=whole(0, 2**31), default=0, help="of everything random (default: 0)")
    add("--jobs", type=whole(1, 1024), metavar="N", help="processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, such as tcp://localhost:8786")
    if cache:
        add("--cache", type=Path, metavar="DIR", help="keep the slow baselines' results here, and reuse them")


def workers(args: argparse.Namespace) -> Workers:
    return Workers(args.jobs, args.scheduler)
