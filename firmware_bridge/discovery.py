"""Finds serial ports, gives them names that survive a reboot, and listens to what is on them."""

import contextlib
import os
import re
import selectors
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from firmware_bridge.diagnosis import ROOT, Problem
from firmware_bridge.port import Port, PortSpec
from firmware_bridge.reading import Reading

ODIN_WAIT = 70  # seconds in which a unit that prints once a minute is sure to be heard
KERNEL_NAMES = ("ttyUSB", "ttyACM")  # numbered in the order of plugging in
OTHER_BAUDS = (115200, 57600)
# udev builds a by-id name from maker, model and serial number. Cheap adapters have none, or all the same
# "0001", and the next one to be plugged in would take the name over.
_SERIAL_NUMBER = re.compile(r"_(?=[A-Za-z]*\d)[A-Za-z0-9]{6,}-if\d")


def find_ports(root: Path = ROOT) -> list[str]:
    """USB serial ports and the Pi's own, each under its most stable name."""
    dev = root / "dev"
    usb = sorted(path for prefix in KERNEL_NAMES for path in dev.glob(prefix + "*"))
    by_id, by_path = _links(dev / "serial/by-id"), _links(dev / "serial/by-path")
    devices = {os.path.realpath(path): str(path) for path in usb}
    # A port with no by-id name has lost it to a twin, and nothing shows which one that is.
    twins = any(device not in by_id for device in devices)
    unique = {} if twins else {device: link for device, link in by_id.items() if _SERIAL_NUMBER.search(link)}
    names = devices | by_id | by_path | unique  # the later, the more stable
    return [names[device] for device in devices] + [str(path) for path in dev.glob("serial0")]


def _links(folder: Path) -> dict[str, str]:
    return {os.path.realpath(link): str(link) for link in sorted(folder.glob("*"), reverse=True)}


@dataclass
class Heard:
    """What one port said."""

    spec: PortSpec
    protocol: str = "auto"
    latest: dict[str, Reading] = field(default_factory=dict)  # by sensor name
    damaged: int = 0
    problem: Problem | None = None

    def __str__(self) -> str:
        if self.problem:
            return str(self.problem)
        values = ["missing" if r.pm25 is None else f"{r.pm25:g}" for r in self.latest.values()]
        damage = f", {self.damaged} damaged" if self.damaged else ""
        return f"{self.protocol} at {self.spec.baud} baud, PM2.5 {', '.join(values)}{damage}"


def probe(
    specs: Sequence[PortSpec], seconds: float, clock: Callable[[], float] = time.monotonic
) -> list[Heard]:
    """Listen to all ports at once, until each has shown what it is, `seconds` have passed, or Ctrl-C."""
    with selectors.DefaultSelector() as selector:
        ports = {Port(_without_sleep(spec), selector): Heard(spec) for spec in specs}
        deadline = clock() + seconds
        try:
            with contextlib.suppress(KeyboardInterrupt):
                _listen(ports, selector, deadline, clock)
            for port, heard in ports.items():
                heard.protocol, heard.damaged = port.decoder.protocol, port.damaged
                heard.problem = port.problem(clock(), float("inf") if heard.latest else 0)
        finally:
            for port in ports:
                port.close()
    return list(ports.values())


def _without_sleep(spec: PortSpec) -> PortSpec:
    """A sensor with a sleep cycle is a Plantower, and saying so has it woken if it was left asleep."""
    return spec._replace(asleep=0, protocol="plantower") if spec.asleep else spec


def _listen(
    ports: dict[Port, Heard], selector: selectors.BaseSelector, deadline: float, clock: Callable[[], float]
) -> None:
    while True:
        now = clock()
        for port in ports:
            port.tick(now)
        if now >= deadline or all(_settled(port, heard, now) for port, heard in ports.items()):
            return
        for key, _ in selector.select(0.1):
            ports[key.data].latest |= {reading.sensor: reading for reading in key.data.read(clock())}


def _settled(port: Port, heard: Heard, now: float) -> bool:
    """Whether more listening would tell nothing new."""
    spec = port.spec
    if heard.latest and spec.units:
        return set(spec.units.values()) <= set(heard.latest)
    if heard.latest:  # units that send an id may be one of many behind a receiver
        return bool(spec.name) or spec.device in heard.latest
    return port.problem(now, float("inf")) is not None or port.received > 8192


def identify(devices: Sequence[str], seconds: float) -> list[Heard]:
    """Probe unknown ports, and try other baud rates on those that give garbage."""
    found = {heard.spec.device: heard for heard in probe([PortSpec(device) for device in devices], seconds)}
    for baud in OTHER_BAUDS:
        garbled = [
            device for device, heard in found.items() if heard.problem and heard.problem.kind == "garbage"
        ]
        retries = probe([PortSpec(device, baud=baud) for device in garbled], seconds)
        found |= {heard.spec.device: heard for heard in retries if heard.latest}
    return list(found.values())
