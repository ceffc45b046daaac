"""The core beside River, and MOA if its jar is given: rows a second, the slowest step, and memory.

    python tools/benchmarks/core.py [--field FOLDER] [--moa moa.jar]

Every learner predicts a row and then learns it. Times are CPU times, the best of several runs.
Without the field data, only generated streams are used.
"""

import argparse
import re
import subprocess
import tempfile
import time
import tracemalloc
from array import array
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from river import forest, tree

from agent.core import COMPILED, LEVELS, METHODS, Classifier, Network, Options
from benchmarks.field import FIELD
from firmware_bridge.town import Town

BARE_TREE = Options(method="paper", detector="none", repair=False, models=1, leaves=64)
FOREST_ROWS = 3000  # it is slow, and gets no faster

Table = NDArray[np.float64]
Labels = NDArray[np.int64]


def town(sensors: int, days: int) -> Table:
    return np.array([minute.readings for minute in islice(Town(sensors, seed=7), days * 1440)], float)


def paper_rows(readings: Table) -> tuple[Table, Labels]:
    """The first sensor's level, from the others now and a step ago, and its own last level."""
    readings = pd.DataFrame(readings).ffill().bfill().to_numpy()
    levels = np.digitize(readings[:, 0] * 10, LEVELS["epa2012"])
    return np.column_stack([readings[1:, 1:], readings[:-1, 1:], levels[:-1]]), levels[1:]


def clouds(rows: int, features: int, classes: int, concepts: int = 1) -> tuple[Table, Labels]:
    """Each class is a normal cloud of points. The concepts place them anew, in turns of 1,000 rows."""
    random = np.random.default_rng(1)
    centres = random.normal(size=(concepts, classes, features))
    labels = random.integers(classes, size=rows)
    noise = random.normal(scale=features**0.5 / 2, size=(rows, features))
    return centres[np.arange(rows) // 1000 % concepts, labels] + noise, labels


def streams(field: Path) -> Iterator[tuple[str, Table, Labels]]:
    yield "town, 2 days", *paper_rows(town(9, 2))
    yield "clouds, short", *clouds(500, 8, 3)
    yield "clouds, wide", *clouds(5000, 200, 2)
    yield "clouds, 50 classes", *clouds(10_000, 10, 50)
    yield "clouds, 8 concepts", *clouds(30_000, 4, 3, concepts=8)
    if not field.is_dir():
        yield "town, 30 days", *paper_rows(town(9, 30))
        return
    for name in ("beijing", "austin"):
        yield name, *paper_rows(pd.read_csv(field / "networks" / f"{name}.csv.gz", index_col=0).to_numpy())
    for name in ("elec", "weather"):
        table = pd.read_csv(field / "streams" / f"{name}.csv.gz").to_numpy()
        yield name, table[:, :-1], table[:, -1].astype(int)


def timed(job: Callable[[], Any], labels: Labels, runs: int) -> tuple[float, float]:
    """Rows a second, and accuracy."""
    best = float("inf")
    for _ in range(runs):
        start = time.process_time()
        guesses = job()
        best = min(best, time.process_time() - start)
    return len(labels) / best, float(np.mean(np.array(guesses) == labels))


def one_by_one(make: Callable[[], Any], rows: list[Any], labels: list[int]) -> list[int]:
    model, guesses = make(), []
    for row, label in zip(rows, labels, strict=False):
        guesses.append(model.predict_one(row))
        model.learn_one(row, label)
    return guesses


def in_batch(make: Callable[[], Classifier], rows: Table, labels: Labels) -> "array[int]":
    return make().learn_many(rows, labels)


def moa(jar: Path, rows: Table, labels: Labels) -> tuple[float, float]:
    """By MOA's own CPU clock, on rows that it has already read into memory."""
    with tempfile.NamedTemporaryFile("w", suffix=".arff") as file:
        attributes = "".join(f"@attribute x{i} numeric\n" for i in range(rows.shape[1]))
        classes = ",".join(map(str, range(labels.max() + 1)))
        file.write(f"@relation rows\n{attributes}@attribute class {{{classes}}}\n@data\n")
        pd.DataFrame(rows).assign(label=labels).to_csv(file, header=False, index=False)
        file.flush()
        task = f"EvaluateInterleavedTestThenTrain -l trees.HoeffdingTree -f {len(rows)}"
        task += f" -s (CacheShuffledStream -s (ArffFileStream -f {file.name}))"
        text = subprocess.run(["java", "-cp", jar, "moa.DoTask", task], capture_output=True, text=True).stdout
    return len(rows) / float(re.split(",", text.strip().splitlines()[-1])[1]), float("nan")


def compare(name: str, rows: Table, labels: Labels, jar: Path | None) -> None:
    rows = np.ascontiguousarray(rows)
    lists, answers = rows.tolist(), labels.tolist()
    dicts = [dict(enumerate(row)) for row in lists]
    bare, full = (partial(Classifier, rows.shape[1], max(answers) + 1, o) for o in (BARE_TREE, Options()))
    few = labels[:FOREST_ROWS]
    woods = partial(forest.ARFClassifier, seed=1)
    results = {
        "River tree": timed(partial(one_by_one, tree.HoeffdingTreeClassifier, dicts, answers), labels, 3),
        "River forest": timed(partial(one_by_one, woods, dicts[:FOREST_ROWS], answers), few, 1),
        "tree, batch": timed(partial(in_batch, bare, rows, labels), labels, 5),
        "tree, one row": timed(partial(one_by_one, bare, lists, answers), labels, 5),
        "full, batch": timed(partial(in_batch, full, rows, labels), labels, 5),
        "full, one row": timed(partial(one_by_one, full, lists, answers), labels, 5),
    }
    if jar:
        results["MOA tree"] = moa(jar, rows, labels)
    print(f"\n{name}: {len(rows):,} rows of {rows.shape[1]} features")
    print(f"  {'':14}{'rows/s':>12}{'× tree':>9}{'× forest':>10}{'accuracy':>10}")
    for label, (speed, accuracy) in results.items():
        ratios = speed / results["River tree"][0], speed / results["River forest"][0]
        print(f"  {label:14}{speed:12,.0f}{ratios[0]:9.1f}{ratios[1]:10.0f}{accuracy:10.3f}")


def step_times(sensors: int) -> None:
    """Each step's best time in three identical runs, which leaves out what the machine added."""
    table = [array("i", row) for row in (town(sensors, 14) * 10).astype(int).tolist()]
    runs = []
    for _ in range(3):
        network, times = Network(map(str, range(sensors))), []
        for minute, readings in enumerate(table):
            start = time.perf_counter_ns()
            network.step(readings, minute)
            times.append(time.perf_counter_ns() - start)
        runs.append(times)
    best = np.min(runs, axis=0) / 1000
    print(f"  {sensors:3} sensors: mean {best.mean():6.1f} µs, slowest {best.max():6.1f} µs")


def state_size(method: str) -> None:
    """Every buffer has its full size from the start, so a new network is as large as an old one."""
    Network("ab", Options(method=method))  # so that imports are not counted
    tracemalloc.start()
    network = Network(map(str, range(9)), Options(method=method))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    print(f"  {method}: {held / 9 / 1024:.0f} KB in memory, {len(network.save()) / 9 / 1024:.0f} KB saved")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--field", type=Path, default=FIELD)
    parser.add_argument("--moa", type=Path, help="the jar in the capymoa package")
    args = parser.parse_args()
    print("The core is", "compiled." if COMPILED else "INTERPRETED.")
    for name, rows, labels in streams(args.field):
        compare(name, rows, labels, args.moa)
    print("\nOne step of a whole network:")
    for sensors in (4, 9, 50):
        step_times(sensors)
    print("\nA sensor's whole state in a network of nine:")
    for method in METHODS:
        state_size(method)


if __name__ == "__main__":
    main()
