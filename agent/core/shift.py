"""Change detection without labels, and the sizing of its window (DVFDTc and SWDA)."""

from agent.core.checkpoint import Transfer
from agent.core.fixed import clamp
from agent.core.scales import ABSENT, ONE
from agent.core.window import Window

SMALLEST = 16  # rows
MOST_ARRIVALS = 1 << 16


class Shift:
    """Each time `size` rows have passed, compares the first third of them with the last, feature by feature
    from `first` on. The threshold adjusts itself until about one comparison in ten is a change. A change
    shrinks the window and calm lets it grow, up to the Window's size."""

    def __init__(self, window: Window, first: int, size: int) -> None:
        self.window = window
        self.first = first
        self.largest = min(2 * size, window.size)
        self.size = clamp(size, SMALLEST, self.largest)
        self.rows = 0
        self.threshold = 0  # none yet
        self.arrivals = 0  # the forecast of rows per period, in 16ths

    def reset(self) -> None:
        self.rows = 0

    def update(self) -> bool:
        """Call when the Window's newest row is filled. True if the features have changed."""
        self.rows += 1
        if self.rows < self.size:
            return False
        self.rows = 0
        difference = self.difference()
        changed = 0 < self.threshold < difference
        if not self.threshold:
            self.threshold = difference + 1
        else:
            change = (self.threshold >> 3) + 1 if changed else -(self.threshold // 72)
            self.threshold = min(self.threshold + change, ONE)
        self._resize(self.size * 3 >> 2 if changed else self.size + (self.size >> 3))
        return changed

    def note_arrivals(self, rows: int) -> None:
        """For a stream of uneven pace: the rows that came in the last period. The window follows the
        forecast, so that it spans about the same time."""
        before = self.arrivals
        rows = clamp(rows, 1, MOST_ARRIVALS) << 4
        self.arrivals = before + ((rows - before) >> 1) if before else rows
        if before:
            self._resize(self.size * min((self.arrivals << 8) // before, 1024) >> 8)

    def _resize(self, size: int) -> None:
        self.size = clamp(size, SMALLEST, self.largest)

    def difference(self) -> int:
        """From 0 to ONE: how far each feature's mean has moved, as a share of that move plus its spread."""
        rows = self.size // 3
        total = count = 0
        for feature in range(self.first, self.window.features):
            old = self._mean(feature, self.size - rows, rows, ABSENT)
            new = self._mean(feature, 0, rows, ABSENT)
            if old != ABSENT and new != ABSENT:
                moved = abs(new - old) >> 2
                whole = moved + (self._mean(feature, self.size - rows, rows, old) >> 2)
                whole += self._mean(feature, 0, rows, new) >> 2
                total += moved * ONE // (whole + 1) if whole < 1 << 17 else moved // (whole >> 12)
                count += 1
        return min(total // count, ONE) if count else 0

    def _mean(self, feature: int, youngest: int, rows: int, around: int) -> int:
        """Of the feature, or of its distance from `around`. A running mean, since a sum could overflow."""
        mean = count = 0
        for age in range(youngest, youngest + rows):
            value = self.window.values[self.window.start(age) + feature]
            if value != ABSENT:
                count += 1
                mean += ((value if around == ABSENT else abs(value - around)) - mean) // count
        return mean if count else ABSENT

    def transfer(self, io: Transfer) -> None:
        self.size = io.number(self.size, SMALLEST, self.largest)
        self.rows = io.number(self.rows, 0, self.largest)
        self.threshold = io.number(self.threshold, 0, ONE + 1)
        self.arrivals = io.number(self.arrivals, 0, MOST_ARRIVALS << 4)
