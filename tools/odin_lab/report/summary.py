"""The findings in plain words."""

from collections.abc import Iterator

import numpy as np

from agent.core import SOURCES
from odin_lab.conditions.study import Study, helps
from odin_lab.display import Figures
from odin_lab.networks.own import VARIANTS, faulty
from odin_lab.record import Record

METHOD_WORDS = {
    "odin": "the gateway's method",
    "odin-no-repair": "the gateway's method without repair",
    "paper": "AiRStream as published",
    "paper-no-repair": "AiRStream as published, without repair",
    "neighbour-median": "the median of the other sensors",
    "no-change": "repeating the last reading",
    "chance": "an earlier reading drawn at random",
    "inverse-distance": "weighting the other sensors by inverse distance",
    "gaussian": "weighting the other sensors by a normal curve of distance",
    "kriging": "ordinary kriging",
    "random-forest": "a random forest that is trained once",
    "adaptive-forest": "River's adaptive random forest",
    "dynse": "the DYNSE ensemble",
}
UNITS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
FEW = 1000  # hidden readings


def sentences(record: Record, evaluation: Figures, found: Study) -> list[str]:
    return [*_estimates(evaluation), *_gaps(record), *_conditions(found)]


def duration(seconds: int) -> str:
    unit, size = next((unit, size) for unit, size in UNITS.items() if seconds >= size)
    return f"{round(seconds / size, 1):,g} {unit}{'s' * (seconds != size)}"


def _estimates(evaluation: Figures) -> Iterator[str]:
    methods, gap = evaluation["methods"], duration(evaluation["gap"] * evaluation["step_seconds"])
    name, own = next(iter(methods.items()))
    yield (
        f"We hid {evaluation['scored']:,} real readings, in gaps of {gap}, and had "
        f"{METHOD_WORDS[name]} fill them. It was off by {own['mae']:.1f} µg/m³ on average, and gave the "
        f"right air quality level {own['accuracy']:.0%} of the time."
        + (" That is few readings, so take these figures as rough." if evaluation["scored"] < FEW else "")
    )
    if not np.isnan(held := own["coverage"]):
        verdict = "too narrow" if held < 0.85 else "on the cautious side" if held > 0.95 else "about right"
        yield f"The 90% interval held the true reading {held:.0%} of the time: {verdict}."
    if rivals := [method for method in methods if method not in VARIANTS and method != name]:
        best = min(rivals, key=lambda method: methods[method]["mae"])
        wins = sum(
            it["mae"] < methods[best]["sensors"][sensor]["mae"] for sensor, it in own["sensors"].items()
        )
        outcome = "better" if methods[best]["mae"] < own["mae"] else "no better"
        yield (
            f"The best alternative, {METHOD_WORDS[best]}, did {outcome}: it was off by "
            f"{methods[best]['mae']:.1f} µg/m³, and was beaten at {wins} of {len(own['sensors'])} sensors."
        )
    if len(errors := {sensor: it["mae"] for sensor, it in own["sensors"].items()}) > 1:
        easiest, *_, hardest = sorted(errors, key=errors.__getitem__)
        yield (
            f"Estimates are best at {easiest} ({errors[easiest]:.1f} µg/m³) and worst at {hardest} "
            f"({errors[hardest]:.1f} µg/m³)."
        )


def _gaps(record: Record) -> Iterator[str]:
    sources = record.replayed.column("source")
    none, measured, inferred = ((sources == code).mean() for code in range(len(SOURCES)))
    yield (
        f"Of the record as it stands, {measured:.0%} is measured and {inferred:.0%} has to be estimated"
        + (f"; for {none:.0%} there is nothing to go on." if none >= 0.005 else ".")
    )
    shares = faulty(record.replayed).mean(axis=0)
    worst = np.argsort(-shares)[:5]
    if broken := [f"{record.table.names[at]} ({shares[at]:.0%})" for at in worst if shares[at] >= 0.01]:
        yield f"Stuck, dead or running away for part of the time, and worth a visit: {', '.join(broken)}."


def _conditions(found: Study) -> Iterator[str]:
    if not found.figures:
        return
    gains = {
        name: own["accuracy"]["all_models"] - own["accuracy"]["majority"]
        for name, own in found.figures.items()
    }
    best = max(gains, key=gains.__getitem__)
    accuracy = found.figures[best]["accuracy"]
    opening = "The gateway keeps a model for each recurring situation"
    if helps(found.figures[best]):
        yield (
            f"{opening}, and these say most about “{best}”. They tell its level "
            f"{accuracy['all_models']:.0%} of the time, against {accuracy['readings']:.0%} from the readings "
            f"themselves and {accuracy['majority']:.0%} from always guessing the commonest level."
        )
    else:
        yield (
            f"{opening}. In this record they say no more than a guess would about any of the conditions "
            f"tried ({', '.join(found.figures)}), so do not read those from them."
        )
