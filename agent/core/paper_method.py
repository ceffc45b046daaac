"""The AiRStream paper's recipe: a classifier of the level, from the neighbours' readings at this step and
the one before, and the sensor's own last level."""

from agent.core.checkpoint import Transfer
from agent.core.class_tree import ClassTree
from agent.core.fixed import copy, ints, log_of, reading_of
from agent.core.learner import Learner
from agent.core.levels import level_of
from agent.core.method import Method
from agent.core.neighbours import Neighbours
from agent.core.options import Options
from agent.core.recipe import Recipe
from agent.core.scales import ABSENT, ONE

CLASSES = 6


class PaperMethod(Method):
    def __init__(self, options: Options) -> None:
        recipe = Recipe(options, False)
        self.count = options.neighbours
        features = 2 * self.count + 1
        categorical = ints(features)
        trees = [ClassTree(recipe, features, CLASSES, categorical) for _ in range(recipe.trees)]
        Method.__init__(self, Learner(recipe, list(trees), features, 0))
        self.previous = ints(self.count, ABSENT)
        self.starts = ints(CLASSES + 1)  # the log at which each level starts, and an end for the last
        self.set_breakpoints(options.breakpoints)
        self.last_level = ABSENT
        self.frozen_level = ABSENT
        self.level = 0
        self.rehearsed = 0

    def set_breakpoints(self, breakpoints: "tuple[int, ...]") -> None:
        self.starts[0] = log_of(0)
        for level in range(1, CLASSES):
            self.starts[level] = log_of(breakpoints[level - 1])
        self.starts[CLASSES] = self.starts[CLASSES - 1] + ONE

    def _middle(self, level: int) -> int:
        return (self.starts[level] + self.starts[level + 1]) >> 1

    def observe(self, neighbours: Neighbours, log: int, minute: int, step: int) -> None:
        window = self.learner.window
        at = window.at
        copy(self.previous, 0, window.values, at + self.count, self.count)
        for i in range(self.count):
            other = neighbours.logs[i + 1]
            self.previous[i] = window.values[at + i] = ABSENT if other == ABSENT else reading_of(other)
        window.values[at + window.features] = ABSENT if log == ABSENT else level_of(log, self.starts)
        if log != ABSENT:  # rehearse now, before the tree has seen the answer
            window.values[at + 2 * self.count] = self.frozen_level
            self.rehearsed = self.learner.predict()
        window.values[at + 2 * self.count] = self.last_level
        self.level = self.learner.step(step)

    def estimate(self, age: int) -> int:
        return self._middle(self.level)

    def rehearse(self, age: int, log: int) -> int:
        return self._middle(self.rehearsed)

    def learn(self, log: int) -> None:
        self.last_level = level_of(log, self.starts)

    def freeze(self) -> None:
        self.frozen_level = self.last_level

    def forget_slot(self, slot: int) -> None:
        self.previous[slot - 1] = ABSENT

    def transfer(self, io: Transfer) -> None:
        self.learner.transfer(io)
        io.ints(self.previous, ABSENT, 1 << 20)
        self.last_level = io.number(self.last_level, ABSENT, CLASSES - 1)
        self.frozen_level = io.number(self.frozen_level, ABSENT, CLASSES - 1)
