import csv
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from agent.cli import main
from agent.core import SOURCES
from agent.live.control import ask
from agent.store import ABSENT, NO_ROW, STORE_FILE, Store
from agent.store.query import read
from firmware_bridge.emulator import EmulatedSensor
from support import AGENT

START = 1_721_433_600  # 2024-07-20


def card(values, step=60):
    """A long table from {sensor: {step number: value}}."""
    return [
        "time,sensor,pm25",
        *(
            f"{datetime.fromtimestamp(START + step * n, UTC):%FT%TZ},{name},{value}"
            for name, readings in values.items()
            for n, value in readings.items()
        ),
    ]


def wave(numbers):
    return {n: 10 + 3 * abs(n % 40 - 20) for n in numbers}


class Gateway:
    def __init__(self, folder, capsys):
        self.folder, self.capsys = folder, capsys

    def add(self, *arguments):
        assert main(["import", "--dir", str(self.folder), *map(str, arguments)]) == 0
        return self.capsys.readouterr().out

    def rows(self, step=60):
        """{(sensor, step number): (source, pm25, raw)}"""
        found = {}
        with Store(self.folder) as store:
            for sheet in read(store, values=True):
                for row, moment in enumerate(sheet.times.tolist()):
                    for at, name in enumerate(sheet.names):
                        pm25, _, source = sheet.results[row, at, :3].tolist()
                        raw = sheet.values["raw"][row, at] if "raw" in sheet.values else ABSENT
                        if source != NO_ROW:
                            found[name, (moment - START) // step] = SOURCES[source], pm25 / 10, raw
        return found

    def dump(self):
        with closing(sqlite3.connect(self.folder / STORE_FILE)) as database:
            return list(database.iterdump())


@pytest.fixture
def gateway(tmp_path, capsys):
    return Gateway(tmp_path / "gateway", capsys)


@pytest.fixture
def outage(write):
    return write("town.csv", card({"a": wave(range(300)), "b": wave([*range(200), *range(260, 300)])}))


def test_import_stores_what_replay_writes(gateway, outage, replay):
    written = [(row["sensor"], row["source"], float(row["pm25"])) for row in replay(outage).rows]
    assert "600 rows added" in gateway.add(outage)
    assert [(name, source, pm25) for (name, _), (source, pm25, _) in gateway.rows().items()] == written


def test_the_summary_counts_the_events_that_were_stored(gateway, outage, write):
    assert "Model history: 2 new." in gateway.add(outage)
    assert "Model history: 1 new." in gateway.add(write("c.csv", card({"c": wave(range(60))})))
    assert "Model history" not in gateway.add(outage)
    assert sum('INSERT INTO "history"' in line for line in gateway.dump()) == 3


def test_importing_twice_changes_nothing(gateway, outage):
    gateway.add(outage)
    before = gateway.dump()
    assert "nothing new" in gateway.add(outage)
    assert gateway.dump() == before


def test_a_late_card_replaces_estimates_and_nothing_else(gateway, outage, write):
    gateway.add(outage)
    before = gateway.rows()
    assert before["b", 230][0] == "inferred"
    late = write("b.csv", card({"b": {n: 70 + n % 3 for n in [*range(150, 170), *range(190, 240)]}}))
    assert "0 rows added, 40 replaced" in gateway.add(late)
    assert gateway.rows() == before | {("b", n): ("measured", 70 + n % 3, ABSENT) for n in range(200, 240)}


def test_stored_neighbours_help_to_fill_a_cards_gaps(gateway, write):
    gateway.add(write("town.csv", card({name: wave(range(600)) for name in "abc"})))
    gateway.add(write("d.csv", card({"d": wave([*range(500), *range(560, 580)])})))
    rows = gateway.rows()
    assert max(abs(rows["d", n][1] / true - 1) for n, true in wave(range(500, 560)).items()) < 0.3


def test_a_sensor_gets_no_rows_outside_its_card(gateway, write):
    gateway.add(write("cards.csv", card({"a": wave(range(100)), "b": wave(range(40, 60))})))
    assert [minute for name, minute in gateway.rows() if name == "b"] == list(range(40, 60))


def test_hourly_readings_are_not_spread_over_minutes(gateway, write):
    gateway.add(write("station.csv", card({"a": wave([0, 1, 3])}, step=3600)))
    assert [minute for _, minute in gateway.rows()] == [0, 60, 120, 180]


def test_raw_values_are_kept_where_the_row_differs_from_them(gateway, write):
    write("gateway/odin-agent.toml", '[[sensor]]\nname = "roof"\nid = "b"\nslope = 0.5\n')
    gateway.add(write("in.csv", card({"a": {0: 5, 1: 16973}, "b": {0: 20}})))
    rows = gateway.rows()
    assert rows["a", 0] == ("measured", 5, ABSENT)
    assert rows["a", 1][::2] == ("inferred", 169730)
    assert rows["roof", 0] == ("measured", 10, 200)


def test_times_that_cannot_be_true_stay_out(gateway, write):
    said = gateway.add(write("in.csv", [*card({"a": wave(range(3))}), "1970-01-01,a,1", "2199-01-01,a,1"]))
    assert "2 lines skipped" in said
    assert len(gateway.rows()) == 3


def test_a_bad_file_among_good_ones_adds_nothing(gateway, outage, write):
    assert main(["import", "--dir", str(gateway.folder), str(outage), str(write("z.csv", "junk"))]) == 2
    assert not (gateway.folder / STORE_FILE).exists()


def test_two_imports_at_once(gateway, outage):
    command = [*AGENT, "import", "--dir", gateway.folder, outage]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(gateway.rows()) == 600


def test_beside_a_running_agent(gateway, write, tmp_path):
    sensors = {name: EmulatedSensor(tmp_path / name) for name in "ab"}
    entries = [f'[[sensor]]\nname = "{name}"\nport = "{sensor.path}"' for name, sensor in sensors.items()]
    write("gateway/odin-agent.toml", ["step = 1", *entries])

    def estimates_of_b(count):
        """Let `a` report until the store holds so many estimates for the silent `b`."""
        while running.poll() is None:
            sensors["a"].report(20)
            rows = gateway.rows(step=1) if ask(gateway.folder, "commit") else {}
            if (
                len(found := [n for (name, n), row in rows.items() if (name, row[0]) == ("b", "inferred")])
                >= count
            ):
                return found
            time.sleep(0.1)
        raise AssertionError("the agent stopped")

    with subprocess.Popen([*AGENT, "run", "--dir", gateway.folder]) as running:
        try:
            gap = estimates_of_b(2)[:2]
            assert "2 replaced" in gateway.add(write("b.csv", card({"b": dict.fromkeys(gap, 33)}, step=1)))
            assert not set(estimates_of_b(2)) & set(gap)
        finally:
            running.terminate()
    assert running.returncode == 0
    assert [gateway.rows(step=1)["b", n][:2] for n in gap] == [("measured", 33)] * 2


def said(gateway):
    """The stored PM1, PM10, temperature and humidity of each step."""
    path = gateway.folder / "readings.csv"
    assert main(["export", "--dir", str(gateway.folder), "--readings", "-o", str(path)]) == 0
    rows = csv.DictReader(path.read_text().splitlines())
    return [[row[name] for name in ("pm1", "pm10", "temperature", "humidity")] for row in rows]


def test_a_cards_other_values_are_kept(gateway, write):
    lines = [
        f"28;{pm1};{pm25};{pm10};0;0;0;0;0;0;0;{heat};{damp};1;ODINSD0075;2024/07/20;00:{clock}"
        for pm1, pm25, pm10, heat, damp, clock in [
            (4, 10, 20, -1.5, 80.3, "00:00"),
            (5, 11, 23, -2.5, -999, "00:20"),
            (900, 16973, 900, 900, 900, "00:25"),
            (6, 12, "x", 20.3, 81, "03:00"),
        ]
    ]
    gateway.add(write("DATA.TXT", lines), write("copy.txt", lines[:1]))
    assert said(gateway) == [["4.5", "21.5", "-2.0", "80.3"], ["6.0", "", "20.3", "81.0"]]


@pytest.mark.parametrize(
    ("headings", "kept"),
    [
        ("PM1.0 (µg/m³),PM10,Temp (°C),RH (%)", ["1.0", "2.0", "3.0", "4.0"]),
        ("humidity,temperature,pm10_0,pm1_0", ["4.0", "3.0", "2.0", "1.0"]),
        ("PM1.0,wind,Temperature (°F),note", ["1.0", "", "", ""]),
    ],
)
def test_other_values_are_found_by_their_headings(gateway, write, headings, kept):
    gateway.add(write("a.csv", [f"time,PM2.5,{headings}", "2024-07-20T00:00:00Z,9,1,2,3,4"]))
    assert said(gateway) == [kept]
