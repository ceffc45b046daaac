import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.core import Adwin, Dbdm, Shift
from agent.core.window import Window


def boundaries(adwin):
    """How many values lie on the newer side of each bucket boundary."""
    newer = 0
    for level, buckets in enumerate(adwin.used):
        for _ in range(buckets):
            newer += 2**level
            yield newer


def worst_cut(values, cuts):
    """By brute force, in floats: the largest ratio of the difference in means to ADWIN's bound."""
    n = len(values)
    variance = sum(v * v for v in values) / n - (sum(values) / n) ** 2
    d = math.log(2 * math.log(n) * 500)
    ratios = [0]
    for newer in cuts:
        if 5 <= newer <= n - 5:
            h = newer * (n - newer) / n
            bound = math.sqrt(2 * max(variance, 0) * d / h) + 2 * 255 * d / (3 * h)
            ratios.append(abs(sum(values[-newer:]) / newer - sum(values[:-newer]) / (n - newer)) / bound)
    return max(ratios)


spells = st.lists(
    st.tuples(st.integers(0, 255), st.integers(0, 120), st.integers(10, 300)), min_size=1, max_size=4
)


@given(spells, st.integers(0, 1000))
def test_adwin_agrees_with_a_brute_force_scan_of_its_window(spells, seed):
    rng, adwin, values = random.Random(seed), Adwin(period=1 << 20), []  # it never cuts by itself
    for mean, spread, length in spells:
        for _ in range(length):
            values.append(min(max(mean + rng.randint(-spread, spread), 0), 255))
            adwin.update(values[-1])
            if len(values) % 10 == 0:
                ratio = worst_cut(values, boundaries(adwin))
                assert bool(adwin.change()) == (ratio > 1) or abs(ratio - 1) < 0.04  # rounding


def test_adwin_sums_stay_exact_when_buckets_merge_and_drop():
    rng, adwin, values = random.Random(1), Adwin(), []
    for i in range(40_000):
        values.append(255 if i < 25_000 else rng.randint(0, 90 + i // 3000 % 2 * 160))
        adwin.update(values[-1])
        if i % 997 == 0:
            window = values[-adwin.width :]
            assert (adwin.total, adwin.total_squares) == (sum(window), sum(v * v for v in window))
            assert adwin.total_squares < 2**30


def alarms(detector, *spells, seed=0):
    rng = random.Random(seed)
    losses = [255 * (rng.random() < rate) for rate, rows in spells for _ in range(rows)]
    return [i for i, loss in enumerate(losses) if detector.update(loss)]


@pytest.mark.parametrize("make", [Adwin, Dbdm])
def test_only_a_rise_is_a_drift(make):
    assert 2000 < alarms(make(), (0.1, 2000), (0.5, 500))[0] <= 2100
    assert alarms(make(), (0.5, 2000), (0.1, 2000)) == []
    assert len(alarms(make(), (0.2, 50_000))) <= 1


def test_dbdm_warns_before_it_signals():
    rng, dbdm, warned = random.Random(0), Dbdm(block=20), False
    for i in range(6000):
        if dbdm.update(255 * (rng.random() < 0.1 + max(i - 2000, 0) / 5000)):
            break
        warned = dbdm.warning
    assert warned and 2000 < i < 5000


def feed(shift, window, values):
    found = []
    for i, value in enumerate(values):
        window.values[window.at] = value
        if shift.update():
            found.append(i)
        window.advance()
    return found


def test_shift_sees_features_move_and_sizes_its_window():
    rng, window = random.Random(0), Window(1, 128, 1)
    shift = Shift(window, 0, 48)
    calm = feed(shift, window, [rng.randint(0, 1000) for _ in range(20_000)])
    assert 5 < len(calm) < 50  # its threshold settles at about one comparison in ten
    while shift.rows or shift.size < 90:
        feed(shift, window, [rng.randint(0, 1000)])
    size = shift.size
    assert feed(shift, window, [rng.randint(0, 1000) + 3000 * (i > size // 2) for i in range(size)])
    assert shift.size < size


def test_shift_follows_the_arrival_rate():
    shift = Shift(Window(1, 256, 1), 0, 100)
    shift.note_arrivals(100)
    shift.note_arrivals(200)
    assert shift.size == 150
