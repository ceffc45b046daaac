import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, f1_score

from agent.core import Event
from odin_lab import metrics
from odin_lab.networks.ranks import rank_tests
from odin_lab.streams.own import model_history

PAIRS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=1, max_size=40).map(np.array)


@given(PAIRS)
def test_kappa_agrees_with_scikit_learn(pairs):
    truth, guess = pairs.T
    if len(np.unique(pairs)) == 1:
        assert math.isnan(metrics.kappa(truth, guess))
    else:
        assert metrics.kappa(truth, guess) == pytest.approx(cohen_kappa_score(truth, guess))


@given(PAIRS)
def test_c_f1_is_the_mean_over_contexts_of_the_best_model(pairs):
    models, context = pairs.T
    best = [
        max(f1_score(context == level, models == model) for model in set(models)) for level in set(context)
    ]
    assert metrics.c_f1(models, context) == pytest.approx(np.mean(best))


def test_rows_after_a_change_leave_out_the_start_of_the_stream():
    context = np.array([0, 0, 0, 1, 1, 1, 1, 0, 2, 2, 2])
    assert np.flatnonzero(metrics.after_changes(context, 2)).tolist() == [3, 4, 7, 8, 9]


def test_reciprocal_rank_gives_part_marks():
    assert metrics.reciprocal_rank(np.array([0, 1, 3]), np.zeros(3, int)) == pytest.approx(
        (1 + 1 / 2 + 1 / 4) / 3
    )


@given(
    st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29), st.sampled_from(["new", "repair", "drift"])))
)
def test_history_is_amended_in_the_order_of_the_events(changes):
    events, expected = [], np.zeros(30, int)
    for model, (step, back, kind) in enumerate(sorted(changes), 1):
        events.append(Event(step, max(step - back, 0), "", kind, model, -1))
        if kind != "drift":
            expected[events[-1].since :] = model
    assert model_history(events, 30).tolist() == expected.tolist()


def test_rank_tests_match_demsars_table():
    test = rank_tests(list("abcd"), np.tile([4.0, 3, 2, 1], (14, 1)))
    assert test["nemenyi_critical_difference"] == pytest.approx(2.569 * math.sqrt(4 * 5 / 6 / 14), abs=1e-3)
    assert test["friedman_statistic"] == pytest.approx(42)
    assert test["level_with_best"] == ["a", "b"]
    assert rank_tests(list("abc"), np.ones((5, 3))) is None
