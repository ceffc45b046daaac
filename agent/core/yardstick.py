"""Turns a linear tree's misses into a loss, on one scale for all of a sensor's models."""

from agent.core.checkpoint import Transfer
from agent.core.fixed import ints
from agent.core.pattern import Pattern
from agent.core.scales import ABSENT, FULL_LOSS, LARGEST_INPUT, ONE

USUAL_LOSS = 48  # of a model that misses by as much as the active ones usually have
ERROR_WEIGHT = 2  # the prediction's error counts as much as two marks
SMALLEST = 40  # logs; no difference this small matters
MEMORY = 256  # samples


class Yardstick:
    """The usual size of each mark's miss and, last, of the prediction's error."""

    def __init__(self, marks: int) -> None:
        self.marks = marks
        self.sizes = ints(marks + 1, ONE << 6)  # in logs/256
        self.scales = ints(marks + 1, (USUAL_LOSS << 12) // (ONE >> 2))  # loss per log, in 4096ths
        self.samples = 0

    def error_loss(self, error: int) -> int:
        return min(abs(error) * self.scales[self.marks] >> 12, FULL_LOSS)

    def loss(self, pattern: Pattern, error_loss: int) -> int:
        total = count = 0
        for i in range(self.marks):
            if pattern.misses[i] != ABSENT:
                total += min(abs(pattern.misses[i]) * self.scales[i] >> 12, FULL_LOSS)
                count += 1
        if error_loss != ABSENT:
            total += ERROR_WEIGHT * error_loss
            count += ERROR_WEIGHT
        return total // count if count > 1 else USUAL_LOSS

    def learn(self, pattern: Pattern, error: int) -> None:
        self.samples = min(self.samples + 1, MEMORY)
        for i in range(self.marks + 1):
            miss = pattern.misses[i] if i < self.marks else error
            if miss != ABSENT:
                size = min(min(abs(miss), LARGEST_INPUT) << 8, 3 * self.sizes[i] + (SMALLEST << 8))
                self.sizes[i] += (size - self.sizes[i]) // (self.samples + 16)
                self.scales[i] = (USUAL_LOSS << 12) // ((self.sizes[i] >> 8) + SMALLEST)

    def transfer(self, io: Transfer) -> None:
        io.ints(self.sizes, 0, LARGEST_INPUT << 8)
        io.ints(self.scales, 0, (USUAL_LOSS << 12) // SMALLEST)
        self.samples = io.number(self.samples, 0, MEMORY)
