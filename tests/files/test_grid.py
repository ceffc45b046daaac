import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent import grid
from agent.core import MISSING, set_aside


def test_every_tenth_stays_itself():
    tenths = np.arange(100_001)
    assert (grid.step_reading(grid.thousandths(tenths / 10).astype(int), 1) == tenths).all()


@given(st.lists(st.integers(0, 1_000_000), min_size=1, max_size=60))
def test_the_mean_is_exact_and_truncated(hundredths):
    total = sum(int(grid.thousandths(value / 100)) for value in hundredths)
    assert grid.step_reading(total, len(hundredths)) == math.floor(
        Fraction(sum(hundredths), 10 * len(hundredths))
    )


@pytest.mark.parametrize(("time", "number"), [(0, 0), (29.9, 0), (30, 1), (89, 1), (-30, 0), (-31, -1)])
def test_nearest_step(time, number):
    assert grid.nearest_step(time, 60) == number


def test_the_range_check_is_the_same_on_numbers_and_arrays():
    raws = [0, 999, 10_000, 10_000.1, -0.1, 16973, 65535]
    expected = [0, 0, 0, *map(set_aside, ("range", "range", "corrupt", "range"))]
    assert [grid.check(raw, raw) for raw in raws] == expected
    assert grid.check(np.array(raws), np.array(raws)).tolist() == expected


def test_calibration_hides_no_fault_and_gives_nothing_negative():
    assert grid.calibrate(10, 0.5, 2) == 7
    assert grid.calibrate(1, 1, -2) == 0
    assert grid.check(16973, grid.calibrate(16973, 0.5)) == set_aside("corrupt")
    assert grid.check(6000, grid.calibrate(6000, 2)) == set_aside("range")


def test_a_step_without_a_usable_reading():
    assert grid.step_reading(0, 0) == MISSING
    assert grid.step_reading(0, 0, grid.RANGE) == grid.RANGE
    assert grid.step_reading(5000, 1, grid.RANGE) == 50
    assert [grid.is_missing(raw) for raw in (-999, math.nan, 0)] == [True, True, False]


def test_the_live_loop_can_use_it_without_numpy():
    subprocess.run(
        [sys.executable, "-c", "import sys, agent.grid; assert 'numpy' not in sys.modules"], check=True
    )
