# cython: boundscheck=False
"""Naive Bayes on the histograms of a leaf."""

from array import array

from agent.core.fixed import copy, ints, shorts
from agent.core.histograms import Histograms, log_count
from agent.core.scales import ABSENT, BINS, MOST_ROWS, ONE
from agent.core.window import Window

SPARSE = 4000  # rows of a leaf, up to which a bin borrows from those beside it; a quarter of MOST_ROWS


def _count_logs() -> "array[int]":
    """For each count: log2 of twice the count, once half a count has been added."""
    logs = shorts(MOST_ROWS + 1)
    for count in range(MOST_ROWS + 1):
        logs[count] = log_count(2 * count + 1) if count < 512 else log_count(count >> 4) + 5 * ONE
    return logs


_COUNT_LOGS = _count_logs()


class Bayes:
    """A young leaf has a row or two of each class in a bin, which is mostly chance. With `blur`, a number's
    bin counts twice and the bin on each side of it once."""

    def __init__(self, histograms: Histograms, categorical: "array[int]", blur: bool) -> None:
        self.histograms = histograms
        self.categorical = categorical
        self.blur = blur
        self.scores = ints(histograms.classes)
        self.sides = ints(2 * histograms.features)  # the bins below and above each of a row's bins

    def choose(self, leaf: int, window: Window, at: int) -> int:
        """The likeliest class. `scores` holds each class's rows, or ABSENT to pass it over; they become
        log2 of rows × P(the row | class). The histograms are left with the row located."""
        self.histograms.locate(leaf, window, at)
        blurred = self.blur and self.histograms.rows[leaf] <= SPARSE
        if blurred:
            self._find_sides(leaf, window, at)
        best = ABSENT
        chosen = 0
        for label in range(self.histograms.classes):
            if self.scores[label] != ABSENT:
                score = log_count(self.scores[label]) + self._likelihood(leaf, label, blurred)
                self.scores[label] = score
                if score > best:
                    best = score
                    chosen = label
        return chosen

    def _find_sides(self, leaf: int, window: Window, at: int) -> None:
        histograms = self.histograms
        stride = histograms.classes
        start = leaf * histograms.features * BINS * stride
        cells = 3 * leaf * histograms.features
        side = 0
        for feature in range(histograms.features):
            value = window.values[at + feature]
            if value != ABSENT:
                shift = histograms.cells[cells]
                lowest = histograms.cells[cells + 1]
                highest = histograms.cells[cells + 2]
                below = above = min(max(value >> shift, lowest), highest)
                if shift and not self.categorical[feature]:  # unmerged cells may be codes, in no order
                    below = max(below - 1, lowest)
                    above = min(above + 1, highest)
                self.sides[side] = start + (below & (BINS - 1)) * stride
                self.sides[side + 1] = start + (above & (BINS - 1)) * stride
                side += 2
            start += BINS * stride
            cells += 3

    def _likelihood(self, leaf: int, label: int, blurred: bool) -> int:
        histograms = self.histograms
        rows = histograms.totals[leaf * histograms.classes + label]
        total = 0
        if blurred:
            rows *= 4
            for i in range(histograms.known):
                count = 2 * histograms.counts[histograms.bins[i] + label]
                count += histograms.counts[self.sides[2 * i] + label]
                count += histograms.counts[self.sides[2 * i + 1] + label]
                total += _COUNT_LOGS[count]
        else:
            for i in range(histograms.known):
                total += _COUNT_LOGS[histograms.counts[histograms.bins[i] + label]]
        return total - histograms.known * log_count(2 * rows + BINS)

    def hand_down(self, inside: int, outside: int, feature: int) -> None:
        """Leaf `inside` splits on the feature. Naive Bayes takes the others to look the same on both sides,
        class by class, so each side gets its share of their counts: at half weight, as that is a guess."""
        self._share(inside, outside, feature)
        self._share(inside, inside, feature)

    def _share(self, parent: int, child: int, split: int) -> None:
        histograms = self.histograms
        features = histograms.features
        classes = histograms.classes
        histograms.rows[child] = 0
        for label in range(classes):
            rows = histograms.inside[label]
            if child != parent:
                rows = histograms.whole[label] - rows
            total = histograms.totals[parent * classes + label]
            share = rows * (ONE // 2) // max(total, 1)
            histograms.totals[child * classes + label] = rows = (total * share + ONE // 2) // ONE
            histograms.rows[child] += rows
            for feature in range(features):
                counted = given = 0  # rounding the running total loses no rows
                for i in range(feature * BINS, (feature + 1) * BINS):
                    if feature != split:
                        counted += histograms.counts[(parent * features * BINS + i) * classes + label]
                    due = (counted * share + ONE // 2) // ONE
                    histograms.counts[(child * features * BINS + i) * classes + label] = due - given
                    given = due
        copy(histograms.cells, 3 * parent * features, histograms.cells, 3 * child * features, 3 * features)
        histograms.forget_ends(child * features + split)
