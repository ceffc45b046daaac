# cython: boundscheck=False
"""A Hoeffding tree whose leaves count classes."""

from array import array

from agent.core.bayes import Bayes
from agent.core.checkpoint import Transfer
from agent.core.fixed import copy, ints, log2
from agent.core.recipe import Recipe
from agent.core.scales import ABSENT, FULL_LOSS
from agent.core.tree import Tree
from agent.core.window import Window

INHERITED = 16  # a new leaf starts with its parent's class shares, at the weight of this many rows
RECORD = 32  # how far ahead either way of predicting can get, so that the other can catch up
RETRY = 8  # rows
RARE = 32  # naive Bayes passes over a class with this many times fewer rows than the commonest


class ClassTree(Tree):
    """Each leaf answers by majority or by naive Bayes, whichever has lately been right more often."""

    def __init__(self, recipe: Recipe, features: int, classes: int, categorical: "array[int]") -> None:
        Tree.__init__(self, recipe, features, classes, categorical)
        self.classes = classes
        self.naive = Bayes(self.histograms, categorical, recipe.thrifty)
        self.inherited = ints(recipe.leaves * classes)
        self.bayes_lead = ints(recipe.leaves)
        self.scores = self.naive.scores  # shared: compiled, passing a buffer takes time
        self.majority = 0
        self.bayes = 0
        self.start_after(self)

    def start_after(self, other: Tree) -> None:
        Tree.start_after(self, other)
        self.bayes_lead[0] = 0
        for label in range(self.classes):
            self.inherited[label] = 0

    def score(self, window: Window, at: int) -> int:
        leaf = self.find_leaf(window, at)
        start = leaf * self.classes
        most = -1
        for label in range(self.classes):
            rows = self.scores[label] = self.inherited[start + label] + self.histograms.totals[start + label]
            if rows > most:
                most = rows
                self.majority = label
        self.bayes = self.majority
        self.located = False
        # Where the majority is far ahead, naive Bayes is asked only now and then, in case it catches up.
        if self.bayes_lead[leaf] > -RECORD // 2 or self.histograms.rows[leaf] % RETRY == 0:
            self._ask_bayes(window, at, most)
        self.guess = self.bayes if self.bayes_lead[leaf] >= 0 else self.majority
        self.mistake = 0 if self.guess == window.values[at + window.features] else FULL_LOSS
        return self.mistake

    def _ask_bayes(self, window: Window, at: int, most: int) -> None:
        rivals = 0
        for label in range(self.classes):
            if self.scores[label] * RARE > most:
                rivals += 1
            else:
                self.scores[label] = ABSENT
        if rivals > 1:
            self.bayes = self.naive.choose(self.leaf, window, at)
            self.located = True

    def log_odds(self, label: int) -> int:
        """Of a class against the guess, for the row last scored."""
        if self.located and self.bayes_lead[self.leaf] >= 0 and self.scores[label] != ABSENT:
            return self.scores[label] - self.scores[self.guess]
        start = self.leaf * self.classes
        rows = self.inherited[start + label] + self.histograms.totals[start + label]
        most = self.inherited[start + self.majority] + self.histograms.totals[start + self.majority]
        return log2(16 * rows + 1) - log2(16 * most + 1)

    def learn(self, window: Window, at: int) -> None:
        label = window.values[at + window.features]
        if not 0 <= label < self.classes:
            return
        if self.bayes != self.majority:
            change = 1 if label == self.bayes else -1 if label == self.majority else 0
            self.bayes_lead[self.leaf] = min(max(self.bayes_lead[self.leaf] + change, -RECORD), RECORD)
        self.count(window, at, label)

    def divide_leaf(self, inside: int, outside: int, feature: int) -> None:
        within = without = 0
        for label in range(self.classes):
            within += self.histograms.inside[label]
            without += self.histograms.whole[label] - self.histograms.inside[label]
        for label in range(self.classes):
            count = self.histograms.inside[label]
            rest = self.histograms.whole[label] - count
            self.inherited[inside * self.classes + label] = (count * INHERITED + within // 2) // within
            self.inherited[outside * self.classes + label] = (rest * INHERITED + without // 2) // without
        # Empty leaves would err far more than a good naive Bayes did, and that would pass for a drift.
        if self.recipe.thrifty and self.bayes_lead[inside] >= RECORD // 2:
            self.naive.hand_down(inside, outside, feature)
            self.bayes_lead[inside] = self.bayes_lead[outside] = 0
        else:
            Tree.divide_leaf(self, inside, outside, feature)
            self.bayes_lead[inside] = self.bayes_lead[outside] = -1

    def copy_from(self, other: Tree) -> None:
        source: ClassTree = other  # type: ignore[assignment]
        Tree.copy_from(self, source)
        copy(source.inherited, 0, self.inherited, 0, self.leaves * self.classes)
        copy(source.bayes_lead, 0, self.bayes_lead, 0, self.leaves)

    def transfer(self, io: Transfer) -> None:
        Tree.transfer(self, io)
        io.ints(self.inherited, 0, INHERITED)
        io.ints(self.bayes_lead, -RECORD, RECORD)
