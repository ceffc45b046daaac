"""The classifier's speed through each of the lab's interfaces, beside River's, in processor time."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from river.forest import ARFClassifier
from river.tree import HoeffdingAdaptiveTreeClassifier, HoeffdingTreeClassifier

from benchmarks.usage import children_cpu
from odin_lab.display import Grid, cell
from odin_lab.estimator import AiRStreamClassifier
from odin_lab.streams import built_in
from odin_lab.streams.peers import nominal

SEED = 77
ROWS = 20_000
SCRIPT = """
import sys, pandas
from river import metrics, tree
table, model, accuracy = pandas.read_csv(sys.argv[1]), tree.HoeffdingTreeClassifier(), metrics.Accuracy()
labels = table.pop("label").tolist()
for x, y in zip(table.to_dict("records"), labels):
    accuracy.update(y, model.predict_one(x))
    model.learn_one(x, y)
"""


def estimators(name: str) -> list[object]:
    stream, rates = built_in(name, SEED, ROWS), []
    rows = list(zip(stream.dicts(), stream.labels.tolist(), strict=True))
    peers: list[Any] = [HoeffdingTreeClassifier, HoeffdingAdaptiveTreeClassifier, ARFClassifier]
    for model in [AiRStreamClassifier(), *(peer(nominal_attributes=nominal(stream)) for peer in peers)]:
        start = time.process_time()
        for x, y in rows:
            model.predict_one(x)
            model.learn_one(x, y)
        rates.append(int(round(ROWS / (time.process_time() - start), -2)))
    return [name, *rates]


def commands(rows: int, folder: Path) -> list[object]:
    stream, path, seconds = built_in("rbf-abrupt", SEED, rows), folder / "stream.csv", []
    header = ",".join([*stream.features, "label"])
    np.savetxt(path, np.column_stack([stream.values, stream.labels]), "%.6g", ",", header=header, comments="")
    for program in (["-m", "odin_lab", "stream"], ["-c", SCRIPT]):
        before = children_cpu()
        subprocess.run([sys.executable, *program, path], check=True, stdout=subprocess.DEVNULL)
        seconds.append(cell(children_cpu() - before, ".2f"))
    return [rows, *seconds]


def main() -> None:
    header = ["Stream", "AiRStreamClassifier", "River's tree", "Adaptive tree", "Forest"]
    rates = [estimators(name) for name in ("rbf-abrupt", "tree-abrupt")]
    print(Grid("Rows a second through predict_one and learn_one", header, rates), end="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        times = [commands(rows, Path(folder)) for rows in (2000, 500_000)]
    print(Grid("Seconds for a CSV file", ["Rows", "odin-lab stream", "pandas and River's tree"], times))


if __name__ == "__main__":
    main()
