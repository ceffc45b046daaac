import math

from hypothesis import given
from hypothesis import strategies as st

from agent.core import fixed
from agent.core.scales import MAX_READING, ONE


@given(st.integers(1, 2**30 - 1))
def test_log2_and_isqrt_agree_with_math(value):
    assert abs(fixed.log2(value) - math.log2(value) * ONE) <= 2
    assert fixed.isqrt(value) == math.isqrt(value)


def test_a_reading_survives_its_logarithm():
    assert all(fixed.reading_of(fixed.log_of(reading)) == reading for reading in range(2000))
    for reading in range(2000, MAX_READING, 97):
        assert abs(fixed.reading_of(fixed.log_of(reading)) - reading) <= reading / 2000


@given(st.integers(-(2**29), 2**29), st.integers(0, 2 * ONE))
def test_any_log_gives_a_reading_in_range_and_in_order(log, more):
    assert 0 <= fixed.reading_of(log) <= fixed.reading_of(log + more) <= MAX_READING


def test_the_wave_follows_the_sine():
    for minute in range(0, 2880, 5):
        assert abs(fixed.wave(minute) / ONE - math.sin(minute / 1440 * math.tau)) < 0.06
