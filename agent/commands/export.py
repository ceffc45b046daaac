"""`odin-agent export`: stored rows, readings or history as CSV or JSON Lines."""

import argparse
import math
import re
import sys
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from agent import output, records
from agent.errors import UserError
from agent.live import control
from agent.settings import SETTINGS_FILE, add_dir_argument, load
from agent.settings_table import suggestion
from agent.store import DamagedError, Entry, Store
from agent.store.database import FOREVER, Span
from agent.store.history import former_levels
from agent.store.query import Sheet, read

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dir_argument(parser)
    add_selection(parser)
    parser.add_argument("--smooth", action="store_true", help="also use the readings after each gap")


def add_selection(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", "-o", type=Path, default=Path("-"), help=".csv or .jsonl, .gz too (default: print CSV)")
    add(
        "--since",
        type=moment,
        default=-FOREVER,
        metavar="TIME",
        help="2026-07-01, 2026-07-01T18:00, or 36h ago",
    )
    add(
        "--until", type=moment, default=FOREVER, metavar="TIME", help="the first time left out; times are UTC"
    )
    add("--sensor", action="append", metavar="NAME", help="only this sensor; may be repeated")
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


def run(args: argparse.Namespace) -> int:
    if args.since >= args.until:
        raise UserError("--since must be earlier than --until")
    if args.smooth and (args.history or args.readings):
        raise UserError("--smooth changes estimates, so it does not go with --history or --readings")
    as_json = output.is_json(args.output)
    control.ask(args.dir, "commit")
    damaged: list[Span] = []
    with Store(args.dir) as store, store.transaction(write=False):
        _check_sensors(store, args.sensor or ())
        inputs = [args.dir / SETTINGS_FILE, *args.dir.glob(f"{store.path.name}*")]
        sheets = read(store, args.since, args.until, args.sensor, args.readings, damaged.append)
        if args.history:
            lines = (records.history_lines(entries, as_json) for entries in _history(store, args))
            count = write_lines(args.output, inputs, records.header(records.HISTORY, as_json), lines)
        elif args.readings:
            lines = (records.reading_lines(sheet, as_json) for sheet in sheets)
            count = write_lines(args.output, inputs, records.header(records.READINGS, as_json), lines)
        else:
            with closing(_smoothed(store, args, damaged) if args.smooth else sheets) as wanted:
                count = output.write_results(args.output, map(output.sheet_rows, wanted), inputs)
    if str(args.output) != "-":
        print(f"Wrote {count:,} {'events' if args.history else 'rows'} to {args.output}", file=sys.stderr)
    for span in damaged:
        start, stop = output.iso_times(np.array([span.start, span.stop]))
        print(f"The stored rows from {start} to {stop} are damaged, and were left out", file=sys.stderr)
    return 1 if damaged else 0


def _check_sensors(store: Store, wanted: Sequence[str]) -> None:
    known: set[str] = set()
    for span in reversed(store.spans()):
        if known.issuperset(wanted):
            return
        with suppress(DamagedError):
            known.update(store.block(span.seq, values=False).names)
    for name in wanted:
        if name not in known:
            hint = f"; {suggestion(name, sorted(known))}" if known else ""
            raise UserError(f"the store has no sensor {name!r}{hint if hint.isprintable() else ''}")


def _smoothed(store: Store, args: argparse.Namespace, damaged: list[Span]) -> Generator[Sheet, None, None]:
    """The wanted rows, smoothed with the help of the other sensors and of the steps around them."""
    from agent.batch.smooth import AHEAD, smoothed  # a plain export starts sooner without this

    def note(span: Span) -> None:
        if span.start < args.until and span.stop >= args.since:
            damaged.append(span)

    settings = load(args.dir, required=False)
    former = sorted(filter(None, map(former_levels, store.history())), key=lambda change: change[0])
    with closing(read(store, args.since - AHEAD * settings.step, damaged=note)) as everything:
        for sheet in smoothed(everything, settings.options, former):
            names = [name for name in sheet.names if not args.sensor or name in args.sensor]
            yield sheet.between(args.since, args.until).only(names)
            if sheet.times[-1] >= args.until:
                return


def _history(store: Store, args: argparse.Namespace) -> Iterator[list[Entry]]:
    """The wanted entries, in batches. Those about the whole gateway concern every sensor."""
    wanted = [
        entry
        for entry in store.history()
        if args.since <= entry.time < args.until and (not args.sensor or entry.sensor in ("", *args.sensor))
    ]
    wanted.sort(key=lambda entry: entry.time)
    return (wanted[first : first + 10_000] for first in range(0, len(wanted), 10_000))


def write_lines(path: Path, inputs: Iterable[Path], header: bytes, batches: Iterable[list[bytes]]) -> int:
    count = 0
    with output.whole_file(path, inputs) as file:
        file.write(header)
        for lines in batches:
            file.write(b"".join(lines))
            count += len(lines)
    return count
