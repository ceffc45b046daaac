"""A Hoeffding tree whose leaves are linear models of a log."""

from agent.core.checkpoint import Transfer
from agent.core.fixed import clamp, ints
from agent.core.linear import Linear
from agent.core.pattern import Pattern
from agent.core.recipe import Recipe
from agent.core.scales import ABSENT, LARGEST_INPUT, WATCHED
from agent.core.tree import Tree
from agent.core.window import Window
from agent.core.yardstick import Yardstick

YOUNG = 128  # rows after which a new model's extra speed has halved


class LinearTree(Tree):
    """The leaves count two classes, "too high" and "too low", so the tree splits where its linear model is
    biased. The new leaves start from the old one's weights.

    A linear model can be right in more than one regime, so its error alone does not tell regimes apart.
    Each tree also keeps its regime's pattern, and its loss counts both. That works without a label, too.
    """

    def __init__(self, recipe: Recipe, inputs: int, yardstick: Yardstick) -> None:
        Tree.__init__(self, recipe, WATCHED, 2, ints(WATCHED))
        self.linear = Linear(recipe.leaves, inputs)
        self.pattern = Pattern(yardstick.marks)
        self.yardstick = yardstick
        self.error = ABSENT  # on the last row
        Tree.start_after(self, self)

    def start_after(self, other: Tree) -> None:
        source: LinearTree = other  # type: ignore[assignment]
        self.linear.copy_set(0, source.linear, source.leaf)  # a better start than nothing
        self.linear.copy_sizes(source.linear)
        self.pattern.start_after(source.pattern)
        Tree.start_after(self, other)

    def predict(self, window: Window, at: int) -> int:
        guess = self.linear.predict(self.find_leaf(window, at), window.values, at)
        return clamp(guess, -LARGEST_INPUT, LARGEST_INPUT)

    def score(self, window: Window, at: int) -> int:
        self.guess = self.predict(window, at)
        label = window.values[at + window.features]
        self.error = ABSENT if label == ABSENT else label - self.guess
        self.pattern.compare(window, at)
        self.mistake = ABSENT if label == ABSENT else self.yardstick.error_loss(self.error)
        return self.yardstick.loss(self.pattern, self.mistake)

    def agree(self, guess: int, other: int) -> bool:
        return 2 * abs(guess - other) <= self.linear.error >> 8

    def learn(self, window: Window, at: int) -> None:
        if self.error == ABSENT:
            return
        self.pattern.learn(window, at)
        rate = self.recipe.rate + self.recipe.rate * YOUNG // (self.pattern.rows + YOUNG)
        self.linear.study(window.values, at, self.error)
        self.linear.nudge(self.leaf, rate)
        self.count(window, at, 1 if self.error > 0 else 0)

    def divide_leaf(self, inside: int, outside: int, feature: int) -> None:
        Tree.divide_leaf(self, inside, outside, feature)
        self.linear.copy_set(outside, self.linear, inside)

    def forget_feature(self, feature: int) -> None:
        if feature < self.linear.features:
            self.linear.forget_feature(feature)
        else:
            self.pattern.forget(feature - self.linear.features - 1)

    def copy_from(self, other: Tree) -> None:
        source: LinearTree = other  # type: ignore[assignment]
        Tree.copy_from(self, source)
        for leaf in range(self.leaves):
            self.linear.copy_set(leaf, source.linear, leaf)
        self.linear.copy_sizes(source.linear)
        self.pattern.copy_from(source.pattern)

    def transfer(self, io: Transfer) -> None:
        Tree.transfer(self, io)
        self.linear.transfer(io)
        self.pattern.transfer(io)
