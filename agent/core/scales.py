"""The units and codes that the core shares with its callers.

Every quantity is an integer inside ±2**30, which MicroPython holds without allocating:

- a *reading* is a concentration in tenths of µg/m³;
- a *log* is log2(reading + LOG_OFFSET), in units of 1/ONE, so that errors are relative;
- a *loss* runs from 0 (right) to FULL_LOSS (as wrong as can be).
"""

ONE = 4096
LOG_OFFSET = 80  # below about 8 µg/m³ a cheap sensor's error stops shrinking with the reading
FULL_LOSS = 255
LARGEST = (1 << 29) - 1  # of a feature or a step count; the difference of two still fits
ABSENT = -LARGEST - 1  # a missing feature, label or log

MISSING = -1  # a missing reading, and an empty cell of a result
MAX_READING = 100_000
MAX_SENSORS = 1000
AMEND_REACH = 2048  # no event amends history further back than this many steps

COLUMNS = ("pm25", "level", "source", "low", "high", "model", "flag")
SOURCES = ("none", "measured", "inferred")
NONE, MEASURED, INFERRED = range(3)
FLAGS = ("", "range", "corrupt", "warmup", "stuck", "zero", "runaway")
GOOD, RANGE, CORRUPT, WARMUP, STUCK, ZERO, RUNAWAY = range(7)

LEVELS = {"epa2024": (91, 355, 555, 1255, 2255), "epa2012": (121, 355, 555, 1505, 2505)}


def set_aside(flag: str) -> int:
    """The code to pass in place of a reading that must not be used. Its row will carry the flag."""
    return MISSING - FLAGS.index(flag)
