"""`odin-agent export`: stored rows, readings or history as CSV or JSON Lines."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import closing, suppress

from agent.errors import UserError
from agent.live import control
from agent.output import selection
from agent.output.tables import history_columns, reading_columns, result_columns
from agent.settings import SETTINGS_FILE, add_dir_argument, load
from agent.store import DamagedError, Store
from agent.store.database import Span
from agent.store.query import read
from agent.words import iso_time, printable, suggestion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dir_argument(parser)
    selection.add_selection(parser)


def run(args: argparse.Namespace) -> int:
    selection.check_selection(args)
    control.ask(args.dir, "commit")
    damaged: list[Span] = []
    with Store(args.dir) as store, store.transaction(write=False):
        _check_sensors(store, args.sensor or ())
        inputs = [args.dir / SETTINGS_FILE, *args.dir.glob(f"{store.path.name}*")]
        with selection.selected_table(args, inputs) as table:
            if args.history:
                for entries in selection.history_batches(store.history(), args):
                    table.write(history_columns(entries))
            else:
                with closing(_sheets(store, args, damaged)) as sheets:
                    for sheet in sheets:
                        table.write(reading_columns(sheet) if args.readings else result_columns(sheet))
    damaged = [span for span in damaged if span.start < args.until and span.stop >= args.since]
    for span in damaged:
        period = f"from {iso_time(span.start)} to {iso_time(span.stop)}"
        print(f"The stored rows {period} are damaged, and were left out", file=sys.stderr)
    return 1 if damaged else 0


def _sheets(store: Store, args: argparse.Namespace, damaged: list[Span]) -> selection.Sheets:
    if not args.smooth:
        return read(store, args.since, args.until, args.sensor, args.readings, damaged.append)
    settings = load(args.dir, required=False)
    return selection.smoothed_selection(
        lambda start: read(store, start, damaged=damaged.append),
        store.history(),
        settings.options,
        settings.step,
        args,
    )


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
            raise UserError(f"the store has no sensor {name!r}{printable(hint)}")
