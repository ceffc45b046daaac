"""Bytes to readings, in chunks of any size, with the protocol detected."""

from firmware_bridge.odin import Columns, DustError, LineError, LineParser
from firmware_bridge.plantower import PlantowerDecoder
from firmware_bridge.reading import Reading

PROTOCOLS = ("auto", "plantower", "odin")
MAX_LINE = 4096  # bytes; an ODIN's lines have about 130


class LineDecoder:
    def __init__(self, columns: Columns | None = None) -> None:
        self.damaged = 0
        self.refusal = ""  # why this unit cannot be used, once it has shown that
        self.overlong = False  # the present line has passed MAX_LINE and is being dropped
        self._parser = LineParser(columns)
        self._rest = b""
        # A port may open in mid-line, and bare positions cannot tell that a line has lost its start.
        self._skip = bool(self._parser.positions)

    def feed(self, data: bytes) -> list[Reading]:
        *lines, self._rest = (self._rest + data).replace(b"\r", b"\n").split(b"\n")
        readings = []
        for line in lines:
            if self.overlong or len(line) > MAX_LINE:
                self.damaged += 1
            elif line and not self._skip and (reading := self._parse(line)):
                readings.append(reading)
                self.refusal = ""
            self.overlong = self._skip = False
        if len(self._rest) > MAX_LINE:
            self._rest, self.overlong = b"", True
        return readings

    def _parse(self, line: bytes) -> Reading | None:
        try:
            return self._parser.parse(line.decode(errors="replace"))
        except LineError as error:
            self.damaged += 1
            if isinstance(error, DustError):
                self.refusal = str(error)
            return None


class Decoder:
    """Tries both protocols until one gives a reading, then keeps to that one."""

    def __init__(self, protocol: str = "auto", columns: Columns | None = None) -> None:
        self.protocol = protocol
        self.plantower = PlantowerDecoder()
        self.lines = LineDecoder(columns)

    @property
    def damaged(self) -> int:
        """Frames or lines that could not be read."""
        return self.lines.damaged if self.protocol == "odin" else self.plantower.damaged

    def feed(self, data: bytes) -> list[Reading]:
        if self.protocol != "odin":
            readings = self.plantower.feed(data)
            if readings or self.protocol == "plantower":
                self.protocol = "plantower"
                return readings
        if readings := self.lines.feed(data):
            self.protocol = "odin"
        return readings
