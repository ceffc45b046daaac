from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.core import Dbdm
from odin_lab.papers import experiments
from odin_lab.papers.alarms import alarms, error_rates, watch
from odin_lab.papers.dvfdtc import FIRST_WINDOW, Dvfdtc, windows
from odin_lab.papers.rdp import Rdp
from odin_lab.streams import METHODS, Setup, Stream, built_in, score

NAMES = ["rdp", "fan", "dvfdtc"]


def as_stream(values, labels, **more):
    labels = np.asarray(labels, np.int32)
    return Stream([f"x{at}" for at in range(values.shape[1])], values, labels, ["0", "1"], **more)


def concepts(order, rows=2000):
    """In concept n, feature n decides."""
    values = np.random.default_rng(0).random((len(order) * rows, max(order) + 1))
    context = np.repeat(order, rows)
    return as_stream(values, values[np.arange(len(values)), context] > 0.5, context=context)


@pytest.mark.parametrize("name", NAMES)
def test_beats_a_plain_tree_under_drift(name):
    stream = built_in("rbf-abrupt", seed=7, rows=27_000)
    assert score(stream, name)["accuracy"] > score(stream, "hoeffding-tree")["accuracy"] + 0.01


@pytest.mark.parametrize("name", [*NAMES, "aml4s"])
def test_no_prediction_depends_on_its_own_label_or_on_later_rows(name):
    stream = concepts([0, 1], 90 if name == "aml4s" else 1300)
    cut = len(stream.labels) * 3 // 4
    labels = np.append(stream.labels[:cut], 1 - stream.labels[cut])
    run = METHODS[name].load()
    head = run(as_stream(stream.values[: cut + 1], labels), Setup()).predictions
    assert head.tolist() == run(stream, Setup()).predictions[: cut + 1].tolist()


@pytest.mark.parametrize("name", [*NAMES, "aml4s"])
def test_a_file_with_words_gaps_and_unlabelled_rows(lab, tmp_path, name):
    rng = np.random.default_rng(0)
    winds, lines = rng.choice(["north", "south"], 300), ["wind,speed,steady,smoke"]
    for wind in winds:
        speed = "" if rng.random() < 0.2 else f"{rng.random():.2f}"
        lines.append(f"{wind},{speed},1,{'' if rng.random() < 0.2 else 'yes' if wind == 'north' else 'no'}")
    (path := tmp_path / "smoke.csv").write_text("\n".join(lines))
    assert lab("stream", path, "--method", name, "--jobs", 1, "--json")["accuracy"] > 0.9


@settings(max_examples=15)
@given(st.sampled_from(NAMES), st.integers(1, 2500), st.sampled_from([0, 0.01, 1]), st.integers(0, 99))
def test_any_stream_gets_an_answer_for_every_row(name, rows, labelled, seed):
    rng = np.random.default_rng(seed)
    values = rng.choice([np.nan, np.inf, -1e300, 0, 1, 2.5], (rows, 3))
    labels = np.where(rng.random(rows) < labelled, rng.integers(2, size=rows), -1)
    predictions = METHODS[name].load()(as_stream(values, labels), Setup(seed)).predictions
    assert len(predictions) == rows
    assert set(predictions.tolist()) <= {0, 1}


def test_rdp_reuses_models_and_tries_the_usual_successor_first():
    stream = concepts([0, 1, 2] * 4)
    method = Rdp(stream, models=6)
    active, tests = [], []
    for number, (row, label) in enumerate(zip(stream.values.tolist(), stream.labels.tolist(), strict=True)):
        method.step(number, row, label)
        if number % 2000 == 1999:
            active.append(method.graph.ids[method.active])
            tests.append(method.tests)
    assert active == [0, 1, 2] * 4
    assert np.diff(tests)[-6:].tolist() == [1] * 6


def test_rdp_keeps_no_more_models_than_it_may():
    stream = concepts([0, 1, 2, 3, 4])
    method = Rdp(stream, models=2)
    for number, (row, label) in enumerate(zip(stream.values.tolist(), stream.labels.tolist(), strict=True)):
        method.step(number, row, label)
    kinds = [event.kind for event in method.events]
    assert kinds.count("new") - kinds.count("evict") == 2 < kinds.count("new")


def test_dvfdtc_beats_a_plain_tree_with_a_tenth_of_the_labels():
    stream = built_in("rbf-steady", seed=7, rows=20_000)
    ours, plain = (score(stream, name, labelled=0.1)["accuracy"] for name in ("dvfdtc", "hoeffding-tree"))
    assert ours > plain + 0.02


def test_self_labelled_rows_are_dropped_when_real_labels_contradict_them():
    stream = concepts([0, 1])
    stream = stream._replace(labels=np.where(np.arange(4000) % 5, -1, stream.labels))
    method = Dvfdtc(stream, seed=0)
    for start in range(0, 2000, 500):
        method.step(np.arange(start, start + 500), False)
    assert len(method.older) == len(method.current) == 400
    method.step(np.arange(2000, 2500), False)
    assert len(method.older) == len(method.current) == 0
    assert method.real.min() >= 2000
    assert method.events[-1].detail == "concept"


def test_the_window_grows_in_calm_and_shrinks_when_the_features_move():
    values = np.random.default_rng(0).random((30_000, 4))
    unlabelled = np.full(30_000, -1)
    calm = [rows for rows, _ in windows(as_stream(values, unlabelled))]
    assert np.concatenate(calm).tolist() == list(range(30_000))
    assert len(calm[0]) == FIRST_WINDOW < len(calm[-3])
    values[calm[-3][len(calm[-3]) // 2] :] += 1
    (before, changed), (after, _) = list(windows(as_stream(values, unlabelled)))[len(calm) - 3 :][:2]
    assert changed
    assert len(after) < len(before)


def test_the_window_shrinks_when_rows_come_more_slowly():
    stream = concepts([0], 8000)
    times = np.cumsum(np.where(np.arange(8000) < 4000, 1.0, 20.0))
    sizes = [
        [len(rows) for rows, _ in windows(it) if rows[0] > 4000]
        for it in (stream, stream._replace(times=times))
    ]
    assert min(sizes[1][:-1]) * 2 < min(sizes[0][:-1])


def test_a_method_without_a_detector_says_so(lab):
    assert "no --detector" in lab("stream", "loan-2", "--method", "dvfdtc", "--detector", "ddm", status=2)


def test_alarms_are_counted_from_the_change():
    class AtErrors:
        def update(self, loss):
            return loss > 0

        def reset(self):
            pass

    assert list(alarms(AtErrors(), [0, 255, 0, 255])) == [1, 3]
    rates, change = error_rates("gradual", 0.0001)
    assert rates[[change - 1, change, -1]] == pytest.approx([0.01, 0.0101, 0.21])
    found = watch("abrupt", 0.5, seed=0)
    assert 0 < found["DBDM"]["delay"] <= 200
    assert found["DBDM"]["false_alarms"] < found["EDDM"]["false_alarms"]


def test_the_detectors_experiment(lab, monkeypatch):
    monkeypatch.setattr("odin_lab.papers.alarms.DETECTORS", {"DBDM": Dbdm})  # River's take a while
    found = lab("reproduce", "dbdm", "--seeds", 1, "--jobs", 1, "--json")
    assert all(own["false_alarms"] < 10 for own in found["steady"]["DBDM"].values())
    assert not any(own["missed"] for own in found["gradual"]["DBDM"].values())


def test_the_few_labels_experiment(lab, monkeypatch):
    monkeypatch.setattr(experiments, "FEW_LABELS", [experiments.FIRST_TENTH])
    monkeypatch.setattr(experiments, "built_in", partial(built_in, rows=10_000))
    (found,) = lab("reproduce", "dvfdtc", "--seeds", 1, "--jobs", 1, "--json").values()
    assert found["dvfdtc"] > found["hoeffding-tree"]
