# cython: boundscheck=False
"""Linear models that learn online, by normalised least mean squares with a robust loss."""

from array import array

from agent.core.checkpoint import Transfer
from agent.core.fixed import clamp, copy, ints
from agent.core.scales import LARGEST_INPUT, WEIGHT_ONE

LARGEST_WEIGHT = 4 * WEIGHT_ONE
SMALLEST_SIZE = 16
REFRESH = 8  # the features' sizes are sampled once in this many rows
MEMORY = 64  # samples


class Linear:
    """Several sets of weights over the same features.

    Each feature is measured against its own typical size, and each error is capped near the typical error.
    One learning rate therefore suits sensors that agree to 2% and sensors that agree to 50%.
    """

    def __init__(self, sets: int, features: int) -> None:
        self.features = features
        self.weights = ints(sets * features)
        self.sizes = ints(features)  # mean absolute values, in logs/256
        self.inverses = ints(features)  # 2**18 / size
        self.pulls = ints(features)  # of the row last studied: error × value / size², and
        self.energy = 1  # its squared length, with each value measured against its size
        self.error = 0  # the mean absolute error, in logs/256
        self.rows = 0

    def _start(self, chosen: int, room: int) -> int:
        if room < self.features or not 0 <= chosen * self.features < len(self.weights):
            raise IndexError("no such weights or row")
        return chosen * self.features

    def predict(self, chosen: int, values: "array[int]", at: int) -> int:
        start = self._start(chosen, len(values) - at)
        total = 0
        for i in range(self.features):
            total += (self.weights[start + i] >> 8) * values[at + i] >> 6
        return (total + 32) >> 6

    def study(self, values: "array[int]", at: int, error: int) -> None:
        """Work out which way the weights should move, for `nudge`."""
        self._start(0, len(values) - at)
        error = clamp(error, -LARGEST_INPUT, LARGEST_INPUT)
        if self.rows % REFRESH == 0:
            self._measure(values, at, error)
        self.rows = self.rows + 1 if self.rows < REFRESH * MEMORY else self.rows - REFRESH + 1
        cap = (3 * self.error >> 9) + 1
        error = clamp(error, -cap, cap)
        energy = (self.features + 12) << 15
        for i in range(self.features):
            value = min(max(values[at + i] * self.inverses[i] >> 10, -2047), 2047)  # in 256ths of the size
            self.pulls[i] = (error * self.inverses[i] >> 10) * value >> 4
            energy += value * value
        self.energy = energy >> 12

    def nudge(self, chosen: int, rate: int) -> None:
        """Move one set of weights so that about `rate` thousandths of that row's error go."""
        start = self._start(chosen, self.features)
        step = min(rate * 4194 // self.energy, 4095)  # rate / energy, in units of 2**-18
        for i in range(self.features):
            weight = self.weights[start + i] + ((self.pulls[i] * step + 512) >> 10)
            self.weights[start + i] = min(max(weight, -LARGEST_WEIGHT), LARGEST_WEIGHT)

    def _measure(self, values: "array[int]", at: int, error: int) -> None:
        share = 256 // (self.rows // REFRESH + 1) + 1 if self.rows else 256
        self.error += ((abs(error) << 8) - self.error) * share >> 8
        floor = (self.error >> 9) + SMALLEST_SIZE  # a feature much smaller than the error is not blown up
        for i in range(self.features):
            self.sizes[i] += ((abs(values[at + i]) << 8) - self.sizes[i]) * share >> 8
            self.inverses[i] = (1 << 18) // ((self.sizes[i] >> 8) + floor)

    def copy_set(self, chosen: int, other: "Linear", source: int) -> None:
        copy(other.weights, source * self.features, self.weights, chosen * self.features, self.features)

    def copy_sizes(self, other: "Linear") -> None:
        copy(other.sizes, 0, self.sizes, 0, self.features)
        copy(other.inverses, 0, self.inverses, 0, self.features)
        self.error = other.error
        self.rows = other.rows

    def forget_feature(self, feature: int) -> None:
        for chosen in range(len(self.weights) // self.features):
            self.weights[chosen * self.features + feature] = 0

    def transfer(self, io: Transfer) -> None:
        io.ints(self.weights, -LARGEST_WEIGHT, LARGEST_WEIGHT)
        io.ints(self.sizes, 0, LARGEST_INPUT << 8)
        io.ints(self.inverses, 0, (1 << 18) // SMALLEST_SIZE)
        self.error = io.number(self.error, 0, LARGEST_INPUT << 8)
        self.rows = io.number(self.rows, 0, REFRESH * MEMORY)
