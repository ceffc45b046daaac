import csv
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.batch import Table, replay_table, smooth
from agent.cli import main
from agent.core import COLUMNS, LEVELS, MISSING, Options, set_aside
from agent.settings import SETTINGS_FILE
from agent.store import CLOCK, NO_ROW, Entry, Store
from agent.store.block import FLAG, INFERRED, MODEL, PM25, SOURCE
from agent.store.history import levels_detail
from agent.store.query import Sheet

START = 1_721_433_600  # 2024-07-20
NAMES = ("a", "b", "c", "d")
LEVEL, LOW, HIGH = map(COLUMNS.index, ("level", "low", "high"))


@pytest.fixture(autouse=True, scope="module")
def short_blocks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(smooth, "AHEAD", 100)
        patch.setattr(smooth, "BLOCK", 400)
        yield


def town(steps):
    """Readings in tenths: shared air, and a local part that wanders."""
    rng = np.random.default_rng(7)
    local = np.zeros((steps, len(NAMES)))
    for step in range(1, steps):
        local[step] = 0.97 * local[step - 1] + rng.normal(0, 0.05, len(NAMES))
    return (200 * np.exp(np.sin(np.arange(steps) / 50)[:, None] + local)).astype(np.int32)


def with_gaps(truth):
    readings = truth.copy()
    for number, start in enumerate(range(200, len(truth) - 30, 25)):
        readings[start : start + 20, number % len(NAMES)] = MISSING
    return readings


def forward(readings, numbers=None):
    times = START + 60 * (np.arange(len(readings)) if numbers is None else numbers)
    results = replay_table(Table(list(NAMES), 60, times, readings)).results
    return Sheet(NAMES, times, results, {}, results[..., FLAG], times)


def smoothed(sheet, cuts=()):
    parts = (sheet.pick(np.arange(*ends)) for ends in pairwise(sorted({0, *cuts, len(sheet.times)})))
    return np.concatenate([part.results for part in smooth.smoothed(parts, Options())])


def error(results, truth, where):
    return np.abs(results[..., PM25] - truth)[where].mean()


def test_estimates_are_better_and_their_intervals_hold():
    truth = town(3000)
    readings = with_gaps(truth)
    plain, gaps = forward(readings), readings == MISSING
    results = smoothed(plain)
    assert error(results, truth, gaps) < 0.85 * error(plain.results, truth, gaps)
    assert 0.85 < ((results[..., LOW] <= truth) & (truth <= results[..., HIGH]))[gaps].mean() < 0.97


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.integers(1, 1000),
    st.lists(st.tuples(st.integers(0, 999), st.integers(1, 700), st.integers(0, 3), st.integers(1, 4))),
    st.lists(st.integers(0, 999)),
)
def test_only_estimates_change_however_the_rows_are_cut(steps, gaps, cuts):
    readings = town(steps)
    for start, length, sensor, count in gaps:
        readings[start : start + length, sensor : sensor + count] = set_aside("range") if count == 1 else -1
    plain = forward(readings)
    results, inferred = smoothed(plain), plain.results[..., SOURCE] == INFERRED
    assert np.array_equal(smoothed(plain, [cut % steps for cut in cuts]), results)
    assert np.array_equal(results[~inferred], plain.results[~inferred])
    assert np.array_equal(results[..., [SOURCE, MODEL, FLAG]], plain.results[..., [SOURCE, MODEL, FLAG]])
    low, pm25, high, level = results[inferred][:, [LOW, PM25, HIGH, LEVEL]].T
    assert ((low >= 0) & (low <= pm25) & (pm25 <= high)).all()
    assert np.array_equal(level, np.digitize(pm25, LEVELS["epa2024"]))


def test_rows_come_out_before_the_record_ends():
    plain = forward(town(2000))
    parts = (plain.pick(slice(start, start + 50)) for start in range(0, 2000, 50))
    next(smooth.smoothed(parts, Options()))
    assert len(list(parts)) == (2000 - smooth.BLOCK - smooth.AHEAD) // 50


def test_a_sensor_that_starts_late_is_known_from_its_later_readings():
    truth = town(500) * np.array([1, 1, 1, 3], np.int32)
    readings = truth.copy()
    readings[:100, 3] = MISSING
    plain, gaps = forward(readings), readings == MISSING
    assert error(smoothed(plain), truth, gaps) < 0.6 * error(plain.results, truth, gaps)


def test_a_gap_longer_than_a_block_ends_near_the_next_reading():
    truth = town(1500)
    truth[800:, 0] *= 2
    readings = truth.copy()
    readings[300:1250, 0] = MISSING
    plain, end = forward(readings), (slice(1247, 1250), 0)
    assert error(smoothed(plain), truth, end) < 0.5 * error(plain.results, truth, end)


def test_a_short_silence_is_bridged_and_a_long_one_is_not():
    readings = town(400) // 20 + 100
    readings[200:320] = MISSING
    readings[320:] += 300
    short = smoothed(forward(readings))[200:320, 0, PM25]
    assert short[0] < 150 < short[60] < 350 < short[-1]
    plain = forward(readings, np.arange(400) + 10**6 * (np.arange(400) >= 320))
    assert np.array_equal(smoothed(plain), plain.results)


def test_sensors_may_come_and_go_and_doubtful_times_are_left_alone():
    truth = town(1500)
    readings = with_gaps(truth)
    plain = forward(readings)
    plain.results[1000:1100, :, FLAG] = CLOCK
    plain.results[1200:1210, 2] = NO_ROW
    parts = [plain.pick(np.arange(700)).only(NAMES[:3]), plain.pick(np.arange(700, 1500)).only(NAMES[1:])]
    assert sum(len(sheet.times) for sheet in smooth.smoothed(parts, Options())) == 1500
    after, before = parts[1].results, plain.results[700:, 1:]
    assert np.array_equal(after[300:400], before[300:400])
    assert np.array_equal(after[500:510, 1], before[500:510, 1])
    gaps = before[..., SOURCE] == INFERRED
    assert error(after, truth[700:, 1:], gaps) < error(before, truth[700:, 1:], gaps)


def stamp(number):
    return f"{datetime.fromtimestamp(START + 60 * number, UTC):%FT%TZ}"


@pytest.fixture
def table(write):
    cells = [["" if x < 0 else str(x / 10) for x in row] for row in with_gaps(town(1200)).tolist()]
    return write("town.csv", ["time,a,b,c,d", *(",".join([stamp(n), *row]) for n, row in enumerate(cells))])


@pytest.fixture
def export(tmp_path, table):
    assert main(["import", "--dir", str(tmp_path), str(table)]) == 0

    def export(*arguments):
        assert main(["export", "--dir", str(tmp_path), "-o", str(tmp_path / "out.csv"), *arguments]) == 0
        return list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))

    return export


def test_export_smooths_as_replay_does(export, replay, table):
    exported, replayed = export("--smooth"), replay(table, "--smooth").rows
    assert [row | {"model": ""} for row in exported] == [row | {"model": ""} for row in replayed]
    assert exported != export()


def test_replay_uses_the_chosen_levels(replay, table):
    rows = replay(table, "--smooth", "--levels", "epa2012").rows
    tenths = [round(float(row["pm25"]) * 10) for row in rows]
    assert [int(row["level"]) for row in rows] == np.digitize(tenths, LEVELS["epa2012"]).tolist()


def test_a_selection_is_helped_by_the_rows_it_leaves_out(export):
    since, until = stamp(60), stamp(210)  # which is inside a gap of a's
    wanted = [row for row in export("--smooth") if row["sensor"] == "a" and since <= row["time"] < until]
    assert export("--smooth", "--sensor", "a", "--since", since, "--until", until) == wanted
    late, plain = export("--smooth", "--since", stamp(1010)), export("--since", stamp(1010))
    assert [row["time"] for row in late] == [row["time"] for row in plain]
    assert late != plain
    assert export("--smooth", "--since", stamp(5000)) == []


def test_export_uses_the_levels_of_each_rows_time(export, tmp_path):
    before = export("--smooth")
    (tmp_path / SETTINGS_FILE).write_text("levels = [0.1, 0.2, 0.3, 0.4, 0.5]\n")
    change, detail = START + 60 * 600, levels_detail((1, 2, 3, 4, 5), LEVELS["epa2024"])
    with Store(tmp_path, create=True) as store, store.transaction():
        store.record([Entry(change, change, "", "levels", detail=detail)])
    after = export("--smooth")
    assert after[:2400] == before[:2400]
    assert {row["level"] for row in after[2400:] if row["source"] == "inferred"} == {"5"}


def test_only_rows_can_be_smoothed(tmp_path, capsys):
    assert main(["export", "--dir", str(tmp_path), "--smooth", "--history"]) != 0
    assert "does not go with --history" in capsys.readouterr().err
