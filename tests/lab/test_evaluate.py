import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.batch import Table
from agent.core import MISSING
from agent.store import Store
from odin_lab.networks import baselines, sites
from odin_lab.networks.comparison import METHODS
from odin_lab.networks.learners import paper_stream
from odin_lab.networks.scoring import Estimates, figures
from odin_lab.networks.trial import Trial, hide

QUICK = ["--method", "odin,no-change,neighbour-median"]


def table_of(readings):
    readings = np.array(readings, np.int32)
    return Table(list("abcde")[: readings.shape[1]], 60, 60 * np.arange(len(readings)), readings)


@given(st.integers(1, 50), st.integers(0, 1000))
def test_blocks_of_the_stated_length_are_hidden_after_the_warm_up(gap, seed):
    trial = hide(table_of(np.full((20_000, 2), 70)), gap, seed)
    assert np.array_equal(trial.table.readings == MISSING, trial.scored)
    assert not trial.scored[:4000].any()
    assert 0.07 < trial.scored[4000:].mean() < 0.13
    edges = np.flatnonzero(np.diff(trial.scored[:, 0]))
    assert set(np.diff(edges)[::2]) == {gap}


def test_figures_of_a_small_case():
    truth = np.array([[50], [60], [100], [400]])
    trial = Trial(table_of([[50], [MISSING], [MISSING], [MISSING]]), truth, truth > 50, 0)
    found = figures(
        trial, Estimates(np.array([70, np.nan, 400]), np.array([50, np.nan, 0]), np.array([80, np.nan, 9]))
    )
    assert found["mae"] == found["mae_by_gap_age"]["1-5"] == pytest.approx((1 + 5 + 0) / 3)
    assert (found["answered"], found["coverage"], found["mrr"]) == pytest.approx((2 / 3, 1 / 3, 2.5 / 3))
    assert np.argwhere(found["confusion"]).tolist() == [[0, 0], [1, 0], [2, 2]]


def test_the_papers_features_hold_nothing_of_the_hidden_readings():
    readings = np.random.default_rng(0).integers(0, 900, (2000, 3))
    trial = hide(table_of(readings))
    other = hide(table_of(np.where(trial.scored, 999, readings)))
    assert np.array_equal(paper_stream(trial, 0).values, paper_stream(other, 0).values)
    assert np.array_equal(paper_stream(trial, 0).labels < 0, trial.scored[:, 0])


def test_interpolation_along_a_line():
    places = np.array([[0.0, 0, 0], [-1000, 0, 0], [3000, 0, 0], [np.nan] * 3])
    visible = np.array([[np.nan, 100, 500, 9], [np.nan, np.nan, 500, 9], [np.nan, np.nan, np.nan, 9]])
    question = baselines.Question(visible, 0, np.arange(3), places, 0)
    for method in (baselines.inverse_distance, baselines.kriging):
        np.testing.assert_allclose(method(question), [200, 500, np.nan], atol=0.1)
    weights = np.exp(-((np.array([1000, 3000]) / (8000 / 3)) ** 2) / 2)
    assert baselines.gaussian(question)[0] == pytest.approx(np.average([100, 500], weights=weights))
    twins = question._replace(places=np.array([[0.0, 0, 0], [50, 0, 0], [50, 0, 0], [np.nan] * 3]))
    assert baselines.kriging(twins)[0] == pytest.approx(300)


def test_distances_cross_the_date_line():
    west, east = sites.places({"a": (0, 179.5), "b": (0, -179.5)}, "ab")
    assert np.linalg.norm(west - east) == pytest.approx(111_195, rel=1e-3)


def test_every_method_is_compared(lab, town):
    found = lab.json("evaluate", town / "town.csv", "--targets", 3, "--steps", 1500)
    sample = found["sample"]
    assert tuple(sample["methods"]) == METHODS
    assert (found["steps"], len(found["targets"]), sample["steps"], len(sample["targets"])) == (
        5760,
        5,
        1500,
        3,
    )
    assert {np.sum(own["confusion"]) for own in sample["methods"].values()} == {sample["scored"]}
    assert all(own["answered"] > 0.9 for own in sample["methods"].values())
    odin, chance = found["methods"]["odin"], found["methods"]["chance"]
    assert odin["kappa"] > 0.4 > 0.2 > chance["kappa"]
    assert odin["mae_by_gap_age"]["1-5"] < odin["mae_by_gap_age"]["31-60"]
    assert 0.7 < odin["coverage"] <= 1
    assert odin["bytes"] > 0
    assert found["tests"]["mae"]["friedman_p"] < 0.05


def test_without_positions_the_spatial_methods_are_left_out(lab, town, tmp_path):
    path = shutil.copy(town / "town.csv", tmp_path)
    assert list(lab.json("evaluate", path, "--method", "kriging,no-change")["methods"]) == ["no-change"]
    assert "--sites" in lab.error("evaluate", path, "--method", "kriging")
    text = (town / "town.sites.csv").read_text().upper().replace(",", ";").replace(".", ",")
    (given := tmp_path / "where.csv").write_text(text)
    found = [
        lab.json("evaluate", *run, "--method", "kriging")
        for run in ([path, "--sites", given], [town / "town.csv"])
    ]
    assert found[0]["methods"]["kriging"]["mae"] == found[1]["methods"]["kriging"]["mae"]
    given.write_text("sensor,lat,lon\nsite-01,5200000,1500000\n")
    assert "decimal degrees" in lab.error("evaluate", path, "--sites", given)


def test_a_runaway_sensor_is_no_truth_and_spoils_no_baseline(lab, town, tmp_path):
    header, *lines = (town / "town.csv").read_text().splitlines()
    (path := tmp_path / "town.csv").write_text(
        "\n".join([header + ",zany", *(line + ",3333" for line in lines)])
    )
    with_it, without = (lab.json("evaluate", file, *QUICK) for file in (path, town / "town.csv"))
    assert with_it["targets"] == without["targets"]
    assert with_it["methods"]["neighbour-median"]["mae"] == without["methods"]["neighbour-median"]["mae"]


def test_rivers_detectors_serve_a_network(lab, town):
    run = ["evaluate", town / "town.csv", "--method", "odin-no-repair", "--detector"]
    assert (
        lab.json(*run, "eddm")["methods"]["odin-no-repair"]["mae"]
        != lab.json(*run, "none")["methods"]["odin-no-repair"]["mae"]
    )


def test_each_file_may_be_a_network_of_its_own(lab, town):
    text = lab.text("evaluate", "--each", town / "town.csv", town / "town.csv", *QUICK, "--brief")
    assert text.count("| neighbour-median |") == 2
    assert "Confusion" not in text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,a\n2024-01-01T00:00Z,1\n2024-01-01T00:01Z,2\n", "hold only 'a'"),
        ("time,a,b\n2024-01-01T00:00Z,3333,3333\n2024-01-01T00:01Z,3333,3333\n", "no good readings"),
    ],
)
def test_too_little_to_evaluate(lab, tmp_path, text, message):
    (path := tmp_path / "few.csv").write_text(text)
    assert message in lab.error("evaluate", path)


def test_the_models_follow_the_emulated_wind(lab):
    found = lab.json("town", "--seeds", 1, "--days", 12, "--method", "odin", "--failing", 0.05)["methods"][
        "odin"
    ]
    assert found["c_f1"] > 0.55  # one model throughout scores under 0.5


def test_a_gateways_folder_is_to_be_exported_first(lab, tmp_path):
    Store(folder := tmp_path / "my gateway", create=True).close()
    assert f"odin-agent export --dir '{folder}'" in lab.error("evaluate", folder)


def test_two_gateways_sensors_of_one_name_are_not_merged(lab, tmp_path):
    def export(*sensors):
        rows = [
            f"2024-07-01T{hour:02}:00:00Z,{sensor},{10 + hour + number},1,measured,,,0,\n"
            for number, sensor in enumerate(sensors)
            for hour in range(24)
        ]
        path = tmp_path / "hub.csv"
        path.write_text("time,gateway,sensor,pm25,level,source,low,high,model,flag\n" + "".join(rows))
        return "evaluate", path, "--method", "no-change"

    assert lab.json(*export("north,a", "south,b"))["sensors"] == 2
    assert "'a' is at both" in lab.error(*export("north,a", "north,b", "south,a"))
