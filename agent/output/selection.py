"""What an `export` is asked for, and how that is picked from a log of rows and history kept anywhere."""

import argparse
import math
import re
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from agent.core import Options
from agent.errors import UserError
from agent.output.tables import HISTORY, READINGS, RESULTS, TableWriter, table_file
from agent.store import Entry
from agent.store.database import FOREVER
from agent.store.history import changed_levels
from agent.store.query import Sheet

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
BATCH = 10_000  # events

Sheets = Generator[Sheet, None, None]


def add_selection(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", "-o", type=Path, default=Path("-"), help=".csv or .jsonl, .gz too (default: print CSV)")
    for option, default, meaning in (
        ("--since", -FOREVER, "2026-07-01, 2026-07-01T18:00, or 36h ago"),
        ("--until", FOREVER, "the first time left out; times are UTC"),
    ):
        add(option, type=moment, default=default, metavar="TIME", help=meaning)
    add("--sensor", action="append", metavar="NAME", help="only this sensor; may be repeated")
    add("--smooth", action="store_true", help="also use the readings after each gap")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--history", action="store_true", help="the events instead: drifts, switches, repairs")
    kind.add_argument("--readings", action="store_true", help="what the sensors said instead: raw, PM10, ...")


def moment(text: str) -> int:
    if ago := re.fullmatch(r"(\d{1,9}) ?([smhdw])( ago)?", text.strip()):
        return int(time.time()) - int(ago[1]) * UNITS[ago[2]]
    try:
        when = datetime.fromisoformat(text.strip())
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not like 2026-07-01, 2026-07-01T18:00 or 36h"
        ) from None
    return math.ceil(when.replace(tzinfo=when.tzinfo or UTC).timestamp())


def check_selection(args: argparse.Namespace) -> None:
    if args.since >= args.until:
        raise UserError("--since must be earlier than --until")
    if args.smooth and (args.history or args.readings):
        raise UserError("--smooth changes estimates, so it does not go with --history or --readings")


@contextmanager
def selected_table(
    args: argparse.Namespace, inputs: Iterable[Path], labels: Sequence[str] = ()
) -> Iterator[TableWriter]:
    """The table that is asked for, with the further columns `labels` after the time."""
    first, *others = HISTORY if args.history else READINGS if args.readings else RESULTS
    with table_file(args.output, [first, *labels, *others], inputs) as table:
        yield table
    if str(args.output) != "-":
        print(
            f"Wrote {table.rows:,} {'events' if args.history else 'rows'} to {args.output}", file=sys.stderr
        )


def smoothed_selection(
    read: Callable[[int], Sheets],
    history: Iterable[Entry],
    options: Options,
    step: int,
    args: argparse.Namespace,
) -> Sheets:
    """The wanted rows, smoothed with the help of the other sensors and of the steps around them.

    `read` gives every sensor's rows from a time on.
    """
    from agent.batch.smooth import AHEAD, smoothed  # a plain export starts sooner without this

    former = [(entry.time, levels.old) for entry in history if (levels := changed_levels(entry))]
    former.sort(key=lambda change: change[0])
    with closing(read(args.since - AHEAD * step)) as everything:
        for sheet in smoothed(everything, options, former):
            names = [name for name in sheet.names if not args.sensor or name in args.sensor]
            yield sheet.between(args.since, args.until).only(names)
            if sheet.times[-1] >= args.until:
                return


def history_batches(entries: Iterable[Entry], args: argparse.Namespace) -> Iterator[list[Entry]]:
    """The wanted entries, by time. Those about the whole gateway concern every sensor."""
    wanted = [
        entry
        for entry in entries
        if args.since <= entry.time < args.until and (not args.sensor or entry.sensor in ("", *args.sensor))
    ]
    wanted.sort(key=lambda entry: entry.time)
    return (wanted[first : first + BATCH] for first in range(0, len(wanted), BATCH))
