"""`replay` on the real networks, judged by the field data's scorer, beside its online linear model.

    python tools/benchmarks/accuracy.py [--field FOLDER] [--seeds 3]

Waterview is the real ODIN file, put on a two-minute grid. No setting was chosen on it.
"""

import argparse
import runpy
import shlex
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.field import FIELD

REPLAY = shlex.join([sys.executable, "-m", "agent", "replay"])


def waterview(field: Path, target: Path) -> Path:
    rows = pd.read_csv(field / "raw" / "odin-waterview-2018.csv.gz")
    rows = rows[rows["PM2.5"].between(0, 1000)]
    rows["time"] = pd.to_datetime(rows["date"], utc=True).dt.round("2min")
    rows.pivot_table("PM2.5", "time", "serialn").asfreq("2min").round(2).to_csv(target)
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--field", type=Path, default=FIELD)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    score = runpy.run_path(str(args.field / "score.py"))["score"]
    columns = {}
    with tempfile.TemporaryDirectory() as folder:
        paths = sorted((args.field / "networks").glob("*.csv.gz"))
        for path in [*paths, waterview(args.field, Path(folder, "waterview.csv"))]:
            runs = [score(path, REPLAY, seed, causal=seed == 0) for seed in range(args.seeds)]
            columns[path.name.split(".")[0]] = pd.DataFrame(runs).mean()
    table = pd.DataFrame(columns).sort_index()
    table.loc["level error ratio"] = (1 - table.loc["kappa product"]) / (1 - table.loc["kappa linear"])
    table.loc["mae ratio"] = table.loc["mae product"] / table.loc["mae linear"]
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
