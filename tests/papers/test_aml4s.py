from functools import partial

import numpy as np
import pytest
from distributed import LocalCluster
from river import compose

from odin_lab.jobs import Workers
from odin_lab.papers import experiments, pipelines
from odin_lab.papers.aml4s import MEMORY, Aml4s
from odin_lab.papers.loan import loan
from odin_lab.papers.pipelines import PREPARATIONS, SCALERS, SELECTORS, Choice, Pipeline, settings
from odin_lab.papers.search import Contest


def pairs(values, labels):
    return [
        (dict(enumerate(row)), label) for row, label in zip(values.tolist(), labels.tolist(), strict=True)
    ]


def loans(rows):
    stream = loan(2, seed=5, rows=rows)
    return pairs(stream.values, stream.labels)


@pytest.fixture
def cheap(monkeypatch):
    """Leaves out the slow classifiers, where the test is about when to search."""
    for name in set(pipelines.CLASSIFIERS) - {"HoeffdingTree", "PassiveAggressive", "Perceptron"}:
        monkeypatch.delitem(pipelines.CLASSIFIERS, name)


def causes(values, labels):
    method = Aml4s(2)
    for row, label in pairs(values, labels.astype(int)):
        method.learn_one(row, label)
    return [(search.cause, search.row) for search in method.searches if search.cause != "start"]


def test_the_space_is_the_papers():
    every = [setting for group in settings(2).values() for setting in group]
    assert (len(settings(2)), len(set(every)) * len(PREPARATIONS)) == (12, 657)
    assert all(group[0].build()._multiclass for group in settings(3).values())


@pytest.mark.parametrize("preparation", PREPARATIONS)
def test_a_pipeline_predicts_as_rivers_own_would(preparation):
    setting = settings(2)["PassiveAggressive"][0]
    ours = Pipeline(Choice(preparation, setting))
    steps = [make() for make in (SCALERS[preparation[0]], SELECTORS[preparation[1]]) if make]
    theirs = compose.Pipeline(*steps, setting.build())
    for row, label in loans(200):
        assert ours.predict_one(row) == theirs.predict_one(row)
        ours.learn_one(row, label)
        theirs.learn_one(row, label)


def test_the_quick_search_comes_close_to_trying_everything():
    contest = Contest(loans(90), 2, Workers())
    assert 0 <= contest.full()[1] - contest.quick()[1] <= 3


def test_processes_and_a_cluster_find_what_one_process_does():
    memory = loans(60)
    alone = Contest(memory, 2, Workers()).quick()
    parallel = Contest(memory, 2, Workers(2))
    assert parallel.quick() == alone
    assert parallel.seconds_elsewhere > 0
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert Contest(memory, 2, Workers(scheduler=cluster.scheduler_address)).quick() == alone


def test_a_concept_drift_calls_for_a_search(cheap):
    values = np.random.default_rng(0).random((4000, 2))
    labels = np.where(np.arange(4000) < 3000, values[:, 0] > 0.5, np.random.default_rng(1).random(4000) > 0.5)
    cause, row = next(found for found in causes(values, labels) if found[1] > 3000)
    assert cause == "concept"
    assert row <= 3000 + MEMORY


@pytest.mark.parametrize("noise", [0, 0.13])
def test_a_data_drift_calls_for_one_only_if_it_hurts(cheap, noise):
    rng, late = np.random.default_rng(0), np.arange(4000) >= 3000
    signs = rng.random(4000) > 0.5
    values = np.column_stack([signs + 0.1 * rng.random(4000), rng.random(4000) + late])
    labels = signs ^ (rng.random(4000) < noise * late)
    found = [cause for cause, row in causes(values, labels) if row > 3000]
    assert found[:1] == (["data"] if noise else [])


def test_electricity(lab, field):
    found = lab(
        "stream", field / "streams/elec.csv.gz", "--method", "aml4s", "--rows", 1500, "--jobs", 1, "--json"
    )
    assert found["accuracy"] > 0.87
    assert found["searches"][0]["cause"] == "start"


def test_the_experiment_stands_beside_the_published_figures(lab, cheap, monkeypatch):
    monkeypatch.setattr(experiments, "built_in", partial(experiments.built_in, rows=520))
    printed = lab("reproduce", "aml4s", "--seeds", 1, "--jobs", 1)
    whole, searches = (line.split("|")[2:-1] for line in printed.splitlines() if "loan-2" in line)
    assert float(whole[2]) > 70
    assert float(whole[3]) == 93.1
    assert float(searches[0]) > 70
    assert float(searches[1]) > 70
