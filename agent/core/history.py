"""Model history: what happened to a learner's models, as events that are never edited."""

from agent.core.checkpoint import Transfer
from agent.core.fixed import ints
from agent.core.scales import AMEND_REACH, LARGEST

KINDS = ("drift", "switch", "new", "evict", "repair")
DETAILS = ("", "false_positive", "false_negative", "concept", "data")
DRIFT, SWITCH, NEW, EVICT, REPAIR = range(5)
PLAIN, FALSE_POSITIVE, FALSE_NEGATIVE, CONCEPT, DATA = range(5)

CAPACITY = 32
FIELDS = 6


class Event:
    """ "new", "switch" and "repair" make `model` the active one from step `since` on, in place of `previous`.
    "drift" names the model that was active, and "evict" the one that was dropped. The `detail` of a
    drift is "concept" if predictions got worse, and "data" if only the features changed."""

    def __init__(
        self, step: int, since: int, sensor: str, kind: str, model: int, previous: int, detail: str = ""
    ) -> None:
        self.step = step
        self.since = since
        self.sensor = sensor
        self.kind = kind
        self.model = model
        self.previous = previous
        self.detail = detail

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Event) and self.__dict__ == other.__dict__

    def __repr__(self) -> str:
        return "Event(" + ", ".join(f"{name}={value!r}" for name, value in self.__dict__.items()) + ")"


class History:
    """Holds events until they are taken. If nobody takes them, the oldest make room and are counted."""

    def __init__(self) -> None:
        self.ring = ints(CAPACITY * FIELDS)
        self.first = 0
        self.count = 0
        self.lost = 0

    def add(self, step: int, since: int, kind: int, model: int, previous: int, detail: int) -> None:
        if self.count == CAPACITY:
            self.first = (self.first + 1) % CAPACITY
            self.count -= 1
            self.lost = min(self.lost + 1, LARGEST)
        at = (self.first + self.count) % CAPACITY * FIELDS
        self.count += 1
        self.ring[at] = step
        self.ring[at + 1] = min((step - since) & LARGEST, AMEND_REACH)
        self.ring[at + 2] = kind
        self.ring[at + 3] = model
        self.ring[at + 4] = previous
        self.ring[at + 5] = detail

    def take(self, sensor: str, offset: int = 0) -> "list[Event]":
        events = []
        while self.count:
            step, back, kind, model, previous, detail = [
                self.ring[self.first * FIELDS + i] for i in range(FIELDS)
            ]
            now = offset + step
            events.append(Event(now, now - back, sensor, KINDS[kind], model, previous, DETAILS[detail]))
            self.first = (self.first + 1) % CAPACITY
            self.count -= 1
        return events

    def transfer(self, io: Transfer) -> None:
        io.ints(self.ring, -1)
        self.first = io.number(self.first, 0, CAPACITY - 1)
        self.count = io.number(self.count, 0, CAPACITY)
        self.lost = io.number(self.lost, 0, LARGEST)
        for event in range(CAPACITY):
            at = event * FIELDS
            io.require(self.ring[at + 2] < len(KINDS) and self.ring[at + 5] < len(DETAILS))
