"""`replay` and `import` as whole processes: beside pandas and River, and as the input grows.

    python tools/benchmarks/replay.py [--field FOLDER] [--scale]

Without the field data, an emulated town of the same size stands in for each file.
"""

import argparse
import compileall
import gzip
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import agent
import firmware_bridge
from agent.core import Options
from benchmarks.field import FIELD
from firmware_bridge.town import Town

AGENT = (sys.executable, "-m", "agent")
START = 1_577_836_800
LEVELS = (9.1, 35.5, 55.5, 125.5, 225.5)
# What the script gives each tree beside the last level: how many neighbours, at how many steps.
PEERS = {"paper": (Options().neighbours, 2), "lean": (8, 1)}


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # of the largest process, where there are workers

    def __str__(self) -> str:
        return f"{self.wall:7.2f} s {self.cpu:7.2f} s CPU {self.megabytes:5.0f} MB"


def measure(*command: object) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def peer(features: str, source: str, output: str) -> None:
    """The job as one would script it: a bare tree and ADWIN per sensor, with no repair or interval."""
    import numpy as np
    import pandas as pd
    from river import drift, tree

    neighbours, lags = PEERS[features]
    table = pd.read_csv(source, index_col=0)
    known = table.ffill().fillna(0)
    levels = np.digitize(table.to_numpy(), LEVELS)
    models = np.zeros_like(levels)
    river: Any = (tree.HoeffdingTreeClassifier, drift.ADWIN)
    for column, name in enumerate(table):
        others = known.drop(columns=name).iloc[:, :neighbours]
        near = np.hstack([others.shift(lag, fill_value=0) for lag in range(lags)]).tolist()
        model, detector, number, last = river[0](), river[1](), 0, 0
        labels, numbers = levels[:, column].tolist(), []
        for row, (values, missing) in enumerate(zip(near, table[name].isna().tolist(), strict=True)):
            x = dict(enumerate([*values, last]))
            guess = model.predict_one(x) or 0
            if missing:
                labels[row] = guess
            else:
                last = labels[row]
                model.learn_one(x, last)
                detector.update(guess != last)
                if detector.drift_detected:
                    model, number = river[0](), number + 1
            numbers.append(number)
        levels[:, column], models[:, column] = labels, numbers
    values = table.to_numpy().ravel()
    columns = {
        "time": table.index.repeat(table.shape[1]),
        "sensor": np.tile(table.columns, len(table)),
        "pm25": values.round(1),
        "level": levels.ravel(),
        "source": np.where(np.isnan(values), "inferred", "measured"),
        "model": models.ravel(),
    }
    pd.DataFrame(columns).to_csv(output, index=False)


def town_rows(sensors: int, steps: int) -> list[list[str]]:
    return [
        ["" if (minute.step // 60 + n) % 12 == 0 else f"{value:.2f}" for n, value in enumerate(minute.truth)]
        for minute in islice(Town(sensors), steps)
    ]


def source_rows(path: Path, sensors: int, steps: int) -> Iterator[Sequence[str]]:
    """The file's rows over and over. For more sensors than it has, its columns are repeated."""
    while True:
        if not path.exists():
            yield from town_rows(sensors, min(steps, 10_000))
            continue
        with gzip.open(path, "rt") as file:
            for line in islice(file, 1, None):
                cells = line.rstrip("\n").split(",")[1:]
                yield (cells * (sensors // len(cells) + 1))[:sensors]


def generate(path: Path, like: Path, sensors: int, steps: int, long: bool = False) -> Path:
    names = [f"sensor{n:03}" for n in range(sensors)]
    with path.open("w") as file:
        print("time,sensor,pm25" if long else ",".join(["time", *names]), file=file)
        for step, row in enumerate(islice(source_rows(like, sensors, steps), steps)):
            stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(START + 120 * step))
            if long:
                file.writelines(
                    f"{stamp},{name},{cell}\n" for name, cell in zip(names, row, strict=True) if cell
                )
            else:
                print(stamp, ",".join(row), sep=",", file=file)
    return path


def time_both(label: str, source: Path, folder: Path, repeats: int) -> Cost:
    replay = min(measure(*AGENT, "replay", source, "--output", folder / "out.csv") for _ in range(repeats))
    with tempfile.TemporaryDirectory(dir=folder) as gateway:
        imported = measure(*AGENT, "import", source, "--dir", gateway)
    print(f"{label:34} replay {replay}   import {imported}", flush=True)
    return replay


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--field", type=Path, default=FIELD, help="the folder of field data")
    parser.add_argument(
        "--scale", action="store_true", help="also ten times the Austin file, and 200 sensors"
    )
    parser.add_argument(
        "--peer", nargs=3, metavar=("FEATURES", "IN", "OUT"), help="run only the pandas and River script"
    )
    args = parser.parse_args()
    if args.peer:
        peer(*args.peer)
        return
    for package in (agent, firmware_bridge):  # as pip has done for the peer, and does for a real install
        compileall.compile_dir(package.__path__[0], quiet=1)
    aberdeen, austin = (args.field / "networks" / f"{name}.csv.gz" for name in ("aberdeen", "austin"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for raw in ("made-odin-sd-21-fields.txt", "odin-waterview-2018.csv.gz"):
            if (path := args.field / "raw" / raw).exists():
                time_both(raw, path, folder, 3)
        source = aberdeen if aberdeen.exists() else generate(folder / "emulated.csv", aberdeen, 20, 50_112)
        ours = time_both(source.name, source, folder, 3)
        pinned = "taskset", "-c", min(os.sched_getaffinity(0)), *AGENT, "replay", source
        alone = min(measure(*pinned, "--output", folder / "out.csv") for _ in range(3))
        print(f"{'the same, on one processor':34} replay {alone}", flush=True)
        for features in PEERS:
            script = sys.executable, __file__, "--peer", features, source, folder / "out.csv"
            theirs = min(measure(*script) for _ in range(3))
            ratios = (
                f"{theirs.wall / ours.wall:.1f}× replay's time, {theirs.cpu / ours.cpu:.1f}× its CPU time"
            )
            print(f"{f'pandas and River, {features} features':41} {theirs}   {ratios}", flush=True)
        sizes = [(16, 104_400), (16, 1_044_000), (200, 8_352), (200, 83_520)] if args.scale else []
        for long in (False, True):
            for sensors, steps in sizes:
                source = generate(folder / "big.csv", austin, sensors, steps, long)
                time_both(
                    f"{'long' if long else 'wide'}, {sensors} sensors, {steps:,} steps", source, folder, 1
                )


if __name__ == "__main__":
    main()
