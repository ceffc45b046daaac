"""AML4S: a River pipeline, searched for again after a concept drift or a data drift that hurts."""

import time
from collections import defaultdict, deque
from collections.abc import Callable
from itertools import starmap
from typing import Any, NamedTuple

from river import drift

from odin_lab.papers.pipelines import Choice, Pipeline, Row, settings
from odin_lab.papers.search import Mapper, Memory, quick_search

MEMORY = 450  # rows that a search is run on
FIRST_LOOK = 100  # rows after a drift for a first search, so that a stale pipeline does not serve all 450
HURT = 0.07  # the fall in accuracy that makes a change in a feature count


class Search(NamedTuple):
    cause: str  # "start", "concept" or "data"
    since: int  # the row at which the drift is thought to have begun
    row: int  # at which the search was run
    choice: Choice
    adopted: bool
    cpu_seconds: float  # of this process alone


class Aml4s:
    def __init__(
        self,
        classes: int,
        search: Callable[[Memory, int, Mapper], tuple[Choice, int]] = quick_search,
        mapper: Mapper = starmap,
    ) -> None:
        self.classes, self.search, self.mapper = classes, search, mapper
        self.pipeline = Pipeline(Choice(("", ""), settings(classes)["HoeffdingTree"][0]))
        self.memory: deque[tuple[Row, int]] = deque(maxlen=MEMORY)
        self.hits: deque[bool] = deque(maxlen=MEMORY)
        self.errors: Any = drift.ADWIN()
        self.features: dict[object, Any] = defaultdict(drift.ADWIN)
        self.rows = 0
        self.searches: list[Search] = []
        self.cause = "start"  # of the searches that are waiting for rows; empty if none is
        self.since, self.due = 0, FIRST_LOOK
        self.usual = 0.0  # the accuracy before a data drift

    def predict_one(self, row: Row) -> int:
        return self.pipeline.predict_one(row)

    def learn_one(self, row: Row, label: int) -> int:
        """Returns what was predicted for the row before learning from it."""
        guess = self.pipeline.predict_one(row)
        self.pipeline.learn_one(row, label)
        self.memory.append((row, label))
        self.hits.append(guess == label)
        self.rows += 1
        self._watch(row, guess != label)
        if self.cause and self.rows - self.since >= self.due:
            self._review(min(self.rows - self.since, MEMORY))
        return guess

    def _watch(self, row: Row, wrong: bool) -> None:
        accuracy = 1 - self.errors.estimation
        self.errors.update(wrong)
        if self.errors.drift_detected:
            self._note_drift("concept", self.errors.width)
        for feature, value in row.items():
            detector = self.features[feature]
            detector.update(value)
            if detector.drift_detected and not self.cause:
                self._note_drift("data", detector.width)
                self.usual = accuracy

    def _note_drift(self, cause: str, rows_ago: float) -> None:
        """Of two datings of a drift, the later is the safer: it keeps older rows out of the search."""
        self.cause, self.due = cause, FIRST_LOOK
        self.since = max(self.since, self.rows - int(rows_ago))

    def _review(self, rows: int) -> None:
        hits = sum(list(self.hits)[-rows:])
        if self.cause != "data" or hits / rows < self.usual - HURT:
            self._search(list(self.memory)[-rows:], hits)
        self.due = MEMORY
        if rows == MEMORY:
            self.cause = ""

    def _search(self, memory: Memory, to_beat: int) -> None:
        started = time.process_time()
        choice, hits = self.search(memory, self.classes, self.mapper)
        if adopted := hits > to_beat:
            self.pipeline, self.errors = Pipeline(choice), drift.ADWIN()
            for row, label in memory:
                self.hits.append(self.pipeline.predict_one(row) == label)
                self.errors.update(not self.hits[-1])
                self.pipeline.learn_one(row, label)
        spent = time.process_time() - started
        self.searches.append(Search(self.cause, self.since, self.rows, choice, adopted, spent))
