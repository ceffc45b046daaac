"""The live loop: ports and other sources in, steps through the learner, rows into the store."""

import logging
import select
import selectors
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, Self

from agent import grid
from agent.core import FLAGS
from agent.errors import UserError
from agent.live import report
from agent.live.clock import Clock, Timeline
from agent.live.control import Control
from agent.live.learner import resume
from agent.live.open_step import LARGEST, OpenStep
from agent.live.recorder import Recorder
from agent.settings import Settings
from agent.settings.sensors import Sensor
from agent.store import ABSENT, CLOCK, Block, Entry
from agent.store.block import FLAG, PM25, WIDTH
from firmware_bridge.port import Port
from firmware_bridge.reading import Reading

MOST_PICKED_UP = 200  # sensors in the network, beyond which only the settings can add more
log = logging.getLogger("odin-agent")

Source = Callable[[], Iterable[Reading]]  # gives what has arrived since the last call, without blocking


class Agent:
    """Call `turn` again and again, then `close`. All time comes from `clock`."""

    def __init__(
        self, directory: Path, settings: Settings, clock: Clock, sources: Sequence[Source] = ()
    ) -> None:
        self.settings = settings
        self.sources = sources
        self.on_step: Callable[[Block, list[Entry]], None] | None = None  # each step's rows and history
        self.mqtt_state: Callable[[], dict[str, Any]] | None = None
        self.latest: Block | None = None
        self.set_aside: dict[str, str] = {}  # why each sensor's latest reading was not used
        self.refused = 0  # readings of units that are not in the network
        self._sensors = settings.senders()
        self._strangers: dict[str, tuple[int, Reading]] = {}
        self._problems: dict[str, str] = {}
        directory.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            self._control = stack.enter_context(closing(Control(directory)))
            self.recorder = Recorder(directory, settings.store_limit, int(clock.time()))
            stack.callback(lambda: self.recorder.store.close())
            self._resume(clock)
            self._selector = stack.enter_context(selectors.DefaultSelector())
            self.ports = [stack.enter_context(closing(Port(spec, self._selector))) for spec in settings.ports]
            self._control.listen()
            self._selector.register(self._control.socket, selectors.EVENT_READ)
            self._keep_time()
            self._resources = stack.pop_all()

    def _resume(self, clock: Clock) -> None:
        store, step, now = self.recorder.store, self.settings.step, int(clock.time())
        written, saved_step, saved = store.get("position", (0, step, None))
        self.learner = learner = resume(store, self.settings, now, written)
        listening = bool(self.sources) or self.settings.listening
        renames = learner.follow(self.settings, store, now, listening)
        sensors = store.get("status", {}).get("sensors", ())
        self.heard: dict[str, tuple[float, float]] = {  # when, and the reading
            renames.get(s["name"], s["name"]): (s["last_heard"], s["last_reading"])
            for s in sensors
            if s["last_heard"] is not None
        }
        first = max(written // step, learner.last or 0) + 1
        self._open = OpenStep.load(saved) if saved and saved_step == step else OpenStep(first)
        self._open.sums = {renames.get(name, name): sums for name, sums in self._open.sums.items()}
        self._written: int = written  # the time of the latest step that has rows
        self.timeline = Timeline(clock, (self._open.number - 0.5) * step, step)
        self.started = self._tried = self.timeline.monotonic
        self._unconfirmed = int(self.timeline.now)  # rows from here on were stamped by an unchecked clock
        self._unsaved = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self.close()
        else:  # the learner may be half-way through a step; a restart resumes from the last commit
            self.abandon()

    def close(self) -> bool:
        """Store everything, the open step too. Returns whether that worked."""
        with self._resources:
            return self.commit(with_open_step=True)

    def abandon(self) -> None:
        """Let go without writing, as a power cut would."""
        self._resources.close()

    def turn(self, timeout: float = 0) -> None:
        """Wait up to `timeout` seconds for input, then do whatever is due."""
        ready = self._selector.select(timeout)
        self._keep_time()
        now = self.timeline.monotonic
        for key, _ in ready:
            if key.data:
                for reading in key.data.read(now):
                    self.accept(reading)
        for source in self.sources:
            for reading in source():
                self.accept(reading)
        for port in self.ports:
            port.tick(now)
        if now - self._tried >= self.settings.commit_interval:
            self.commit()
        if any(not key.data for key, _ in ready):
            self._control.answer(self._respond)

    def rest(self, seconds: float) -> None:
        """Let bytes gather in the ports, which saves wake-ups. A question from `status` ends the rest."""
        select.select([self._control.socket], [], [], seconds)

    def accept(self, reading: Reading) -> None:
        """Count a reading towards the open step."""
        raw = reading.pm25
        if raw is None or grid.is_missing(raw):
            return
        sensor = self._sensors.get(reading.sensor) or self._pick_up(reading)
        if sensor and not sensor.ignore:
            self._open.add(sensor, raw, reading)
            self.heard[sensor.name] = self.timeline.now, raw if abs(raw) < LARGEST else LARGEST

    def _pick_up(self, reading: Reading) -> Sensor | None:
        """Admit an unlisted unit at its second reading: lines have no checksum, so ids get garbled."""
        name, learner, first = reading.sensor, self.learner, None
        if name not in learner.members:
            first = self._strangers.pop(name, None)
            if first is None or len(learner.members) >= MOST_PICKED_UP:
                if len(self._strangers) >= 2 * MOST_PICKED_UP:
                    del self._strangers[next(iter(self._strangers))]
                self._strangers[name] = self._open.number, reading
                self.refused += 1
                return None
            learner.join(name, name, False, int(self.timeline.now))
            log.info("a new sensor has joined: %a", name)
        self._sensors[name] = Sensor(name)
        if first and first[0] == self._open.number:
            self.refused -= 1
            self.accept(first[1])
        return self._sensors[name]

    def _keep_time(self) -> None:
        timeline, step = self.timeline, self.settings.step
        jump = timeline.update()
        self._close_steps_before(int(grid.nearest_step(timeline.now - jump, step)))
        if jump:
            number = int(grid.nearest_step(timeline.now, step))
            if number != self._open.number:
                self._close_step(number, only_if_heard=True)
            self._note_jump(jump)
        if timeline.doubtful:
            self._open.doubtful = True

    def _note_jump(self, jump: float) -> None:
        now = int(self.timeline.now)
        detail = f"the clock was {'advanced' if jump > 0 else 'put back'} by {abs(jump):.0f} s"
        log.warning("%s; rows stamped since it was last known to be right are flagged", detail)
        since = grid.nearest_step(self._unconfirmed, self.settings.step) * self.settings.step
        self.learner.note(int(now - jump) + self.settings.step // 2, "clock", detail=detail, since=since)
        self._unconfirmed = now
        if jump < 0:
            self._written = (self._open.number - 1) * self.settings.step
            self.learner.last, self.learner.changed = self._open.number - 1, True
        self.commit()  # so that the entry is written before any row with the new time

    def _close_steps_before(self, number: int) -> None:
        if self._open.number >= number:
            return
        while self._open.number < number:
            idle = self.learner.idle and not self._open.sums
            self._close_step(number if idle else self._open.number + 1, only_if_heard=idle)
        if self.timeline.clock.synchronized() and not self.timeline.doubtful:
            self._unconfirmed = int(self.timeline.now)
        self._log_ports()

    def _close_step(self, following: int, only_if_heard: bool) -> None:
        step, self._open = self._open, OpenStep(following)
        names = self.learner.net.names
        if not names or (only_if_heard and not step.sums):
            return
        block = self.learner.advance(step.number, step.readings(names))
        block.values |= step.values(names)
        results, raw = block.results, block.values.get("raw")
        for place, name in enumerate(names):
            flag = results[place * WIDTH + FLAG]
            if raw and name in step.sums:
                self.set_aside[name] = "" if FLAGS[flag] == "warmup" else FLAGS[flag]
                if not flag and raw[place] == results[place * WIDTH + PM25]:
                    raw[place] = ABSENT  # it would only repeat the row
            if step.doubtful and not flag:
                results[place * WIDTH + FLAG] = CLOCK
        self.latest, self._written, self._unsaved = block, block.times[0], True
        self.recorder.add(block)
        entries = self._take_entries()
        if self.on_step:
            self.on_step(block, entries)

    def _take_entries(self) -> list[Entry]:
        entries, self.learner.entries = self.learner.entries, []
        self.recorder.entries += entries
        return entries

    def _log_ports(self) -> None:
        for port in self.ports:
            problem, device = port.problem(self.timeline.monotonic), port.spec.device
            kind = problem.kind if problem else ""
            if kind != self._problems.get(device, ""):
                self._problems[device] = kind
                log.warning("%s: %s", device, problem or "working again")

    def commit(self, with_open_step: bool = False) -> bool:
        """Write the closed steps now. Returns whether that worked."""
        self._tried = self.timeline.monotonic
        self._log_ports()
        self._take_entries()
        position = self._written, self.settings.step, self._open.save() if with_open_step else None
        state = {"position": position, "status": report.state(self)}
        self._unsaved = not self.recorder.commit(self.learner, int(self.timeline.now), state)
        return not self._unsaved

    def _respond(self, request: str) -> dict[str, Any]:
        if request == "commit" and self._unsaved:
            self.commit()
        state = report.state(self)
        with suppress(UserError):
            state["store"] = report.store_state(self.recorder.store)
        return state
