"""A serial port that looks after itself: it never blocks, never raises, and comes back when it can.

Times are seconds on any clock that does not jump, passed in by the caller:

    selector = selectors.DefaultSelector()
    ports = [Port(spec, selector) for spec in specs]
    while True:
        for port in ports:
            port.tick(time.monotonic())
        for key, _ in selector.select(1):
            readings = key.data.read(time.monotonic())
"""

import contextlib
import os
import selectors
import termios
from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from firmware_bridge import diagnosis, frames
from firmware_bridge.decoder import Decoder
from firmware_bridge.diagnosis import Problem
from firmware_bridge.links import DeviceLink, UrlLink, connect, is_url
from firmware_bridge.odin import Columns
from firmware_bridge.reading import WARMUP, Reading
from firmware_bridge.sole_unit import SoleUnit

FIRST_RETRY, LAST_RETRY = 0.5, 30.0
WARMUP_SECONDS = 30  # for the fan to settle after a wake, from the data sheet
PATIENCE = 150  # seconds without a reading before that is a problem; an ODIN prints once a minute
CHECK_EVERY = 5  # seconds between looks at a quiet port; a Plantower is never quiet that long
DEAD_URL = 900  # a network peer that lost power sends no goodbye, so this much silence reconnects
MAX_DRAIN = 1 << 18  # bytes in one read(), so that a flood cannot starve the other ports


class PortSpec(NamedTuple):
    device: str  # a path or a pyserial URL
    name: str = ""  # the sensor on this port; "" lets every unit through under its own id
    units: Mapping[str, str] = MappingProxyType({})  # on a receiver: unit id -> sensor name
    baud: int = 9600
    protocol: str = "auto"
    columns: Columns = MappingProxyType({})
    awake: float = 0  # the sleep cycle in seconds, if asleep > 0; awake must exceed WARMUP_SECONDS
    asleep: float = 0


class Port:
    def __init__(self, spec: PortSpec, selector: selectors.BaseSelector) -> None:
        self.spec = spec
        self.decoder = Decoder(spec.protocol, spec.columns)
        self.received = self.readings = self.opens = 0
        self.tap: Callable[[bytes], None] | None = None  # is given every chunk, and b"" at each opening
        self._selector = selector
        self._link: DeviceLink | UrlLink | None = None
        self._fault: Problem | None = None
        self._due = float("-inf")  # when tick() next has work
        self._retry = FIRST_RETRY
        self._damaged_before = 0
        self._start_afresh(0)

    def _start_afresh(self, now: float) -> None:
        self._damaged_before += self.decoder.damaged
        self.decoder = Decoder(self.spec.protocol, self.spec.columns)
        self.sleeping = False
        self._heard = self._understood = self._turned = now  # latest byte, reading, and sleep or wake
        self._warm = now
        self._sample = b""  # the latest bytes that gave no reading
        self._sole = SoleUnit()
        self._sends_ids = False

    @property
    def damaged(self) -> int:
        """Frames or lines that could not be read."""
        return self._damaged_before + self.decoder.damaged

    @property
    def is_open(self) -> bool:
        return self._link is not None and self._link.connected

    def tick(self, now: float) -> None:
        """Open, reopen and run the sleep cycle. Call it about once a second; it is cheap when idle."""
        if now < self._due:
            return
        if self._link is None:
            self._open(now)
            return
        self._due = now + 1
        if self.spec.asleep and self._takes_commands():
            self._cycle(now)
        if not self.sleeping and now - max(self._heard, self._turned) >= CHECK_EVERY:
            self._check_quiet(self._link, now)

    def read(self, now: float) -> list[Reading]:
        """Drain the port. Call it when the selector reports the key whose `data` is this port."""
        if self._link is None or not (data := self._drain(self._link, now)):
            return []
        self.received += len(data)
        self._heard = now
        if self.tap:
            self.tap(data)
        readings = self.decoder.feed(data)
        if not readings:
            self._sample = (self._sample + data)[-512:]
            return readings
        self.readings += len(readings)
        self._understood, self._sample, self._retry = now, b"", FIRST_RETRY
        flag = WARMUP if now < self._warm and self._takes_commands() else ""
        return [
            Reading(name, r.pm25, r.values, r.time, flag) for r in readings if (name := self._name(r.sensor))
        ]

    def problem(self, now: float, patience: float = PATIENCE) -> Problem | None:
        """What is wrong, if anything. A port gets `patience` seconds to give a reading."""
        if self._fault and not self.is_open:
            return self._fault
        if self._sole.rival:
            return diagnosis.several_units(self._sole.unit, self._sole.rival)
        waited = now - self._understood >= patience and not self.sleeping
        if self._link is None or not (waited or (self.decoder.lines.refusal and self._sample)):
            return None
        if not self.is_open:
            return diagnosis.CONNECTING
        if diagnosis.is_console(self.spec.device):
            return diagnosis.CONSOLE
        if not self._sample or now - self._heard > max(patience, PATIENCE):
            return diagnosis.SILENT
        return diagnosis.unreadable(self._sample, self.decoder, self.spec.baud)

    def close(self) -> None:
        if self._link is not None:
            if self.sleeping:  # whoever listens next should find the sensor talking
                self._send(frames.WAKE)
            self._selector.unregister(self._link.fd)
            self._link.close()
            self._link = None

    def _open(self, now: float) -> None:
        try:
            self._link = connect(self.spec.device, self.spec.baud)
        except (OSError, ValueError, OverflowError, termios.error) as error:
            self._fail(diagnosis.cannot_open(self.spec.device, error), now)
            return
        self._selector.register(self._link.fd, selectors.EVENT_READ, self)
        self.opens += 1
        self._start_afresh(now)
        if self.tap:
            self.tap(b"")
        if self.spec.asleep and self._takes_commands():
            self._wake(now)

    def _fail(self, problem: Problem, now: float) -> None:
        self.close()
        self._fault = problem
        # Looking for a missing device disturbs nothing, so one that is plugged in again is found soon.
        self._due = now + (min(self._retry, 2) if problem.kind == "missing" else self._retry)
        self._retry = min(2 * self._retry, LAST_RETRY)

    def _drain(self, link: DeviceLink | UrlLink, now: float) -> bytes:
        data = b""
        try:
            while len(data) < MAX_DRAIN:
                data += (chunk := os.read(link.fd, 4096))
                if len(chunk) < 1024:
                    break
        except BlockingIOError:
            return data
        except OSError:
            pass
        if not data:  # ready, but with nothing to read: the other end has gone
            refused = None if link.connected else link.error
            self._fail(
                diagnosis.cannot_open(self.spec.device, refused) if refused else diagnosis.UNPLUGGED, now
            )
        return data

    def _check_quiet(self, link: DeviceLink | UrlLink, now: float) -> None:
        if is_url(self.spec.device):
            lost = now - self._heard >= DEAD_URL + self.spec.asleep
        else:  # the name may have passed to another device
            try:
                lost = not os.path.samestat(os.fstat(link.fd), Path(self.spec.device).stat())
            except OSError:
                lost = True
        if lost:
            self._fail(diagnosis.UNPLUGGED, now)
        elif self.spec.asleep and self._takes_commands():
            self._wake(now)  # the last one was lost
        elif self.spec.protocol == "plantower" and not self.decoder.plantower.frames.length:
            self._wake(now)  # it may have been left asleep; once it has spoken, it may just be a slow relay

    def _name(self, unit: str) -> str:
        """The sensor that a unit's readings belong to; "" if none."""
        spec = self.spec
        if not unit:
            # A sensor's id may be only the name on its card, and never be sent.
            if len(spec.units) == 1 and not self._sends_ids:
                return next(iter(spec.units.values()))
            return spec.name or ("" if spec.units else spec.device)
        self._sends_ids = True
        if spec.units or not spec.name:
            return spec.units.get(unit, unit)
        return spec.name if self._sole.accepts(unit) else ""

    def _takes_commands(self) -> bool:
        return self.decoder.protocol != "odin" and self.decoder.plantower.frames.length != frames.PMS3003

    def _cycle(self, now: float) -> None:
        if self.sleeping:
            if now - self._turned >= self.spec.asleep:
                self._understood += now - self._turned
                self._wake(now)
        elif now - self._turned >= self.spec.awake and self._understood >= self._warm:
            self._send(frames.SLEEP)
            self.sleeping, self._turned = True, now

    def _wake(self, now: float) -> None:
        self._send(frames.WAKE)
        self.sleeping, self._turned, self._warm = False, now, now + WARMUP_SECONDS

    def _send(self, command: bytes) -> None:
        if self._link is not None:
            with contextlib.suppress(OSError):  # a dead port shows itself in read()
                os.write(self._link.fd, command)
