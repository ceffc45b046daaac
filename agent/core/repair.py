"""Drift repair: a restore point for the active model, and the alternatives on trial beside it."""

from agent.core.checkpoint import Transfer
from agent.core.fixed import ints
from agent.core.lesson import Lesson
from agent.core.recipe import Recipe
from agent.core.scales import FULL_LOSS, LARGEST, NOBODY
from agent.core.tree import Tree
from agent.core.trial import Trial


class Repair:
    def __init__(self, recipe: Recipe, lesson: Lesson, restore_point: Tree) -> None:
        self.recipe = recipe
        self.lesson = lesson
        self.repository = lesson.repository
        self.window = lesson.window
        self.restore_point = restore_point
        self.trials = [Trial(recipe) for _ in range(recipe.alternatives + 1)]  # the last is a fresh model's
        self.totals = ints(self.repository.slots)
        self.rows = 0  # since the restore point was set,
        self.step = 0  # the first one's step,
        self.at_transition = False  # and whether a transition set it
        self.busy = True  # false only while every trial rests, which saves looking at them

    def _trial(self, index: int) -> Trial:
        return self.trials[index]

    def begin(self, active: int, fresh: int, rows: int, at_transition: bool) -> None:
        """Save the active model, and put the best other models of the last `rows` rows on trial."""
        repository = self.repository
        self.rows = 0
        self.step = (self.window.step(0) + 1) & LARGEST
        self.at_transition = at_transition
        self.busy = True
        self.restore_point.copy_from(repository.tree(active))
        for slot in range(repository.slots):
            stored = slot != active and repository.ids[slot] != NOBODY
            self.totals[slot] = self.window.total_loss(rows, slot) if stored else LARGEST
        for index in range(self.recipe.alternatives):
            best = 0
            for slot in range(repository.slots):
                if self.totals[slot] < self.totals[best]:
                    best = slot
            self._trial(index).begin(best if self.totals[best] < LARGEST else NOBODY)
            self.totals[best] = LARGEST
        self._trial(self.recipe.alternatives).begin(fresh)

    def test(self, loss: int, everyone: bool) -> int:
        """Compare the alternatives with the active model's loss. Returns one that has proved better.

        Unless `everyone` has been scored on the row, a trial that rests leaves it out.
        """
        if not (everyone or self.busy):
            return NOBODY
        self.busy = False
        winner = NOBODY
        lead = 0
        for index in range(self.recipe.alternatives + 1):
            trial: Trial = self._trial(index)
            fresh = index == self.recipe.alternatives  # it is learning, so it is scored on every row
            if trial.slot == NOBODY or not (everyone or fresh or trial.awake()):
                continue
            if not (everyone or fresh):
                self.lesson.score(trial.slot, 0)
            advantage = loss - self.window.loss(0, trial.slot)
            if fresh:
                advantage = max(advantage - self.recipe.novelty, -FULL_LOSS)
            if trial.update(advantage) and trial.lead > lead:
                winner = trial.slot
                lead = trial.lead
            self.busy = self.busy or fresh or trial.awake()
        return winner

    def transfer(self, io: Transfer) -> None:
        self.restore_point.transfer(io)
        for index in range(len(self.trials)):
            self._trial(index).transfer(io, self.repository.slots)
        self.rows = io.number(self.rows, 0, LARGEST)
        self.step = io.number(self.step, 0, LARGEST)
        self.at_transition = io.flag(self.at_transition)
