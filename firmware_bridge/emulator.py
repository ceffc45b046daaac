"""Sensors that speak the real protocols on pseudo-terminals."""

import contextlib
import json
import os
import tty
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from firmware_bridge import frames
from firmware_bridge.plantower import encode
from firmware_bridge.town import Minute, Site

PLANTOWERS = {"pms5003": frames.PMS5003, "pms3003": frames.PMS3003, "pms5003st": frames.PMS5003ST}
MODELS = ("pms5003", "odin-sd", "pms3003", "odin-json", "pms5003st")


def message(model: str, pm25: int, time: float = 0, unit: str = "ODINSD0001") -> bytes:
    """What a sensor of this model sends for one reading. The fields beside PM2.5 are plausible filler."""
    pm1, pm10 = pm25 * 2 // 3, pm25 * 9 // 8
    if model in PLANTOWERS:
        factory = [max(value, value * 3 // 2 - 15) for value in (pm1, pm25, pm10)]  # CF=1 is higher in smoke
        climate = [0] * 7 + [65, 810] if model == "pms5003st" else []
        return encode(
            [min(word, 0xFFFF) for word in (*factory, pm1, pm25, pm10, *climate)], PLANTOWERS[model]
        )
    stamp = f"{datetime.fromtimestamp(time, UTC):%Y/%m/%d;%H:%M:%S}"
    if model == "odin-sd":
        dust = f"{pm1};{pm25};{pm10}"
        return f"20;{dust};{dust};0;29655;7;69;6.50;81.00;90549;{unit};{stamp}\r\n".encode()
    record = {"PM1": pm1, "PM2.5": pm25, "PM10": pm10, "Temperature": 6.5, "RH": 81.0, "recordtime": stamp}
    return json.dumps(record).encode() + b"\r\n"


class Wire:
    """The sensor's end of a pseudo-terminal. The other end is behind the symlink `path`, as with udev."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._fds: tuple[int, ...] = ()
        self.plug()

    def plug(self) -> None:
        """Appear as a new device behind the same name."""
        self._fds = _, device = os.openpty()
        tty.setraw(device)
        os.set_blocking(self._fds[0], False)
        self.path.unlink(missing_ok=True)
        self.path.symlink_to(os.ttyname(device))

    def unplug(self) -> None:
        self.path.unlink(missing_ok=True)
        for fd in self._fds:
            os.close(fd)
        self._fds = ()

    def send(self, data: bytes) -> int:
        """Returns the bytes sent. As on a real wire, what nobody has room for is lost."""
        with contextlib.suppress(BlockingIOError):
            return os.write(self._fds[0], data) if self._fds else 0
        return 0

    def receive(self) -> bytes:
        with contextlib.suppress(BlockingIOError):
            return os.read(self._fds[0], 4096) if self._fds else b""
        return b""


class EmulatedSensor(Wire):
    """Obeys sleep and wake if its model does."""

    def __init__(self, path: Path, model: str = "pms5003", unit: str = "ODINSD0001") -> None:
        super().__init__(path)
        self.model = model
        self.unit = unit
        self.asleep = False

    def report(self, pm25: int, time: float = 0) -> int:
        """Send a reading, unless asleep. Returns the bytes sent."""
        if self.model in ("pms5003", "pms5003st") and (commands := self.receive()):
            self.asleep = commands.endswith(frames.SLEEP)
            if self.asleep:
                return self.send(encode([0xE400], frames.REPLY))
        return 0 if self.asleep else self.send(message(self.model, pm25, time, self.unit))


class Emulator:
    """A town's sensors, of the given models in turn, as devices named after the sites in `folder`."""

    def __init__(self, sites: Sequence[Site], folder: Path, models: Sequence[str] = MODELS) -> None:
        self.sensors = [
            EmulatedSensor(folder / site.name, models[index % len(models)], f"ODINSD{index + 1:04}")
            for index, site in enumerate(sites)
        ]

    def play(self, minute: Minute, time: float) -> int:
        """Have each working sensor send its reading. Returns the bytes sent."""
        pairs = zip(self.sensors, minute.readings, strict=True)
        return sum(sensor.report(pm25, time) for sensor, pm25 in pairs if pm25 is not None)

    def close(self) -> None:
        for sensor in self.sensors:
            sensor.unplug()
