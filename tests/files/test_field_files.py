"""Real files, checked against pandas."""

import io

import pandas as pd
import pytest


def measured(outcome):
    assert "skipped" not in outcome.said
    table = pd.read_csv(io.StringIO(outcome.text), dtype={"sensor": str, "flag": str})
    return table[table.source == "measured"].set_index(["time", "sensor"]).pm25, table


def on_grid(times, sensors, values, step):
    half = pd.Timedelta(seconds=step / 2)
    times = (times + half).dt.floor(f"{step}s").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    table = pd.DataFrame({"time": times, "sensor": sensors, "pm25": values}).dropna()
    return (table[table.pm25 != 16973].groupby(["time", "sensor"]).pm25.mean() * 10 + 1e-3) // 1 / 10


def check(outcome, expected):
    """Every reading is there with its value, unless the health checks set it aside."""
    found, table = measured(outcome)
    flagged = table[table.flag.isin(["stuck", "zero", "runaway"])].set_index(["time", "sensor"]).index
    assert found.to_dict() == expected.drop(flagged).to_dict()
    assert len(found) > 0.9 * len(expected)


def test_odins_newest_first(field, replay):
    path = field / "raw/odin-waterview-2018.csv.gz"
    raw = pd.read_csv(path, parse_dates=["date"]).drop_duplicates(["date", "serialn", "PM2.5"])
    outcome = replay(path)
    assert "steps of 60 s" in outcome.said
    check(outcome, on_grid(raw.date, raw.serialn, raw["PM2.5"], 60))


@pytest.mark.parametrize("name", ["sd-17-fields.txt", "sd-21-fields.txt", "sd-2017.txt", "telemetry.jsonl"])
def test_every_odin_layout(field, replay, name):
    raw = pd.read_csv(field / "raw/made-odin-sd-2017.txt", sep="\t")
    expected = on_grid(pd.to_datetime(raw.Day + " " + raw.Time), "unit", raw["PM2.5"], 60)
    found, _ = measured(replay(field / f"raw/made-odin-{name}", "--sensor", "unit"))
    # The networked card's clock is up to a second off, which may move a reading at the edge of a step.
    assert found.eq(expected).mean() >= (0.95 if "21" in name else 1)


def test_purpleair_card(field, replay):
    raw = pd.read_csv(field / "raw/purpleair-sd-card.csv")
    times = pd.to_datetime(raw.UTCDateTime, format="%Y/%m/%dT%H:%M:%Sz")
    channels = [
        on_grid(times, raw.mac_address + end, raw["pm2_5_atm" + end.replace("-", "_")], 120)
        for end in ("", "-b")
    ]
    check(replay(field / "raw/purpleair-sd-card.csv", "--timezone", "US/Central"), pd.concat(channels))


def test_sensor_community_archive(field, replay):
    raw = pd.read_csv(field / "raw/sensor-community-archive.csv", sep=";", parse_dates=["timestamp"])
    check(replay(field / "raw/sensor-community-archive.csv"), on_grid(raw.timestamp, "22549", raw.P2, 150))


def test_council_export(field, replay):
    raw = pd.read_csv(field / "raw/ecan-rangiora-station.csv")
    times = pd.to_datetime(raw.DateTime, format="%d/%m/%Y %I:%M:%S %p") - pd.Timedelta(hours=12)
    outcome = replay(field / "raw/ecan-rangiora-station.csv", "--timezone", "Pacific/Auckland")
    values = raw["PM2.5 (ug/m3)"]
    check(outcome, on_grid(times, "Rangiora", values.where(values >= 0), 600))


def test_plantower_frames(field, replay):
    found, _ = measured(replay(field / "raw/plantower-captures.csv"))
    assert len(found) == 30
    assert found["2021-02-02T06:29:30Z", "PMS5003T"] == 0x20


def test_the_whole_folder(field, replay):
    outcome = replay(field / "raw", "--step", "1h")
    assert "of 20 sensors from 9 files" in outcome.said
    assert "Passed over" in outcome.said
