"""CPU time of the decoders and of a port, beside PyPMS, which needs each frame handed to it whole."""

import random
import selectors
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from pms.core import Sensor

from firmware_bridge import frames
from firmware_bridge.decoder import Decoder
from firmware_bridge.emulator import Wire, message
from firmware_bridge.plantower import encode
from firmware_bridge.port import Port, PortSpec
from firmware_bridge.town import Town

COUNT = 20_000


def report(label: str, work: Callable[[bytes], object], inputs: Sequence[bytes], items: int = COUNT) -> None:
    timings = []
    for _ in range(3):
        start = time.process_time()
        for data in inputs:
            work(data)
        timings.append(time.process_time() - start)
    print(f"{label:<44}{min(timings) / items * 1e6:8.2f} µs")


def through_a_port(messages: Sequence[bytes]) -> None:
    with tempfile.TemporaryDirectory() as folder, selectors.DefaultSelector() as selector:
        wire = Wire(Path(folder, "tty"))
        port = Port(PortSpec(str(wire.path), "a"), selector)
        port.tick(0)

        def exchange(data: bytes) -> None:
            wire.send(data)
            selector.select()
            port.read(0)

        report("frame through a pseudo-terminal, both ends", exchange, messages)
        port.close()
        wire.unplug()


def town_minutes(town: Town) -> None:
    sensors = len(town.sites)
    report(f"town of {sensors}, a sensor's minute", lambda _: next(town), [b""] * 3000, 3000 * sensors)


def main() -> None:
    rng = random.Random(0)
    values = [rng.randrange(1, 300) for _ in range(COUNT)]
    plantower = [encode([value] * 6 + [900, 300, 50, 9, 2, 1]) for value in values]
    print("compiled" if not frames.__file__.endswith(".py") else "interpreted")
    report("Plantower frame", Decoder().feed, plantower)
    report("Plantower frame, all in one chunk", Decoder().feed, [b"".join(plantower)])
    report("Plantower frame, PyPMS", Sensor["PMSx003"].decode, plantower)
    for model in ("odin-sd", "odin-json"):
        report(f"{model} line", Decoder().feed, [message(model, value) for value in values])
    report("32 bytes of garbage", Decoder().feed, [rng.randbytes(32) for _ in values])
    through_a_port(plantower)
    for sensors in (9, 200):
        town_minutes(Town(sensors))


if __name__ == "__main__":
    main()
