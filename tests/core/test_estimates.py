"""The parts of the default method that go beyond one linear model."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from agent.core import LEVELS, MAX_READING, MISSING, Network, Options
from agent.core.fixed import log_of, reading_of
from agent.core.levels import Levels, level_of

STEPS = 20_000


def fill(truth, options=None):
    """The first sensor's results, and where it was hidden: 60 steps in 300, in the second half."""
    steps = np.arange(len(truth))
    gap = (steps > len(truth) // 2) & (steps % 300 < 60)
    readings = np.rint(truth).astype(np.int32)
    readings[gap, 0] = MISSING
    network = Network([f"s{i}" for i in range(truth.shape[1])], options)
    return np.array(network.run(readings, 17 * steps)).reshape(*truth.shape, 7)[:, 0], gap


def test_the_neighbour_that_matters_may_change_with_the_time_of_day():
    random = np.random.default_rng(0)
    logs = 6 + 0.15 * random.normal(size=(STEPS, 4))
    night = 17 * np.arange(STEPS) % 1440 < 720
    logs[:, 0] = np.where(night, logs[:, 1], logs[:, 2])
    truth = np.exp(logs)
    results, gap = fill(truth, Options(leaves=1, models=1))
    one_model = (truth[:, 1] + truth[:, 2]) / 2
    assert abs(results[:, 0] - truth[:, 0])[gap].mean() < 0.5 * abs(one_model - truth[:, 0])[gap].mean()


def test_a_rare_level_is_named_more_often_but_the_interval_stays():
    random = np.random.default_rng(0)
    truth = np.exp(3.4 + 0.4 * random.normal(size=(STEPS, 1)) + 0.35 * random.normal(size=(STEPS, 5)))
    lifted, gap = fill(truth)
    plain, _ = fill(truth, Options(breakpoints=(9000, 9001, 9002, 9003, 9004)))
    start = LEVELS["epa2024"][0]
    real = truth[gap, 0] >= start
    assert 2 * (plain[gap, 0] >= start).sum() < (lifted[gap, 0] >= start).sum() < 2 * real.sum()
    assert set(lifted[lifted[:, 0] != plain[:, 0], 0]) == {start}
    assert (lifted[:, 3:5] == plain[:, 3:5]).all()


@given(st.sets(st.integers(1, MAX_READING), min_size=5, max_size=5), st.integers(0, MAX_READING))
def test_a_lift_ends_in_a_higher_level_and_inside_the_interval(points, reading):
    breakpoints = tuple(sorted(points))
    levels, log, above = Levels(breakpoints), log_of(reading), 8000
    for _ in range(50):
        levels.learn(log + above, log)
    lift = levels.lift(log, above)
    assert 0 <= lift <= above // 2
    assert not lift or reading_of(log + lift) >= breakpoints[level_of(log, levels.starts)]


def test_levels_that_are_estimated_well_are_left_alone():
    levels = Levels(LEVELS["epa2024"])
    for reading in [50] * 990 + [100] * 10:
        levels.learn(log_of(reading), log_of(reading))
    assert levels.lift(log_of(88), 1000) == 0
    for _ in range(30):
        levels.learn(log_of(50), log_of(100))
    assert reading_of(log_of(88) + levels.lift(log_of(88), 1000)) == 91
