import csv
import json
import re
import time
from datetime import datetime

import pytest

from agent import settings
from support import agent


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo") / "my town"
    return directory, agent("demo", "--dir", directory, check=True)


def test_the_learner_shows_everything_that_is_promised(kept):
    text = kept[1].stdout
    for label in ("sensor fails", "drift", "model reused", "repair", "sensor mended"):
        assert re.search(rf"^day \d+ +[\d:]+ {label} +site-", text, re.MULTILINE), label
    errors = dict(re.findall(r"^    (\S.*?) +([\d.]+)$", text, re.MULTILINE))
    assert float(errors.pop("odin-agent")) < min(map(float, errors.values()))
    assert "Not shown" not in text and "\x1b" not in text and kept[1].stderr == ""


def test_every_run_tells_the_same_story_and_leaves_nothing(kept, tmp_path):
    assert kept[1].stdout.startswith(agent("demo", cwd=tmp_path, check=True).stdout)
    assert not list(tmp_path.iterdir())


def test_the_folder_is_a_gateway_whose_rows_are_the_ones_shown(kept, tmp_path):
    directory, done = kept
    assert all(sensor.latitude for sensor in settings.load(directory).sensors.values())
    assert len(json.loads(agent("status", "--json", "--dir", directory).stdout)["sensors"]) == 9
    agent("export", "--dir", directory, "--output", tmp_path / "town.csv", check=True)
    with (tmp_path / "town.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert 0 < time.time() - datetime.fromisoformat(rows[-1]["time"]).timestamp() < 900
    inferred = {(row["time"][11:16], row["pm25"]) for row in rows if row["source"] == "inferred"}
    shown = re.findall(r"([\d:]+) +([\d.]+) +\d+ to \d+", done.stdout)
    assert len(shown) >= 12 and set(shown) <= inferred


def test_a_gateways_folder_is_refused(tmp_path):
    (tmp_path / settings.SETTINGS_FILE).write_text("step = 120")
    done = agent("demo", "--dir", tmp_path)
    assert done.returncode == 2 and "already holds a gateway" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["step = 120"]
