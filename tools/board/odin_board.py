"""Plantowers on a microcontroller's UARTs in; a line of JSON for each sensor and minute out.

Once the sensors are added, nothing is allocated from byte in to line out.
"""

import json
import time

from agent.core.fixed import ints
from agent.core.network import Network
from agent.core.options import Options
from agent.core.scales import COLUMNS, FLAGS, INFERRED, MAX_READING, MISSING, set_aside
from firmware_bridge.frames import FrameDecoder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SMALL = Options(neighbours=3, models=2, alternatives=1, leaves=1, window=32)
MINUTE = 60_000  # ms
WARMUP = 30_000  # the fans start with the board
MOST_FRAMES = 10_000  # in one mean, so that their sum stays under 2**30
OUT_OF_RANGE = set_aside("range")
CELL = 9  # characters: "runaway" with its quotes is the longest
FLAG_TEXTS = [json.dumps(flag or None).encode() for flag in FLAGS]
FIELDS = ("pm25", "estimate", "low", "high", "flag")
# Positions in FIELDS, and in the core's COLUMNS. Packaging writes the numbers in, so they cost no heap.
PM25_CELL, ESTIMATE_CELL, LOW_CELL, HIGH_CELL, FLAG_CELL = range(5)
PM25, LEVEL, SOURCE, LOW, HIGH, MODEL, FLAG = range(7)


class Channel:
    """One sensor: its UART, the minute's sum, and its line. Each value has a cell of fixed width."""

    def __init__(self, name: str, uart: "Any") -> None:
        self.uart = uart
        self.frames = FrameDecoder()
        self.total = self.count = 0
        self.otherwise = MISSING  # the minute's reading if no frame counts
        self.line = bytearray(b'{"id":' + json.dumps(name).encode())
        self.ends = []
        for field in FIELDS:
            self.line.extend(f',"{field}":{" " * CELL}'.encode())
            self.ends.append(len(self.line))
        self.line.extend(b"}\n")

    def drain(self, chunk: bytearray) -> None:
        while size := self.uart.readinto(chunk):
            for i in range(size):
                if not self.frames.push(chunk[i]):
                    continue
                if self.frames.pm25 * 10 > MAX_READING:
                    self.otherwise = OUT_OF_RANGE
                elif self.count < MOST_FRAMES:
                    self.total += self.frames.pm25 * 10
                    self.count += 1

    def take_mean(self) -> int:
        reading = self.total // self.count if self.count else self.otherwise
        self.total = self.count = 0
        self.otherwise = MISSING
        return reading

    def put_text(self, field: int, text: bytes) -> None:
        for back in range(1, CELL + 1):
            self.line[self.ends[field] - back] = text[-back] if back <= len(text) else 0x20

    def put_tenths(self, field: int, value: int) -> None:
        self.put_text(field, b"null" if value < 0 else b"0.0")
        at = self.ends[field] - 1
        while value > 0:
            self.line[at] = 0x30 + value % 10
            value //= 10
            at -= 2 if self.line[at - 1] == 0x2E else 1  # over the point


class Board:
    """`output` is a stream of bytes, and `now` a `time.ticks_ms()`."""

    def __init__(self, output: "Any", now: int, options: Options = SMALL) -> None:
        self.network = Network([], options)
        self.channels: list[Channel] = []
        self.output = output
        self.readings = ints(0)
        self.chunk = bytearray(64)
        self.due = time.ticks_add(now, WARMUP)  # type: ignore[attr-defined]
        self.minute = -1  # counted from power-up: the models need the day's rhythm, not the time

    def add(self, name: str, uart: "Any") -> None:
        """Reading from the `uart` must not block."""
        self.network.add(name)
        self.channels.append(Channel(name, uart))
        self.readings.append(MISSING)

    def turn(self, now: int) -> None:
        """Call several times a second."""
        for channel in self.channels:
            channel.drain(self.chunk)
        if time.ticks_diff(now, self.due) < 0:  # type: ignore[attr-defined]
            return
        self.due = time.ticks_add(self.due, MINUTE)  # type: ignore[attr-defined]
        for i in range(len(self.channels)):
            self.readings[i] = self.channels[i].take_mean()
        if self.minute >= 0:
            self.network.step(self.readings, self.minute)
            for i in range(len(self.channels)):
                self._print(self.channels[i], self.readings[i], i * len(COLUMNS))
        self.minute = (self.minute + 1) % 1440

    def _print(self, channel: Channel, reading: int, at: int) -> None:
        """`pm25` is only ever what the sensor said, so no reader can take an estimate for a measurement."""
        results = self.network.results
        channel.put_tenths(PM25_CELL, reading)
        channel.put_tenths(ESTIMATE_CELL, results[at + PM25] if results[at + SOURCE] == INFERRED else MISSING)
        channel.put_tenths(LOW_CELL, results[at + LOW])
        channel.put_tenths(HIGH_CELL, results[at + HIGH])
        channel.put_text(FLAG_CELL, FLAG_TEXTS[results[at + FLAG]])
        self.output.write(channel.line)
