import selectors
import time

import pytest

from firmware_bridge.emulator import Wire
from firmware_bridge.port import Port, PortSpec


class Bench:
    """Ports on one selector, with a clock that moves only when the test says so."""

    def __init__(self, folder):
        self.folder = folder
        self.selector = selectors.DefaultSelector()
        self.now = 1000.0
        self.ports, self.wires, self.readings = [], [], []

    def wire(self, kind=Wire, **options):
        self.wires.append(kind(self.folder / f"tty{len(self.wires)}", **options))
        return self.wires[-1]

    def port(self, device, **options):
        self.ports.append(Port(PortSpec(str(device), **options), self.selector))
        self.ports[-1].tick(self.now)
        return self.ports[-1]

    def pair(self, name="a", **options):
        wire = self.wire()
        return wire, self.port(wire.path, name=name, **options)

    def turn(self, timeout=0):
        for port in self.ports:
            port.tick(self.now)
        for key, _ in self.selector.select(timeout):
            self.readings += key.data.read(self.now)

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            self.turn(0.01)

    def send(self, wire, port, data):
        """Send it all and wait until the port has it. Returns the PM2.5 values that it gave."""
        before, goal = len(self.readings), port.received + len(data)
        while data := data[wire.send(data) :]:
            self.turn(0.01)
        self.until(lambda: port.received >= goal)
        return [reading.pm25 for reading in self.readings[before:]]

    def wait(self, seconds):
        for _ in range(seconds):
            self.now += 1
            self.turn()


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    yield bench
    for port in bench.ports:
        port.close()
    for wire in bench.wires:
        wire.unplug()
    bench.selector.close()
