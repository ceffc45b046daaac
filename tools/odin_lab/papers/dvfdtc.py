"""DVFDTc with SWDA: learning from a stream in which most rows have no label."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from agent.core import Classifier, Event, Shift
from agent.core.scales import NOBODY
from agent.core.window import Window
from agent.errors import UserError
from agent.files.model import Array
from odin_lab.papers.trees import classifier_for
from odin_lab.streams.model import Outcome, Setup, Stream

FIRST_WINDOW = 400  # rows; calm doubles it
VOTERS = 5
KEPT = 4000  # rows with real labels
DEVIATIONS = 3  # by which accuracy must fall for the check to fail
PROVEN = 3  # the benefit from which self-labelled rows are trusted
NO_ROWS = np.zeros(0, int)


def windows(stream: Stream) -> Iterator[tuple[Array, bool]]:
    """SWDA: the rows of each window, and whether the features changed in it. No label is looked at."""
    window = Window(len(stream.features), 2 * FIRST_WINDOW, 1)
    shift, encoder = Shift(window, 0, FIRST_WINDOW), classifier_for(stream).encoder
    start, arrivals = 0, _arrivals(stream.times)
    for number, row in enumerate(stream.values):
        if number in arrivals:
            shift.note_arrivals(arrivals[number])
        encoder.encode_row(row.tolist(), window, True)
        changed = shift.update()
        window.advance()
        if not shift.rows or number == len(stream.values) - 1:
            yield np.arange(start, number + 1), changed
            start = number + 1


def _arrivals(times: Array | None) -> dict[int, int]:
    """At the first row of each period: the rows of the one before. A period is the first window's time."""
    if times is None or len(times) <= FIRST_WINDOW:
        return {}
    first = times[np.isnan(times).argmin()]  # that is known
    elapsed = np.nan_to_num(np.fmax.accumulate(times) - first)
    if not elapsed[FIRST_WINDOW] > 0:
        return {}
    starts = np.flatnonzero(np.diff(elapsed // elapsed[FIRST_WINDOW])) + 1
    return dict(zip(starts.tolist(), np.diff(starts, prepend=0).tolist(), strict=True))


class Dvfdtc:
    """Rows are held as their numbers in the stream. Trees are grown anew after each window."""

    def __init__(self, stream: Stream, seed: int, self_labelling: bool = True) -> None:
        self.stream, self.self_labelling = stream, self_labelling
        self.rng = np.random.default_rng(seed)
        self.labels = stream.labels.copy()  # real, or else our own
        self.real = self.older = self.current = NO_ROWS  # the last two are the windows' self-labelled rows
        self.right = self.checked = 0  # on real labels, since a check last failed
        self.benefit = 0.0  # real labels lately got right thanks to self-labelled rows, less those lost
        self.events: list[Event] = []
        self._regrow()

    def step(self, rows: Array, changed: bool) -> Array:
        """Label one window. Each tree also learns each real label at once, after predicting it."""
        values, truth = self.stream.values[rows], self.stream.labels[rows]
        control, older, current, *voters = (np.array(tree.learn_many(values, truth)) for tree in self.trees)
        votes = np.sum([np.eye(len(self.stream.classes), dtype=int)[guesses] for guesses in voters], axis=0)
        guesses = np.where(older == current, current, votes.argmax(axis=1))
        known = truth >= 0
        self.labels[rows] = np.where(known, truth, guesses)
        if known.any():
            self.benefit = 0.9 * self.benefit + (current == truth).sum() - (control == truth).sum()
        self.older, self.current = self.current, rows[~known] if self.self_labelling else NO_ROWS
        if changed:
            self._note(rows, "data")
            self.older = NO_ROWS
        if self._contradicted(rows[known], (guesses == truth)[known]):
            self._note(rows, "concept")
            self.older = self.current = NO_ROWS
        self._regrow()
        return guesses

    def _contradicted(self, rows: Array, hits: Array) -> bool:
        """The check against real labels. If accuracy has fallen, only those since the fall are kept."""
        usual = (self.right + 1) / (self.checked + 2)
        spread = np.sqrt(usual * (1 - usual) * (np.arange(len(hits)) + 6))  # a few misses alone prove little
        fall = np.cumsum(usual - hits[::-1]) / spread
        if self.checked and fall.max(initial=0) > DEVIATIONS:
            self.real, self.right, self.checked = rows[-1 - fall.argmax() :], 0, 0
            return True
        self.real = np.concatenate([self.real, rows])[-KEPT:]
        self.right, self.checked = self.right + hits.sum(), self.checked + len(hits)
        return False

    def _regrow(self) -> None:
        """Unless self-labelled rows are doing good, only the current window's tree has them, as a trial."""
        real, draw = self.real, self.rng.choice
        older, both = self.older, np.concatenate([self.older, self.current])
        if self.benefit < PROVEN:
            older = both = NO_ROWS
        repeated = draw(real, len(self.current) if len(real) else 0)  # so that the control has as many rows
        self.trees = [self._grow(real, own) for own in (repeated, older, self.current)]
        self.trees += [
            self._grow(draw(real, 2 * len(real)), draw(both, len(both) // 2)) for _ in range(VOTERS)
        ]

    def _grow(self, real: Array, own: Array) -> Classifier:
        """Self-labelled rows never outnumber the real ones."""
        rows = self.rng.permutation(np.concatenate([real, self.rng.permutation(own)[: len(self.real)]]))
        tree = classifier_for(self.stream)
        tree.learn_many(self.stream.values[rows], self.labels[rows])
        return tree

    def _note(self, rows: Array, detail: str) -> None:
        self.events.append(Event(int(rows[-1]), int(rows[-1]), "", "drift", 0, NOBODY, detail))


def dvfdtc(stream: Stream, setup: Setup, self_labelling: bool = True) -> Outcome:
    if setup.detector:
        raise UserError("dvfdtc detects change from the features, so it takes no --detector")
    method = Dvfdtc(stream, setup.seed, self_labelling)
    predictions = np.concatenate([method.step(rows, changed) for rows, changed in windows(stream)])
    return Outcome(predictions, size=sum(len(tree.save()) for tree in method.trees), events=method.events)


dvfdtc_real_only = partial(dvfdtc, self_labelling=False)
