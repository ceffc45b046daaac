"""Options that several commands take."""

import argparse
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from odin_lab.jobs import Workers


def whole(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {lowest} to {highest:,}")
        return int(text)

    return parse


def share(lowest: float = 0, highest: float = 1) -> Callable[[str], float]:
    def parse(text: str) -> float:
        with suppress(ValueError):
            value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
            if lowest <= value <= highest:
                return value
        wanted = f"a share from {lowest} to {highest}, such as 0.1 or 10%"
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")

    return parse


def one_of(choices: Collection[str], text: str) -> str:
    if (name := text.strip().lower()) not in choices:
        raise argparse.ArgumentTypeError(f"{name!r} is not one of: {', '.join(choices)}")
    return name


def add_names(
    parser: argparse.ArgumentParser,
    option: str,
    choices: Collection[str],
    default: Collection[str],
    meaning: str = "",
) -> None:
    """An option for some of the choices, with commas or repeated. Its value is a list without repeats."""
    parser.add_argument(
        option,
        type=lambda text: [one_of(choices, name) for name in text.split(",")],
        action=_Extend,
        default=list(default),
        metavar="NAME",
        help=meaning or f"default: {', '.join(default)}",
    )


class _Extend(argparse.Action):
    """As argparse's "extend", but the first use replaces the default."""

    def __call__(self, _: object, args: argparse.Namespace, names: Any, option: object = None) -> None:
        earlier = getattr(args, self.dest)
        setattr(args, self.dest, list(dict.fromkeys(names if earlier is self.default else earlier + names)))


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
