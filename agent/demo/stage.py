"""The demo's script, and the live agent reading it through pseudo-terminals on a fast clock."""

import time
from itertools import cycle
from pathlib import Path

from agent import settings
from agent.errors import UserError
from agent.live.clock import ManualClock
from agent.live.loop import Agent
from agent.settings.sensors import sensor_table
from firmware_bridge.emulator import Emulator
from firmware_bridge.town import DAY, Failure, Minute, Town

HOUR = 60
# (regime, minutes), over and over. The short spells tempt the learner into changes it will have to take back.
WEATHER = ((0, 900), (1, 800), (0, 700), (2, 40), (0, 500), (2, 800), (1, 600), (0, 30), (1, 400))
UNPLUGGED = Failure(4, 2 * DAY + 17 * HOUR, 2 * DAY + 23 * HOUR, "silent")
RUNAWAY = Failure(2, 3 * DAY + 6 * HOUR, 3 * DAY + 9 * HOUR, "runaway")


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
