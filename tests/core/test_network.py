import copy
import random
from array import array
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.core import FLAGS, LEVELS, MAX_READING, MISSING, SOURCES, Network, Options, set_aside
from concepts import amended, hide, network, play, town

NONE, MEASURED, INFERRED = map(SOURCES.index, ("none", "measured", "inferred"))


def column(results, sensor, name):
    return np.array([step[sensor][name] for step in results])


def with_gaps(rows, length=60):
    rows = copy.deepcopy(rows)
    for sensor in range(len(rows[0])):
        for start in range(1500 + 40 * sensor, len(rows), 400):  # neighbours' gaps overlap
            hide(rows, sensor, start, start + length)
    return rows


def test_estimates_beat_the_median_and_the_interval_is_honest_and_widens():
    truth = np.array(town(7, 9000)[0])
    rows = with_gaps(truth.tolist())
    out = np.array(network(7).run(np.array(rows), np.arange(9000))).reshape(9000, 7, 7)
    gap = np.array(rows) == MISSING
    median = np.nanmedian(np.where(gap, np.nan, truth), axis=1, keepdims=True)
    assert (out[..., 2] == np.where(gap, INFERRED, MEASURED)).all()
    assert np.abs(out[..., 0] - truth)[gap].mean() < 0.6 * np.abs(median - truth)[gap].mean()
    assert 0.85 < ((out[..., 3] <= truth) & (truth <= out[..., 4]))[gap].mean() < 0.95
    width = np.log((out[..., 4] + 80) / (out[..., 3] + 80))
    first, last = gap & ~np.roll(gap, 1, 0), gap & ~np.roll(gap, -1, 0)
    assert width[last].mean() > 1.5 * width[first].mean()


def c_f1(regimes, models):
    pairs, sizes = Counter(zip(regimes, models, strict=True)), Counter(models)
    spells = Counter(regimes).items()
    return np.mean([max(2 * pairs[r, m] / (length + sizes[m]) for m in sizes) for r, length in spells])


def test_models_follow_the_wind():
    scores = []
    for seed in range(4):  # in some towns two winds look much alike, so judge several
        rows, regimes = town(9, 14_000, seed)
        net = network(9)
        net.run(np.array(rows), np.arange(len(rows)))
        events = net.take_events()
        for name in net.names:
            scores.append(c_f1(regimes, amended([e for e in events if e.sensor == name], len(rows))))
    assert np.mean(scores) > 0.8
    assert {event.detail for event in events if event.kind == "drift"} <= {"concept", "data"}
    assert net.describe("s02")["next"] in net.describe("s02")["models"]


@pytest.mark.parametrize("switching", [True, False])
def test_a_sensor_that_is_down_switches_models_by_its_neighbours(switching):
    rows, _ = town(6, 15_000, seed=3)
    hide(rows, 0, 9000, None)
    net = network(6, Options(outage_switching=switching))
    net.run(np.array(rows), np.arange(len(rows)))
    late = {e.kind for e in net.take_events() if e.sensor == "s00" and e.step > 9200}
    assert bool(late & {"switch", "repair"}) == switching and "new" not in late


def test_a_steady_wind_causes_almost_no_switches():
    rows, _ = town(6, 10_000, regime_hours=(999, 999))
    net = network(6)
    net.run(np.array(rows), np.arange(len(rows)))
    assert sum(e.kind in ("new", "switch", "repair") and e.step > 10 for e in net.take_events()) <= 6


@pytest.mark.parametrize("method", ["linear", "paper"])
def test_column_order_and_silent_sensors_change_nothing(method):
    table = np.array(with_gaps(town(7, 2500)[0]))
    options, minutes = Options(method=method, neighbours=3), np.arange(2500)
    plain = network(7, options)
    expected = np.array(plain.run(table, minutes)).reshape(2500, 7, 7)
    order = [4, 0, 6, 2, 5, 1, 3]
    mixed = Network([plain.names[i] for i in order] + ["s03 never reports"], options)
    out = np.array(mixed.run(np.c_[table[:, order], np.full(2500, MISSING)], minutes)).reshape(2500, 8, 7)
    assert (out[:, :7] == expected[:, order]).all()
    assert (out[:, 7, 2] == INFERRED).all()


def test_single_steps_equal_a_batch():
    rows = with_gaps(town(4, 2000)[0])
    single, batch = network(4), network(4)
    cells = [cell for step in play(single, rows) for sensor in step for cell in sensor.values()]
    assert cells == list(batch.run(np.array(rows, float), range(2000)))


@pytest.mark.parametrize("row", [[120, None], (120.0, float("nan")), np.array([120, MISSING])])
def test_a_step_takes_any_sequence(row):
    net = network(2)
    net.step(row, 0)
    assert (net.results[2], net.results[9]) == (MEASURED, INFERRED)


def test_a_better_neighbour_is_found_among_many():
    rng, net = random.Random(0), network(20, Options(neighbours=2))
    for minute in range(4000):
        shared = rng.randint(100, 300)
        row = [shared + rng.randint(0, 9) if i in (0, 13) else rng.randint(100, 300) for i in range(20)]
        net.step(array("i", row), minute)
    neighbours = net.describe("s00")["neighbours"]
    assert "s13" in neighbours and len(neighbours) == 2


def test_sensors_join_leave_and_are_renamed_without_resetting_the_others():
    rows, _ = town(5, 3200)
    hide(rows, 0, 3100, None)
    steady, changed = network(5), network(5)
    expected = column(play(steady, rows), 0, "pm25")[3000:]
    play(changed, rows[:3000])
    changed.rename("s00", "zebra")
    changed.add("new")
    assert (
        column(play(copy_of(changed), [[*row, MISSING] for row in rows[3000:]]), 0, "pm25") == expected
    ).all()
    changed.remove("s04")
    after = column(play(changed, [[*row[:4], 2 * row[4]] for row in rows[3000:]]), 0, "pm25")
    assert np.abs(after / expected - 1).mean() < 0.1
    assert changed.describe("zebra")["neighbours"] == ["new", "s01", "s02", "s03"]


def copy_of(net):
    return Network.load(net.save())


def test_with_nobody_reporting_estimates_widen_then_stop():
    net = network(3, Options(patience=20))
    play(net, town(3, 600)[0])
    results = play(net, [[MISSING] * 3] * 25)
    assert list(column(results, 0, "source")) == [INFERRED] * 20 + [NONE] * 5
    assert results[19][0]["high"] > results[0][0]["high"]
    assert results[24][0]["pm25"] == results[24][0]["level"] == MISSING


def test_a_lone_sensor_is_carried_forward():
    results = play(network(1), [[MISSING], [200], [210], [MISSING]])
    assert [(step[0]["pm25"], step[0]["source"]) for step in results] == [
        (MISSING, NONE),
        (200, MEASURED),
        (210, MEASURED),
        (210, INFERRED),
    ]


def test_events_keep_their_steps_across_a_skip_of_any_length():
    net = network(3)
    net.skip(2**40)
    play(net, town(3, 10)[0])
    assert net.clock == copy_of(net).clock == 2**40 + 10
    assert all(2**40 <= event.step < net.clock for event in net.take_events())


def test_levels_start_exactly_at_the_breakpoints():
    net = network(1, Options(breakpoints=LEVELS["epa2012"]))
    assert list(column(play(net, [[120], [121], [2504], [2505]]), 0, "level")) == [0, 1, 4, 5]
    net.set_breakpoints(LEVELS["epa2024"])
    assert list(column(play(net, [[90], [91]]), 0, "level")) == [0, 1]


def test_a_reading_set_aside_is_inferred_and_flagged():
    net = network(2)
    results = play(net, [[100, set_aside("warmup")], [100, MAX_READING + 1], [100, -99]])
    assert [FLAGS[flag] for flag in column(results, 1, "flag")] == ["warmup", "range", "range"]
    assert set(column(results, 1, "source")) == {INFERRED}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net: net.step(array("i", [1]), 0), "expected 2 readings"),
        (lambda net: net.run(np.zeros((3, 2), int), [0]), "expected 1 rows"),
        (lambda net: net.run(np.zeros((2, 3), int), [0, 1, 2]), "rows of 2 readings"),
        (lambda net: net.run([[1, 1e12]], [0]), "32 bits"),
        (lambda net: net.add("s00"), "name of its own"),
        (lambda net: net.remove("nobody"), "no sensor named"),
        (lambda net: Network(map(str, range(1001))), "at most 1000"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(network(2))


readings = st.one_of(
    st.sampled_from([MISSING, 0, MAX_READING]), st.integers(-10, 3000), st.integers(0, 200_000)
)


@given(st.lists(st.lists(readings, min_size=3, max_size=3), min_size=1, max_size=30), st.booleans())
def test_every_row_is_coherent_whatever_comes_in(rows, paper):
    options = Options(method="paper" if paper else "linear", neighbours=1, models=1, leaves=2, window=16)
    net = network(3, options)
    for row, step in zip(rows * 10, play(net, rows * 10, 10), strict=True):
        for reading, cell in zip(row, step, strict=True):
            if cell["source"] == MEASURED:
                assert (cell["pm25"], cell["flag"], cell["low"]) == (reading, 0, MISSING)
            elif cell["source"] == INFERRED:
                assert 0 <= cell["low"] <= cell["pm25"] <= cell["high"] <= MAX_READING
            if cell["source"] != NONE:
                assert cell["level"] == sum(cell["pm25"] >= point for point in options.breakpoints)
    assert copy_of(net).save() == net.save()
