"""Repair's two tests of one alternative model against the active one."""

from array import array

from agent.core.adwin import Adwin
from agent.core.checkpoint import Transfer
from agent.core.fixed import isqrt
from agent.core.recipe import Recipe
from agent.core.scales import FULL_LOSS, NOBODY

FEWEST_ROWS = 32  # from here on, Student's t is close to the normal distribution
FIRST_ROWS = 24  # before which no trial rests
COMEBACK = 700  # a lead of three rows, with which one that was behind starts again
EVERY = 8  # rows between t-tests
MOST_ROWS = 4096

# The chance, in thousandths, that a standard normal value exceeds 0, 0.25, 0.5 and so on.
_TAIL = array("i", [500, 401, 309, 227, 159, 106, 67, 40, 23, 12, 6, 3, 1, 1, 0, 0])


def _p_value(rows: int, total: int, squares: int) -> int:
    """Of a one-tailed paired t-test that the mean is above zero, in thousandths."""
    size = abs(total)
    deviation = isqrt(max(squares - (size * 16 // rows) * (size >> 4), 0)) + 1  # of the total
    t = min(size * 64 // deviation, 14 * 16)  # in 64ths
    tail = _TAIL[t >> 4] + (_TAIL[(t >> 4) + 1] - _TAIL[t >> 4]) * (t & 15) // 16
    return tail if total > 0 else 1000 - tail


class Trial:
    """Follows the alternative's advantage, row by row: the active model's loss less its own.

    Both models face the same labels, so this is their difference in kappa up to a factor, which neither
    test depends on. The t-test catches a steady advantage, and ADWIN one that sets in part of the way.
    """

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.adwin = Adwin(500, 16)
        self.begin(NOBODY)

    def begin(self, slot: int) -> None:
        self.slot = slot
        self.rows = 0
        self.total = 0
        self.squares = 0
        self.tests = 0
        self.p_values = 0  # their sum
        self.risen = False
        self.lead = 0  # Page's cumulative sum of the advantage beyond the margin
        self.adwin.reset()

    def awake(self) -> bool:
        """Whether it is worth every row. Only past rows decide, so the tests see a fair sample."""
        return self.rows < FIRST_ROWS or self.lead >= FULL_LOSS

    def update(self, advantage: int) -> bool:
        """True once the alternative has proved the better model."""
        if self.recipe.resting and self.total < 0 and self.lead > COMEBACK:
            self.begin(self.slot)  # ADWIN has seen too few of the earlier rows to tell them from these
        if self.rows >= MOST_ROWS:
            return False
        self.rows += 1
        self.total += advantage
        self.squares += advantage * advantage
        self.lead = max(self.lead + advantage - self.recipe.margin, 0)
        if self.adwin.update((advantage + FULL_LOSS) >> 1):
            self.risen = True
        if self.rows % EVERY or self.rows < FEWEST_ROWS:
            return False
        self.tests += 1
        self.p_values += _p_value(self.rows, self.total, self.squares)
        steady = self.p_values < self.recipe.significance * self.tests
        sudden = self.risen and 2 * self.adwin.total > FULL_LOSS * self.adwin.width
        return (steady or sudden) and self.lead > self.recipe.evidence

    def transfer(self, io: Transfer, slots: int) -> None:
        self.slot = io.number(self.slot, NOBODY, slots - 1)
        self.rows = io.number(self.rows, 0, MOST_ROWS)
        self.total = io.number(self.total, -FULL_LOSS * self.rows, FULL_LOSS * self.rows)
        self.squares = io.number(self.squares, 0, FULL_LOSS * FULL_LOSS * self.rows)
        self.tests = io.number(self.tests, 0, self.rows)
        self.p_values = io.number(self.p_values, 0, 1000 * self.tests)
        self.risen = io.flag(self.risen)
        self.lead = io.number(self.lead, 0, FULL_LOSS * self.rows)
        self.adwin.transfer(io)
