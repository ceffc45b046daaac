"""The default method: linear models of the log, plus the last residuals fading with the gap's age."""

from array import array

from agent.core.checkpoint import Transfer
from agent.core.features import Features
from agent.core.fixed import clamp, copy, ints
from agent.core.learner import Learner
from agent.core.linear import Linear
from agent.core.linear_tree import LinearTree
from agent.core.method import Method, age_class
from agent.core.neighbours import Neighbours
from agent.core.options import Options
from agent.core.recipe import Recipe
from agent.core.scales import ABSENT, AGES, DEPARTURES, LARGEST_INPUT, ONE, WEIGHT_ONE
from agent.core.yardstick import Yardstick

LIVE = 0
FROZEN = 1

# The blend's inputs: the tracker's residual at the last reading and averaged over three spans; how much
# the regime's model had been missing by; and where that model and the consensus stand now.
REGIME_RESIDUAL = 4
REMEMBERED = 5
REGIME = 5
CONSENSUS = 6
SKEW = 7
INPUTS = 8

# Where the blend's weights start, in hundredths, for each class of age.
_START = array("i", [
    32, 28, 24, 10, 0, 30, 0, 0,
    22, 26, 24, 10, 0, 30, 0, 0,
    12, 20, 23, 12, 0, 30, 0, 0,
    5, 13, 21, 15, 0, 30, 0, 0,
    2, 6, 18, 18, 0, 30, 0, 0,
    0, 2, 13, 20, 0, 30, 0, 0,
    0, 0, 6, 20, 0, 30, 0, 0,
    0, 0, 2, 15, 0, 30, 0, 0,
])  # fmt: skip
TURNS = 8  # steps between the yardstick's samples
BLEND_RATE = 8
NEWCOMER = 300  # readings after which the tracker's extra speed at the start has halved


class LinearMethod(Method):
    """Three models make an estimate. The learner's active tree knows the regime. The tracker, one linear
    model for all regimes, follows slow change. The blend weighs them and the last residuals, with weights
    for each age of gap that it learns in rehearsals.
    """

    def __init__(self, options: Options) -> None:
        recipe = Recipe(options, True)
        slots = options.neighbours + 1
        self.features = Features(slots)
        count = self.features.count
        self.yardstick = Yardstick(slots)
        trees = [LinearTree(recipe, count, self.yardstick) for _ in range(recipe.trees)]
        Method.__init__(self, Learner(recipe, list(trees), count + 1 + slots, count + 1))
        self.rate = options.rate
        self.tracker = Linear(2, count)
        self.means = ints(count + 1)  # of the features and the residual, lately, in logs/256
        self.changes = ints(count)
        self.blend = Linear(AGES, INPUTS)
        for i in range(AGES * INPUTS):
            self.blend.weights[i] = _START[i] * WEIGHT_ONE // 100
        self.inputs = ints(INPUTS)
        self.residuals = ints(2 * REMEMBERED)  # live, then frozen, in logs/256
        self.readings = 0
        self.turn = 0
        self.regime = 0  # the active tree's prediction, once it has been asked
        self.tracked = 0  # the tracker's

    def observe(self, neighbours: Neighbours, log: int, minute: int, step: int) -> None:
        self.features.update(neighbours, minute)
        self.tracked = self._track(LIVE)
        self.regime = ABSENT
        self.turn = (self.turn + 1) % TURNS
        if self.turn & 1:  # successive rows are so alike that the learner loses nothing by every other one
            self._show_learner(neighbours, log, step)

    def _show_learner(self, neighbours: Neighbours, log: int, step: int) -> None:
        features = self.features
        window = self.learner.window
        copy(features.row, 0, window.values, window.at, features.count)
        at = window.at + features.count
        window.values[at] = features.centre
        label = self._relative(log)
        window.values[at + 1] = label  # the sensor's own mark, in the median's slot
        for slot in range(1, features.slots):
            window.values[at + 1 + slot] = self._relative(neighbours.logs[slot])
        window.values[window.at + window.features] = label
        tree: LinearTree = self._active()
        self.regime = self.learner.step(step)
        if self.turn == 1:
            self.yardstick.learn(tree.pattern, tree.error)

    def _active(self) -> LinearTree:
        return self.learner.repository.tree(self.learner.active)  # type: ignore[return-value]

    def _relative(self, log: int) -> int:
        return (
            ABSENT if log == ABSENT else min(max(log - self.features.centre, -LARGEST_INPUT), LARGEST_INPUT)
        )

    def _track(self, state: int) -> int:
        return clamp(self.tracker.predict(state, self.features.row, 0), -LARGEST_INPUT, LARGEST_INPUT)

    def _blend(self, state: int, tracked: int, age: int) -> int:
        if self.regime == ABSENT:
            window = self.learner.window
            copy(self.features.row, 0, window.values, window.at, self.features.count)
            self.regime = self._active().predict(window, window.at)
        trust = 256 if age <= 256 else 256 * 256 // age  # beyond the longest rehearsal
        for i in range(REMEMBERED):
            self.inputs[i] = (self.residuals[state * REMEMBERED + i] >> 8) * trust >> 8
        self.inputs[REGIME] = clamp(self.regime - tracked, -LARGEST_INPUT, LARGEST_INPUT)
        self.inputs[CONSENSUS] = -tracked
        self.inputs[SKEW] = self.tracker.error >> 9
        return self.features.centre + tracked + self.blend.predict(age_class(age), self.inputs, 0)

    def estimate(self, age: int) -> int:
        return self._blend(LIVE, self.tracked, age)

    def rehearse(self, age: int, log: int) -> int:
        estimate = self._blend(FROZEN, self._track(FROZEN), age)
        ages = age_class(age)
        # The rows of one long rehearsal are much alike, so each counts for less.
        self.blend.learn(ages, self.inputs, 0, log - estimate, BLEND_RATE * 8 // (ages + 2))
        return estimate

    def learn(self, log: int) -> None:
        residual = clamp(self._relative(log) - self.tracked, -LARGEST_INPUT, LARGEST_INPUT)
        cap = min((3 * self.tracker.error >> 9) + 1, LARGEST_INPUT) if self.readings else LARGEST_INPUT
        capped = clamp(residual, -cap, cap)
        self.residuals[0] = residual << 8
        self.residuals[1] += ((residual << 8) - self.residuals[1]) * 5 >> 4
        self.residuals[2] += ((capped << 8) - self.residuals[2]) >> 4
        self.residuals[3] += ((capped << 8) - self.residuals[3]) >> 6
        if self.turn & 1:
            apart = clamp(self.tracked - self.regime, -LARGEST_INPUT, LARGEST_INPUT)
            self.residuals[REGIME_RESIDUAL] += ((apart << 8) - self.residuals[REGIME_RESIDUAL]) >> 3
        self._teach_tracker(residual, capped)

    def _teach_tracker(self, residual: int, capped: int) -> None:
        """About half of a lasting residual is carried into a gap anyway, so the tracker learns from rows
        less half their recent mean: generalised least squares for such errors."""
        count = self.features.count
        for i in range(count):
            value = self.features.row[i]
            self.changes[i] = min(max(value - (self.means[i] >> 9), -LARGEST_INPUT), LARGEST_INPUT)
            self.means[i] += ((value << 8) - self.means[i]) >> 5
        self.readings = min(self.readings + 1, ONE * 4)
        rate = self.rate + 3 * self.rate * NEWCOMER // (self.readings + NEWCOMER)
        self.tracker.learn(LIVE, self.changes, 0, residual - (self.means[count] >> 9), rate)
        self.means[count] += ((capped << 8) - self.means[count]) >> 5

    def freeze(self) -> None:
        self.tracker.copy_set(FROZEN, self.tracker, LIVE)
        copy(self.residuals, 0, self.residuals, REMEMBERED, REMEMBERED)

    def forget_slot(self, slot: int) -> None:
        self.features.forget_slot(slot)
        for block in range(2):
            feature = DEPARTURES + block * self.features.slots + slot
            self.tracker.forget_feature(feature)
            self.learner.forget_feature(feature, 0)
        self.learner.forget_feature(self.features.count + 1 + slot, ABSENT)

    def transfer(self, io: Transfer) -> None:
        self.learner.transfer(io)
        self.features.transfer(io)
        self.yardstick.transfer(io)
        self.tracker.transfer(io)
        self.blend.transfer(io)
        io.ints(self.means, -LARGEST_INPUT << 8, LARGEST_INPUT << 8)
        io.ints(self.residuals, -LARGEST_INPUT << 8, LARGEST_INPUT << 8)
        self.turn = io.number(self.turn, 0, TURNS - 1)
        self.readings = io.number(self.readings, 0, ONE * 4)
