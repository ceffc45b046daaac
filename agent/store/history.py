"""History: what happened to the models, the sensors and the clock. Entries are never edited."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from agent.core import Event

AMENDING = ("new", "switch", "repair")
MODEL_SPAN = 100_000  # model ids are handed out in ranges of this size, so that no two learners share one


class Entry(NamedTuple):
    """One event.

    It may amend the rows of the same `learner` from `since` to `time` that have a lower `seq`: a kind in
    AMENDING sets its sensor's `model` where not empty, and "clock" flags every such row that has no flag.
    """

    time: int
    since: int
    sensor: str
    kind: str
    model: int = -1
    previous: int = -1
    detail: str = ""
    learner: int = 0
    seq: int = 0


def dated(event: "Event", origin: int, step: int, learner: int, base: int) -> Entry:
    """A core event as an entry. `origin` is the time of the network's step 0; `base` its first model id."""
    model, previous = (number + base * (number >= 0) for number in (event.model, event.previous))
    time, since = origin + event.step * step, origin + event.since * step
    return Entry(time, since, event.sensor, event.kind, model, previous, event.detail, learner)
