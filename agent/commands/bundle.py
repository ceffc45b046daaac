"""`odin-agent bundle`: carry the store to a hub on a USB stick, and bring the receipts back."""

import argparse
import shlex
import sys
import time
from pathlib import Path

from agent.live import control
from agent.live.report import store_state
from agent.progress import Progress
from agent.settings import add_dir_argument
from agent.store import Store
from agent.upstream.keys import load_key
from agent.upstream.stick import Stick


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        choices=("write", "ack"),
        help="write: copy out the models and all that has no receipt; ack: take in the hub's receipts",
    )
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="on the stick; gateways can share it")
    add_dir_argument(parser)
    parser.add_argument("--all", action="store_true", help="write rows that have a receipt too")


def run(args: argparse.Namespace) -> int:
    key = load_key(args.dir)
    control.ask(args.dir, "commit")
    with Store(args.dir) as store:
        # Only the last level is made: a longer missing path is a stick that is not mounted.
        if args.action == "write" and args.folder.parent.is_dir() and not args.folder.exists():
            args.folder.mkdir()
        stick = Stick(args.folder, store, key)
        stick.acknowledge(round(time.time()))
        if args.action == "ack" or stick.accepted:
            waiting = store_state(store)["rows_to_upload"]
            print(f"Took in {stick.accepted:,} receipt(s) for {key.gateway}; {waiting:,} rows have none yet.")
        if args.action == "write":
            _write(stick, args.all)
        elif stick.early:
            remedy = "run `odin-agent bundle write` and take the stick to the hub again"
            stick.notes.append(
                f"{stick.early:,} receipt(s) must wait for that of an earlier bundle: {remedy}"
            )
    for note in dict.fromkeys(stick.notes):
        print(note, file=sys.stderr)
    return 1 if args.action == "ack" and stick.notes else 0


def _write(stick: Stick, again: bool) -> None:
    with Progress("Writing", store_state(stick.store)["rows" if again else "rows_to_upload"]) as progress:
        stick.write(again, progress.advance)
    where = shlex.quote(str(stick.path))
    print(
        f"Wrote {stick.rows:,} rows in {stick.bundles:,} bundle(s) ({stick.size / 1000:,.1f} KB) to {where}."
    )
    print("Next: `odin-hub ingest FOLDER` at the hub, then `odin-agent bundle ack FOLDER` here.")
