"""Raw bytes from a port with the time they arrived, as text that survives being cut off.

    odin-capture 1 {"sensor": "ttyUSB0", "protocol": "auto", "columns": {}}
    1800000000.250 424d001c0005...
    1800000009.000 -

A dash says that the port was opened at that time, so decoding starts afresh.
"""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

from firmware_bridge.decoder import PROTOCOLS, Decoder
from firmware_bridge.odin import Columns, check_columns
from firmware_bridge.reading import Reading

MAGIC = "odin-capture "
VERSION = 1


class CaptureError(ValueError):
    """The file cannot be read as a capture."""


class CaptureWriter:
    def __init__(
        self, file: TextIO, sensor: str, protocol: str = "auto", columns: Columns | None = None
    ) -> None:
        self._file = file
        header = {"sensor": sensor, "protocol": protocol, "columns": dict(columns or {})}
        print(f"{MAGIC}{VERSION} {json.dumps(header)}", file=file, flush=True)

    def write(self, time: float, data: bytes) -> None:
        """Record a chunk; an empty one means that the port was opened."""
        print(f"{time:.3f} {data.hex() or '-'}", file=self._file, flush=True)


def read_capture(lines: Iterable[str], skipped: Callable[[int], None]) -> Iterator[tuple[float, Reading]]:
    """Each reading with its arrival time in Unix seconds. `skipped` gets the number of each damaged line."""
    rows = enumerate(lines, 1)
    sensor, protocol, columns = _header(next(rows, (1, ""))[1])
    decoder = Decoder(protocol, columns)
    for line_number, line in rows:
        if not line.strip():
            continue
        try:
            stamp, payload = line.split()
            time, data = float(stamp), b"" if payload == "-" else bytes.fromhex(payload)
        except ValueError:
            time, data = math.nan, b""
        if not 0 <= time < 2**33:
            skipped(line_number)
        elif not data:
            decoder = Decoder(protocol, columns)
        else:
            for reading in decoder.feed(data):
                yield time, reading._replace(sensor=reading.sensor or sensor)
    if decoder.lines.refusal and decoder.protocol != "plantower":
        raise CaptureError(decoder.lines.refusal)


def _header(line: str) -> tuple[str, str, Columns]:
    version, _, text = line.removeprefix(MAGIC).partition(" ")
    if not line.startswith(MAGIC) or not version.isdecimal():
        raise CaptureError(
            "not a capture: `odin-agent listen --capture` starts its files with 'odin-capture'"
        )
    if version != str(VERSION):
        raise CaptureError(f"a capture of format {version[:9]}, from a newer release: upgrade odin-agent")
    try:
        header = json.loads(text)
        sensor, protocol, columns = header["sensor"], header["protocol"], header["columns"]
        check_columns(columns)
        if isinstance(sensor, str) and sensor and protocol in PROTOCOLS:
            return sensor, protocol, columns
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise CaptureError("the capture's first line is damaged")
