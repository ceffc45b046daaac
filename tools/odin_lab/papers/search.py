"""Finding the pipeline that does best, test then train, on the rows in memory."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from odin_lab.papers.pipelines import PREPARATIONS, Choice, Preparation, Row, Setting, settings

Memory = Sequence[tuple[Row, int]]
View = list[tuple[Row, Row, int]]  # each row as prepared for its test and for training, and its label
Mapper = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterable[Any]]

FINALISTS = 3  # pairs of a preparation and a classifier, whose other settings are tried as well


def prepared(memory: Memory, scaler: str, selector: str) -> View:
    preparation = Preparation(scaler, selector)
    return [(preparation.for_test(row), preparation.for_training(row, label), label) for row, label in memory]


def hits(view: View, candidates: list[Setting]) -> list[int]:
    """How many rows each setting gets right."""
    counts = []
    for setting in candidates:
        classifier, count = setting.build(), 0
        for tested, trained, label in view:
            count += (classifier.predict_one(tested) or 0) == label
            classifier.learn_one(trained, label)
        counts.append(count)
    return counts


class Contest:
    """Rows are prepared once for all the classifiers that follow the same scaler and selector."""

    def __init__(self, memory: Memory, mapper: Mapper) -> None:
        self.views = {preparation: prepared(memory, *preparation) for preparation in PREPARATIONS}
        self.mapper = mapper

    def distinct(self) -> list[tuple[str, str]]:
        """Leaves out a preparation that soon gives the same rows as an earlier one."""
        tails = [view[len(view) // 10 :] for view in self.views.values()]
        return [name for index, name in enumerate(self.views) if tails[index] not in tails[:index]]

    def run(self, choices: list[Choice], rows: int | None = None) -> dict[Choice, int]:
        """The hits of each choice on the first `rows` rows, best first."""
        heats: dict[tuple[str, str], list[Setting]] = {}
        for preparation, setting in choices:
            heats.setdefault(preparation, []).append(setting)
        results = self.mapper(hits, [(self.views[name][:rows], heat) for name, heat in heats.items()])
        scores = {
            Choice(name, setting): count
            for (name, heat), counts in zip(heats.items(), results, strict=True)
            for setting, count in zip(heat, counts, strict=True)
        }
        return {choice: scores[choice] for choice in sorted(choices, key=lambda choice: -scores[choice])}


def full_search(memory: Memory, classes: int, mapper: Mapper) -> tuple[Choice, int]:
    """The paper's search: every pipeline on every row. Returns the best, and its hits."""
    every = [setting for group in settings(classes).values() for setting in group]
    scores = Contest(memory, mapper).run(
        [Choice(name, setting) for setting in every for name in PREPARATIONS]
    )
    return next(iter(scores.items()))


def quick_search(memory: Memory, classes: int, mapper: Mapper) -> tuple[Choice, int]:
    """Successive halving: one setting of each classifier on a third of the rows, the better half of
    those on all rows, and then the other settings of the finalists."""
    contest, groups = Contest(memory, mapper), settings(classes)
    preparations = contest.distinct()
    entrants = [Choice(name, group[0]) for group in groups.values() for name in preparations]
    ranked = list(contest.run(entrants, len(memory) // 3))
    scores = contest.run(ranked[: len(ranked) // 2])
    finalists = list(scores)[:FINALISTS]
    scores |= contest.run(
        [Choice(name, other) for name, setting in finalists for other in groups[setting.classifier][1:]]
    )
    return max(scores.items(), key=lambda item: item[1])
