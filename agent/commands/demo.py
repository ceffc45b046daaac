"""`odin-agent demo`: the live agent, reading an emulated town through pseudo-terminals on a fast clock."""

import argparse
import logging
import shlex
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path

from agent import settings
from agent.commands.init import sensor_table
from agent.errors import UserError
from agent.live.clock import ManualClock
from agent.live.loop import Agent
from agent.store import STORE_FILE
from agent.story import Story
from firmware_bridge.emulator import Emulator
from firmware_bridge.town import DAY, Failure, Minute, Town

HOUR = 60
FEWEST_DAYS, MOST_DAYS = 4, 7
# (regime, minutes), over and over. The short spells tempt the learner into changes it will have to take back.
WEATHER = ((0, 900), (1, 800), (0, 700), (2, 40), (0, 500), (2, 800), (1, 600), (0, 30), (1, 400))
UNPLUGGED = Failure(4, 2 * DAY + 17 * HOUR, 2 * DAY + 23 * HOUR, "silent")
RUNAWAY = Failure(2, 3 * DAY + 6 * HOUR, 3 * DAY + 9 * HOUR, "runaway")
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


def _tell(stage: "Stage") -> None:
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


class Stage:
    """A town, its sensors' wires, and an agent at the other end of them, moving in lock step."""

    def __init__(self, directory: Path, devices: Path, start: int, seed: int) -> None:
        self.town = Town(seed=seed, failures=(UNPLUGGED, RUNAWAY))
        self._intact = Town(seed=seed)  # the same town if nothing broke: the hidden truth
        self._weather, self._next_turn = cycle(WEATHER), 0
        self._emulator = Emulator(self.town.sites, devices)
        self._sent = 0
        self.clock = ManualClock(start, synchronized=True)
        # The ports end with the demo, so the settings that it leaves name none.
        tables = [site._asdict() for site in self.town.sites]
        wired = "".join(sensor_table(table | {"port": str(devices / table["name"])}) for table in tables)
        self.agent = Agent(directory, settings.parse("commit_interval = 3600\n" + wired), self.clock)
        kept = settings.EXAMPLE.read_text("utf-8") + "".join(map(sensor_table, tables))
        (directory / settings.SETTINGS_FILE).write_text(kept, "utf-8")

    def play(self) -> Minute:
        """Send the next minute and wait until the agent has read it. Returns what should have been sent."""
        step = self.town.step
        if step == self._next_turn:
            regime, minutes = next(self._weather)
            self._next_turn += minutes
            for town in (self.town, self._intact):
                town.turn(regime, minutes)
        if step == UNPLUGGED.start:
            self._emulator.sensors[UNPLUGGED.sensor].unplug()
        elif step == UNPLUGGED.end:
            self._emulator.sensors[UNPLUGGED.sensor].plug()
        self.clock.advance(60 if step else 0)
        self.agent.turn()  # closes the previous step, and opens the ports that are not open
        self._sent += self._emulator.play(next(self.town), self.clock.time())
        deadline = time.monotonic() + 30
        while sum(port.received for port in self.agent.ports) < self._sent:
            if time.monotonic() > deadline:
                raise UserError("the demo's pseudo-terminals stopped passing bytes")
            self.agent.turn(0.1)
        return next(self._intact)

    def close(self) -> None:
        self.agent.close()
        self._emulator.close()
