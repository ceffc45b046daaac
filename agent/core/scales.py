"""The core's units and codes.

Every quantity is an integer inside ±2**30, which MicroPython holds without allocating:

- a *reading* is a concentration in tenths of µg/m³;
- a *log* is log2(reading + LOG_OFFSET), in units of 1/ONE, so that errors are relative;
- a *loss* runs from 0 (right) to FULL_LOSS (as wrong as can be).
"""

ONE = 4096
LOG_OFFSET = 80  # below about 8 µg/m³ a cheap sensor's error stops shrinking with the reading
LARGEST_LOG = 17 * ONE  # a little above that of MAX_READING
FULL_LOSS = 255
LARGEST = (1 << 29) - 1  # of a feature or a step count; the difference of two still fits
ABSENT = -LARGEST - 1  # a missing feature, label or log

MISSING = -1  # a missing reading, and an empty cell of a result
MAX_READING = 100_000
MAX_SENSORS = 1000
MAX_FEATURES = 1024
MAX_CLASSES = 256
AMEND_REACH = 2048  # no event amends history further back than this many steps

COLUMNS = ("pm25", "level", "source", "low", "high", "model", "flag")
SOURCES = ("none", "measured", "inferred")
NONE, MEASURED, INFERRED = range(3)
FLAGS = ("", "range", "corrupt", "warmup", "stuck", "zero", "runaway")
GOOD, RANGE, CORRUPT, WARMUP, STUCK, ZERO, RUNAWAY = range(7)

LEVELS = {"epa2024": (91, 355, 555, 1255, 2255), "epa2012": (121, 355, 555, 1505, 2505)}

# Shared within the core. They stand here because a compiled module's own constants are private to it.
NOBODY = -1  # an empty slot
DOUBTED = -1  # in place of a flag: reported as measured, but no model sees it
WEIGHT_ONE = 1 << 20  # a weight of 1 in a linear model
LARGEST_INPUT = 3 * ONE  # of a linear model: a factor of eight
WATCHED = 4  # the features that a linear tree may split on
DEPARTURES = 10  # where the neighbours' features start
AGES = 8  # classes of a gap's age: 1, 2 to 3, 4 to 7, and so on; the last is 128 and more
BINS = 16  # of a histogram
MOST_ROWS = 16_000  # a leaf halves its counts here, so that n·log2(n) stays in range
CATCH_UP = 12  # old rows that a model may learn in one step
BELOW, ABOVE = range(2)  # the ends of an interval


def set_aside(flag: str) -> int:
    """The code to pass in place of a reading that must not be used. Its row will carry the flag."""
    if flag not in FLAGS:
        raise ValueError(f"there is no flag {flag!r}")
    return MISSING - FLAGS.index(flag)
