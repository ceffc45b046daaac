"""Plantower frames as readings, and the other way round for the emulator."""

import struct
from collections.abc import Sequence

from firmware_bridge.frames import PMS5003, PMS5003ST, FrameDecoder
from firmware_bridge.reading import Reading


class PlantowerDecoder:
    def __init__(self) -> None:
        self.frames = FrameDecoder()

    @property
    def damaged(self) -> int:
        return self.frames.damaged

    def feed(self, data: bytes) -> list[Reading]:
        readings = []
        at = 0
        while (at := self.frames.scan(data, at)) >= 0:
            readings.append(Reading("", float(self.frames.pm25), _values(self.frames)))
        return readings


def _values(frame: FrameDecoder) -> dict[str, float]:
    values: dict[str, float] = {
        "pm1": frame.pm1,
        "pm10": frame.pm10,
        "pm1_cf1": frame.pm1_cf1,
        "pm25_cf1": frame.pm25_cf1,
        "pm10_cf1": frame.pm10_cf1,
    }
    if climate := _climate_word(frame):
        values["temperature"] = ((frame.word(climate) ^ 0x8000) - 0x8000) / 10  # signed
        values["humidity"] = frame.word(climate + 1) / 10
    return values


def _climate_word(frame: FrameDecoder) -> int:
    """Where the frame has its temperature, with humidity after it; 0 if it has none."""
    if frame.length == PMS5003ST:
        return 13
    # A PMS5003T sends them in place of a PMS5003's last two particle counts and has no mark of its own.
    # Counts are cumulative, so word 11 (above 10 µm) can exceed word 9 (above 2.5 µm) only as humidity.
    if frame.length == PMS5003 and frame.word(9) + 50 < frame.word(11) <= 1000:
        return 10
    return 0


def encode(words: Sequence[int], length: int = PMS5003) -> bytes:
    """A frame that starts with these data words; the rest are zero."""
    body = struct.pack(f">2sH{len(words)}H", b"BM", length, *words).ljust(length + 2, b"\0")
    return body + sum(body).to_bytes(2)
