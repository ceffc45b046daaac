"""Gateways and the hub killed at random, replies dropped, sticks mixed with HTTP: the exports still agree.

ODIN_CHAOS_ROUNDS and ODIN_CHAOS_SEED make a longer or another run; ODIN_CHAOS_POSTGRES=1 one on PostgreSQL.
"""

import multiprocessing
import os
import random
import shutil
import signal
import threading
import time
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime

import pytest

import postgres
from agent.upstream import folder
from agent.upstream.envelope import Kind
from benchmarks.servers import Hub
from firmware_bridge.town import Town, random_failures
from gateway.rig import START, command, export
from upstream.doomed import act, record
from upstream.uplink import (
    Proxy,
    Site,
    answer,
    at_most,
    cut_reply,
    drop_reply,
    drop_request,
    forward,
    hub_command,
)

ROUNDS = int(os.environ.get("ODIN_CHAOS_ROUNDS", 18))
SEED = int(os.environ.get("ODIN_CHAOS_SEED", 1))
MINUTES = 400  # in a round
FAULTS = [drop_reply, drop_reply, cut_reply, drop_request, answer(503), answer(200, b"<html>"), at_most(900)]
PROCESSES = multiprocessing.get_context("forkserver")


class Chaos:
    def __init__(self, hub, proxy, root):
        self.hub, self.proxy, self.root, self.dice = hub, proxy, root, random.Random(SEED)
        self.site = Site(hub, root / "pi", proxy.url)
        self.names = list("abcdef")
        self.town = Town(6, SEED, random_failures(6, ROUNDS * MINUTES, SEED, 0.2), regime_hours=(1, 12))
        self.sticks = [root / "stick-1", root / "stick-2"]
        self.wall, self.done = START, Counter()

    def gateway(self, work, *arguments, statements):
        statement = self.dice.randrange(1, statements) if self.dice.random() < 0.4 else 0
        process = PROCESSES.Process(target=act, args=(work, arguments, statement))
        process.start()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        self.done["gateway killed"] += bool(process.exitcode)

    def command(self, *arguments):
        self.gateway(command, *arguments, "--dir", self.site.directory, statements=150)

    def record(self, number):
        if number % 10 == 4:
            self.names[0] += "x"
        text = f'[upstream]\nurl = "{self.proxy.url}"\n'
        text += "".join(f'[[sensor]]\nname = "{name}"\nid = "{name[0]}"\n' for name in self.names)
        (self.site.directory / "odin-agent.toml").write_text(text)
        leap = 7200 * (number % 10 == 7)  # it boots two hours slow, and the clock is then set
        readings = [next(self.town).readings for _ in range(MINUTES)]
        arguments = self.site.directory, text, self.wall + leap, self.names, readings, leap
        self.gateway(record, *arguments, statements=1000 if number else 10**9)
        self.wall += 60 * MINUTES + leap

    def late_import(self):
        """A card with readings for a time that is stored, and perhaps uploaded, already."""
        start = self.dice.randrange(START, self.wall - 6000, 60)
        times = (datetime.fromtimestamp(start + 60 * minute, UTC).isoformat() for minute in range(100))
        lines = (f"{when},{self.dice.randrange(50)},{self.dice.randrange(50)}\n" for when in times)
        (self.root / "card.csv").write_text("time,b,portable\n" + "".join(lines))
        assert self.site.run("import", self.root / "card.csv") == 0

    def kill_hub(self, handler, body):
        killer = threading.Timer(self.delay, self.hub.close)
        killer.start()
        try:
            forward(handler, body)
        finally:
            killer.join()

    def sync(self, kill_hub):
        faults = [self.dice.choice(FAULTS) if self.dice.random() < 0.3 else forward for _ in range(8)]
        self.proxy.faults.clear()
        self.proxy.faults += [self.kill_hub] * kill_hub + faults
        self.delay = self.dice.uniform(0, 0.03)
        self.command("sync")
        if kill_hub:
            time.sleep(self.delay)
            self.hub.close()
            self.hub.start()
            self.done["hub killed"] += 1

    def carry(self):
        path, dice = self.dice.choice(self.sticks), self.dice
        path.mkdir(exist_ok=True)
        self.command("bundle", "write", path)
        for kind, following in ((Kind.BUNDLE, "ingest"), (Kind.RECEIPT, "ack")):
            if (files := folder.files(path, kind)) and dice.random() < 0.3:
                os.truncate(dice.choice(files), dice.randrange(100))
            if dice.random() < 0.2:
                return  # it lies in a drawer until another day
            if following == "ingest":
                hub_command(self.hub, "ingest", path)
                self.done["sticks ingested"] += 1
            elif dice.random() < 0.2:
                shutil.rmtree(path)
            else:
                self.command("bundle", "ack", path)


@pytest.fixture
def database():
    if os.environ.get("ODIN_CHAOS_POSTGRES"):
        with postgres.server() as server:
            yield server.new_database()
    else:
        yield ""


def test_the_hubs_export_equals_the_gateways(tmp_path, database):
    PROCESSES.set_forkserver_preload(["agent.commands.sync", "agent.commands.bundle", "pytest"])
    with closing(Hub(tmp_path, database)) as hub, closing(Proxy(hub)) as proxy:
        chaos = Chaos(hub, proxy, tmp_path)
        for number in range(ROUNDS):
            chaos.record(number)
            if number % 5 == 3:
                chaos.late_import()
            if number % 6 == 5 or chaos.dice.random() < 0.5:
                chaos.sync(kill_hub=number % 6 == 5)
            if chaos.dice.random() < 0.4:
                chaos.carry()
        proxy.faults.clear()
        assert chaos.site.run("sync") == 0
        for path in filter(os.path.exists, chaos.sticks):
            hub_command(hub, "ingest", path)
        chaos.site.assert_delivered()
    rows, history = export(chaos.site.directory), export(chaos.site.directory, "--history")
    amending = Counter(event["kind"] for event in history if event["since"] < event["time"])
    print(f"{len(rows):,} rows, {len(history):,} events, reaching back {dict(amending)}; {dict(chaos.done)}")
    assert amending["clock"] and amending["new"] + amending["switch"] + amending["repair"]
    assert all(chaos.done[what] for what in ("gateway killed", "hub killed", "sticks ingested"))
