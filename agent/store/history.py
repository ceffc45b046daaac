"""History: what happened to the models, the sensors and the clock. Entries are never edited."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from agent.core import Event

AMENDING = ("new", "switch", "repair")
WAS = ", was "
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


class ChangedLevels(NamedTuple):
    """Breakpoints in tenths."""

    new: list[int]
    old: list[int]


def dated(event: "Event", origin: int, step: int, learner: int, base: int) -> Entry:
    """A core event as an entry. `origin` is the time of the network's step 0; `base` its first model id."""
    model, previous = (number + base * (number >= 0) for number in (event.model, event.previous))
    time, since = origin + event.step * step, origin + event.since * step
    return Entry(time, since, event.sensor, event.kind, model, previous, event.detail, learner)


def levels_detail(new: Sequence[int], old: Sequence[int]) -> str:
    """The detail of a "levels" entry, from breakpoints in tenths."""
    return WAS.join(" ".join(str(tenths / 10) for tenths in breakpoints) for breakpoints in (new, old))


def changed_levels(entry: Entry) -> ChangedLevels | None:
    """The inverse of `levels_detail`. None for any other entry."""
    if entry.kind != "levels" or WAS not in entry.detail:
        return None
    new, _, old = entry.detail.partition(WAS)
    return ChangedLevels(*([round(float(word) * 10) for word in text.split()] for text in (new, old)))
