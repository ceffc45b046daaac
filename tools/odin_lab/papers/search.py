"""Finding the pipeline that does best, test then train, on the rows in memory."""

import os
import time
from collections.abc import Sequence
from functools import partial

from odin_lab.jobs import Workers
from odin_lab.papers.pipelines import PREPARATIONS, Choice, Preparation, Row, Setting, settings

Memory = Sequence[tuple[Row, int]]
View = list[tuple[Row, Row, int]]  # each row as prepared for its test and for training, and its label

FINALISTS = 4  # pairs of a preparation and a classifier, whose other settings are tried as well


def merit(hits: Sequence[bool]) -> int:
    """Only the later half counts: a pipeline that starts from nothing says little in the first."""
    return sum(hits[len(hits) // 2 :])


def prepared(memory: Memory, scaler: str, selector: str) -> View:
    preparation = Preparation(scaler, selector)
    return [(preparation.for_test(row), preparation.for_training(row, label), label) for row, label in memory]


def _heat(view: View, entrants: list[Setting]) -> tuple[list[int], int, float]:
    """Each setting's merit; then the process that worked it out, and its processor time."""
    merits, start = [], time.process_time()
    for setting in entrants:
        classifier, hits = setting.build(), []
        for tested, trained, label in view:
            hits.append((classifier.predict_one(tested) or 0) == label)
            classifier.learn_one(trained, label)
        merits.append(merit(hits))
    return merits, os.getpid(), time.process_time() - start


class Contest:
    """Rows are prepared once for all the classifiers that follow the same scaler and selector."""

    def __init__(self, memory: Memory, classes: int, workers: Workers) -> None:
        self.rows, self.settings, self.workers = len(memory), settings(classes), workers
        self.views = {preparation: prepared(memory, *preparation) for preparation in PREPARATIONS}
        self.seconds_elsewhere = 0.0  # of other processes

    def full(self) -> tuple[Choice, int]:
        """The paper's search: every pipeline on every row. Returns the best, and its merit."""
        every = [setting for group in self.settings.values() for setting in group]
        return self._best(self._round([Choice(name, setting) for setting in every for name in self.views]))

    def quick(self) -> tuple[Choice, int]:
        """Successive halving: one setting of each classifier on a third of the rows, the better half of
        those on all rows, and then the other settings of the finalists."""
        distinct = self._distinct()
        entrants = [Choice(name, group[0]) for group in self.settings.values() for name in distinct]
        ranked = list(self._round(entrants, self.rows // 3))
        merits = self._round(ranked[: len(ranked) // 2])
        finalists = [(name, self.settings[setting.classifier]) for name, setting in list(merits)[:FINALISTS]]
        merits |= self._round([Choice(name, other) for name, group in finalists for other in group[1:]])
        return self._best(merits)

    def _best(self, merits: dict[Choice, int]) -> tuple[Choice, int]:
        """Ties go to the last classifier of the list, where the forests are: they cope with the most."""
        every = [setting for group in reversed(self.settings.values()) for setting in group]
        best = min(merits, key=lambda it: (-merits[it], every.index(it[1]), PREPARATIONS.index(it[0])))
        return best, merits[best]

    def _distinct(self) -> list[tuple[str, str]]:
        """Leaves out a preparation that soon gives the same rows as an earlier one."""
        tails = [view[self.rows // 10 :] for view in self.views.values()]
        return [name for index, name in enumerate(self.views) if tails[index] not in tails[:index]]

    def _round(self, choices: list[Choice], rows: int | None = None) -> dict[Choice, int]:
        """The merit of each choice on the first `rows` rows: the best first, and of equals the last given."""
        heats: dict[tuple[str, str], list[Setting]] = {}
        for preparation, setting in choices:
            heats.setdefault(preparation, []).append(setting)
        tasks = [partial(_heat, self.views[name][:rows], heat) for name, heat in heats.items()]
        found: dict[Choice, int] = {}
        for name, (merits, process, seconds) in zip(heats, self.workers.run("searching", tasks), strict=True):
            found |= zip((Choice(name, setting) for setting in heats[name]), merits, strict=True)
            self.seconds_elsewhere += seconds * (process != os.getpid())
        rising = sorted(choices, key=found.__getitem__)
        return {choice: found[choice] for choice in reversed(rising)}
