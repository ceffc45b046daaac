import json
from itertools import islice

import numpy as np
import pytest

from agent.output import iso_times
from firmware_bridge.town import Town
from odin_lab.cli import main
from odin_lab.town import START


@pytest.fixture
def lab(capsys):
    """Run `odin-lab` in this process, which has the libraries loaded already."""

    class Lab:
        def text(self, command, *arguments, status=0):
            assert main([command, "--jobs", "1", *map(str, arguments)]) == status
            self.out, self.err = capsys.readouterr()
            return self.out

        def json(self, *arguments):
            return json.loads(self.text(*arguments, "--json"), parse_constant=pytest.fail)

        def error(self, *arguments):
            self.text(*arguments, status=2)
            return self.err

    return Lab()


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """Four days of five emulated sensors, their positions, and the wind of the first three days."""
    folder, emulated = tmp_path_factory.mktemp("town"), Town(sensors=5, seed=3, regime_hours=(6, 12))
    minutes = list(islice(emulated, 4 * 1440))
    times = iso_times(START + 60 * np.arange(len(minutes)))
    timed = list(zip(times, minutes, strict=True))
    tables = {
        "town.csv": [
            ["time", *(site.name for site in emulated.sites)],
            *([t, *m.readings] for t, m in timed),
        ],
        "town.sites.csv": [["sensor", "lat", "lon"], *emulated.sites],
        "weather.csv": [
            ["time", "Wind direction (deg)", "Wind speed (m/s)"],
            *([t, round(m.wind_direction), round(m.wind_speed, 2)] for t, m in timed[: 3 * 1440 : 10]),
        ],
    }
    for name, rows in tables.items():
        (folder / name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return folder
