import copy
import random

import numpy as np
import pytest

from agent.core import FLAGS, MISSING, SOURCES
from concepts import hide, network, play, town

START = 2400  # 16:00, as the evening's smoke builds


@pytest.fixture
def rows():
    return town(5, 3400)[0]


def flags(results, sensor=0):
    return [FLAGS[step[sensor]["flag"]] for step in results]


@pytest.mark.parametrize(
    ("fault", "flag", "delay"),
    [
        (lambda rng: 33_300 + rng.randint(0, 60), "runaway", 0),
        (lambda rng: 49_990, "runaway", 0),
        (lambda rng: 15_000 + rng.randint(0, 600), "runaway", 31),
        (lambda rng: 0, "zero", 95),
        (lambda rng: 170, "stuck", 180),
    ],
)
def test_a_fault_is_set_aside_inferred_kept_from_neighbours_and_forgiven(rows, fault, flag, delay):
    rng, faulty, silent = random.Random(0), copy.deepcopy(rows), copy.deepcopy(rows)
    for row in faulty[START : START + 600]:
        row[0] = fault(rng)
    hide(silent, 0, START, START + 600)
    for table in (faulty, silent):
        hide(table, 1, START + 400, START + 500)
    results, expected = play(network(5), faulty), play(network(5), silent)
    assert set(flags(results)[START + delay : START + 600]) == {flag}
    assert set(flags(results)[:START] + flags(results)[START + 600 :]) == {""}
    for sensor in (0, 1):
        during = slice(START + 400, START + 500)
        assert {SOURCES[step[sensor]["source"]] for step in results[during]} == {"inferred"}
        ours, theirs = ([step[sensor]["pm25"] for step in table[during]] for table in (results, expected))
        assert np.abs(np.array(ours) / theirs - 1).mean() < (0.001 if flag != "stuck" else 0.1)


def test_a_real_plume_at_one_sensor_is_kept(rows):
    for i, value in enumerate([2000, 6000, 9000, 14_000, 15_500, 9990, 7000, 3000] * 3):
        rows[START + i][0] = value
    assert set(flags(play(network(5), rows))) == {""}


def test_smoke_over_the_whole_town_is_kept(rows):
    for i, row in enumerate(rows[START : START + 300]):
        row[:] = [9990] * 5 if i < 150 else [25_000 + 7 * value for value in row]
    results = play(network(5), rows)
    assert {flag for sensor in range(5) for flag in flags(results, sensor)} == {""}


def test_hours_of_zeros_in_clean_air_are_kept(rows):
    rng = random.Random(0)
    for row in rows[START : START + 400]:
        row[:] = [0] + [rng.choice([0, 10, 20, 30]) for _ in range(4)]
    assert set(flags(play(network(5), rows))) == {""}


def test_a_sensor_that_never_read_anything_gets_six_hours_and_then_the_towns_level(rows):
    hide(rows, 0, 0, None, value=0)
    results = play(network(5), rows)
    assert set(flags(results)[:350]) == {""} and set(flags(results)[500:]) == {"zero"}
    assert results[-1][0]["pm25"] == pytest.approx(np.median(rows[-1][1:]), rel=0.05)


def test_a_stuck_sensor_is_found_at_hourly_steps_too(rows):
    hourly = rows[::60]
    hide(hourly, 0, 20, None, value=170)
    assert set(flags(play(network(5), hourly, step_minutes=60))[34:]) == {"stuck"}


def test_a_fault_is_still_found_when_readings_are_also_lost(rows):
    hide(rows, 0, START, None, value=0)
    for i in range(START, len(rows)):
        rows[i][0] = MISSING if i % 5 else 0  # as on a sleep cycle
    assert set(flags(play(network(5), rows))[START + 120 :: 5]) == {"zero"}


def test_a_dead_sensor_is_no_witness_against_the_others(rows):
    rows = [row[:3] for row in rows]
    hide(rows, 0, 1000, None, value=0)
    for row in rows[START : START + 100]:
        row[1:] = [12_000 + value for value in row[1:]]
    hide(rows, 1, START + 200, None, value=0)
    results = play(network(3), rows)
    assert set(flags(results, 2) + flags(results, 1)[: START + 200]) == {""}
    assert flags(results, 1)[-1] == "zero"


def test_one_zero_at_the_start_is_not_carried_through_an_outage(rows):
    hide(rows, 0, 1, None)
    rows[0][0] = 0
    assert play(network(5), rows)[-1][0]["pm25"] == pytest.approx(np.median(rows[-1][1:]), rel=0.05)


def test_a_steady_reading_in_clean_air_is_not_stuck():
    rows = [[10] + [10 + 10 * ((minute + i) // 30 % 2) for i in range(3)] for minute in range(1440)]
    assert set(flags(play(network(4), rows))) == {""}
