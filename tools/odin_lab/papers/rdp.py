"""RDP (Sun et al., 2018): at a drift, walk the graph of stored models until one fits the new rows."""

import math

import numpy as np

from agent.core import Dbdm, Event, Options
from agent.core.scales import FULL_LOSS, NOBODY
from odin_lab.papers.trees import BARE, classifier_for
from odin_lab.streams.model import Outcome, Setup, Stream
from odin_lab.streams.own import model_history

SAMPLE = 50  # rows after the signal, on which stored models are tested
DEVIATIONS = 2.33  # a one-sided test at 1%
WINDOW = 2048  # so the most rows that a warning stores
HABIT = 256  # rows over which a model's usual error is averaged


class Rdp:
    """Steers the core's window, repository, graph and trees in place of the core's own learner."""

    def __init__(self, stream: Stream, models: int, detector: str = "dbdm") -> None:
        self.core = classifier_for(stream, BARE.replace(models=models, graph=True, window=WINDOW), detector)
        self.window, self.graph = self.core.learner.window, self.core.learner.repository
        self.detector = self.core.learner.detector
        self.active = 0  # a slot of the repository
        self.stored = 0  # rows since the warning
        self.sampled: int | None = None  # rows since the drift, until a model is chosen
        self.events = [Event(0, 0, "", "new", self.graph.ids[0], NOBODY)]
        self.tests = 0  # of stored models, which a good order keeps low

    def step(self, number: int, row: list[float], label: int) -> int:
        """Predict the row, then learn it."""
        window, tree = self.window, self.graph.tree(self.active)
        self.core.encoder.encode_row(row, window, True)
        window.values[window.at + window.features] = label
        loss, guess = tree.score(window, window.at), tree.guess
        if label < 0:
            return guess
        warned = isinstance(self.detector, Dbdm) and self.detector.warning
        self.stored = min(self.stored + 1, WINDOW) if warned or self.sampled is not None else 0
        if self.sampled is None:
            tree.learn(window, window.at)
            if not warned:
                self.graph.record_loss(self.active, loss, HABIT)
            if self.detector.update(loss):
                self.events.append(Event(number, number, "", "drift", self._model(), NOBODY, "concept"))
                self.sampled = 0
        else:
            self.sampled += 1
            if self.sampled == SAMPLE:
                self._choose(number)
        window.advance()
        return guess

    def _model(self) -> int:
        return self.graph.ids[self.active]

    def order(self) -> list[int]:
        """The stored models' slots: the heaviest arrow from the active one first, and that one last."""
        graph = self.graph
        others = [slot for slot in range(graph.slots) if graph.ids[slot] != NOBODY and slot != self.active]
        return [*sorted(others, key=lambda slot: -graph.chance(self.active, slot)), self.active]

    def _errors(self, slot: int, learning: bool) -> int:
        """On the sample. A model that is learning takes all the stored rows, each after its test."""
        tree, errors = self.graph.tree(slot), 0
        for age in reversed(range(self.stored if learning else SAMPLE)):
            errors += bool(tree.score(self.window, self.window.start(age))) and age < SAMPLE
            if learning:
                tree.learn(self.window, self.window.start(age))
        return errors

    def _recurs(self, slot: int, errors_of_new: int) -> bool:
        """Whether the model errs on the sample no more than on its own concept, nor than a new model."""
        self.tests += 1
        usual = min(max(self.graph.habits[slot] / 256 / FULL_LOSS, 1 / SAMPLE), 0.5)
        limit = SAMPLE * usual + DEVIATIONS * math.sqrt(SAMPLE * usual * (1 - usual))
        return self._errors(slot, False) <= min(limit, errors_of_new)

    def _choose(self, number: int) -> None:
        graph, previous = self.graph, self._model()
        fresh = graph.free_slot()
        graph.tree(fresh).start_after(graph.tree(self.active))
        errors_of_new = self._errors(fresh, True)
        chosen = next((slot for slot in self.order() if self._recurs(slot, errors_of_new)), fresh)
        if chosen == fresh:
            graph.admit(fresh)
        elif chosen != self.active:
            self._errors(chosen, True)
        if chosen != self.active:
            kind = "new" if chosen == fresh else "switch"
            self.events.append(Event(number, number + 1, "", kind, graph.ids[chosen], previous))
            graph.record_transition(self.active, chosen)
            self.active = chosen
        if graph.free_slot() == NOBODY:
            dropped = graph.least_useful(chosen)
            self.events.append(Event(number, number, "", "evict", graph.ids[dropped], NOBODY))
            graph.evict(dropped)
        self.detector.reset()
        self.sampled = None


def rdp(stream: Stream, setup: Setup) -> Outcome:
    method = Rdp(stream, Options().models, setup.detector or "dbdm")
    rows = zip(stream.values, stream.labels.tolist(), strict=True)
    predictions = np.array([method.step(at, row.tolist(), label) for at, (row, label) in enumerate(rows)])
    models = model_history(method.events, len(predictions))
    return Outcome(predictions, models, len(method.core.save()), method.events, {"tests": method.tests})
