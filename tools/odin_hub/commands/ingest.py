"""`odin-hub ingest`: take the bundles in a folder, and leave a receipt for each."""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

from agent.progress import Progress
from agent.upstream import folder
from agent.upstream.envelope import FormatError, Kind
from agent.words import plural
from odin_hub.database import Database, add_database_argument
from odin_hub.receive import take_bundle


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="where `odin-agent bundle write` wrote")
    add_database_argument(parser)


def run(args: argparse.Namespace) -> int:
    paths = folder.files(args.folder, Kind.BUNDLE)
    bundles, rows, events = Counter[str](), Counter[str](), Counter[str]()
    problems = []
    with Database(args.database) as database, Progress("ingesting", len(paths)) as bar:
        for path in paths:
            try:
                taken = take_bundle(database, folder.read(path), "stick", int(time.time()))
            except (FormatError, OSError) as error:
                problems.append(f"Refused {path.name!r}: {error}")
                continue
            finally:
                bar.advance(1)
            bundles[taken.gateway] += 1
            rows[taken.gateway] += taken.rows
            events[taken.gateway] += taken.events
            try:
                folder.write(args.folder, taken.receipt, Kind.RECEIPT)
            except OSError as error:
                problems.append(f"Stored {path.name!r}, but cannot write its receipt: {error.strerror}")
    for name, count in sorted(bundles.items()):
        new = f"{plural(rows[name], 'new row')}, {plural(events[name], 'new event')}"
        print(f"{name}: {plural(count, 'bundle')}, {new}")
    for problem in problems:
        print(problem, file=sys.stderr)
    if not paths:
        print(f"There are no bundles in {args.folder}; `odin-agent bundle write` makes them.")
    elif len(problems) < len(paths):
        print("Receipts are in the folder. At each gateway, run `odin-agent bundle ack FOLDER`.")
    return 1 if problems else 0
