"""The core on real networks, judged by the field data's own scorer."""

import importlib.util
import shlex
import sys

import numpy as np
import pytest

from agent.core import FLAGS, Network
from support import AGENT

pd = pytest.importorskip("pandas")


@pytest.mark.parametrize("name", ["aberdeen", "austin", "beijing", "kampala"])
def test_it_beats_the_online_linear_model(field, name, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    spec = importlib.util.spec_from_file_location("score", field / "score.py")
    scorer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(scorer)
    figures = scorer.score(field / "networks" / f"{name}.csv.gz", shlex.join([*AGENT, "replay"]), causal=True)
    assert figures["kappa product"] > figures["kappa linear"] - 0.01
    assert figures["mae product"] < figures["mae linear"]
    assert figures["causal"] == 1
    assert min(figures["answered"], figures["kept"]) > 0.99
    assert 0.87 < figures["in interval"] < 0.93


def test_austins_failed_sensors_are_set_aside_until_they_recover(field):
    table = pd.read_csv(field / "networks" / "austin.csv.gz", index_col=0)
    values = table.to_numpy()
    results = Network(table.columns).run(
        np.nan_to_num(values * 10, nan=-1).astype(int), 2 * np.arange(len(table))
    )
    results = np.array(results).reshape(*values.shape, 7)
    assert (results[..., 6][values > 3000] == FLAGS.index("runaway")).all()
    assert results[..., 0].max() < 20_000
    recovered = results[11_000:90_000, table.columns.get_loc("PA_II_D44F"), 6]
    assert (recovered == 0).mean() > 0.99
