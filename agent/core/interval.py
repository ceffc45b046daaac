"""The 90% interval, and the sensor's report card. Both come from the errors made in rehearsals."""

from array import array

from agent.core.checkpoint import Transfer
from agent.core.fixed import ints, log2
from agent.core.method import age_class
from agent.core.scales import ABOVE, AGES, ONE

WIDEST = 16 * ONE  # times the typical error
LARGEST_ERROR = 3 * ONE
MEMORY = 192  # rehearsed steps
CARD_MEMORY = 1024
LONGEST = 256  # rehearsal; beyond it the interval grows by a fixed share for each doubling of the age
PACE = 24

_START = array("i", [150, 170, 190, 205, 220, 235, 250, 265])  # hundredths, for each class of age


class Interval:
    """Each end lies a multiple of the recent typical error away. There is a multiple for each side and age,
    nudged until one truth in twenty falls beyond it."""

    def __init__(self) -> None:
        self.multiples = ints(2 * AGES)  # in units of 1/ONE
        for i in range(2 * AGES):
            self.multiples[i] = _START[i >> 1] * ONE // 100
        self.lately = ONE << 7  # the mean absolute error over the last 50 steps or so, in logs/256,
        self.usually = ONE << 7  # and over MEMORY
        self.frozen = ONE >> 1  # the typical error when this rehearsal began
        self.rehearsed = 0
        self.error = 0  # the mean absolute error over CARD_MEMORY, in logs/256
        self.covered = 0  # the share of truths inside the interval meanwhile, in units of 2**-20

    def _typical(self) -> int:
        return ((self.lately + self.usually) >> 9) + 8

    def _width(self, side: int, age: int, typical: int) -> int:
        multiple = 0
        for ages in range(age_class(age) + 1):  # never narrower than for a younger gap
            multiple = max(multiple, self.multiples[2 * ages + side])
        if age > LONGEST:
            multiple += multiple * (min(log2(age // LONGEST) >> 8, 64)) >> 8
        return typical * (multiple >> 2) >> 10

    def width(self, side: int, age: int) -> int:
        return self._width(side, age, self._typical())

    def learn(self, age: int, error: int) -> None:
        """`error` is the truth less the estimate."""
        size = min(abs(error), LARGEST_ERROR) << 8
        self.rehearsed = min(self.rehearsed + 1, CARD_MEMORY)
        ages = age_class(age)
        pace = max(PACE * 4 // (ages + 4), 1)
        inside = 1 << 20
        for side in range(2):
            at = 2 * ages + side
            if (error if side == ABOVE else -error) > self._width(side, age, self.frozen):
                self.multiples[at] = min(self.multiples[at] + 19 * pace, WIDEST)
                inside = 0
            else:
                self.multiples[at] = max(self.multiples[at] - pace, ONE >> 2)
        self.lately += (size - self.lately) // min(self.rehearsed + 2, 20)
        self.usually += (size - self.usually) // min(self.rehearsed + 2, MEMORY)
        self.error += (size - self.error) // self.rehearsed
        self.covered += (inside - self.covered) // self.rehearsed

    def freeze(self) -> None:
        self.frozen = self._typical()

    def transfer(self, io: Transfer) -> None:
        io.ints(self.multiples, 0, WIDEST)
        self.lately = io.number(self.lately, 0, LARGEST_ERROR << 8)
        self.usually = io.number(self.usually, 0, LARGEST_ERROR << 8)
        self.frozen = io.number(self.frozen, 0, LARGEST_ERROR + 8)
        self.rehearsed = io.number(self.rehearsed, 0, CARD_MEMORY)
        self.error = io.number(self.error, 0, LARGEST_ERROR << 8)
        self.covered = io.number(self.covered, 0, 1 << 20)
