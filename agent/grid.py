"""From readings to steps: the rules that live running and the batch commands share.

Each function takes plain numbers or numpy arrays alike. That is why they are written as arithmetic,
without branches, and why this module does not import numpy.
"""

from typing import Any, TypeVar

from agent.core import MAX_READING, MISSING, set_aside

N = TypeVar("N", bound=Any)  # a number, or an array of them

DAY = 86400  # seconds
MILLI = 1000  # readings are summed as whole thousandths of a µg/m³, so the order of a sum does not matter
HIGHEST = MAX_READING / 10  # µg/m³
NO_VALUE = -999  # what an ODIN writes in place of a reading
FRAME_HEADER = 0x424D  # 16973: the start of a Plantower frame, read as data
RANGE = set_aside("range")
CORRUPT = set_aside("corrupt")


def nearest_step(time: N, step: int) -> N:
    """The number of the grid point nearest to `time`, counted from 1970. Half-way goes to the later one."""
    number: N = (time * 2 + step) // (2 * step)
    return number


def minute_of_day(seconds: N) -> N:
    minute: N = seconds % DAY // 60
    return minute


def is_missing(raw: Any) -> Any:
    """Whether a value stands for no reading at all: NaN or -999."""
    return (raw != raw) | (raw == NO_VALUE)


def calibrate(raw: N, slope: Any = 1.0, offset: Any = 0.0) -> N:
    """Apply a linear calibration. A negative offset does not take clean air below zero."""
    value = raw * slope + offset
    floored: N = value * (value > 0)
    return floored


def check(raw: Any, value: Any) -> Any:
    """0 for a usable reading, else the core's code for why it is set aside. `value` is `raw` calibrated."""
    corrupt = raw == FRAME_HEADER
    outside = (raw < 0) | (raw > HIGHEST) | (value > HIGHEST)
    return outside * RANGE + corrupt * (CORRUPT - RANGE)


def thousandths(value: N) -> N:
    """Round to whole thousandths, so that the float nearest to 12.1 counts as 12.1. Cast the result."""
    whole: N = (value * MILLI + 0.5) // 1
    return whole


def step_reading(total: N, count: Any, aside: Any = MISSING) -> N:
    """What the core is given for one sensor and step: the mean in tenths, truncated.

    `total` is the sum of the `count` usable readings, in thousandths. If there were none the result is
    `aside`: the lowest code among the readings that were set aside, or MISSING.
    """
    empty = count == 0
    reading: N = total // ((count + empty) * (MILLI // 10)) + empty * aside
    return reading
