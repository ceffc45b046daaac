"""`odin-agent restore`: start a replacement gateway from the hub's copy of the models."""

import argparse
import time
from datetime import UTC, datetime
from pathlib import Path

from agent import settings
from agent.upstream import online, snapshots, stick
from agent.upstream.keys import load_key


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help="where `odin-hub models` wrote (default: ask the hub)",
    )
    settings.add_dir_argument(parser)
    parser.add_argument(
        "--force",
        action="store_true",
        help="even if models are lost: this gateway's own, or unlisted sensors'",
    )


def run(args: argparse.Namespace) -> int:
    chosen = settings.load(args.dir)
    if args.folder:
        copies = stick.read_snapshots(args.folder, load_key(args.dir))
    else:
        copies = [online.fetch_snapshot(args.dir, chosen)]
    learner = max(map(snapshots.unpack, copies), key=lambda learner: learner.last or 0)
    taken = datetime.fromtimestamp((learner.last or 0) * learner.step, UTC)
    snapshots.install(args.dir, chosen, learner, round(time.time()), args.force)
    new = [entry.sensor for entry in learner.entries if entry.kind == "added"]
    print(f"Restored {len(learner.members) - len(new)} sensors' models as of {taken:%Y-%m-%d %H:%M} UTC.")
    if new:
        print(f"These start afresh: {', '.join(map(ascii, new))}.")
    return 0
