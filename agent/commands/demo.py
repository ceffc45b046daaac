"""`odin-agent demo`: the live agent, reading an emulated town through pseudo-terminals on a fast clock."""

import argparse
import logging
import shlex
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from agent import settings
from agent.demo.stage import RUNAWAY, UNPLUGGED, Stage
from agent.demo.story import Story
from agent.errors import UserError
from agent.store import STORE_FILE
from firmware_bridge.town import DAY

FEWEST_DAYS, MOST_DAYS = 4, 7
WATCHING_PACE = 320  # simulated minutes a second on a terminal; a pipe gets them as fast as they come


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dir", type=Path, help="keep the settings and the store here, for status and export"
    )
    parser.add_argument("--seed", type=int, default=0, help="another town and other weather (default: 0)")


def run(args: argparse.Namespace) -> int:
    if args.dir and any((args.dir / name).exists() for name in (settings.SETTINGS_FILE, STORE_FILE)):
        raise UserError(f"{args.dir} already holds a gateway; give the demo a folder of its own")
    logging.getLogger("odin-agent").addHandler(logging.NullHandler())  # the story tells what the log would
    now = time.time()
    start = (int(now) // 86400 - MOST_DAYS) * 86400  # always a midnight, so every run is the same
    with (
        tempfile.TemporaryDirectory(prefix="odin-demo-") as scratch,
        closing(Stage(args.dir or Path(scratch, "gateway"), Path(scratch), start, args.seed)) as stage,
    ):
        _tell(stage)
        if args.dir:
            print("\nLetting the town run on to the present...", flush=True)
            while stage.clock.time() + 60 < now:
                stage.play()
    if args.dir:
        where = f"--dir {shlex.quote(str(args.dir))}"
        print(f"Try: odin-agent status {where}\n     odin-agent export {where} --output town.csv")
    return 0


def _tell(stage: Stage) -> None:
    watched = sys.stdout.isatty()
    story = Story([site.name for site in stage.town.sites], (UNPLUGGED, RUNAWAY), live=watched)
    stage.agent.on_step = story.step
    began = time.monotonic()
    try:
        for step in range(MOST_DAYS * DAY):
            if step >= FEWEST_DAYS * DAY and not story.unseen():
                break
            story.minute = stage.play()
            if watched:
                time.sleep(max(0, began + step / WATCHING_PACE - time.monotonic()))
    finally:
        stage.agent.on_step = None
        story.clear_line()
    story.close(sum(port.received for port in stage.agent.ports))
