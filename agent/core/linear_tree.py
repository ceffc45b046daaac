"""A Hoeffding tree whose leaves are linear models of a log."""

from agent.core.checkpoint import Transfer
from agent.core.fixed import clamp, copy, ints
from agent.core.linear import Linear
from agent.core.recipe import Recipe
from agent.core.scales import ABSENT, FULL_LOSS, LARGEST_INPUT
from agent.core.tree import Tree
from agent.core.window import Window

MATURE = 2048  # rows over which a model's pattern is averaged
YOUNG = 256  # a model learns twice as fast at this age, and faster before
QUIET = 400  # a pattern fainter than this, per feature, says little about the regime
LABEL_WEIGHT = 2


class LinearTree(Tree):
    """The leaves count two classes, "too high" and "too low", so the tree splits where its linear model is
    biased. The new leaves start from the old one's weights.

    A linear model can be right in more than one regime, so its error alone does not tell regimes apart.
    Each tree also keeps its regime's pattern: the means of the last `marks` features. The loss is the
    Bray-Curtis distance of pattern and prediction from the row. It needs no label.
    """

    def __init__(self, recipe: Recipe, features: int, watched: int, marks: int) -> None:
        Tree.__init__(self, recipe, watched, 2, ints(watched))
        self.linear = Linear(recipe.leaves, features)
        self.marks = marks
        self.pattern = ints(marks)  # in logs/256
        self.rows = 0
        Tree.start_after(self, self)

    def start_after(self, other: Tree) -> None:
        source: LinearTree = other  # type: ignore[assignment]
        self.linear.copy_set(0, source.linear, source.leaf)  # a better start than nothing
        self.linear.copy_sizes(source.linear)
        copy(source.pattern, 0, self.pattern, 0, self.marks)
        self.rows = 0
        Tree.start_after(self, other)

    def score(self, window: Window, at: int) -> int:
        guess = self.linear.predict(self.find_leaf(window, at), window.values, at)
        self.guess = guess = clamp(guess, -LARGEST_INPUT, LARGEST_INPUT)
        distance = 0
        size = QUIET * self.marks
        first = at + window.features - self.marks
        for i in range(self.marks):
            value = window.values[first + i]
            mean = self.pattern[i] >> 8
            distance += abs(value - mean)
            size += abs(value) + abs(mean)
        label = window.values[at + window.features]
        if label != ABSENT:
            distance += LABEL_WEIGHT * abs(label - guess)
            size += LABEL_WEIGHT * (abs(label) + abs(guess))
        return FULL_LOSS * distance // size

    def learn(self, window: Window, at: int) -> None:
        label = window.values[at + window.features]
        if label == ABSENT:
            return
        self.rows = min(self.rows + 1, MATURE)
        first = at + window.features - self.marks
        share = (1 << 16) // self.rows
        for i in range(self.marks):
            self.pattern[i] += ((window.values[first + i] - (self.pattern[i] >> 8)) * (share >> 1) + 64) >> 7
        rate = self.recipe.rate + self.recipe.rate * 2 * YOUNG // (self.rows + YOUNG)
        self.linear.learn(self.leaf, window.values, at, label - self.guess, rate)
        self.count(window, at, 1 if label > self.guess else 0)

    def divide_leaf(self, inside: int, outside: int) -> None:
        self.linear.copy_set(outside, self.linear, inside)

    def forget_feature(self, feature: int) -> None:
        self.linear.forget_feature(feature)
        if feature >= self.linear.features - self.marks:
            self.pattern[feature - self.linear.features + self.marks] = 0

    def copy_from(self, other: Tree) -> None:
        source: LinearTree = other  # type: ignore[assignment]
        Tree.copy_from(self, source)
        for leaf in range(self.leaves):
            self.linear.copy_set(leaf, source.linear, leaf)
        self.linear.copy_sizes(source.linear)
        copy(source.pattern, 0, self.pattern, 0, self.marks)
        self.rows = source.rows

    def transfer(self, io: Transfer) -> None:
        Tree.transfer(self, io)
        self.linear.transfer(io)
        self.pattern = io.ints(self.pattern, -(LARGEST_INPUT + 1) << 8, (LARGEST_INPUT + 1) << 8)
        self.rows = io.number(self.rows, 0, MATURE)
