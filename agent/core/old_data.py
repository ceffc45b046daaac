"""Systematic data selection (Fan, 2004): at a drift, find out by validation which old data still helps."""

from agent.core.checkpoint import Transfer
from agent.core.repository import Repository
from agent.core.scales import CATCH_UP, FULL_LOSS
from agent.core.tree import Tree
from agent.core.window import Window

VALIDATION = 48  # rows
IDLE = 0
WAITING = 1
SELECTING = 2
VALIDATING = 3


class OldData:
    """The learner has two of Fan's four models already: the old one updated, which is the active model, and
    the new one. This adds the old one unchanged, and a new one also trained on those older rows of the
    window that the new one gets right. Each takes the place of its twin if it does better on unseen rows.
    """

    def __init__(self, repository: Repository, window: Window, unchanged: Tree, enriched: Tree) -> None:
        self.repository = repository
        self.window = window
        self.unchanged = unchanged
        self.enriched = enriched
        self.stage = IDLE
        self.age = 0  # of the next old row, or the rows validated
        self.unchanged_lead = 0
        self.enriched_lead = 0

    def begin(self, active: int) -> None:
        self.unchanged.copy_from(self.repository.tree(active))
        self.stage = WAITING
        self.unchanged_lead = self.enriched_lead = 0

    def go_on(self, active: int, fresh: int, new_rows: int, all_rows: int) -> bool:
        """Call for each row once the fresh model has learned the `new_rows`. True when it is all over."""
        if self.stage == WAITING:
            self.enriched.copy_from(self.repository.tree(fresh))
            self.age = new_rows
            self.stage = SELECTING
        elif self.stage == SELECTING:
            self._select(self.repository.tree(fresh), self.repository.habits[active] >> 8, all_rows)
        elif self.stage == VALIDATING:
            self._validate(active, fresh)
        return self.stage == IDLE

    def _teach(self, at: int) -> int:
        loss = self.enriched.score(self.window, at)
        self.enriched.learn(self.window, at)
        return loss

    def _select(self, fresh: Tree, usual_loss: int, all_rows: int) -> None:
        self._teach(self.window.at)
        self.age += 1
        for _ in range(min(CATCH_UP, all_rows - self.age)):
            if fresh.score(self.window, self.window.start(self.age)) <= usual_loss:
                self._teach(self.window.start(self.age))
            self.age += 1
        if self.age >= all_rows:
            self.age = 0
            self.stage = VALIDATING

    def _validate(self, active: int, fresh: int) -> None:
        self.unchanged_lead += self.window.loss(0, active) - self.unchanged.score(self.window, self.window.at)
        self.enriched_lead += self.window.loss(0, fresh) - self._teach(self.window.at)
        self.age += 1
        if self.age >= VALIDATION:
            self.stage = IDLE
            if self.unchanged_lead > 0:
                self.repository.tree(active).copy_from(self.unchanged)
            if self.enriched_lead > 0:
                self.repository.tree(fresh).copy_from(self.enriched)

    def transfer(self, io: Transfer) -> None:
        self.unchanged.transfer(io)
        self.enriched.transfer(io)
        self.stage = io.number(self.stage, IDLE, VALIDATING)
        self.age = io.number(self.age, 0, self.window.size + VALIDATION)
        self.unchanged_lead = io.number(self.unchanged_lead, -FULL_LOSS * VALIDATION, FULL_LOSS * VALIDATION)
        self.enriched_lead = io.number(self.enriched_lead, -FULL_LOSS * VALIDATION, FULL_LOSS * VALIDATION)
