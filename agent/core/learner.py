"""AiRStream (Halstead et al., 2022): drift detection, model selection and repair around Hoeffding trees."""

from agent.core.adwin import Adwin
from agent.core.checkpoint import Transfer
from agent.core.detector import Detector
from agent.core.history import (
    CONCEPT,
    DATA,
    DRIFT,
    EVICT,
    FALSE_NEGATIVE,
    FALSE_POSITIVE,
    NEW,
    PLAIN,
    REPAIR,
    SWITCH,
    History,
)
from agent.core.lesson import Lesson
from agent.core.recipe import Recipe
from agent.core.repair import Repair
from agent.core.repository import Repository
from agent.core.scales import ABSENT, FULL_LOSS, LARGEST, NOBODY
from agent.core.shift import Shift
from agent.core.tree import Tree
from agent.core.window import Window

LEAST_RISE = 12  # losses that follow the air wander, and a detector signals rises too small to matter
EVERY = 4  # rows between looks at a contest that is not due yet
REST = 16  # a resting model is scored once in this many rows,
WAKING = 6 * REST  # so it may take this many to notice that it has become the better one

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent.core.old_data import OldData
    from agent.core.self_training import SelfTraining


def _detector(name: str) -> Detector:
    if name == "dbdm":
        import agent.core.dbdm as dbdm

        return dbdm.Dbdm()
    return Adwin() if name == "adwin" else Detector()


class Learner:
    """The caller fills the window's newest row and calls `step`. It supplies `recipe.trees` trees.

    The window keeps every model's loss on every row, so choosing among them only takes adding up. Rows that
    a resting model skipped are scored after a drift, while the fresh model learns them.
    Features from `first_mark` on are those whose change, without labels, counts as a drift.
    """

    def __init__(self, recipe: Recipe, trees: "list[Tree]", features: int, first_mark: int) -> None:
        self.recipe = recipe
        self.trees = trees
        slots = recipe.models + 1
        self.repository = repository = Repository(trees[:slots], recipe.graph)
        self.window = window = Window(features, recipe.window, slots)
        self.history = History()
        self.detector: Detector = _detector(recipe.detector)
        self.shift = Shift(window, first_mark, 24)
        self.lesson = Lesson(repository, window)
        self.repair = Repair(recipe, self.lesson, trees[slots])
        self.self_training: SelfTraining | None = None
        self.old_data: OldData | None = None
        if recipe.self_training:  # what is off is not imported either: a board holds code in its heap
            import agent.core.self_training as self_training

            self.self_training = self_training.SelfTraining(repository, window, trees[slots + 1])
        if recipe.old_data:
            import agent.core.old_data as old_data

            self.old_data = old_data.OldData(repository, window, trees[len(trees) - 2], trees[len(trees) - 1])
        repository.admit(0)
        self.active = 0
        self.origin = 0  # the slot that was active before
        self.born = False  # whether the active model was new when it took over
        self.tenure = 0  # rows in the window since then
        self.choosing = False  # a drift has opened a contest,
        self.fresh = NOBODY  # in which, and in the trials after it, a fresh model takes part
        self.fresh_rows = 0
        self.mistakes_lately = 0  # the active tree's `mistake` over some 32 rows, in 256ths,
        self.mistakes_usually = 0  # and over some 512

    def model(self) -> int:
        return self.repository.ids[self.active]

    def predict(self) -> int:
        tree: Tree = self.repository.tree(self.active)
        tree.score(self.window, self.window.at)
        return tree.guess

    def step(self, step: int) -> int:
        """Predict the newest row, learn from it, and adapt. Returns the prediction."""
        window = self.window
        window.values[window.at + window.features + 1] = step
        labelled = window.values[window.at + window.features] != ABSENT
        if not labelled and not (self.recipe.outage_switching and self.tenure):
            guess = self.predict()
            if self.self_training is not None:
                self.self_training.learn(self.active)
            return guess
        if not self.tenure:
            self.repair.step = step
            self._record(NEW, step, self.model(), -1, PLAIN)
        tree: Tree = self.repository.tree(self.active)
        loss = tree.score(window, window.at)
        guess = tree.guess
        window.set_losses(loss)
        everyone = self.choosing or not self.recipe.resting or window.head % REST == 0
        if everyone:
            self.lesson.score_others(self.active, 0)
        self._learn(tree, loss, labelled)
        self._adapt(loss, labelled, everyone)
        window.advance()
        return guess

    def _learn(self, tree: Tree, loss: int, labelled: bool) -> None:
        window = self.window
        if labelled:
            self.mistakes_lately += ((tree.mistake << 8) - self.mistakes_lately) >> 5
            self.mistakes_usually += ((tree.mistake << 8) - self.mistakes_usually) >> 9
            tree.learn(window, window.at)
            if self.self_training is not None and self.self_training.slot != NOBODY:
                self.self_training.check(loss)
        elif self.self_training is not None:
            self.self_training.learn(self.active)
        self.tenure = min(self.tenure + 1, window.size)
        self.repair.rows = min(self.repair.rows + 1, LARGEST)
        if self.fresh != NOBODY:
            self.fresh_rows = min(self.fresh_rows + 1, window.size)
            if self.lesson.slot != self.fresh:
                self.lesson.train(self.fresh, 0)
        if self.lesson.slot != NOBODY:
            self.lesson.go_on(self.active if self.choosing and self.recipe.resting else NOBODY)

    def _adapt(self, loss: int, labelled: bool, everyone: bool) -> None:
        if not self.choosing:
            if labelled:
                self.repository.record_loss(self.active, loss, self.recipe.habit)
                self.shift.reset()
            if self.detector.update(loss) if labelled else self.shift.update():
                self._drift(labelled)
        if self.choosing:
            if self.lesson.slot == NOBODY:
                self._judge()
        elif self.recipe.repair:
            winner = self.repair.test(loss, everyone)
            if winner != NOBODY:
                self._backtrack(winner)
            elif self.repair.rows >= self.recipe.period:
                self.fresh = NOBODY
                self.repair.begin(self.active, NOBODY, self.tenure, False)

    def _drift(self, labelled: bool) -> None:
        """Start a fresh model on the rows since the drift. It will compete with the stored ones."""
        window = self.window
        habit = self.repository.habits[self.active] >> 8
        rows = window.rows_since_rise(self.active, habit, self.tenure)
        if self.recipe.patterns and window.total_loss(rows, self.active) < (habit + LEAST_RISE) * rows:
            return
        hurts = not self.recipe.patterns or 4 * self.mistakes_lately > 5 * self.mistakes_usually
        self._record(DRIFT, window.step(0), self.model(), -1, CONCEPT if labelled and hurts else DATA)
        self.choosing = True
        self.fresh = self.repository.free_slot()
        self.fresh_rows = rows
        self.repository.tree(self.fresh).start_after(self.repository.tree(self.active))
        self.lesson.begin(self.fresh, rows - 1, 0)
        if self.old_data is not None:
            self.old_data.begin(self.active)

    def _judge(self) -> None:
        """Model selection. A stored model that is in form and well ahead need not wait for the end."""
        window = self.window
        rows = self.fresh_rows
        due = rows >= min(self.recipe.settle, window.size)
        if self.old_data is not None and not self.old_data.go_on(self.active, self.fresh, rows, self.tenure):
            due = False
        if not due and window.head % EVERY:
            return
        best = self._best_stored(rows)
        least = window.total_loss(rows, best)
        unusual = max(least - (self.repository.habits[best] >> 8) * rows, 0)
        if due:
            # A fresh model has had little to learn from, so it counts in its favour if the best is off form.
            fresh = window.total_loss(rows, self.fresh) + self.recipe.novelty * rows
            if self.old_data is not None:
                fresh -= max(self.old_data.enriched_lead, 0)
            self._choose(self.fresh if fresh - unusual * self.recipe.credit // 16 < least else best, rows)
        elif window.total_loss(rows, self.active) - least > self.recipe.evidence + 2 * unusual:
            self._choose(best, rows)

    def _best_stored(self, rows: int) -> int:
        """The lowest loss on the last rows, with a head start for staying and for a usual successor."""
        repository = self.repository
        best = self.active
        least = self.window.total_loss(rows, best) - self.recipe.margin * rows
        for slot in range(repository.slots):
            if slot != self.active and repository.ids[slot] != NOBODY:
                total = self.window.total_loss(rows, slot) - repository.chance(self.active, slot)
                if total < least:
                    best = slot
                    least = total
        return best

    def _choose(self, slot: int, rows: int) -> None:
        self.choosing = False
        if slot == self.active:
            self._begin_trials(rows, False)
            return
        since = self.window.step(0)
        self._undo_self_training()
        if self.recipe.backdate:
            if slot != self.fresh:
                rows = self._rows_behind(slot)
            since = self.window.step(rows - 1)
            if self.recipe.repair:
                self._undo_training(rows)
        self.origin = self.active
        self._hand_over(slot, rows, since, PLAIN)

    def _begin_trials(self, rows: int, at_transition: bool) -> None:
        if not (self.recipe.repair and self.recipe.backdate):
            self.fresh = NOBODY
        if self.recipe.repair:
            self.repair.begin(self.active, self.fresh, rows, at_transition)

    def _backtrack(self, winner: int) -> None:
        """An alternative has proved better: undo the active model's training, and amend the history."""
        window = self.window
        rows = tested = min(self.repair.rows, window.size)
        if self.recipe.backdate:
            rows = self._rows_behind(winner)
        # The transition was wrong, unless the model it chose did well for a while before it was overtaken.
        wrong_choice = self.repair.at_transition and 2 * rows >= tested
        if wrong_choice:
            rows = self.tenure if winner != self.fresh else min(self.tenure, self.fresh_rows)
            self.repository.undo_transition(self.origin, self.active)
        else:
            self.origin = self.active
        since = window.step(rows - 1) if self.recipe.backdate else self.repair.step
        self._undo_self_training()
        self._undo_training(rows if self.recipe.backdate else window.size)
        self._hand_over(winner, rows, since, FALSE_POSITIVE if wrong_choice else FALSE_NEGATIVE)

    def _rows_behind(self, rival: int) -> int:
        """Since the rival overtook the active model. If it was resting, that may be before it woke."""
        known = self.fresh_rows if rival == self.fresh else self.tenure
        rows = self.window.rows_since_overtaken(self.active, rival, self.recipe.margin, known)
        if not self.recipe.resting or rival == self.fresh:
            return rows
        for age in range(rows, min(rows + WAKING, known)):
            self.lesson.score(rival, age)
        return self.window.rows_since_overtaken(self.active, rival, self.recipe.margin, known)

    def _undo_self_training(self) -> None:
        if self.self_training is not None:
            self.self_training.settle(False)

    def _undo_training(self, rows: int) -> None:
        """Revert the active model to the restore point; it relearns what came before the last `rows`."""
        self.repository.tree(self.active).copy_from(self.repair.restore_point)
        self.lesson.begin(self.active, min(self.repair.rows, self.window.size) - 1, rows)

    def _hand_over(self, slot: int, rows: int, since: int, error: int) -> None:
        repository = self.repository
        previous = self.model()
        is_new = slot == self.fresh
        if is_new:
            repository.admit(slot)
            self.fresh = NOBODY
            self._record(NEW, since, repository.ids[slot], previous, PLAIN)
        if error != PLAIN or not is_new:
            self._record(SWITCH if error == PLAIN else REPAIR, since, repository.ids[slot], previous, error)
        if error == FALSE_POSITIVE and self.born:
            self._evict(self.active)  # it should never have been made
        elif repository.free_slot() == NOBODY:
            self._evict(repository.least_useful(slot))
        self.lesson.cancel(slot)
        repository.record_transition(self.origin, slot)
        self.active = slot
        self.born = is_new
        self.tenure = rows
        self.detector.reset()
        self._begin_trials(rows, True)

    def _evict(self, slot: int) -> None:
        self._record(EVICT, self.window.step(0), self.repository.ids[slot], -1, PLAIN)
        self.repository.evict(slot)
        self.lesson.cancel(slot)

    def _record(self, kind: int, since: int, model: int, previous: int, detail: int) -> None:
        self.history.add(self.window.step(0), since, kind, model, previous, detail)

    def forget_feature(self, feature: int, neutral: int) -> None:
        self.window.clear_feature(feature, neutral)
        for index in range(len(self.trees)):
            tree: Tree = self.trees[index]
            tree.forget_feature(feature)

    def transfer(self, io: Transfer) -> None:
        parts = (self.repository, self.window, self.history, self.detector, self.shift, self.lesson)
        for part in parts + (self.repair, self.self_training, self.old_data):  # noqa: RUF005 (MicroPython)
            if part is not None:
                part.transfer(io)
        last = self.repository.slots - 1
        self.active = io.number(self.active, 0, last)
        self.origin = io.number(self.origin, 0, last)
        self.born = io.flag(self.born)
        self.tenure = io.number(self.tenure, 0, self.window.size)
        self.choosing = io.flag(self.choosing)
        self.fresh = io.number(self.fresh, NOBODY, last)
        self.fresh_rows = io.number(self.fresh_rows, 0 if self.fresh == NOBODY else 1, self.window.size)
        self.mistakes_lately = io.number(self.mistakes_lately, 0, FULL_LOSS << 8)
        self.mistakes_usually = io.number(self.mistakes_usually, 0, FULL_LOSS << 8)
        io.require(self.model() != NOBODY and (self.fresh != NOBODY or not self.choosing))
        io.require(self.fresh == NOBODY or self.repository.ids[self.fresh] == NOBODY)
