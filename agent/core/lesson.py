"""Scoring and training models on the window's rows; old ones a few at a time, so that no step is slow."""

from agent.core.checkpoint import Transfer
from agent.core.repository import Repository
from agent.core.scales import CATCH_UP, NOBODY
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

    def score(self, slot: int, age: int) -> None:
        self.window.set_loss(age, slot, self.repository.tree(slot).score(self.window, self.window.start(age)))

    def score_others(self, active: int, age: int) -> None:
        for slot in range(self.repository.slots):
            if slot != active and self.repository.ids[slot] != NOBODY:
                self.score(slot, age)

    def train(self, slot: int, age: int) -> None:
        self.score(slot, age)
        self.repository.tree(slot).learn(self.window, self.window.start(age))

    def go_on(self, active: int) -> None:
        """Call once for each new row. Unless `active` is NOBODY, the other stored models are scored too."""
        self.age = min(self.age + 1, self.window.size - 1)
        if self.last_age:
            self.last_age = min(self.last_age + 1, self.window.size)
        for _ in range(min(CATCH_UP, self.age + 1 - self.last_age)):
            self.train(self.slot, self.age)
            if active != NOBODY:
                self.score_others(active, self.age)
            self.age -= 1
        if self.age < self.last_age:
            self.slot = NOBODY

    def transfer(self, io: Transfer) -> None:
        self.slot = io.number(self.slot, NOBODY, self.repository.slots - 1)
        self.age = io.number(self.age, -1, self.window.size)
        self.last_age = io.number(self.last_age, 0, self.window.size)
