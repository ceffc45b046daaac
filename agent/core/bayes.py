# cython: boundscheck=False
"""Naive Bayes on a leaf's histograms."""

from array import array

from agent.core.histograms import Histograms, log_count
from agent.core.scales import BINS, MOST_ROWS, ONE


def _smoothed_log(count: int) -> int:
    """log2 of twice the count, once half a count has been added."""
    return log_count(2 * count + 1) if count < 512 else log_count(count >> 4) + 5 * ONE


_SMOOTHED = array("H", bytes(2 * (MOST_ROWS + 1)))
for _count in range(MOST_ROWS + 1):
    _SMOOTHED[_count] = _smoothed_log(_count)


def posterior(histograms: Histograms, leaf: int, label: int, prior: int) -> int:
    """log2 of prior × P(the located row | class)."""
    rows = histograms.totals[leaf * histograms.classes + label]
    total = log_count(prior) - histograms.known * log_count(2 * rows + BINS)
    for i in range(histograms.known):
        total += _SMOOTHED[histograms.counts[histograms.bins[i] + label]]
    return total
