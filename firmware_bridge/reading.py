"""What every decoder produces."""

from typing import NamedTuple

WARMUP = "warmup"


class Reading(NamedTuple):
    """One measurement as the unit reported it: no range check and no calibration has been applied."""

    sensor: str  # the unit's own id, "" if it sent none; a Port puts the configured name here
    pm25: float | None  # µg/m³; None where the unit marked it missing
    values: dict[str, float]  # whatever else it sent: pm1, pm10, pm25_cf1, temperature, humidity, ...
    time: float | None = None  # the unit's own clock, read as UTC, in Unix seconds
    flag: str = ""  # WARMUP or ""
