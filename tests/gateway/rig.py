"""A gateway on a manual clock, fed by the emulated town."""

import csv
import io
import subprocess
import time
from contextlib import contextmanager, redirect_stdout
from datetime import UTC, datetime
from functools import cache
from itertools import islice

from agent import cli, settings
from agent.live.clock import ManualClock
from agent.live.loop import Agent
from firmware_bridge.reading import Reading
from firmware_bridge.town import Town
from support import AGENT

START = 1_782_864_000  # 2026-07-01T00:00Z
NAMES = ("a", "b", "c", "d")


@cache
def minutes(count=3000, failures=()):
    return [minute.readings for minute in islice(Town(len(NAMES), 3, failures), count)]


def sensors(*names):
    return "".join(f'[[sensor]]\nname = "{name}"\n' for name in names)


def iso(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


class Rig:
    def __init__(self, directory, text=None, wall=START):
        self.directory = directory
        self.clock = ManualClock(wall)
        self.text = sensors(*NAMES) if text is None else text
        self.start()

    def start(self, text=None):
        self.text = text or self.text
        self.agent = Agent(self.directory, settings.parse(self.text), self.clock, [tuple])

    def restart(self, text=None):
        self.agent.close()
        self.start(text)

    def play(self, rows, names=NAMES, seconds=60):
        for row in rows:
            for name, value in zip(names, row, strict=False):
                self.agent.accept(Reading(name, value, {}))
            self.clock.advance(seconds)
            self.agent.turn()

    def finish(self, *arguments):
        self.agent.close()
        return export(self.directory, *arguments)


def command(*arguments):
    """Run a command in this process, which is quicker. Returns its exit code and output."""
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), write_through=True)) as out:
        code = cli.main([str(argument) for argument in arguments])
    return code, out.buffer.getvalue().decode()


def export(directory, *arguments):
    code, text = command("export", "--dir", directory, *arguments)
    assert code == 0
    return list(csv.DictReader(io.StringIO(text)))


def kinds(directory):
    return [entry["kind"] for entry in export(directory, "--history")]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


@contextmanager
def running(directory, text, **options):
    (directory / settings.SETTINGS_FILE).write_text(text)
    with subprocess.Popen([*AGENT, "run", "--dir", directory], stderr=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.kill()
