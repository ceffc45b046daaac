"""The model repository: taking a copy for the hub, and starting from one."""

from contextlib import closing
from pathlib import Path

from agent.errors import UserError
from agent.live.control import Control
from agent.live.learner import Learner
from agent.settings import Settings
from agent.store import Store
from agent.store.history import MODEL_SPAN
from agent.upstream.messages import Snapshot


def current(store: Store) -> Learner | None:
    """The learner as of the last commit: the newest sound checkpoint, and the steps since."""
    with store.transaction(write=False):
        loaded = (Learner.load(data, store.identity) for data in store.checkpoints())
        if learner := next(filter(None, loaded), None):
            learner.replay(store.journal())
    return learner


def take(store: Store) -> Snapshot | None:
    """None while nothing has been learned."""
    learner = current(store)
    if learner is None or learner.last is None or not learner.members:
        return None
    learner.base = store.get("models", 0)  # tells a successor which model ids have been handed out
    return Snapshot(learner.last * learner.step, learner.taken, learner.save(store.identity))


def unpack(data: bytes) -> Learner:
    learner = Learner.load(data, identity="")  # a learner of its own, whose history amends no earlier rows
    if learner is None:
        raise UserError("the hub's copy of the models is damaged")
    return learner


def install(directory: Path, settings: Settings, learner: Learner, time: int, force: bool) -> None:
    """Make these the models that `run` starts from. Nothing changes if it raises."""
    if differing := learner.differences(settings):  # `run` would start afresh, and the models be lost
        needed = ", ".join(f"{name} = {str(value).lower()}" for name, value in differing.items())
        raise UserError(f"the hub's models were learned under other settings; put these in yours: {needed}")
    with closing(Control(directory)), Store(directory, create=True) as store, store.transaction():
        own = current(store)
        if own and own.taken > learner.taken and not force:
            raise UserError(
                f"the models here have learned for longer than the hub's ({own.taken:,} steps against "
                f"{learner.taken:,}); --force replaces them all the same"
            )
        # The old gateway may have made more models after this copy, and their ids must not be used again.
        store.set("models", max(store.get("models", 0), learner.base + MODEL_SPAN))
        learner.renumber(store)
        learner.follow(settings, store, time, settings.listening)
        if (unwanted := [e.sensor for e in learner.entries if e.kind == "removed"]) and not force:
            raise UserError(
                f"the hub has models for sensors that the settings lack: {', '.join(map(ascii, unwanted))}. "
                "Add a [[sensor]] with each name, or drop their models with --force"
            )
        written = store.written // learner.step
        if learner.last is not None and written > learner.last:  # this gateway has recorded some already
            learner.net.skip(written - learner.last)
            learner.last = written
        learner.note(time, "restored", detail="the models are the hub's copy, under new ids")
        store.record(learner.entries)
        store.fold()
        store.save_checkpoint(learner.save(store.identity))
