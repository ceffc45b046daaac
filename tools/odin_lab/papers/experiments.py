"""The accuracy experiments of the DVFDTc and AML4S papers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from odin_lab import metrics
from odin_lab.display import Figures, Grid, cell
from odin_lab.jobs import Workers
from odin_lab.streams import METHODS, Setup, Stream, built_in, score
from odin_lab.streams.model import UNLABELLED
from odin_lab.streams.scoring import figures

LABELLED = 0.1
FIRST_TENTH = "rbf-steady, first tenth labelled"
FEW_LABELS = (FIRST_TENTH, "rbf-steady", "rbf-abrupt", "rbf-gradual", "tree-abrupt", "tree-gradual", "loan-3")
PUBLISHED_LOAN = {"loan-2": 0.9305, "loan-3": 0.8451, "loan-4": 0.8253}
WHOLE_SEARCH = 350  # rows; searches on fewer are not timed

Runs = dict[str, dict[str, list[Figures]]]  # by stream and method, one for each seed


def _score(source: str | Stream, methods: Sequence[str], labelled: float, seed: int) -> list[Figures]:
    if source == FIRST_TENTH:  # as in the paper; only the rest is scored
        stream = built_in("rbf-steady", seed)._replace(warm_up=labelled)
        shown = np.arange(len(stream.labels)) < labelled * len(stream.labels)
        seen = stream._replace(labels=np.where(shown, stream.labels, UNLABELLED))
        return [figures(stream, METHODS[method].load()(seen, Setup(seed))) for method in methods]
    stream = built_in(source, seed) if isinstance(source, str) else source
    return [score(stream, method, Setup(seed), labelled) for method in methods]


def _run(
    sources: Mapping[str, str | Stream],
    methods: Sequence[str],
    labelled: float,
    seeds: Callable[[str], range],
    workers: Workers,
) -> Runs:
    jobs = [(name, seed) for name in sources for seed in seeds(name)]
    tasks = [partial(_score, sources[name], methods, labelled, seed) for name, seed in jobs]
    runs: Runs = {name: {method: [] for method in methods} for name in sources}
    for (name, _), results in zip(jobs, workers.run("learning", tasks), strict=True):
        for method, result in zip(methods, results, strict=True):
            runs[name][method].append(result)
    return runs


def _accuracy(runs: list[Figures]) -> float:
    return metrics.mean(run["accuracy"] for run in runs)


def few_labels(files: Mapping[str, Stream], seeds: range, workers: Workers) -> tuple[Figures, list[Grid]]:
    methods = ("river-tree", "hoeffding-tree", "dvfdtc-real-only", "dvfdtc")
    runs = _run(
        {name: name for name in FEW_LABELS} | dict(files), methods, LABELLED, lambda _: seeds, workers
    )
    found = {name: {method: _accuracy(own[method]) for method in methods} for name, own in runs.items()}
    rows = [
        [
            name,
            *(cell(100 * accuracy, ".1f") for accuracy in own.values()),
            cell(100 * (own["dvfdtc"] - own["hoeffding-tree"]), "+.1f"),
        ]
        for name, own in found.items()
    ]
    title = f"Accuracy in percent with a tenth of the labels, seeds {seeds[0]} to {seeds[-1]}"
    return found, [Grid(title, ["Stream", *methods, "Gain"], rows, "Gain: dvfdtc less hoeffding-tree.")]


def _search_seconds(runs: list[Figures]) -> float:
    searches = (search for run in runs for search in run["searches"])
    return metrics.mean(it["seconds"] for it in searches if it["row"] - it["since"] > WHOLE_SEARCH)


def searching(
    files: Mapping[str, Stream], seeds: range, full: bool, workers: Workers
) -> tuple[Figures, list[Grid]]:
    searches = ("aml4s", "aml4s-full")[: 1 + full]
    methods = ("river-adaptive-tree", *searches)
    sources = {name: name for name in PUBLISHED_LOAN} | dict(files)
    runs = _run(sources, methods, 1, lambda name: seeds[:1] if name in files else seeds, workers)
    found = {
        name: {method: _accuracy(own[method]) for method in methods}
        | {f"{method} search seconds": _search_seconds(own[method]) for method in searches}
        for name, own in runs.items()
    }
    found["mean"] = {key: metrics.mean(own[key] for own in found.values()) for key in found["loan-2"]}
    rows = []
    for name, own in found.items():
        seconds = [own[f"{method} search seconds"] for method in searches]
        accuracies = (PUBLISHED_LOAN.get(name, np.nan), *(own[method] for method in methods))
        row = [name, *(cell(100 * it, ".2f") for it in accuracies), *(cell(it, ".1f") for it in seconds)]
        rows.append(row + [cell(seconds[-1] / seconds[0], ".1f")] * full)
    header = [
        "Stream",
        "AML4S, published",
        *methods,
        *["Search s", "Full search s", "Speed-up"][: 1 + 2 * full],
    ]
    title = f"Accuracy in percent, and the processor time of one search; seeds {seeds[0]} to {seeds[-1]}"
    return found, [Grid(title, header, rows)]
