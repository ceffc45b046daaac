"""Integer arithmetic and buffers. Only the functions that make a buffer allocate."""

from array import array

from agent.core.scales import LARGEST_LOG, LOG_OFFSET, MAX_READING, ONE

_REPEATS = hasattr(array, "__mul__")  # the quickest way to make one, which MicroPython lacks
_INT, _SHORT = array("i", [0]), array("H", [0])


def ints(count: int, value: int = 0) -> "array[int]":
    # Zero bytes in place of the range would leave as much garbage again in a board's heap.
    values = _INT * count if _REPEATS else array("i", range(count))
    if value or not _REPEATS:
        fill(values, value)
    return values


def shorts(count: int) -> "array[int]":
    return _SHORT * count if _REPEATS else array("H", bytes(2 * count))


def fill(values: "array[int]", value: int) -> None:
    for i in range(len(values)):
        values[i] = value


def copy(source: "array[int]", start: int, target: "array[int]", to: int, count: int) -> None:
    for i in range(count):  # a slice would allocate
        target[to + i] = source[start + i]


def clamp(value: int, lowest: int, highest: int) -> int:
    return lowest if value < lowest else highest if value > highest else value


def isqrt(value: int) -> int:
    root = 0
    bit = 1 << 14
    while bit:
        root += bit if (root + bit) * (root + bit) <= value else 0
        bit >>= 1
    return root


def _octave() -> "array[int]":
    """log2(1 + i/64) for i from 0 to 64. Squaring a number doubles its log, which gives one bit at a time."""
    table = ints(65, ONE)
    for i in range(64):
        value = (64 + i) << 8
        log = 0
        for _ in range(13):
            value = (value * value + (1 << 13)) >> 14
            log = 2 * log + (value >> 15)
            value >>= value >> 15
        table[i] = (log + 1) >> 1
    return table


_OCTAVE = _octave()


def log2(value: int) -> int:
    """Of a positive integer, in units of 1/ONE."""
    whole = 0
    while value >> whole > 15:
        whole += 4
    while value >> whole > 1:
        whole += 1
    fraction = (value << (14 - whole) if whole < 14 else value >> (whole - 14)) - (1 << 14)
    below = _OCTAVE[fraction >> 8]
    return whole * ONE + below + (((_OCTAVE[(fraction >> 8) + 1] - below) * (fraction & 255) + 128) >> 8)


def ln(log: int) -> int:
    """A log2 as a natural logarithm, in sixteenths."""
    return (log >> 2) * 11357 >> 20  # 16 × ln 2 is 11357/1024


def log_of(reading: int) -> int:
    return log2(reading + LOG_OFFSET)


def reading_of(log: int) -> int:
    """The inverse of log_of, held to the range of readings."""
    log = clamp(log, 0, LARGEST_LOG - 1)
    rest = log % ONE
    i = 0
    stride = 32
    while stride:
        if _OCTAVE[i + stride] <= rest:
            i += stride
        stride >>= 1
    mantissa = ((64 + i) << 7) + ((rest - _OCTAVE[i]) << 7) // (_OCTAVE[i + 1] - _OCTAVE[i])
    return clamp((((mantissa << (log // ONE)) + (1 << 12)) >> 13) - LOG_OFFSET, 0, MAX_READING)


def _day() -> "array[int]":
    table = ints(288)
    for i in range(144):  # two parabolas are close enough to a sine
        table[i] = i * (144 - i) * ONE // (72 * 72)
        table[144 + i] = -table[i]
    return table


_DAY = _day()


def wave(minute: int) -> int:
    """About ONE × the sine of the time of day."""
    return _DAY[minute // 5 % 288]
