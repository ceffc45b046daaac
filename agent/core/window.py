"""The most recent rows of a stream, and how each model did on them."""

from array import array

from agent.core.checkpoint import Transfer
from agent.core.fixed import ints
from agent.core.scales import ABSENT, LARGEST


class Window:
    """A ring of rows: the features, the label, then the step. Age 0 is the row that starts at `at`."""

    def __init__(self, features: int, size: int, slots: int) -> None:
        self.features = features
        self.size = size
        self.slots = slots
        self.values = ints(size * (features + 2))
        self.losses = array("B", bytes(size * slots))
        self.head = 0
        self.at = 0

    def advance(self) -> None:
        self.head = self.head + 1 if self.head + 1 < self.size else 0
        self.at = self.head * (self.features + 2)

    def _index(self, age: int) -> int:
        return self.head - age if age <= self.head else self.head - age + self.size

    def start(self, age: int) -> int:
        return self._index(age) * (self.features + 2)

    def step(self, age: int) -> int:
        return self.values[self.start(age) + self.features + 1]

    def loss(self, age: int, slot: int) -> int:
        return self.losses[self._index(age) * self.slots + slot]

    def set_loss(self, age: int, slot: int, loss: int) -> None:
        self.losses[self._index(age) * self.slots + slot] = loss

    def set_losses(self, loss: int) -> None:
        """Of the newest row: until a model is scored on it, it counts as no better or worse than this."""
        for at in range(self.head * self.slots, (self.head + 1) * self.slots):
            self.losses[at] = loss

    def total_loss(self, rows: int, slot: int) -> int:
        total = 0
        for age in range(rows):
            total += self.loss(age, slot)
        return total

    def rows_since_rise(self, slot: int, habit: int, limit: int) -> int:
        """The likeliest point, in the last `limit` rows, at which a model's loss rose above its habit."""
        excess = best = 0
        rows = 1
        for age in range(limit):
            excess += self.loss(age, slot) - habit
            likelihood = excess * (excess // (age + 1))
            if excess > 0 and likelihood > best:
                best = likelihood
                rows = age + 1
        return rows

    def rows_since_overtaken(self, slot: int, rival: int, margin: int, limit: int) -> int:
        """The stretch up to now over which a rival gains most on a model, beyond a margin for each row."""
        lead = best = 0
        rows = 1
        for age in range(limit):
            lead += self.loss(age, slot) - self.loss(age, rival) - margin
            if lead > best:
                best = lead
                rows = age + 1
        return rows

    def clear_feature(self, feature: int, value: int) -> None:
        for row in range(self.size):
            self.values[row * (self.features + 2) + feature] = value

    def transfer(self, io: Transfer) -> None:
        io.ints(self.values, ABSENT, LARGEST)
        io.buffer("B", self.losses)
        self.head = io.number(self.head, 0, self.size - 1)
        self.at = self.start(0)
