import csv
from datetime import UTC, datetime

import numpy as np
import pytest

from agent.cli import main as agent
from agent.files.zones import parse_zone
from agent.output import iso_times
from odin_lab.conditions.history import read_history
from odin_lab.conditions.weather import calendar, read_weather

START = int(datetime(2015, 9, 1, tzinfo=UTC).timestamp())
HOURS = START + 3600 * np.arange(960)
WINDY = np.arange(960) // 12 % 3  # twelve hours each of north, east and south


def write(path, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def results(path, models, gateway=()):
    """Rows as `replay` writes them, or with `gateway` as the hub does. The readings are noise."""
    noise = np.random.default_rng(0).integers(100, size=960)
    header = [
        "time",
        *(["gateway"] if gateway else []),
        "sensor",
        "pm25",
        "level",
        "source",
        "low",
        "high",
        "model",
        "flag",
    ]
    rows = zip(iso_times(HOURS), noise, models, strict=True)
    return write(
        path, [header, *([t, *gateway, "a", pm, 0, "measured", "", "", model, ""] for t, pm, model in rows)]
    )


@pytest.fixture
def weather(tmp_path):
    rows = zip(iso_times(HOURS[:720]), np.array(["N", "E", "S"])[WINDY], WINDY + 0.5, strict=False)
    return write(tmp_path / "weather.csv", [["time", "wd", "WSPM"], *rows])


def test_models_that_follow_the_wind_predict_it_and_label_the_unrecorded_days(lab, tmp_path, weather):
    models = np.where(np.arange(960) < 948, 10 + WINDY, 99)
    rows, labels, plot = (
        results(tmp_path / "rows.csv", models, ["north"]),
        tmp_path / "labels.csv",
        tmp_path / "wind.png",
    )
    found = lab.json("conditions", rows, "--weather", weather, "--labels", labels, "--plot", plot)
    wind = found["conditions"]["wd"]
    assert found["sensors"] == ["north/a"]
    assert wind["c_f1"] == wind["accuracy"]["model"] == wind["accuracy"]["all_models"] == 1
    assert max(wind["accuracy"]["readings"], wind["accuracy"]["majority"]) < 0.45
    assert (wind["recorded_steps"], wind["unrecorded_steps"], wind["labelled_steps"]) == (720, 240, 228)
    periods = [row for row in csv.DictReader(labels.read_text().splitlines()) if row["condition"] == "wd"]
    assert [row["label"] for row in periods] == [*"NES" * 6, "N", "unknown"]
    assert [periods[0]["start"], periods[0]["end"]] == iso_times(HOURS[[720, 731]])
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_models_that_never_recur_score_only_on_shuffled_folds(lab, tmp_path, weather):
    rows = results(tmp_path / "rows.csv", np.arange(960) // 12)
    wind = lab.json("conditions", rows, "--weather", weather)["conditions"]["wd"]
    assert wind["accuracy_shuffled"]["model"] > 0.95
    assert wind["accuracy"]["model"] < 0.4


def test_sensor_files_results_and_a_gateway_give_one_history(lab, town, tmp_path, capsys):
    rows, lines = tmp_path / "rows.csv", tmp_path / "rows.jsonl.gz"
    assert agent(["replay", str(town / "town.csv"), "-o", str(rows)]) == 0
    assert agent(["replay", str(town / "town.csv"), "-o", str(lines)]) == 0
    (gateway := tmp_path / "gateway").mkdir()
    (gateway / "odin-agent.toml").touch()
    assert agent(["import", str(town / "town.csv"), "--dir", str(gateway)]) == 0
    capsys.readouterr()
    expected = read_history([rows])
    for other in (read_history([lines]), read_history([gateway])):
        assert other.names == expected.names
        np.testing.assert_array_equal(other.models - other.models.min(), expected.models)
        np.testing.assert_allclose(other.readings, expected.readings)
    assert lab.json("conditions", town / "town.csv") == lab.json("conditions", rows)


@pytest.mark.parametrize("suffix", ["json", "ndjson"])
def test_json_lines_are_read_under_every_name_that_replay_gives_them(town, tmp_path, suffix):
    assert agent(["replay", str(town / "town.csv"), "-o", str(rows := tmp_path / f"rows.{suffix}")]) == 0
    assert read_history([rows]).models.shape == (5760, 5)


def test_local_weather_times_are_matched_to_the_nearest_step(tmp_path):
    rows = [
        ["1/09/2015 12:00:00 PM", 350, 1],
        ["1/09/2015 1:00:00 PM", 90, -999],
        ["13/09/2015 1:00:00 PM", 180, 3],
        ["1/09/2015 2:00:00 PM", 990, 2],
    ]
    path = write(tmp_path / "weather.csv", [["DateTime", "Wind direction (Deg)", "Wind speed (m/s)"], *rows])
    direction, speed = read_weather(
        path, START + 60 * np.array([-40, 20, 40, 120, 200]), parse_zone("UTC+12"), None
    )
    assert [[*direction.labels, None][level] for level in direction.levels] == [None, "N", "E", None, None]
    np.testing.assert_array_equal(speed.values, [np.nan, 1, np.nan, 2, np.nan])


def test_the_calendar_is_local():
    time_of_day, weekend = calendar(np.array([START + 3 * 86400 + 13 * 3600]), parse_zone("Pacific/Auckland"))
    assert (time_of_day.labels[time_of_day.levels[0]], weekend.levels[0]) == ("00:00 to 03:00", 1)


def test_real_weather_files_are_read_as_they_are(field):
    council = read_weather(
        field / "raw/ecan-rangiora-station.csv", START + 600 * np.arange(400), parse_zone("UTC"), None
    )
    by_kind = {condition.kind: condition for condition in council}
    assert (by_kind["direction"].name, by_kind["speed"].name) == ("Wind direction (Deg)", "Wind speed (m/s)")
    assert by_kind["direction"].values[1] == pytest.approx(78.67, abs=0.01)
    assert not any("PM" in condition.name or "Station" in condition.name for condition in council)
    beijing = read_weather(field / "networks/beijing.weather.csv", HOURS, None, None)
    assert {it.name: it.kind for it in beijing} == {
        "TEMP": "",
        "PRES": "",
        "wd": "direction",
        "WSPM": "speed",
    }
    assert np.ptp(np.bincount(beijing[0].levels[beijing[0].levels >= 0])) < 20


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,wind\n2001-01-01T00:00Z,1\n2001-01-01T01:00Z,2\n", "it runs from 2001-01-01"),
        ("time,wind\n01/09/2015 10:00,1\n01/09/2015 11:00,2\n", "--date-order"),
        ("time,PM10\n2015-09-01T00:00Z,1\n2015-09-01T01:00Z,2\n", "no column holds weather"),
        ("rain,wind\n1,2\n", "no column holds a date"),
    ],
)
def test_bad_weather_names_its_cause(lab, tmp_path, text, message):
    (path := tmp_path / "weather.csv").write_text(text)
    assert message in lab.error("conditions", results(tmp_path / "rows.csv", WINDY), "--weather", path)


def test_no_input_is_overwritten(lab, tmp_path, weather):
    rows = results(tmp_path / "rows.csv", WINDY)
    assert "is an input" in lab.error("conditions", rows, "--weather", weather, "--labels", weather)
