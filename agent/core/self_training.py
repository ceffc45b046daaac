"""Learning from rows without labels (DVFDTc), in a way that real labels can take back."""

from agent.core.checkpoint import Transfer
from agent.core.repository import Repository
from agent.core.scales import ABSENT, FULL_LOSS, NOBODY
from agent.core.tree import Tree
from agent.core.window import Window

CHECKED_ROWS = 32  # real labels that decide whether self-training stands


class SelfTraining:
    """A row's label is what the active model and its saved copy agree on, or else the stored models' vote."""

    def __init__(self, repository: Repository, window: Window, saved: Tree) -> None:
        self.repository = repository
        self.window = window
        self.saved = saved  # the active model as it was before it taught itself
        self.slot = NOBODY  # the model that has, if any
        self.checked = 0
        self.regret = 0  # its losses on those rows, less the saved copy's

    def learn(self, active: int) -> None:
        """Teach the active model the newest row, which it has just scored."""
        window = self.window
        tree: Tree = self.repository.tree(active)
        if self.slot == NOBODY:
            self.saved.copy_from(tree)
            self.slot = active
            self.checked = self.regret = 0
        self.saved.score(window, window.at)
        label = self.saved.guess if tree.agree(tree.guess, self.saved.guess) else self._vote()
        if label != ABSENT:
            window.values[window.at + window.features] = label
            tree.score(window, window.at)
            tree.learn(window, window.at)
            window.values[window.at + window.features] = ABSENT

    def _vote(self) -> int:
        """The guess that more than half of the stored models and the saved copy agree with."""
        repository = self.repository
        voters = 1
        for slot in range(repository.slots):
            if repository.ids[slot] != NOBODY:
                repository.tree(slot).score(self.window, self.window.at)
                voters += 1
        for slot in range(repository.slots):
            if repository.ids[slot] != NOBODY and 2 * self._support(repository.tree(slot).guess) > voters:
                return repository.tree(slot).guess
        return ABSENT

    def _support(self, guess: int) -> int:
        votes = 1 if self.saved.agree(guess, self.saved.guess) else 0
        for slot in range(self.repository.slots):
            if self.repository.ids[slot] != NOBODY and self.saved.agree(
                guess, self.repository.tree(slot).guess
            ):
                votes += 1
        return votes

    def check(self, loss: int) -> None:
        """Take the self-taught model's loss on a row with a real label."""
        self.regret += loss - self.saved.score(self.window, self.window.at)
        self.saved.learn(self.window, self.window.at)
        self.checked += 1
        if self.checked >= CHECKED_ROWS:
            self.settle(self.regret <= 0)

    def settle(self, confirmed: bool) -> None:
        if self.slot != NOBODY and not confirmed:
            self.repository.tree(self.slot).copy_from(self.saved)
        self.slot = NOBODY

    def transfer(self, io: Transfer) -> None:
        self.saved.transfer(io)
        self.slot = io.number(self.slot, NOBODY, self.repository.slots - 1)
        self.checked = io.number(self.checked, 0, CHECKED_ROWS)
        self.regret = io.number(self.regret, -FULL_LOSS * CHECKED_ROWS, FULL_LOSS * CHECKED_ROWS)
