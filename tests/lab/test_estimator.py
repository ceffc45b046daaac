import pickle
from datetime import date

import numpy as np
import pytest
from river import checks, datasets, evaluate, metrics, preprocessing

from odin_lab.estimator import AiRStreamClassifier
from odin_lab.streams import built_in


def test_rivers_estimator_checks():
    checks.check_estimator(AiRStreamClassifier())


@pytest.mark.parametrize(
    ("metric", "low", "high"),
    [(metrics.Accuracy(), 0.8, 1), (metrics.ROCAUC(), 0.8, 1), (metrics.LogLoss(), 0, 0.69)],
)
def test_rivers_evaluator_takes_it_in_a_pipeline(metric, low, high):
    model = preprocessing.StandardScaler() | AiRStreamClassifier()
    assert low < evaluate.progressive_val_score(datasets.Phishing(), model, metric).get() < high


def test_features_and_classes_may_come_late():
    model, rng = AiRStreamClassifier(), np.random.default_rng(0)
    assert model.predict_one({"a": 1}) is None
    assert model.predict_proba_one({"a": 1}) == {}
    for value in rng.random(5000).tolist():
        model.learn_one({"a": value}, "high" if value > 0.5 else "low")
    model.learn_one({f"new {number}": 1.0 for number in range(20)}, "low")
    assert [model.predict_one({"a": value}) for value in (0.1, 0.9)] == ["low", "high"]
    for kind in rng.integers(1, 9, 6000).tolist():
        model.learn_one({"day": date(2024, 1, kind), "noise": np.float32(rng.random())}, kind)
    assert [model.predict_one({"day": date(2024, 1, kind)}) for kind in range(1, 9)] == list(range(1, 9))
    assert all(0 <= event.since <= event.step <= 11_001 for event in model.take_events())


def test_a_feature_that_was_missing_at_first_may_hold_any_category():
    model = AiRStreamClassifier()
    model.learn_one({"day": None}, 1)
    model.learn_one({"day": None}, 2)
    for day in [1, 2] * 200:
        model.learn_one({"day": date(2024, 1, day)}, day)
    assert [model.predict_one({"day": date(2024, 1, day)}) for day in (1, 2)] == [1, 2]


@pytest.mark.parametrize("detector", ["adwin", "hddm-w"])
def test_a_pickled_model_goes_on_identically(detector):
    stream, model = built_in("rbf-abrupt", 0, 9000), AiRStreamClassifier(detector=detector)
    rows = list(zip(stream.dicts(), stream.labels.tolist(), strict=True))
    for x, y in rows[:4500]:
        model.learn_one(x, y)
    twin = pickle.loads(pickle.dumps(model))
    for x, y in rows[4500:]:
        assert model.predict_one(x) == twin.predict_one(x)
        model.learn_one(x, y)
        twin.learn_one(x, y)
    events = model.take_events()
    assert events == twin.take_events()
    assert events[-1].step > 4500


def test_too_many_features_are_refused_and_nothing_is_lost():
    model = AiRStreamClassifier()
    model.learn_one({"a": 1}, "only")
    with pytest.raises(ValueError, match="at most 1024 features"):
        model.learn_one(dict.fromkeys(range(2000), 1), "other")
    assert model.predict_proba_one({"a": 1}) == {"only": 1}
