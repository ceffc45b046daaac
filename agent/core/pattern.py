"""A regime's signature: which sensors read high and which low, at each level of smoke."""

from agent.core.checkpoint import Transfer
from agent.core.fixed import clamp, copy, ints
from agent.core.scales import ABSENT, LARGEST_INPUT, LARGEST_LOG
from agent.core.window import Window

MATURE = 2048  # rows over which a pattern is averaged
STEEPEST = 1 << 16  # a slope of 1
DOUBT = 10_000  # rows × squared levels/256 that it takes to learn half of a slope


class Pattern:
    """A row ends with the level, then a *mark* for each sensor nearby: its log less the level. A pattern is
    a straight line for each mark against the level, since places differ more in smoke than in clean air."""

    def __init__(self, marks: int) -> None:
        self.marks = marks
        self.means = ints(marks)  # in logs/256
        self.slopes = ints(marks)  # in units of 1/STEEPEST
        self.counts = ints(marks)
        self.misses = ints(marks)  # of the row last compared; ABSENT where it says nothing
        self.level = 0  # the mean, in logs/256
        self.spread = 0  # the levels' summed squares about it, in 256ths
        self.rows = 0

    def compare(self, window: Window, at: int) -> None:
        """Fill `misses`. What all marks miss by alike is an error in the level, and is taken out."""
        first = at + window.features - self.marks
        apart = clamp(window.values[first - 1] - (self.level >> 8), -LARGEST_INPUT, LARGEST_INPUT)
        total = count = 0
        for i in range(self.marks):
            mark = window.values[first + i]
            if mark == ABSENT or not self.counts[i]:
                self.misses[i] = ABSENT
            else:
                miss = mark - (self.means[i] >> 8) - (self.slopes[i] * apart >> 16)
                self.misses[i] = miss
                total += miss
                count += 1
        if count:
            total //= count
            for i in range(self.marks):
                if self.misses[i] != ABSENT:
                    self.misses[i] -= total

    def learn(self, window: Window, at: int) -> None:
        """Recursive least squares on the row just compared."""
        first = at + window.features - self.marks
        level = window.values[first - 1]
        apart = clamp(level - (self.level >> 8), -LARGEST_INPUT, LARGEST_INPUT) >> 4 if self.rows else 0
        if self.rows < MATURE:
            self.rows += 1
        else:
            self.spread -= self.spread // MATURE
        self.level += ((level << 8) - self.level) // self.rows
        self.spread += apart * apart >> 8
        gain = (apart << 16) // (self.spread + DOUBT)
        for i in range(self.marks):
            mark = window.values[first + i]
            if mark != ABSENT:
                self.counts[i] = min(self.counts[i] + 1, self.rows)
                self.means[i] += ((mark << 8) - self.means[i]) // self.counts[i]
                if self.misses[i] != ABSENT:
                    slope = self.slopes[i] + ((self.misses[i] * gain + 2048) >> 12)
                    self.slopes[i] = min(max(slope, -STEEPEST), STEEPEST)

    def forget(self, mark: int) -> None:
        self.counts[mark] = self.slopes[mark] = 0

    def copy_from(self, other: "Pattern") -> None:
        copy(other.means, 0, self.means, 0, self.marks)
        copy(other.slopes, 0, self.slopes, 0, self.marks)
        copy(other.counts, 0, self.counts, 0, self.marks)
        self.level = other.level
        self.spread = other.spread
        self.rows = other.rows

    def start_after(self, other: "Pattern") -> None:
        """Begin as `other`, but give way to the first row."""
        self.copy_from(other)
        self.spread = self.rows = 0

    def transfer(self, io: Transfer) -> None:
        io.ints(self.means, -LARGEST_INPUT << 8, LARGEST_INPUT << 8)
        io.ints(self.slopes, -STEEPEST, STEEPEST)
        io.ints(self.counts, 0, MATURE)
        self.level = io.number(self.level, 0, LARGEST_LOG << 8)
        self.spread = io.number(self.spread, 0, 1 << 26)
        self.rows = io.number(self.rows, 0, MATURE)
