# cython: boundscheck=False
"""ADWIN (Bifet and Gavaldà, 2007) on an exponential histogram of fixed size."""

from agent.core.checkpoint import Transfer
from agent.core.detector import Detector
from agent.core.fixed import fill, ints, ln, log2
from agent.core.scales import FULL_LOSS, ONE

LEVELS = 11  # a bucket of level n holds 2**n values: some 10,000 in all, whose squares sum to under 2**30
BUCKETS = 6  # room in one level; the sixth bucket makes the two oldest merge
SHORTEST = 5  # values on each side of a cut


class Adwin(Detector):
    """Keeps the longest recent window in which no older part differs from the newer part.

    `odds` is 1/δ. The window is scanned once in `period` values. Buckets hold exact sums of values and of
    squares, so merging them loses nothing.

    >>> adwin = Adwin()
    >>> [i for i in range(400) if adwin.update(255 if i >= 300 else 0)][0]
    311
    """

    def __init__(self, odds: int = 500, period: int = 8) -> None:
        self.log_odds = log2(odds)
        self.period = period
        self.sums = ints(LEVELS * BUCKETS)  # within a level the oldest bucket comes first
        self.squares = ints(LEVELS * BUCKETS)
        self.used = ints(LEVELS)
        self.width = 0
        self.total = 0
        self.total_squares = 0
        self.waited = 0

    def reset(self) -> None:
        fill(self.used, 0)
        self.width = self.total = self.total_squares = self.waited = 0

    def update(self, loss: int) -> bool:
        self._insert(loss)
        self.waited += 1
        if self.waited < self.period:
            return False
        self.waited = 0
        first = change = self.change()
        while change:
            self._drop_oldest()
            change = self.change()
        return first > 0

    def _insert(self, value: int) -> None:
        square = value * value
        self.width += 1
        self.total += value
        self.total_squares += square
        for level in range(LEVELS):
            at = level * BUCKETS
            self.sums[at + self.used[level]] = value
            self.squares[at + self.used[level]] = square
            self.used[level] += 1
            if self.used[level] < BUCKETS:
                return
            if level < LEVELS - 1:
                value = self.sums[at] + self.sums[at + 1]
                square = self.squares[at] + self.squares[at + 1]
                self._remove(level, 2)
        self._drop_oldest()

    def _remove(self, level: int, count: int) -> None:
        self.used[level] -= count
        for at in range(level * BUCKETS, (level + 1) * BUCKETS - count):
            self.sums[at] = self.sums[at + count]
            self.squares[at] = self.squares[at + count]

    def _drop_oldest(self) -> None:
        level = LEVELS - 1
        while not self.used[level]:
            level -= 1
        self.width -= 1 << level
        self.total -= self.sums[level * BUCKETS]
        self.total_squares -= self.squares[level * BUCKETS]
        self._remove(level, 1)

    def change(self) -> int:
        """At the newest bucket boundary that cuts the window: the rise in the mean, in sixteenths. Else 0.

        A boundary cuts when the means differ by more than sqrt(2·v·d/h) + 2·R·d/(3·h). Here v is the
        variance, R the range, h = n0·n1/(n0 + n1), and d = ln(2·ln(n)/δ).
        """
        width = self.width
        if width < 2 * SHORTEST:
            return 0
        mean = self.total * 16 // width
        variance = max(self.total_squares // width + 1 - (mean * mean >> 8), 0)
        d = ln(log2(2 * ln(log2(width))) - 4 * ONE + self.log_odds)
        spread = 128 * variance * d
        reach = 32 * FULL_LOSS * d // 3
        newer = 0
        newer_sum = 0
        for level in range(LEVELS):
            for back in range(self.used[level]):
                newer += 1 << level
                newer_sum += self.sums[level * BUCKETS + self.used[level] - 1 - back]
                older = width - newer
                if newer < SHORTEST or older < SHORTEST:
                    continue
                # Most boundaries fail a milder test that needs no division: both sides times h, and h
                # taken as half the shorter side, with room for every rounding.
                excess = ((abs(16 * newer_sum - mean * newer) + 5 * newer - (reach >> 4)) >> 9) + 2
                if max(excess, 0) * excess < (spread >> 15) * min(newer, older) >> 6:
                    continue
                rise = newer_sum * 16 // newer - (self.total - newer_sum) * 16 // older
                h = newer * older * 16 // width
                excess = abs(rise) - reach // h
                if excess > 0 and excess * excess > spread // h * 4:
                    return rise
        return 0

    def transfer(self, io: Transfer) -> None:
        io.ints(self.sums, 0)
        io.ints(self.squares, 0)
        io.ints(self.used, 0, BUCKETS - 1)
        self.waited = io.number(self.waited, 0, self.period)
        self.width = self.total = self.total_squares = 0
        for level in range(LEVELS):
            for at in range(level * BUCKETS, level * BUCKETS + self.used[level]):
                io.require(self.sums[at] <= FULL_LOSS << level)
                io.require(self.squares[at] <= FULL_LOSS * self.sums[at])
                self.width += 1 << level
                self.total += self.sums[at]
                self.total_squares += self.squares[at]
