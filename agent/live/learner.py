"""The network of models as the running agent keeps it: dated, saved, resumed, and true to the settings."""

import json
import logging
import zlib
from array import array
from collections.abc import Iterable
from typing import NamedTuple

from agent import grid
from agent.core import MISSING, CheckpointError, Network
from agent.errors import UserError
from agent.settings import Settings
from agent.store import Block, Entry, Store
from agent.store.block import INPUT, MODEL, PM25, WIDTH
from agent.store.database import random_learner
from agent.store.history import MODEL_SPAN, dated, levels_detail

FORMAT = 1
log = logging.getLogger("odin-agent")


class Member(NamedTuple):
    origin: str  # what identifies the sensor across a rename
    declared: bool  # it is in the settings, rather than picked up from a receiver
    base: int  # added to the core's model ids


class Learner:
    def __init__(self, net: Network, step: int, base: int) -> None:
        self.net = net
        self.step = step
        self.base = base  # for sensors that join
        self.id = random_learner()
        self.members: dict[str, Member] = {}
        self.last: int | None = None  # the number of the latest step taken
        self.taken = 0  # steps learned from; the network's clock counts skipped ones too
        self.silent = net.options.patience  # steps in a row with nobody reporting
        self.entries: list[Entry] = []  # history that has not been handed on
        self.changed = True  # in a way that replaying the journal would not repeat

    @property
    def idle(self) -> bool:
        """Whether a silent step would give no rows."""
        return self.silent >= self.net.options.patience

    def note(
        self, time: int, kind: str, sensor: str = "", detail: str = "", since: int | None = None
    ) -> None:
        since = time if since is None else since
        self.entries.append(Entry(time, since, sensor, kind, detail=detail, learner=self.id))

    def advance(self, number: int, readings: "array[int]") -> Block:
        """Take step `number`. Any steps since the last one are skipped."""
        net, time = self.net, number * self.step
        if self.last is not None and number > self.last + 1:
            net.skip(number - self.last - 1)
        origin = time - net.clock * self.step
        net.step(readings, grid.minute_of_day(time))
        self.last, self.taken = number, self.taken + 1
        self.silent = self.silent + 1 if readings.count(MISSING) == len(readings) else 0
        for event in net.take_events():
            self.entries.append(dated(event, origin, self.step, self.id, self.members[event.sensor].base))
        names, results = tuple(net.names), array("i", net.results)
        for place, name in enumerate(names):
            if results[place * WIDTH + MODEL] >= 0:
                results[place * WIDTH + MODEL] += self.members[name].base
        return Block(self.id, names, array("q", [time]), results, {INPUT: readings})

    def join(self, name: str, origin: str, declared: bool, time: int) -> None:
        self.net.add(name)
        self.members[name] = Member(origin, declared, self.base)
        self.note(time, "added", name)
        self.changed = True

    def renumber(self, store: Store) -> None:
        """Move to unused model ids, because some that were handed out may have been forgotten."""
        self.base, self.changed = store.new_model_base(), True
        self.members = {name: member._replace(base=self.base) for name, member in self.members.items()}

    def differences(self, settings: Settings) -> dict[str, object]:
        """What these models were learned under, where the settings ask for something else."""
        own = {"step": self.step, **self.net.options.as_dict()}
        asked = {"step": settings.step, **settings.options.as_dict()}
        return {name: value for name, value in own.items() if name != "breakpoints" and value != asked[name]}

    def follow(self, settings: Settings, store: Store, time: int, listening: bool) -> dict[str, str]:
        """Add, rename and remove sensors as the settings ask. Returns the renames, old name to new.

        `listening` says whether anything could still hear the sensors that were picked up.
        """
        before, renames = dict(self.members), {}
        wanted = {name: sensor.origin for name, sensor in settings.sensors.items() if not sensor.ignore}
        ignored = {key for s in settings.sensors.values() if s.ignore for key in (s.name, s.origin)}
        arrivals = {origin: name for name, origin in wanted.items() if name not in before}
        for name, member in before.items():
            if name in wanted:
                self.members[name] = Member(wanted[name], True, member.base)
            elif new := arrivals.pop(member.origin, None):
                self.net.rename(name, new)
                self.members[new] = self.members.pop(name)._replace(declared=True)
                self.note(time, "renamed", new, f"was {name}")
                renames[name] = new
            elif member.declared or name in ignored or not listening:
                self.net.remove(name)
                del self.members[name]
                self.note(time, "removed", name)
        if before.keys() - self.members.keys():
            self.base = store.new_model_base()  # a name that comes back must not meet its old ids
        for name, origin in wanted.items():
            if name not in self.members:
                self.join(name, origin, True, time)
        breakpoints = tuple(settings.options.breakpoints)
        if breakpoints != tuple(self.net.options.breakpoints):
            self.note(time, "levels", detail=levels_detail(breakpoints, self.net.options.breakpoints))
            self.net.set_breakpoints(breakpoints)
            self.changed = True
        self.changed |= self.members != before
        return renames

    def save(self, identity: str) -> bytes:
        """Two zlib streams: JSON, then the core's checkpoint."""
        core = self.net.save()
        state = {
            key: getattr(self, key) for key in ("step", "base", "id", "members", "last", "taken", "silent")
        }
        header = json.dumps({"format": FORMAT, "store": identity, "size": len(core), **state})
        core = zlib.compress(core)
        return zlib.compress(header.encode()) + core

    @classmethod
    def load(cls, data: bytes, identity: str) -> "Learner | None":
        """None if the checkpoint is damaged."""
        newer = UserError("the stored models are from a later release: upgrade odin-agent")
        try:
            stream = zlib.decompressobj()
            state = json.loads(stream.decompress(data))
            if state["format"] > FORMAT:
                raise newer
            core = zlib.decompress(stream.unused_data, bufsize=min(state["size"] + 1, 1 << 28))
            learner = cls(Network.load(core), state["step"], state["base"])
            learner.members = {name: Member(*fields) for name, fields in state["members"].items()}
            learner.last, learner.taken, learner.silent = state["last"], state["taken"], state["silent"]
            if state["store"] == identity:  # otherwise its history must not amend another store's rows
                learner.id, learner.changed = state["id"], False
        except (zlib.error, ValueError, TypeError, KeyError) as error:
            if isinstance(error, CheckpointError) and error.newer:
                raise newer from None
            return None
        return learner

    def replay(self, journal: Iterable[Block]) -> bool:
        """Take the steps stored since the checkpoint. Returns whether they came out as they did before."""
        exact = True
        for block in journal:
            if block.names != tuple(self.net.names) or block.times[0] <= (self.last or 0) * self.step:
                return False
            for position, time in enumerate(block.times):
                stored = block.part(position, position + 1)
                again = self.advance(time // self.step, stored.values[INPUT]).results
                exact &= all(
                    again[column::WIDTH] == stored.results[column::WIDTH] for column in (PM25, MODEL)
                )
        self.entries.clear()
        return exact


def resume(store: Store, settings: Settings, time: int, written: int) -> Learner:
    """The learner as it was after the step at `written` or, if that cannot be, the nearest thing to it."""
    learner, lost = None, False
    for data in store.checkpoints():
        if learner := Learner.load(data, store.identity):
            break
        lost = True
    if learner and not learner.differences(settings):
        if store.get("models", 0) <= learner.base:  # the checkpoint came from another store
            store.set("models", learner.base + MODEL_SPAN)
        exact = learner.replay(store.journal()) and (
            learner.last is None or learner.last * learner.step >= written
        )
        if lost or not exact:
            learner.renumber(store)
            _report(learner, time, "recovered", "the models could not be resumed exactly, and have new ids")
        return learner
    fresh = Learner(Network([], settings.options), settings.step, store.new_model_base())
    if learner or lost:
        cause = "the step or the learner's options changed" if learner else "the stored models are damaged"
        _report(fresh, time, "reset", f"{cause}, so learning starts afresh")
    return fresh


def _report(learner: Learner, time: int, kind: str, detail: str) -> None:
    learner.note(time, kind, detail=detail)
    log.warning("%s", detail)
