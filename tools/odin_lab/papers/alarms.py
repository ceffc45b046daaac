"""The Bernoulli streams of the DBDM paper: false alarms, and delays after a rise in the error rate."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from agent.core import Adwin, Dbdm, Detector
from agent.core.scales import FULL_LOSS
from agent.files.model import Array
from odin_lab import metrics
from odin_lab.detectors import RiverDetector
from odin_lab.display import Figures, Grid, cell
from odin_lab.jobs import Workers

DETECTORS: dict[str, Callable[[], Detector]] = {
    "DBDM": Dbdm,
    "DBDM, blocks of 200, δ 0.1": partial(Dbdm, 200, 100, 100),
    "ADWIN": Adwin,
    "DDM": partial(RiverDetector, "ddm"),
    "EDDM": partial(RiverDetector, "eddm"),
}
CALM = 0.01  # the error rate before a change
RATES = (0.05, 0.1, 0.3, 0.5)
SLOPES = (0.0001, 0.0002, 0.0003, 0.0004)
KINDS = {"steady": RATES, "abrupt": RATES, "gradual": SLOPES}
TITLES = {
    "steady": "False alarms in 200,000 rows, by their steady error rate",
    "abrupt": f"Delay in rows (and false alarms), by the error rate that follows 100,000 rows at {CALM}",
    "gradual": f"Delay in rows (and share missed), by the slope of 2,000 rows that follow 998,000 at {CALM}",
}
PUBLISHED = {
    "steady": ["3.39", "0.95", "0.05", "0.03"],
    "abrupt": ["529 (5.0)", "236 (3.8)", "200 (7.7)", "200 (9.8)"],
    "gradual": ["702 (0%)", "454 (0%)", "330 (0%)", "328 (0%)"],
}


def error_rates(kind: str, value: float) -> tuple[Array, int]:
    """Each row's chance of an error, and the row at which the change begins."""
    if kind == "steady":
        return np.full(200_000, value), 200_000
    if kind == "abrupt":
        return np.repeat([CALM, value], 100_000), 100_000
    return CALM + value * np.maximum(np.arange(1_000_000) - 997_999, 0), 998_000


def alarms(detector: Detector, losses: Sequence[int]) -> Iterator[int]:
    for row, alarm in enumerate(map(detector.update, losses)):
        if alarm:
            detector.reset()
            yield row


def watch(kind: str, value: float, seed: int) -> dict[str, Figures]:
    """The first alarm after the change detects it. Every other alarm is false."""
    rates, change = error_rates(kind, value)
    losses = (FULL_LOSS * (np.random.default_rng(seed).random(len(rates)) < rates)).tolist()
    found = {}
    for name, make in DETECTORS.items():
        rows = list(alarms(make(), losses))
        delay = next((row + 1 - change for row in rows if row >= change), math.nan)
        missed = math.isnan(delay)
        found[name] = {"delay": delay, "missed": missed, "false_alarms": len(rows) - (not missed)}
    return found


def experiment(seeds: range, workers: Workers) -> tuple[Figures, list[Grid]]:
    streams = [(kind, value) for kind, values in KINDS.items() for value in values]
    groups = {stream: [partial(watch, *stream, seed) for seed in seeds] for stream in streams}
    found: Figures = {kind: {name: {} for name in DETECTORS} for kind in KINDS}
    for (kind, value), runs in workers.run_groups("watching", groups).items():
        for name in DETECTORS:
            found[kind][name][str(value)] = metrics.means([run[name] for run in runs])
    return found, [_grid(kind, found[kind]) for kind in KINDS]


def _grid(kind: str, found: Figures) -> Grid:
    def text(own: Figures) -> str:
        if kind == "steady":
            return cell(own["false_alarms"], ".2f")
        aside = cell(own["false_alarms"], ".1f") if kind == "abrupt" else cell(own["missed"], ".0%")
        return f"{cell(own['delay'], ',.0f')} ({aside})"

    rows = [[name, *map(text, own.values())] for name, own in found.items()]
    header = ["Detector", *map(str, KINDS[kind])]
    return Grid(TITLES[kind], header, [*rows, ["DBDM, published", *PUBLISHED[kind]]])
