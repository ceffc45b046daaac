"""The accuracy experiments of the DVFDTc and AML4S papers."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from odin_lab import metrics
from odin_lab.display import Figures, Grid, cell
from odin_lab.jobs import Workers
from odin_lab.papers.aml4s import MEMORY, numeric_rows
from odin_lab.papers.pipelines import Pipeline
from odin_lab.papers.search import Contest, Memory
from odin_lab.streams import METHODS, Setup, Stream, built_in, score
from odin_lab.streams.model import UNLABELLED
from odin_lab.streams.scoring import figures

LABELLED = 0.1
FIRST_TENTH = "rbf-steady, first tenth labelled"
FEW_LABELS = (FIRST_TENTH, "rbf-steady", "rbf-abrupt", "rbf-gradual", "tree-abrupt", "tree-gradual", "loan-3")
PUBLISHED_LOAN = {"loan-2": 0.931, "loan-3": 0.845, "loan-4": 0.825}
DUELS = 5  # between the two searches, on each stream
FOLLOWING = 1000  # rows


def _accuracies(source: str | Stream, methods: Sequence[str], labelled: float, seed: int) -> dict[str, float]:
    if source == FIRST_TENTH:  # as in the paper; only the rest is scored
        stream = built_in("rbf-steady", seed)._replace(warm_up=labelled)
        shown = np.arange(len(stream.labels)) < labelled * len(stream.labels)
        seen = stream._replace(labels=np.where(shown, stream.labels, UNLABELLED))
        outcomes = {method: METHODS[method].load()(seen, Setup(seed)) for method in methods}
        return {method: figures(stream, outcome)["accuracy"] for method, outcome in outcomes.items()}
    stream = built_in(source, seed) if isinstance(source, str) else source
    return {method: score(stream, method, Setup(seed), labelled)["accuracy"] for method in methods}


def _mean_accuracies(
    sources: Mapping[str, str | Stream],
    methods: Sequence[str],
    labelled: float,
    seeds: Callable[[str], range],
    workers: Workers,
) -> dict[str, dict[str, float]]:
    """By stream and method. A source is a built-in stream's name, or a file's rows."""
    groups = {
        name: [partial(_accuracies, source, methods, labelled, seed) for seed in seeds(name)]
        for name, source in sources.items()
    }
    return {name: metrics.means(runs) for name, runs in workers.run_groups("learning", groups).items()}


def _percent(share: float) -> str:
    return cell(100 * share, ".1f")


def few_labels(files: Mapping[str, Stream], seeds: range, workers: Workers) -> tuple[Figures, list[Grid]]:
    methods = ("river-tree", "hoeffding-tree", "dvfdtc-real-only", "dvfdtc")
    sources = {name: name for name in FEW_LABELS} | dict(files)
    found = _mean_accuracies(sources, methods, LABELLED, lambda _: seeds, workers)
    rows = [
        [name, *map(_percent, own.values()), cell(100 * (own["dvfdtc"] - own["hoeffding-tree"]), "+.1f")]
        for name, own in found.items()
    ]
    title = f"Accuracy in percent with a tenth of the labels, seeds {seeds[0]} to {seeds[-1]}"
    return found, [Grid(title, ["Stream", *methods, "Gain"], rows, "Gain: dvfdtc less hoeffding-tree.")]


def _duel(memory: Memory, following: Memory, classes: int) -> list[float]:
    """For each search: its winner's accuracy on the following rows, and its processor time."""
    found = []
    for search in (Contest.quick, Contest.full):
        start = time.process_time()
        pipeline = Pipeline(search(Contest(memory, classes, Workers()))[0])
        seconds = time.process_time() - start
        found += [metrics.mean(pipeline.test_then_train([*memory, *following])[len(memory) :]), seconds]
    return found


def _duels(stream: Stream) -> list[Callable[[], list[float]]]:
    rows = [pair for pair in zip(numeric_rows(stream), stream.labels.tolist(), strict=True) if pair[1] >= 0]
    starts = (len(rows) * (2 * at + 1) // (2 * DUELS) for at in range(DUELS))
    parts = (rows[start : start + MEMORY + FOLLOWING] for start in starts)
    return [partial(_duel, it[:MEMORY], it[MEMORY:], len(stream.classes)) for it in parts if it[MEMORY:]]


def _searches(streams: Mapping[str, Stream], workers: Workers) -> tuple[Figures, Grid]:
    duels = {name: tasks for name, stream in streams.items() if (tasks := _duels(stream))}
    means = {name: np.mean(runs, axis=0) for name, runs in workers.run_groups("searching", duels).items()}
    means["mean"] = np.mean(list(means.values()), axis=0)
    keys = ("quick_accuracy", "quick_seconds", "full_accuracy", "full_seconds")
    rows = [
        [name, _percent(quick), _percent(full), *(cell(it, ".1f") for it in (short, long, long / short))]
        for name, (quick, short, full, long) in means.items()
    ]
    title = f"Both searches at {DUELS} places along each stream; accuracy on the next {FOLLOWING:,} rows"
    header = ["Stream", "Quick search", "Every pipeline", "Quick, CPU s", "Every, CPU s", "Speed-up"]
    found = {name: dict(zip(keys, own.tolist(), strict=True)) for name, own in means.items()}
    return found, Grid(title, header, rows)


def searching(files: Mapping[str, Stream], seeds: range, workers: Workers) -> tuple[Figures, list[Grid]]:
    methods = ("river-tree", "river-adaptive-tree", "aml4s")
    sources = {name: name for name in PUBLISHED_LOAN} | dict(files)
    found = _mean_accuracies(sources, methods, 1, lambda name: seeds[:1] if name in files else seeds, workers)
    rows = [
        [name, *map(_percent, [*own.values(), PUBLISHED_LOAN.get(name, np.nan)])]
        for name, own in found.items()
    ]
    title = f"Accuracy in percent, seeds {seeds[0]} to {seeds[-1]}"
    loans = {name: built_in(name, seeds[0]) for name in PUBLISHED_LOAN}
    searches, grid = _searches(loans | dict(files), workers)
    grids = [Grid(title, ["Stream", *methods, "AML4S, published"], rows), grid]
    return {"accuracy": found, "searches": searches}, grids
