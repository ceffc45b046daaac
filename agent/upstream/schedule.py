"""When `run` syncs. Each sync is a process of its own: no link can hold up the ports, and its memory,
TLS above all, is given back afterwards."""

import json
import logging
import os
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agent.errors import UserError
from agent.grid import DAY
from agent.live.clock import Clock
from agent.settings.links import INTERVAL, Upstream
from agent.store import Store
from agent.upstream import state

FIRST_SYNC = 20  # seconds after the start, at most
FIRST_RETRY = 60
LONGEST_RETRY = 3600
WORK_SECONDS = 1800  # a worker starts no bundle after this long, and is ended after twice as long
log = logging.getLogger("odin-agent")


class Outcome(NamedTuple):
    done: bool = False
    problem: str = ""
    retry_after: float = 0


class Schedule:
    """Back-off and jitter, and a log that tells of changes only."""

    def __init__(self, interval: int, now: float, dice: random.Random) -> None:
        self.interval = interval
        self.dice = dice
        self.due = now + min(interval, FIRST_SYNC) * dice.uniform(0.1, 1)
        self.failures = 0
        self._told: dict[str, float] = {}  # when each problem of this outage was last logged

    def note(self, outcome: Outcome, now: float) -> None:
        if outcome.problem:
            first, longest = min(self.interval, FIRST_RETRY), max(self.interval, LONGEST_RETRY)
            pause = min(first << min(self.failures, 20), longest) * self.dice.uniform(0.5, 1)
            self.due = now + max(pause, outcome.retry_after * self.dice.uniform(1, 1.2))
            self.failures += 1
            self._tell(outcome.problem, now)
            return
        if self.failures:
            log.info("uploads work again; %d attempt(s) had failed", self.failures)
        self.failures, self._told = 0, {}
        self.due = now + self.interval * self.dice.uniform(0.9, 1.1) if outcome.done else now

    def _tell(self, problem: str, now: float) -> None:
        self._told = {told: when for told, when in self._told.items() if now - when < DAY}
        if problem not in self._told and len(self._told) < 5:
            self._told[problem] = now
            log.warning("cannot upload, so the rows wait in the store: %s", problem)


class Uploader:
    """Call `poll` often; it never waits."""

    def __init__(self, directory: Path, hub: Upstream | None, clock: Clock) -> None:
        self.directory = directory.absolute()
        self.clock = clock
        self.schedule = Schedule(hub.interval if hub else INTERVAL, clock.monotonic(), random.Random())
        if not hub:
            self.schedule.due = float("inf")
        self.worker: subprocess.Popen[bytes] | None = None

    def poll(self) -> None:
        now = self.clock.monotonic()
        if self.worker is None:
            if now >= self.schedule.due:
                self._start(now)
        elif self.worker.poll() is not None:
            self._finish(self.worker, now)
        elif now - self.schedule.due > 2 * WORK_SECONDS:
            self.worker.kill()

    def close(self) -> None:
        if self.worker:
            with self.worker:
                self.worker.kill()

    def _start(self, now: float) -> None:
        self.schedule.due = now
        command = [sys.executable, "-P", "-m", "agent.upstream.worker", str(self.directory)]
        same_code = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        try:  # in a session of its own, out of Ctrl-C's reach
            self.worker = subprocess.Popen(
                command, stdout=subprocess.PIPE, env=same_code, start_new_session=True
            )
        except OSError as error:
            self._note(Outcome(problem=f"the upload process cannot start: {error}"), now)

    def _finish(self, worker: "subprocess.Popen[bytes]", now: float) -> None:
        self.worker = None
        try:
            outcome = Outcome(*json.loads(worker.communicate()[0]))
        except ValueError:
            stalled = now - self.schedule.due > 2 * WORK_SECONDS
            outcome = Outcome(problem="the upload stalled" if stalled else "the upload process died")
        self._note(outcome, now)

    def _note(self, outcome: Outcome, now: float) -> None:
        self.schedule.note(outcome, now)
        if outcome.problem:  # the worker may not have got as far as the store
            with suppress(UserError), Store(self.directory, wait=0) as store:
                state.update(store, problem=outcome.problem)
