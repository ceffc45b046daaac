"""Which messages are measurements, and of which sensor."""

import json
from collections import deque
from collections.abc import Iterator
from typing import Any

from firmware_bridge.odin import LineParser
from firmware_bridge.reading import Reading

LARGEST_MESSAGE = 4096
LONGEST_ID = 200
MOST_UNITS = 2000
MOST_WAITING = 5000
LATE = 300  # seconds behind a unit's usual delay, beyond which a message is backlog
STEADY = 30


class Intake:
    """One thread calls `add` and another `due`. `now` is any steady clock."""

    def __init__(self, gateway: str, step: int) -> None:
        self.gateway = gateway
        self.step = step
        self.unreadable = 0
        self._parser = LineParser()
        self._clocks: dict[str, _UnitClock] = {}
        self._waiting: deque[tuple[float, Reading]] = deque(maxlen=MOST_WAITING)
        self._held = self._waiting.copy()

    def add(self, topic: str, payload: bytes, now: float) -> None:
        """Keep the message if it is a fresh measurement made elsewhere."""
        if payload.lstrip()[:1] != b"{":  # such as "online", under a wide subscription
            return
        try:
            if len(payload) > LARGEST_MESSAGE:
                raise ValueError
            text = payload.decode().strip()
            fields = {key.lower(): value for key, value in json.loads(text).items()}
            if not self._is_measurement(fields):
                return
            reading = self._parser.parse(text)
        except (ValueError, RecursionError):
            reading = None
        name = _name(topic, fields, reading.sensor) if reading else ""
        if not (reading and 0 < len(name) <= LONGEST_ID and name.isprintable()):
            self.unreadable += 1
            return
        if reading.time is not None and not self._clock(name).is_fresh(reading.time, now):
            return
        if _is_gateways(fields):
            # It comes just as a step ends: a slight skew would put two in one step and none in the next.
            self._held.append((now + self.step / 4, reading._replace(sensor=name)))
        else:
            self._waiting.append((now, reading._replace(sensor=name)))

    def due(self, now: float) -> Iterator[Reading]:
        for queue in (self._waiting, self._held):
            while queue and queue[0][0] <= now:
                yield queue.popleft()[1]

    def _is_measurement(self, fields: dict[str, Any]) -> bool:
        """What a gateway only passes on is left out too, or two gateways would echo each other for ever."""
        measured = fields.get("source", "measured") == "measured" and not fields.get("inferred")
        return measured and not fields.get("relayed") and fields.get("gateway") != self.gateway

    def _clock(self, name: str) -> "_UnitClock":
        if name not in self._clocks and len(self._clocks) >= MOST_UNITS:
            del self._clocks[next(iter(self._clocks))]
        return self._clocks.setdefault(name, _UnitClock())


def _is_gateways(fields: dict[str, Any]) -> bool:
    return {"gateway", "sensor", "source"} <= fields.keys()


def _name(topic: str, fields: dict[str, Any], unit: str) -> str:
    """Never the sender's word alone: every gateway has a `sensor-1`."""
    if _is_gateways(fields):
        return f"{fields['gateway']}/{fields['sensor']}"
    return topic if not unit or unit in topic.split("/") else f"{topic}/{unit}"


class _UnitClock:
    """A unit's clock may be wrong by any amount, but it shows when old records are sent late."""

    def __init__(self) -> None:
        self.usual = float("inf")  # the delay of a fresh message, the clock's error included
        self.last = (0.0, 0.0)  # the unit's time and the delay, of the message before

    def is_fresh(self, time: float, now: float) -> bool:
        delay, (last_time, last_delay) = now - time, self.last
        self.last = time, delay
        # The same new delay twice, some time apart, is a clock that was set; the same time, one that stands.
        was_set = time - last_time > 0 and abs(delay - last_delay) < min(STEADY, (time - last_time) / 2)
        if delay < self.usual or was_set or time == last_time:
            self.usual = delay
        return delay - self.usual <= LATE
