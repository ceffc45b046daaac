"""Training a model on rows of the window, a few at each step, so that no step is slow."""

from agent.core.checkpoint import Transfer
from agent.core.repository import Repository
from agent.core.scales import CATCH_UP, NOBODY
from agent.core.tree import Tree
from agent.core.window import Window


class Lesson:
    def __init__(self, repository: Repository, window: Window) -> None:
        self.repository = repository
        self.window = window
        self.slot = NOBODY
        self.age = 0  # of the row to learn next
        self.last_age = 0  # and of the last one; 0 stays 0, and so follows the stream

    def begin(self, slot: int, age: int, last_age: int) -> None:
        self.slot = slot if age >= last_age else NOBODY
        self.age = age
        self.last_age = last_age

    def cancel(self, slot: int) -> None:
        if self.slot == slot:
            self.slot = NOBODY

    def train(self, slot: int, age: int) -> None:
        tree: Tree = self.repository.tree(slot)
        at = self.window.start(age)
        self.window.set_loss(age, slot, tree.score(self.window, at))
        tree.learn(self.window, at)

    def go_on(self) -> None:
        """Call once for each new row."""
        self.age = min(self.age + 1, self.window.size - 1)
        if self.last_age:
            self.last_age = min(self.last_age + 1, self.window.size)
        for _ in range(min(CATCH_UP, self.age + 1 - self.last_age)):
            self.train(self.slot, self.age)
            self.age -= 1
        if self.age < self.last_age:
            self.slot = NOBODY

    def transfer(self, io: Transfer) -> None:
        self.slot = io.number(self.slot, NOBODY, self.repository.slots - 1)
        self.age = io.number(self.age, -1, self.window.size)
        self.last_age = io.number(self.last_age, 0, self.window.size)
