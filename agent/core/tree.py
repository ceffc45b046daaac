# cython: boundscheck=False
"""The Hoeffding tree (Domingos and Hulten, 2000): its structure and its split test."""

from array import array

from agent.core.checkpoint import Transfer
from agent.core.fixed import copy, ints, isqrt, log2
from agent.core.histograms import Histograms
from agent.core.recipe import Recipe
from agent.core.scales import ABSENT, LARGEST, ONE
from agent.core.window import Window

# A node is five numbers. A row with LOW <= FEATURE <= HIGH goes to node NEXT, any other to the node after,
# and one that lacks the feature to NEXT + USUAL. In a leaf, FEATURE is -1 and NEXT is the leaf's number.
FEATURE = 0
LOW = 1
HIGH = 2
NEXT = 3
USUAL = 4
NODE = 5


class Tree:
    """Subclasses say what a leaf is. Every leaf counts classes in histograms over the first `watched`
    features, and splits on them. A full tree stops splitting; its leaves go on learning.

    `score` and `learn` take a row of a window. `learn` builds on the `score` just before it.
    """

    def __init__(self, recipe: Recipe, watched: int, classes: int, categorical: "array[int]") -> None:
        self.recipe = recipe
        self.categorical = categorical
        self.histograms = Histograms(recipe.leaves, watched, classes)
        self.nodes = ints((2 * recipe.leaves - 1) * NODE)
        self.waited = ints(recipe.leaves)  # rows since the last attempt to split
        self.leaves = 0
        self.node = 0  # where the last row ended up
        self.leaf = 0
        self.located = False  # whether the histograms have found its bins
        self.guess = 0  # what was predicted for it,
        self.mistake = 0  # and the loss of that prediction alone

    def score(self, window: Window, at: int) -> int:
        """Predict, into `guess`, and return the loss."""
        raise NotImplementedError

    def learn(self, window: Window, at: int) -> None:
        raise NotImplementedError

    def agree(self, guess: int, other: int) -> bool:
        return guess == other

    def start_after(self, other: "Tree") -> None:
        """Become a fresh model, to compete with `other`."""
        self.leaves = 1
        self._make_leaf(0, 0)
        self.histograms.clear(0)

    def forget_feature(self, feature: int) -> None:
        """The feature means something else from now on."""

    def divide_leaf(self, inside: int, outside: int, feature: int) -> None:
        """Leaf `inside` is about to become two. The histograms hold the classes of each side."""
        self.histograms.clear(inside)
        self.histograms.clear(outside)

    def _make_leaf(self, node: int, leaf: int) -> None:
        self.nodes[node * NODE + FEATURE] = -1
        self.nodes[node * NODE + NEXT] = leaf
        self.waited[leaf] = 0

    def find_leaf(self, window: Window, at: int) -> int:
        if not 0 <= at < len(window.values) - window.features:
            raise IndexError("no such row")
        node = 0
        while self.nodes[node + FEATURE] >= 0:
            value = window.values[at + self.nodes[node + FEATURE]]
            if value == ABSENT:
                side = self.nodes[node + USUAL]
            else:
                side = 0 if self.nodes[node + LOW] <= value <= self.nodes[node + HIGH] else 1
            node = (self.nodes[node + NEXT] + side) * NODE
        self.node = node
        self.leaf = self.nodes[node + NEXT]
        return self.leaf

    def count(self, window: Window, at: int, label: int) -> None:
        """Add the row to its leaf's histograms, and now and then try to split the leaf."""
        if not self.located:
            self.histograms.locate(self.leaf, window, at)
        self.histograms.add(self.leaf, window, at, label)
        if self.leaves < self.recipe.leaves:
            self.waited[self.leaf] += 1
            # A large leaf's gains change slowly, so it waits longer.
            if self.waited[self.leaf] >= self.recipe.grace + (self.histograms.rows[self.leaf] >> 2):
                self.waited[self.leaf] = 0
                self._try_split()

    def _try_split(self) -> None:
        """Split when the best feature leads the next by the Hoeffding bound, or the bound is a tie."""
        histograms = self.histograms
        classes = 0
        for label in range(histograms.classes):
            if histograms.totals[self.leaf * histograms.classes + label]:
                classes += 1
        if classes < 2:
            return
        best = second = chosen = total = 0
        for feature in range(histograms.features):
            gain = histograms.best_split(self.leaf, feature, self.categorical[feature] != 0)
            total += gain
            if gain > best:
                second = best
                best = gain
                chosen = feature
            elif gain > second:
                second = gain
        # ε = R·sqrt(ln(1/δ) / 2n), where the gain's range R is log2 of the number of classes.
        bound = log2(classes) * isqrt((self.recipe.confidence << 23) // histograms.rows[self.leaf]) // ONE
        # Where many features each say a little, one leaf's naive Bayes does better than two half-grown ones.
        thin = 10 * best < log2(classes) and total > 8 * best
        tie = self.recipe.thin_tie if thin else self.recipe.tie
        if best > self.recipe.least_gain and (best - second > bound or bound < tie):
            self._split(chosen)

    def _split(self, feature: int) -> None:
        histograms = self.histograms
        histograms.best_split(self.leaf, feature, self.categorical[feature] != 0)
        balance = 0
        for label in range(histograms.classes):
            balance += 2 * histograms.inside[label] - histograms.whole[label]
        child = 2 * self.leaves - 1
        self.nodes[self.node + FEATURE] = feature
        self.nodes[self.node + LOW] = histograms.low
        self.nodes[self.node + HIGH] = histograms.high
        self.nodes[self.node + NEXT] = child
        self.nodes[self.node + USUAL] = 0 if balance >= 0 else 1
        self.divide_leaf(self.leaf, self.leaves, feature)
        self._make_leaf(child, self.leaf)
        self._make_leaf(child + 1, self.leaves)
        self.leaves += 1

    def copy_from(self, other: "Tree") -> None:
        self.leaves = other.leaves
        copy(other.nodes, 0, self.nodes, 0, (2 * self.leaves - 1) * NODE)
        copy(other.waited, 0, self.waited, 0, self.leaves)
        self.histograms.copy_from(other.histograms, self.leaves)

    def transfer(self, io: Transfer) -> None:
        self.leaves = io.number(self.leaves, 1, self.recipe.leaves)
        io.ints(self.nodes, ABSENT, LARGEST)
        io.ints(self.waited, 0, LARGEST)
        self.histograms.transfer(io)
        for node in range(2 * self.leaves - 1):
            feature = self.nodes[node * NODE + FEATURE]
            following = self.nodes[node * NODE + NEXT]
            if feature < 0:
                io.require(0 <= following < self.leaves)
            else:  # children come later, so every walk ends
                io.require(feature < self.histograms.features and node < following < 2 * self.leaves - 2)
                io.require(0 <= self.nodes[node * NODE + USUAL] <= 1)
