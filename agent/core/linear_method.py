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
from agent.core.scales import ABSENT, AGES, DEPARTURES, LARGEST_INPUT, NOBODY, WEIGHT_ONE
from agent.core.tracker import FROZEN, LIVE, Tracker
from agent.core.yardstick import Yardstick

# The blend's inputs: the tracker's residual at the last reading and averaged over three spans; how far it
# has lately stood from the regime's model; and how far that model stands from it now.
APART = 4
REMEMBERED = 5
REGIME = 5
INPUTS = 6

# Where the blend's weights start, in hundredths, for each class of age.
_START = array("i", [
    32, 28, 28, 20, 0, 30,
    22, 26, 28, 20, 0, 30,
    12, 20, 28, 24, 0, 30,
    5, 13, 26, 27, 0, 30,
    2, 6, 23, 30, 0, 30,
    0, 2, 18, 32, 0, 30,
    0, 0, 8, 28, 0, 30,
    0, 0, 2, 18, 0, 30,
])  # fmt: skip
TURNS = 8  # steps between the yardstick's samples
BLEND_RATE = 12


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
        self.tracker = Tracker(self.features, options.rate)
        self.frozen_tree = Linear(recipe.leaves, count)  # the active tree's leaves when the rehearsal began
        self.frozen_model = NOBODY
        self.frozen_leaves = 0
        self.blend = Linear(AGES, INPUTS)
        for i in range(AGES * INPUTS):
            self.blend.weights[i] = _START[i] * WEIGHT_ONE // 100
        self.inputs = ints(INPUTS)
        self.residuals = ints(2 * REMEMBERED)  # live, then frozen, in logs/256
        self.turn = 0
        self.regime = 0  # the active tree's prediction, once it has been asked
        self.tracked = 0  # the tracker's

    def observe(self, neighbours: Neighbours, log: int, minute: int, step: int) -> None:
        self.features.update(neighbours, minute)
        self.tracker.place(minute)
        self.tracked = self.tracker.predict(LIVE)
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

    def _ask_regime(self) -> int:
        if self.regime == ABSENT:
            window = self.learner.window
            copy(self.features.row, 0, window.values, window.at, self.features.count)
            self.regime = self._active().predict(window, window.at)
        return self.regime

    def _blend(self, first: int, tracked: int, regime: int, age: int) -> int:
        """`first` is where the residuals start."""
        trust = 256 if age <= 256 else 256 * 256 // age  # beyond the longest rehearsal
        for i in range(REMEMBERED):
            self.inputs[i] = (self.residuals[first + i] >> 8) * trust >> 8
        self.inputs[REGIME] = clamp(regime - tracked, -LARGEST_INPUT, LARGEST_INPUT)
        return self.features.centre + tracked + self.blend.predict(age_class(age), self.inputs, 0)

    def estimate(self, age: int) -> int:
        return self._blend(0, self.tracked, self._ask_regime(), age)

    def rehearse(self, age: int, log: int) -> int:
        regime = self._ask_regime()
        tree: LinearTree = self._active()
        if self.learner.model() == self.frozen_model and tree.leaf < self.frozen_leaves:
            regime = self.frozen_tree.predict(tree.leaf, self.features.row, 0)
        estimate = self._blend(REMEMBERED, self.tracker.predict(FROZEN), regime, age)
        ages = age_class(age)
        self.blend.study(self.inputs, 0, log - estimate)
        self.blend.nudge(ages, BLEND_RATE * 8 // (ages + 2))  # the rows of a long rehearsal are much alike
        return estimate

    def learn(self, log: int) -> None:
        residual = clamp(self._relative(log) - self.tracked, -LARGEST_INPUT, LARGEST_INPUT)
        capped = self.tracker.capped(residual)
        self.residuals[0] = residual << 8
        self.residuals[1] += ((residual << 8) - self.residuals[1]) * 5 >> 4
        self.residuals[2] += ((capped << 8) - self.residuals[2]) >> 4
        self.residuals[3] += ((capped << 8) - self.residuals[3]) >> 6
        if self.turn & 1:
            apart = clamp(self.tracked - self.regime, -LARGEST_INPUT, LARGEST_INPUT)
            self.residuals[APART] += ((apart << 8) - self.residuals[APART]) >> 5
        self.tracker.learn(residual, capped)

    def freeze(self) -> None:
        self.tracker.freeze()
        tree: LinearTree = self._active()
        self.frozen_model = self.learner.model()
        self.frozen_leaves = tree.leaves
        for leaf in range(tree.leaves):
            self.frozen_tree.copy_set(leaf, tree.linear, leaf)
        copy(self.residuals, 0, self.residuals, REMEMBERED, REMEMBERED)

    def forget_slot(self, slot: int) -> None:
        self.features.forget_slot(slot)
        for block in range(2):
            feature = DEPARTURES + block * self.features.slots + slot
            self.tracker.linear.forget_feature(feature)
            self.frozen_tree.forget_feature(feature)
            self.learner.forget_feature(feature, 0)
        self.learner.forget_feature(self.features.count + 1 + slot, ABSENT)

    def transfer(self, io: Transfer) -> None:
        self.learner.transfer(io)
        self.features.transfer(io)
        self.yardstick.transfer(io)
        self.tracker.transfer(io)
        self.blend.transfer(io)
        self.frozen_tree.transfer(io)
        self.frozen_model = io.number(self.frozen_model, NOBODY)
        self.frozen_leaves = io.number(self.frozen_leaves, 0, self.learner.recipe.leaves)
        io.ints(self.residuals, -LARGEST_INPUT << 8, LARGEST_INPUT << 8)
        self.turn = io.number(self.turn, 0, TURNS - 1)
