"""Chooses the learner's settings on three networks, and checks them on the fourth, with other seeds.

    python tools/benchmarks/held_out.py [--field FOLDER]

Figures are errors over the online linear model's, so below 1 is better.
"""

import argparse
import runpy
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from agent.core import COLUMNS, LEVELS, MISSING, Network, Options
from benchmarks.field import FIELD

GRID = {"rate": (15, 30, 60), "neighbours": (8, 16, 24), "leaves": (1, 6)}
CHOOSING, CHECKING = (101, 102), (0, 1, 2)  # seeds


def errors(scorer: dict[str, Any], table: pd.DataFrame, seeds: Iterable[int], choices: list[Options]) -> Any:
    """The level error and the absolute error, for each of the choices."""
    truth = table.to_numpy(float)
    times = pd.DatetimeIndex(table.index)
    minutes = np.array(60 * times.hour + times.minute)
    totals = np.zeros((1 + len(choices), 2))
    for seed in seeds:
        hidden = scorer["outages"](truth.shape, seed)
        scored = hidden & (truth <= 1000) & ((truth > 1000).mean(0) < 0.01)
        seen = np.where(hidden, np.nan, truth)
        readings = np.nan_to_num(np.floor(10 * seen + 1e-6), nan=MISSING).astype(np.int32)
        guesses = [scorer["online_linear"](seen, scorer["neighbour_median"](seen))]
        for options in choices:
            results = np.array(Network(table.columns, options).run(readings, minutes))
            guesses.append(results[:: len(COLUMNS)].reshape(truth.shape).clip(0) / 10)
        totals += [abs(scorer["figures"](truth, guess, scored) - [1, 0]) for guess in guesses]
    return totals[1:] / totals[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--field", type=Path, default=FIELD)
    field = parser.parse_args().field
    scorer = runpy.run_path(str(field / "score.py"))
    paths = sorted((field / "networks").glob("*.csv.gz"))
    tables = {path.name.split(".")[0]: pd.read_csv(path, index_col=0, parse_dates=True) for path in paths}
    defaults = Options(breakpoints=LEVELS["epa2012"])
    changes = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    choices = [defaults.replace(**change) for change in changes]
    tried = {name: errors(scorer, table, CHOOSING, choices) for name, table in tables.items()}
    rows = {}
    for name, table in tables.items():
        best = np.mean([tried[other] for other in tables if other != name], axis=(0, 2)).argmin()
        figures = errors(scorer, table, CHECKING, [choices[best], defaults]).ravel().round(3)
        titles = ("level", "absolute", "level, defaults", "absolute, defaults")
        rows[name] = changes[best] | dict(zip(titles, figures, strict=True))
    print(pd.DataFrame.from_dict(rows, orient="index").to_string())


if __name__ == "__main__":
    main()
