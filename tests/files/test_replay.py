import csv
import os
import pty
import random
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent.batch import read_table, replay_table, steps, workers
from agent.core import MISSING, Adwin, Network, Options
from agent.files import spool, text
from firmware_bridge.town import Town
from support import AGENT, agent

START = 1_721_433_600  # 2024-07-20
HEADER = "time,sensor,pm25"


def iso(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%FT%TZ}"


def town(minutes, sensors=4):
    """Long rows, with each sensor now and then down."""
    return [
        f"{iso(START + 60 * minute.step)},s{sensor},{value}"
        for minute in islice(Town(sensors, regime_hours=(4, 10)), minutes)
        for sensor, value in enumerate(minute.readings)
        if value is not None and (minute.step // 30 + 10) % 11 != sensor
    ]


@pytest.fixture
def small_chunks(monkeypatch):
    """So that a small file crosses every boundary that a large one does."""
    for module, name, size in (
        (text, "BLOCK", 300),
        (spool, "RUN", 32),
        (spool, "STRIDE", 4),
        (steps, "CELLS", 50),
    ):
        monkeypatch.setattr(module, name, size)
    monkeypatch.setattr(spool, "IN_MEMORY", 1000)


def test_order_files_and_chunks_make_no_difference(write, replay, request):
    rows = town(400)
    expected = replay(write("in.csv", [HEADER, *rows]))
    assert {row["source"] for row in expected.rows} == {"measured", "inferred"}
    request.getfixturevalue("small_chunks")
    random.Random(0).shuffle(rows)
    for part in range(3):
        folder = write(f"parts/{part}.csv", [HEADER, *rows[part::3], *rows[:50]]).parent
    assert replay(folder).text == expected.text


@settings(suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.tuples(st.integers(0, 900), st.sampled_from("abc"), st.integers(0, 3000)), min_size=1, max_size=150
    ),
    st.sampled_from([1, 7, 60]),
)
def test_the_grid_agrees_with_a_plain_computation(write, small_chunks, readings, step):
    path = write(
        "in.csv", [HEADER, *(f"{iso(START + t)},{name},{value / 100}" for t, name, value in readings)]
    )
    table = read_table([path], step=step, patience=3)
    cells = {}
    for time, name, value in set(readings):
        cells.setdefault((int((START + time) / step + 0.5) * step, name), []).append(value)
    times = {time + step * silent for time, _ in cells for silent in range(4)}
    assert table.times.tolist() == sorted(time for time in times if time <= max(cells)[0])
    found = {
        (table.times[row], table.names[at]): table.readings[row, at]
        for row, at in np.argwhere(table.readings != MISSING)
    }
    assert found == {cell: sum(values) // (10 * len(values)) for cell, values in cells.items()}


@pytest.mark.parametrize(
    ("gaps", "step"),
    [([80], 80), ([47, 48, 60, 34], 60), ([119, 120, 121], 120), ([146, 149], 150), ([900, 1800, 1800], 900)],
)
def test_the_step_comes_from_the_data(write, gaps, step):
    times = START + np.cumsum(gaps * 30)
    assert read_table([write("in.csv", ["time,a", *(f"{iso(t)},1" for t in times.tolist())])]).step == step


def test_one_fast_sensor_does_not_set_the_step(write):
    fast = [f"{iso(START + second)},fast,1" for second in range(0, 12000, 2)]
    slow = [f"{iso(START + second)},{name},1" for second in range(0, 12000, 60) for name in "ab"]
    assert read_table([write("in.csv", [HEADER, *fast, *slow])]).step == 60


@pytest.mark.parametrize("step", [1, 60])
def test_stray_times_cost_only_the_patience(write, replay, step):
    rows = [f"{iso(START + step * n)},a,5" for n in range(10)]
    outcome = replay(write("in.csv", [HEADER, "1970-01-01T00:00:00Z,a,1", *rows, "2099-01-01T00:00:00Z,a,2"]))
    assert len(outcome.rows) == 12 + 2 * Options().patience
    assert outcome.rows[-1]["time"] == "2099-01-01T00:00:00Z"


def test_history_keeps_true_times_after_a_stray_one(write, replay, tmp_path):
    path = write("in.csv", [HEADER, "1970-01-01T00:00:00Z,s0,1", *town(20)])
    replay(path, "--step", 1, "--history", tmp_path / "history.csv")
    assert (tmp_path / "history.csv").read_text().splitlines()[-1].startswith("2024-07-20T00:")


def test_bad_readings_are_flagged_and_spoil_no_mean(write, replay):
    values = [(0, 5), (60, 16973), (120, -4), (180, 16973), (181, 7), (240, 1e99), (300, "NA")]
    outcome = replay(write("in.csv", ["time,a", *(f"{iso(START + t)},{v}" for t, v in values)]), "--step", 60)
    assert [row["flag"] for row in outcome.rows] == ["", "corrupt", "range", "", "range", ""]
    assert list(outcome.measured.values()) == [5, 7]


def test_levels(write, replay):
    path = write(
        "in.csv", ["time,a", *(f"{iso(START + 60 * n)},{v}" for n, v in enumerate([9.09, 9.1, 12.09, 12.1]))]
    )
    assert [row["level"] for row in replay(path).rows] == list("0111")
    assert [row["level"] for row in replay(path, "--levels", "epa2012").rows] == list("0001")


def test_settings_give_names_calibration_and_levels(write, replay):
    entries = (
        '[[sensor]]\nname = "roof"\nid = "a"\nslope = 0.5\noffset = 1\n[[sensor]]\nname = "b"\nignore = true'
    )
    folder = write("gateway/odin-agent.toml", f"levels = [1, 2, 3, 50, 60]\n{entries}\n").parent
    [row] = replay(write("in.csv", f"time,a,b\n{iso(START)},20,1\n"), "--dir", folder).rows
    assert (row["sensor"], row["pm25"], row["level"]) == ("roof", "11.0", "3")


@pytest.mark.parametrize("method", ["linear", "paper"])
def test_the_model_column_follows_the_history(write, replay, tmp_path, monkeypatch, method):
    monkeypatch.setattr(steps, "CELLS", 1000)
    path = write("in.csv", [HEADER, *town(6000)])
    rows = replay(path, "--history", tmp_path / "history.csv", "--method", method).rows
    table, options = read_table([path]), Options(method=method)
    network = Network(table.names, options)
    minutes = (table.times % 86400 // 60).astype(np.int32)
    live = np.frombuffer(network.run(table.readings, minutes), np.int32).reshape(-1, 4, 7)[..., 5]
    expected = live.copy()
    with (tmp_path / "history.csv").open() as file:
        events = [event for event in csv.DictReader(file) if event["kind"] in ("new", "switch", "repair")]
    for event in events:
        expected[[iso(t) >= event["since"] for t in table.times.tolist()], int(event["sensor"][1])] = event[
            "model"
        ]
    expected[live < 0] = -1
    assert (expected != live).any()
    assert [int(row["model"] or -1) for row in rows] == expected.ravel().tolist()
    assert (replay_table(table, options).column("model") == expected).all()


@pytest.fixture
def three_workers(monkeypatch):
    monkeypatch.setattr(workers, "WORTH_SHARING", 0)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(3))
    monkeypatch.setattr(steps, "CELLS", 1000)


@pytest.mark.parametrize("method", ["linear", "paper"])
def test_workers_give_the_same_rows_and_history(write, replay, tmp_path, request, method):
    path = write("in.csv", [HEADER, "2024-01-01T00:00:00Z,s1,1", *town(4000, sensors=5)])
    alone = replay(path, "--method", method, "--history", tmp_path / "alone.csv")
    request.getfixturevalue("three_workers")
    assert replay(path, "--method", method, "--history", tmp_path / "shared.csv").rows == alone.rows
    assert (tmp_path / "shared.csv").read_text() == (tmp_path / "alone.csv").read_text()
    assert "drift" in alone.said


def test_a_worker_that_dies_leaves_no_output(write, replay, three_workers, monkeypatch):
    monkeypatch.setattr(workers, "fill", lambda *_: os._exit(1))
    outcome = replay(write("in.csv", [HEADER, *town(5)]))
    assert outcome.code == 2 and "a worker process was ended" in outcome.said


def test_an_uncaught_error_does_not_leave_the_command_waiting_for_its_workers(write, tmp_path):
    program = """
import os
from agent import cli
from agent.batch import steps, summary, workers
workers.WORTH_SHARING, steps.CELLS, os.sched_getaffinity = 0, 1000, lambda _: range(3)
summary.Tally.add = lambda *_: 1 / 0
cli.main()
"""
    arguments = "replay", write("in.csv", [HEADER, *town(4000)]), "-o", tmp_path / "out.csv"
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, timeout=120)
    assert done.returncode == 1 and b"ZeroDivisionError" in done.stderr


def test_replay_in_memory_takes_another_detector(write):
    made = []

    def factory():
        made.append(Adwin())
        return made[-1]

    replay_table(read_table([write("in.csv", [HEADER, *town(5)])]), detector=factory)
    assert len(made) >= 4


def test_an_input_is_never_overwritten(write):
    path = write("in/a.csv", [HEADER, *town(5)])
    before = path.read_bytes()
    for arguments in ([path, "-o", path], [path.parent, "-o", path], [path, "-o", "-", "--history", path]):
        assert "is an input" in agent("replay", *arguments).stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl.gz"])
def test_an_earlier_output_in_the_folder_is_no_input(write, name):
    folder = write("in/a.csv", [HEADER, *town(5)]).parent
    write("in/.hidden.csv", f"time,z\n{iso(START)},1\n")
    outputs = "-o", folder / name, "--history", folder / f"history-{name}"
    first, second = (agent("replay", folder, *outputs) for _ in range(2))
    assert "4 sensors from 1 file" in first.stdout
    assert (second.stdout, second.stderr) == (first.stdout, "")


def test_printed_rows_are_not_mixed_with_the_summary(write):
    done = agent("replay", write("in.csv", [HEADER, *town(5)]), "-o", "-")
    assert len(done.stdout.splitlines()) == 21
    assert "Wrote 20 rows" in done.stderr


def test_a_terminal_shows_progress(write, tmp_path):
    screen, terminal = pty.openpty()
    command = [*AGENT, "replay", write("in.csv", [HEADER, *town(5)]), "-o", tmp_path / "out.csv"]
    subprocess.run(command, stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while data := os.read(screen, 4096):
            shown += data
    os.close(screen)
    assert b"reading [" in shown
    assert b"filling [" in shown


@pytest.mark.parametrize("heading", ["gateway", "Site", "device_id"])
def test_two_sensors_of_one_name_are_not_averaged_but_one_may_move(write, replay, small_chunks, heading):
    def visit(place, minutes):
        return [f"{iso(START + 60 * minute)},{place},roof,{ord(place)}" for minute in minutes]

    header, here = f"time,{heading},sensor,pm25", visit("A", [*range(300), *range(400, 500)])
    assert len(replay(write("moved.csv", [header, *here, *visit("B", range(300, 400))])).measured) == 500
    there = visit("B", range(450, 600))
    for files in ([[*here, *there]], [here, there]):
        outcome = replay(*(write(f"{number}.csv", [header, *rows]) for number, rows in enumerate(files)))
        assert outcome.code == 2 and "'roof' is at both 'A' and 'B'" in outcome.said


def test_a_copied_or_empty_row_puts_no_sensor_in_a_second_place(write, replay, small_chunks):
    def rows(site, minutes, filled=True):
        return [f"{iso(START + 60 * at)},{site},roof,{at % 37 if filled else ''}" for at in minutes]

    header = "time,site_id,sensor,pm25"
    plain = replay(write("plain.csv", [header, *rows("007", range(600))])).rows
    resaved = write("resaved.csv", [header, *rows("7", range(300, 600))])
    assert replay(write("first.csv", [header, *rows("007", range(400))]), resaved).rows == plain
    assert (
        replay(write("in.csv", [header, *rows("007", range(600)), *rows("8", range(600), False)])).rows
        == plain
    )


def test_row_numbers_are_no_places_but_numbered_sensors_are(write, replay):
    def table(serial):
        rows = [f"{serial(row)},{iso(START + row // 2 * 60)},roof,{row % 37}" for row in range(600)]
        return write("in.csv", ["Serial,time,sensor,pm25", *rows])

    assert len(replay(table(lambda row: row + 1)).measured) == 300
    assert "both '1' and '2'" in replay(table(lambda row: row % 2 + 1)).said


def test_the_sites_of_a_wide_table_are_not_averaged(write, replay):
    rows = [f"{iso(START + 60 * minute)},{site},{ord(site)},5" for site in "AB" for minute in range(300)]
    outcome = replay(write("in.csv", ["time,site,indoor,outdoor", *rows]))
    assert outcome.code == 2 and "'indoor' is at both 'A' and 'B'" in outcome.said


@pytest.mark.parametrize("options", [["--sensor", "roof"], ["--value-column", "a", "--value-column", "b"]])
def test_options_do_not_merge_the_sensors_of_a_long_table(write, replay, options):
    rows = [
        f"{iso(START + 60 * minute)},{name}" + f",{ord(name)}" * 3 for name in "XY" for minute in range(300)
    ]
    outcome = replay(write("in.csv", ["time,sensor,pm25,a,b", *rows]), *options)
    assert outcome.code == 2 and "both 'X' and 'Y'" in outcome.said
