# cython: boundscheck=False
"""What the leaves of a tree have seen: for each feature, class counts in bins that fit themselves to it."""

from array import array

from agent.core.checkpoint import Transfer
from agent.core.fixed import copy, ints, log2, shorts
from agent.core.scales import ABSENT, BINS, LARGEST, MOST_ROWS, ONE
from agent.core.window import Window

SETTLED = 32  # rows after which a value far outside the bins counts as an outlier

_LOGS = array("H", [log2(max(count, 1)) for count in range(1025)])


def log_count(count: int) -> int:
    if count <= 1024:
        return _LOGS[count]
    below = _LOGS[count >> 5]
    return 5 * ONE + below + ((_LOGS[(count >> 5) + 1] - below) * (count & 31) >> 5)


def _n_log_n(count: int) -> int:
    return count * log_count(count) >> 2


class Histograms:
    """A value falls in cell `value >> shift`, and a cell in bin `cell % BINS`.

    Each histogram knows its shift and its lowest and highest cell. When those would lie more than BINS
    apart, the shift grows and neighbouring cells merge. So features of any scale need no preparation.
    """

    def __init__(self, leaves: int, features: int, classes: int) -> None:
        self.features = features
        self.classes = classes
        self.counts = shorts(leaves * features * BINS * classes)
        self.cells = ints(leaves * features * 3)  # shift, lowest, highest
        self.totals = ints(leaves * classes)
        self.rows = ints(leaves)
        self.merged = shorts(BINS * classes)
        self.bins = ints(features)  # of the row last located, as places in `counts`:
        self.known = 0  # one for each feature that it has
        self.beyond = False  # whether a value lay beyond a histogram's ends
        # What the last call of `best_split` found: the values that go one way, and each side's classes.
        self.low = 0
        self.high = 0
        self.inside = ints(classes)
        self.whole = ints(classes)

    def clear(self, leaf: int) -> None:
        self.rows[leaf] = 0
        for label in range(self.classes):
            self.totals[leaf * self.classes + label] = 0
        size = self.features * BINS * self.classes
        for at in range(leaf * size, (leaf + 1) * size):
            self.counts[at] = 0
        for histogram in range(leaf * self.features, (leaf + 1) * self.features):
            self.forget_ends(histogram)

    def forget_ends(self, histogram: int) -> None:
        self.cells[3 * histogram] = 0
        self.cells[3 * histogram + 1] = ABSENT + 1  # lowest above highest: empty
        self.cells[3 * histogram + 2] = ABSENT

    def locate(self, leaf: int, window: Window, at: int) -> None:
        """Find the bins of a row, for naive Bayes and `add`. A value beyond the ends takes the end's bin."""
        if not (0 <= leaf < len(self.rows) and 0 <= at <= len(window.values) - self.features):
            raise IndexError("no such leaf or row")
        stride = self.classes
        size = BINS * stride
        mask = BINS - 1
        start = leaf * self.features * size
        cells = 3 * leaf * self.features
        known = beyond = 0
        for feature in range(self.features):
            value = window.values[at + feature]
            if value != ABSENT:
                cell = value >> self.cells[cells]
                if cell < self.cells[cells + 1] or cell > self.cells[cells + 2]:
                    cell = min(max(cell, self.cells[cells + 1]), self.cells[cells + 2])
                    beyond = 1
                self.bins[known] = start + (cell & mask) * stride
                known += 1
            start += size
            cells += 3
        self.known = known
        self.beyond = beyond > 0

    def add(self, leaf: int, window: Window, at: int, label: int) -> None:
        """Count the located row."""
        if self.rows[leaf] >= MOST_ROWS:
            self._halve(leaf)
        self.rows[leaf] += 1
        self.totals[leaf * self.classes + label] += 1
        if self.beyond:
            self._stretch(leaf, window, at)
        for i in range(self.known):
            self.counts[self.bins[i] + label] += 1

    def _stretch(self, leaf: int, window: Window, at: int) -> None:
        """Widen the histograms that the located row lies beyond, and find its bins in them again."""
        known = 0
        for feature in range(self.features):
            histogram = leaf * self.features + feature
            value = window.values[at + feature]
            cell = value >> self.cells[3 * histogram]
            if value == ABSENT:
                continue
            inside = self.cells[3 * histogram + 1] <= cell <= self.cells[3 * histogram + 2]
            if not inside and self._make_room(histogram, cell, self.rows[leaf] > SETTLED):
                cell = value >> self.cells[3 * histogram]
                self.bins[known] = (histogram * BINS + (cell & (BINS - 1))) * self.classes
            known += 1

    def _make_room(self, histogram: int, cell: int, settled: bool) -> bool:
        at = 3 * histogram
        lowest = self.cells[at + 1]
        highest = self.cells[at + 2]
        if lowest > highest:
            lowest = highest = cell
        span = max(highest, cell) - min(lowest, cell)
        if settled and span >= 4 * BINS and highest - lowest > 1:
            return False  # one outlier must not cost the resolution
        shift = 0
        while (max(highest, cell) >> shift) - (min(lowest, cell) >> shift) >= BINS:
            shift += 1
        if shift:
            self._merge(histogram, lowest, highest, shift)
        self.cells[at] += shift
        self.cells[at + 1] = min(lowest, cell) >> shift
        self.cells[at + 2] = max(highest, cell) >> shift
        return True

    def _merge(self, histogram: int, lowest: int, highest: int, shift: int) -> None:
        classes = self.classes
        start = histogram * BINS * classes
        for cell in range(lowest, highest + 1):
            source = start + (cell & (BINS - 1)) * classes
            target = ((cell >> shift) & (BINS - 1)) * classes
            for label in range(classes):
                self.merged[target + label] += self.counts[source + label]
        for i in range(BINS * classes):
            self.counts[start + i] = self.merged[i]
            self.merged[i] = 0

    def _halve(self, leaf: int) -> None:
        size = self.features * BINS * self.classes
        for at in range(leaf * size, (leaf + 1) * size):
            self.counts[at] >>= 1
        self.rows[leaf] = 0
        for at in range(leaf * self.classes, (leaf + 1) * self.classes):
            self.totals[at] >>= 1
            self.rows[leaf] += self.totals[at]

    def best_split(self, leaf: int, feature: int, categorical: bool) -> int:
        """The highest information gain of a test on this feature, in bits/ONE. The test is left in
        `low` and `high`: everything up to a threshold or, for categories, one cell against the rest."""
        histogram = leaf * self.features + feature
        shift = self.cells[3 * histogram]
        lowest = self.cells[3 * histogram + 1]
        highest = self.cells[3 * histogram + 2]
        if highest <= lowest:
            return 0
        self._count(histogram, lowest, highest)
        copy(self.inside, 0, self.whole, 0, self.classes)
        unsplit = least = self._entropy()
        for cell in range(lowest, highest + 1):
            start = (histogram * BINS + (cell & (BINS - 1))) * self.classes
            added = 0
            for label in range(self.classes):
                before = 0 if categorical or cell == lowest else self.inside[label]
                self.inside[label] = before + self.counts[start + label]
                added += self.counts[start + label]
            entropy = self._entropy() if added else unsplit
            if entropy < least:
                least = entropy
                self.low = cell << shift if categorical and cell > lowest else ABSENT
                self.high = (cell << shift) + ((1 << shift) - 1)
        if least < unsplit:
            self._count(histogram, max(self.low >> shift, lowest), self.high >> shift)
        return (unsplit - least) * 4 // max(self.rows[leaf], 1)

    def _count(self, histogram: int, first: int, last: int) -> None:
        for label in range(self.classes):
            count = 0
            for cell in range(first, last + 1):
                count += self.counts[(histogram * BINS + (cell & (BINS - 1))) * self.classes + label]
            self.inside[label] = count

    def _entropy(self) -> int:
        """Of `inside` and of the rest of `whole`, each times its rows, in bits/1024."""
        inside = outside = entropy = 0
        for label in range(self.classes):
            if self.whole[label]:
                rest = self.whole[label] - self.inside[label]
                inside += self.inside[label]
                outside += rest
                entropy -= _n_log_n(self.inside[label]) + _n_log_n(rest)
        return entropy + _n_log_n(inside) + _n_log_n(outside)

    def copy_from(self, other: "Histograms", leaves: int) -> None:
        for at in range(leaves * self.features * BINS * self.classes):
            self.counts[at] = other.counts[at]
        copy(other.cells, 0, self.cells, 0, leaves * self.features * 3)
        copy(other.totals, 0, self.totals, 0, leaves * self.classes)
        copy(other.rows, 0, self.rows, 0, leaves)

    def transfer(self, io: Transfer) -> None:
        io.buffer("H", self.counts)
        io.ints(self.cells, ABSENT, LARGEST)
        io.ints(self.totals, 0, MOST_ROWS)
        io.ints(self.rows, 0, MOST_ROWS)
        for leaf in range(len(self.rows)):
            io.require(self._is_sound(leaf))

    def _is_sound(self, leaf: int) -> bool:
        """Counts index the tables of logs unchecked, and only these rules keep them within MOST_ROWS."""
        rows = 0
        for label in range(self.classes):
            rows += self.totals[leaf * self.classes + label]
        for histogram in range(leaf * self.features, (leaf + 1) * self.features):
            shift = self.cells[3 * histogram]
            lowest = self.cells[3 * histogram + 1]
            highest = self.cells[3 * histogram + 2]
            if not (0 <= shift <= 27 and -1 <= highest - lowest < BINS):
                return False
            if lowest < ABSENT >> shift or highest > LARGEST >> shift:
                return False
            self._count(histogram, 0, BINS - 1)
            for label in range(self.classes):
                if self.inside[label] > self.totals[leaf * self.classes + label]:
                    return False
        return rows == self.rows[leaf]
