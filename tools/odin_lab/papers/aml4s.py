"""AML4S: a River pipeline, searched for again after a concept drift or a data drift that hurts."""

import pickle
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from river import drift

from agent.core import Event
from agent.core.scales import NOBODY
from agent.errors import UserError
from agent.progress import Progress
from odin_lab.gaps import carried
from odin_lab.jobs import Workers
from odin_lab.papers.pipelines import Choice, Pipeline, Row, settings
from odin_lab.papers.search import Contest, Memory, merit
from odin_lab.streams.model import Outcome, Setup, Stream
from odin_lab.streams.own import model_history

MEMORY = 450  # rows that a search is run on
FIRST_LOOK = 100  # rows after a drift for a first search, so that a stale pipeline does not serve all 450
HURT = 0.07  # the fall in accuracy that makes a change in a feature count
LARGEST = 1e30  # beyond this a value counts as missing: its square would poison a scaler


class Search(NamedTuple):
    cause: str  # "start", "concept" or "data"
    since: int  # the row at which the drift is thought to have begun
    row: int  # at which the search was run
    choice: Choice
    adopted: bool
    seconds: float  # of processor time, in all processes


class Aml4s:
    """The same verbs as a River classifier. Labels run from 0; `full` tries every pipeline at each search."""

    def __init__(self, classes: int, full: bool = False, workers: Workers | None = None) -> None:
        self.classes, self.full, self.workers = classes, full, workers or Workers()
        self.pipeline = Pipeline(Choice(("", ""), settings(classes)["HoeffdingTree"][0]))
        self.memory: deque[tuple[Row, int]] = deque(maxlen=MEMORY)
        self.hits: deque[bool] = deque(maxlen=MEMORY)
        self.errors: Any = drift.ADWIN()
        self.features: dict[object, Any] = defaultdict(drift.ADWIN)
        self.rows = 0
        self.searches: list[Search] = []
        self.seconds_elsewhere = 0.0  # of processor time in other processes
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
        hits = list(self.hits)[-rows:]
        if self.cause != "data" or sum(hits) / rows < self.usual - HURT:
            self._search(list(self.memory)[-rows:], merit(hits))
        self.due = MEMORY
        if rows > MEMORY - FIRST_LOOK:  # the rest would add too little
            self.cause = ""

    def _search(self, memory: Memory, to_beat: int) -> None:
        start = time.process_time()
        contest = Contest(memory, self.classes, self.workers)
        choice, achieved = contest.full() if self.full else contest.quick()
        seconds = time.process_time() - start + contest.seconds_elsewhere
        self.seconds_elsewhere += contest.seconds_elsewhere
        self.searches.append(Search(self.cause, self.since, self.rows, choice, achieved > to_beat, seconds))
        if achieved > to_beat:
            self.pipeline, self.errors = Pipeline(choice), drift.ADWIN()
            for hit in self.pipeline.test_then_train(memory):
                self.hits.append(hit)
                self.errors.update(not hit)


def numeric_rows(stream: Stream) -> Iterator[Row]:
    """Most of the classifiers want a number for every feature: a category's code, or the last value seen."""
    values = carried(np.where(np.abs(stream.values) < LARGEST, stream.values, np.nan))
    return (dict(enumerate(row.tolist())) for row in values)


def _events(searches: list[Search], rows: list[int]) -> list[Event]:
    """`rows` are the stream's rows that had labels."""
    events, model = [], 0
    for search in searches:
        row = rows[search.row - 1]
        if search.cause != "start":
            events.append(Event(row, row, "", "drift", model, NOBODY, search.cause))
        if search.adopted:
            model += 1
            events.append(Event(row, row + 1, "", "new", model, model - 1))
    return events


def aml4s(stream: Stream, setup: Setup, full: bool = False) -> Outcome:
    if setup.detector:
        raise UserError("aml4s has River's ADWIN built in, so it takes no --detector")
    method, start = Aml4s(len(stream.classes), full, setup.workers), time.process_time()
    predictions = []
    with Progress("learning", len(stream.labels), setup.progress) as bar:
        for row, label in zip(numeric_rows(stream), stream.labels.tolist(), strict=True):
            predictions.append(method.learn_one(row, label) if label >= 0 else method.predict_one(row))
            bar.advance(1)
    events = _events(method.searches, np.flatnonzero(stream.labels >= 0).tolist())
    extra = {
        "seconds": time.process_time() - start + method.seconds_elsewhere,
        "searches": [search._asdict() | {"choice": str(search.choice)} for search in method.searches],
    }
    models, size = model_history(events, len(predictions)), len(pickle.dumps(method.pipeline))
    return Outcome(np.array(predictions, np.int32), models, size, events, extra)


aml4s_full = partial(aml4s, full=True)
