# cython: boundscheck=False
"""The model that all regimes share. It learns from every reading, and so follows slow change."""

from agent.core.checkpoint import Transfer
from agent.core.features import LEVEL, Features
from agent.core.fixed import clamp, ints
from agent.core.linear import Linear
from agent.core.scales import LARGEST_INPUT, ONE

# The sets of weights: a common one, then one for each band of smoke and for each quarter of the day.
BAND_SETS = 1  # where they start
QUARTER_SETS = 5
SETS = 9
LIVE = 0
FROZEN = SETS  # the same again, as they stood when the rehearsal began

BAND_WIDTH = 2400  # logs; about a factor of 1.5
SECOND_BAND = -1800  # where it starts, from the usual level
NEWCOMER = 300  # readings after which the extra speed at the start has halved


class Tracker:
    """A linear model whose weights are a sum of three sets, since places relate differently in smoke than
    in clean air, and by night than by day. The common set learns fastest; the others refine it."""

    def __init__(self, features: Features, rate: int) -> None:
        self.features = features
        self.rate = rate
        self.linear = Linear(2 * SETS, features.count)
        self.means = ints(features.count + 1)  # of the features and the residual, lately, in logs/256
        self.changes = ints(features.count)
        self.readings = 0
        self.band = BAND_SETS  # this step's sets
        self.quarter = QUARTER_SETS

    def place(self, minute: int) -> None:
        """Choose the sets for the features' new row."""
        self.band = BAND_SETS + clamp((self.features.row[LEVEL] - SECOND_BAND) // BAND_WIDTH + 1, 0, 3)
        self.quarter = QUARTER_SETS + minute // 360

    def predict(self, state: int) -> int:
        total = self.linear.predict(state, self.features.row, 0)
        total += self.linear.predict(state + self.band, self.features.row, 0)
        total += self.linear.predict(state + self.quarter, self.features.row, 0)
        return clamp(total, -LARGEST_INPUT, LARGEST_INPUT)

    def capped(self, residual: int) -> int:
        """Cut down to the size of a usual one, so that a passing plume leaves no lasting mark."""
        cap = min((3 * self.linear.error >> 9) + 1, LARGEST_INPUT) if self.readings else LARGEST_INPUT
        return clamp(residual, -cap, cap)

    def learn(self, residual: int, capped: int) -> None:
        """Most of a lasting residual is carried into a gap anyway, so this learns from rows less three
        quarters of their recent mean: generalised least squares for such errors."""
        count = self.features.count
        for i in range(count):
            value = self.features.row[i]
            self.changes[i] = min(max(value - (3 * self.means[i] >> 10), -LARGEST_INPUT), LARGEST_INPUT)
            self.means[i] += ((value << 8) - self.means[i]) >> 5
        change = residual - (3 * self.means[count] >> 10)
        self.means[count] += ((capped << 8) - self.means[count]) >> 5
        self.readings = min(self.readings + 1, 4 * ONE)
        # An error in smoke is worth more µg/m³, so those rows count for more.
        rate = self.rate + (self.rate * clamp(self.features.row[LEVEL], -ONE, 2 * ONE) * 3 >> 15)
        self.linear.study(self.changes, 0, change)
        self.linear.nudge(LIVE, rate + 3 * rate * NEWCOMER // (self.readings + NEWCOMER))
        if self.linear.rows & 1:  # in turn, since successive rows are much alike
            self.linear.nudge(self.band, rate * 4 // 5)
        else:
            self.linear.nudge(self.quarter, rate // 2)

    def freeze(self) -> None:
        for chosen in range(SETS):
            self.linear.copy_set(FROZEN + chosen, self.linear, chosen)

    def transfer(self, io: Transfer) -> None:
        self.linear.transfer(io)
        io.ints(self.means, -LARGEST_INPUT << 8, LARGEST_INPUT << 8)
        self.readings = io.number(self.readings, 0, 4 * ONE)
