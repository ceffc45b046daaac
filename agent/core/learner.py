"""AiRStream (Halstead et al., 2022): drift detection, model selection and repair around Hoeffding trees."""

from agent.core.adwin import Adwin
from agent.core.checkpoint import Transfer
from agent.core.detector import Detector
from agent.core.fixed import ints
from agent.core.history import (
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
from agent.core.recipe import Recipe
from agent.core.repository import Repository
from agent.core.scales import LARGEST, NOBODY
from agent.core.tree import Tree
from agent.core.trial import Trial
from agent.core.window import Window

CATCH_UP = 12  # old rows that a model may learn in one step, so that no step is slow


class Learner:
    """The caller fills the window's newest row and calls `step`.

    Every stored model is scored on every row, so choosing among them only takes adding up losses.
    `trees` holds a tree for each model, one for a fresh model and one for the restore point.
    """

    def __init__(self, recipe: Recipe, trees: "list[Tree]", features: int) -> None:
        self.recipe = recipe
        self.restore_point: Tree = trees.pop()
        self.repository = Repository(trees)
        self.window = Window(features, recipe.window, len(trees))
        self.history = History()
        self.detector: Detector = Adwin() if recipe.detector == "adwin" else Detector()
        self.trials = [Trial(recipe) for _ in range(recipe.alternatives + 1)]  # the last is the fresh model's
        self.totals = ints(len(trees))
        self.repository.admit(0)
        self.active = 0
        self.origin = 0  # the slot that was active before
        self.tenure = 0  # rows in the window since the active model took over
        self.tested = 0  # rows since the restore point
        self.restored_at = 0  # its step
        self.at_transition = False  # whether it was set at a transition
        self.born = False  # and whether the active model was new then
        self.fresh = NOBODY  # the slot of a fresh model that is competing
        self.fresh_rows = 0
        self.choosing = False
        self.pupil = NOBODY  # the slot that is catching up on old rows:
        self.next_age = 0  # the one to learn next,
        self.last_age = 0  # and the last

    def model(self) -> int:
        return self.repository.ids[self.active]

    def step(self, step: int) -> int:
        """Predict the newest row, learn from it if it has a label, and adapt. Returns the prediction."""
        window = self.window
        repository = self.repository
        window.values[window.at + window.features + 1] = step
        if not self.tenure:
            self._first_step()
        for slot in range(repository.slots):
            if repository.ids[slot] != NOBODY:
                window.set_loss(0, slot, repository.tree(slot).score(window, window.at))
        tree: Tree = repository.tree(self.active)
        guess = tree.guess
        tree.learn(window, window.at)
        self.tenure = min(self.tenure + 1, window.size)
        self.tested = min(self.tested + 1, LARGEST)
        if self.fresh != NOBODY:
            self.fresh_rows = min(self.fresh_rows + 1, window.size)
            if self.pupil != self.fresh:
                self._train(self.fresh, 0)
        if self.pupil != NOBODY:
            self._catch_up()
        self._adapt(window.loss(0, self.active))
        window.advance()
        return guess

    def _first_step(self) -> None:
        self.restored_at = self.window.step(0)
        self._record(NEW, self.restored_at, self.model(), -1, PLAIN)

    def _adapt(self, loss: int) -> None:
        if not self.choosing:
            self.repository.record_loss(self.active, loss)
            if self.detector.update(loss):
                self._drift()
        if self.choosing:
            if self.pupil == NOBODY and self.fresh_rows >= min(self.recipe.settle, self.window.size):
                self._choose()
        elif self.recipe.repair:
            self._test_alternatives(loss)

    def _train(self, slot: int, age: int) -> None:
        tree: Tree = self.repository.tree(slot)
        at = self.window.start(age)
        self.window.set_loss(age, slot, tree.score(self.window, at))
        tree.learn(self.window, at)

    def _catch_up(self) -> None:
        self.next_age = min(self.next_age + 1, self.window.size - 1)  # every row has aged by a step
        if self.pupil != self.fresh:
            self.last_age = min(self.last_age + 1, self.window.size)
        for _ in range(CATCH_UP):
            if self.next_age >= self.last_age:
                self._train(self.pupil, self.next_age)
                self.next_age -= 1
        if self.next_age < self.last_age:
            self.pupil = NOBODY

    def _drift(self) -> None:
        """Start a fresh model on the rows since the drift. It will compete with the stored ones."""
        self._record(DRIFT, self.window.step(0), self.model(), -1, PLAIN)
        self.choosing = True
        self.fresh = self.pupil = self.repository.free_slot()
        self.fresh_rows = self._rows_since_rise() if self.recipe.backdate else self.tenure
        self.next_age = self.fresh_rows - 1
        self.last_age = 0
        self.repository.tree(self.fresh).start_after(self.repository.tree(self.active))

    def _rows_since_rise(self) -> int:
        """The likeliest point at which the active model's loss rose above its habit."""
        habit = self.repository.habits[self.active] >> 8
        excess = best = 0
        rows = 1
        for age in range(self.tenure):
            excess += self.window.loss(age, self.active) - habit
            likelihood = excess * (excess // (age + 1))
            if excess > 0 and likelihood > best:
                best = likelihood
                rows = age + 1
        return rows

    def _rows_since_overtaken(self, rival: int) -> int:
        """The stretch up to now over which a rival gains most on the active model."""
        lead = best = 0
        rows = 1
        for age in range(self.fresh_rows if rival == self.fresh else self.tenure):
            lead += self.window.loss(age, self.active) - self.window.loss(age, rival) - self.recipe.margin
            if lead > best:
                best = lead
                rows = age + 1
        return rows

    def _choose(self) -> None:
        """Model selection: the lowest loss since the drift wins, by a margin if it means a change."""
        repository = self.repository
        rows = self.fresh_rows
        best = self.active
        least = self.window.total_loss(rows, best) - self.recipe.margin * rows
        for slot in range(repository.slots):
            if repository.ids[slot] != NOBODY and self.window.total_loss(rows, slot) < least:
                best = slot
                least = self.window.total_loss(rows, slot)
        least = self.window.total_loss(rows, best)
        # A fresh model has had little to learn from, so it counts in its favour if the best is out of form.
        unusual = max(least - (repository.habits[best] >> 8) * rows, 0)
        handicap = self.recipe.novelty * rows - unusual * self.recipe.credit // 16
        if self.window.total_loss(rows, self.fresh) + handicap < least:
            best = self.fresh
        self.choosing = False
        if best == self.active:
            self._set_restore_point(False, rows)
            return
        since = self.window.step(0)
        if self.recipe.backdate:
            if best != self.fresh:
                rows = self._rows_since_overtaken(best)
            since = self.window.step(rows - 1)
            if self.recipe.repair:
                self._undo_training(rows)
        self.origin = self.active
        self._hand_over(best, rows, since, PLAIN)

    def _set_restore_point(self, at_transition: bool, rows: int) -> None:
        """Save the active model, and put the best other models of the last `rows` rows on trial."""
        repository = self.repository
        self.tested = 0
        self.at_transition = at_transition
        self.restored_at = (self.window.step(0) + 1) & LARGEST
        if not self.recipe.repair:
            self.fresh = NOBODY
            return
        self.restore_point.copy_from(repository.tree(self.active))
        for slot in range(repository.slots):
            stored = slot != self.active and repository.ids[slot] != NOBODY
            self.totals[slot] = self.window.total_loss(rows, slot) if stored else LARGEST
        for index in range(self.recipe.alternatives):
            best = 0
            for slot in range(repository.slots):
                if self.totals[slot] < self.totals[best]:
                    best = slot
            self._trial(index).begin(best if self.totals[best] < LARGEST else NOBODY)
            self.totals[best] = LARGEST
        if not self.recipe.backdate:
            self.fresh = NOBODY
        self._trial(self.recipe.alternatives).begin(NOBODY if self.fresh == NOBODY else self.fresh)

    def _trial(self, index: int) -> Trial:
        return self.trials[index]

    def _test_alternatives(self, loss: int) -> None:
        winner = NOBODY
        lead = 0
        for index in range(self.recipe.alternatives + 1):
            trial: Trial = self._trial(index)
            if trial.slot != NOBODY:
                advantage = loss - self.window.loss(0, trial.slot)
                if trial.slot == self.fresh:
                    advantage = max(advantage - self.recipe.novelty, -255)
                if trial.update(advantage) and trial.lead > lead:
                    winner = trial.slot
                    lead = trial.lead
        if winner != NOBODY:
            self._backtrack(winner)
        elif self.tested >= self.recipe.period:
            self.fresh = NOBODY
            self._set_restore_point(False, self.tenure)

    def _backtrack(self, winner: int) -> None:
        """An alternative has proved better: undo the active model's training, and amend the history."""
        rows = min(self.tested, self.window.size)
        since = self.restored_at
        if self.recipe.backdate:
            rows = self._rows_since_overtaken(winner)
            since = self.window.step(rows - 1)
        # The transition was wrong, unless the model it chose did well for a while before it was overtaken.
        wrong_choice = self.at_transition and 2 * rows >= min(self.tested, self.window.size)
        if wrong_choice:
            if self.recipe.backdate:
                rows = self.tenure
                since = self.window.step(rows - 1)
            self.repository.undo_transition(self.origin, self.active)
        else:
            self.origin = self.active
        self._undo_training(rows if self.recipe.backdate else self.tested)
        self._hand_over(winner, rows, since, FALSE_POSITIVE if wrong_choice else FALSE_NEGATIVE)

    def _undo_training(self, rows: int) -> None:
        """Revert the active model to the restore point; it relearns what came before the last `rows`."""
        self.repository.tree(self.active).copy_from(self.restore_point)
        self.pupil = self.active if self.tested > rows else NOBODY
        self.next_age = min(self.tested, self.window.size) - 1
        self.last_age = min(rows, self.window.size)

    def _hand_over(self, slot: int, rows: int, since: int, error: int) -> None:
        repository = self.repository
        outgoing = self.active
        previous = self.model()
        is_new = slot == self.fresh
        if is_new:
            repository.admit(slot)
            self.fresh = NOBODY
            self._record(NEW, since, repository.ids[slot], previous, PLAIN)
        if error != PLAIN or not is_new:
            self._record(SWITCH if error == PLAIN else REPAIR, since, repository.ids[slot], previous, error)
        if error == FALSE_POSITIVE and self.born:
            self._evict(outgoing)  # it should never have been made
        elif repository.free_slot() == NOBODY:
            self._evict(repository.least_useful(slot))
        if self.pupil == slot:
            self.pupil = NOBODY
        repository.record_transition(self.origin, slot)
        self.active = slot
        self.born = is_new
        self.tenure = rows
        self.detector.reset()
        self._set_restore_point(True, rows)

    def _evict(self, slot: int) -> None:
        self._record(EVICT, self.window.step(0), self.repository.ids[slot], -1, PLAIN)
        self.repository.evict(slot)
        if self.pupil == slot:
            self.pupil = NOBODY

    def _record(self, kind: int, since: int, model: int, previous: int, detail: int) -> None:
        self.history.add(self.window.step(0), since, kind, model, previous, detail)

    def forget_feature(self, feature: int, neutral: int) -> None:
        self.window.clear_feature(feature, neutral)
        self.restore_point.forget_feature(feature)
        for slot in range(self.repository.slots):
            self.repository.tree(slot).forget_feature(feature)

    def transfer(self, io: Transfer) -> None:
        last = self.repository.slots - 1
        size = self.window.size
        self.restore_point.transfer(io)
        self.repository.transfer(io)
        self.window.transfer(io)
        self.history.transfer(io)
        self.detector.transfer(io)
        for index in range(len(self.trials)):
            self._trial(index).transfer(io, last + 1)
        self.active = io.number(self.active, 0, last)
        self.origin = io.number(self.origin, 0, last)
        self.tenure = io.number(self.tenure, 0, size)
        self.tested = io.number(self.tested, 0, LARGEST)
        self.restored_at = io.number(self.restored_at, 0, LARGEST)
        self.at_transition = io.flag(self.at_transition)
        self.born = io.flag(self.born)
        self.fresh = io.number(self.fresh, NOBODY, last)
        self.fresh_rows = io.number(self.fresh_rows, 0, size)
        self.choosing = io.flag(self.choosing)
        self.pupil = io.number(self.pupil, NOBODY, last)
        self.next_age = io.number(self.next_age, -1, size)
        self.last_age = io.number(self.last_age, 0, size)
        io.require(self.model() != NOBODY and (self.fresh != NOBODY or not self.choosing))
        io.require(self.fresh == NOBODY or self.repository.ids[self.fresh] == NOBODY)
