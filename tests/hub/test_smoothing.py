"""`odin-hub export --smooth` gives the rows of the gateway's own, whatever the gateway's settings."""

import csv
from itertools import islice

import numpy as np
import pytest

from agent import settings
from agent.cli import main as agent
from agent.live.clock import ManualClock
from agent.live.loop import Agent
from agent.output import iso_times
from agent.store import Store
from agent.upstream import snapshots
from agent.upstream.packing import Packer
from firmware_bridge.reading import Reading
from firmware_bridge.town import Town

OWN_LEVELS = "levels = [5, 10, 20, 30, 40]\n"


class Gateway:
    """Four sensors, each of which is down for 40 steps in 200."""

    def __init__(self, hub, start):
        self.hub, self.key, self.folder = hub, hub.gateway("north"), hub.folder / "north"
        self.town, self.clock = Town(4, seed=1), ManualClock(start)
        self.names = [site.name for site in self.town.sites]
        self.folder.mkdir()

    def configure(self, text):
        sensors = "".join(f'[[sensor]]\nname = "{name}"\n' for name in self.names)
        (self.folder / settings.SETTINGS_FILE).write_text(text + sensors)

    def steps(self, count):
        for minute in islice(self.town, count):
            named = enumerate(zip(self.names, minute.readings, strict=True))
            yield {name: pm25 for at, (name, pm25) in named if minute.step // 40 % 5 != at + 1}

    def run(self, count):
        chosen = settings.load(self.folder)
        with Agent(self.folder, chosen, self.clock) as live:
            for readings in self.steps(count):
                for name, pm25 in readings.items():
                    live.accept(Reading(name, pm25, {}))
                self.clock.advance(chosen.step)
                live.turn()

    def import_a_card(self, count):
        times = iso_times(int(self.clock.time()) + 60 * np.arange(count))
        steps = zip(times, self.steps(count), strict=True)
        lines = (f"{time},{name},{pm25}\n" for time, readings in steps for name, pm25 in readings.items())
        (card := self.hub.folder / "card.csv").write_text("time,sensor,pm25\n" + "".join(lines))
        assert agent(["import", str(card), "--dir", str(self.folder)]) == 0

    def send(self, models):
        with Store(self.folder) as store:
            packer, sent = Packer(store, self.key, bytes(8)), 0
            while sent < packer.end:
                packed = packer.rows(sent, 1500)
                sent = packed.cover.upto
                self.hub.take(packed.data)
            if models:
                self.hub.take(packer.snapshot(snapshots.take(store)).data)

    def assert_same_rows(self, *options):
        path = self.hub.folder / "own.csv"
        assert agent(["export", "--smooth", "--dir", str(self.folder), "-o", str(path), *options]) == 0
        _, *own = csv.reader(path.read_text().splitlines())
        smoothed = self.hub.export("--smooth", *options)
        assert smoothed == [[time, "north", *rest] for time, *rest in own]
        assert smoothed != self.hub.export(*options)


@pytest.fixture
def gateway(hub, make):
    return Gateway(hub, make.START)


def test_the_step_and_the_learner_are_the_gateways(gateway):
    gateway.configure("step = 300\n" + OWN_LEVELS + "[learner]\nrate = 80\nneighbours = 2\n")
    gateway.run(1600)
    gateway.send(models=True)
    gateway.assert_same_rows()
    gateway.assert_same_rows("--sensor", "site-02", "--since", "2026-07-05", "--until", "2026-07-06")


@pytest.mark.parametrize("models", [True, False])
def test_levels_follow_breakpoints_that_changed_since_any_models_were_sent(gateway, models):
    for levels in ("levels = [20, 40, 60, 80, 99]\n", 'levels = "epa2012"\n', OWN_LEVELS):
        gateway.configure(levels)
        gateway.run(300)
        gateway.send(models=models and levels != OWN_LEVELS)
    gateway.assert_same_rows()


@pytest.mark.parametrize("levels", ["epa2024", "epa2012"])
def test_without_models_the_rows_show_which_named_breakpoints_hold(gateway, levels):
    gateway.configure(f'levels = "{levels}"\n')
    gateway.import_a_card(2000)
    gateway.send(models=False)
    gateway.assert_same_rows()


def test_breakpoints_that_the_hub_cannot_know_are_not_guessed(gateway, hub):
    gateway.configure(OWN_LEVELS)
    gateway.import_a_card(300)
    gateway.send(models=False)
    code, _, errors = hub.run("export", "--smooth", "--output", hub.folder / "rows.csv")
    assert code == 2 and "breakpoints of its own" in errors and not (hub.folder / "rows.csv").exists()
