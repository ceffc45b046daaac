import numpy as np
import pytest

from agent import settings
from agent.core import Options
from agent.output import iso_times
from odin_lab import tuning
from odin_lab.jobs import Workers
from odin_lab.networks.trial import hide
from odin_lab.town import town_table
from support import agent


@pytest.fixture(scope="module")
def table():
    """Every sensor sees the same air through its own noise."""
    town = town_table(seed=4, days=5, sensors=6)[0]
    noise = np.random.default_rng(0).lognormal(0, 0.3, town.readings.shape)
    return town._replace(readings=(town.readings[:, :1] * noise).astype(np.int32))


@pytest.fixture(scope="module")
def record(table, tmp_path_factory):
    rows = zip(iso_times(table.times), (table.readings / 10).tolist(), strict=True)
    lines = [",".join(["time", *table.names]), *(",".join([time, *map(str, row)]) for time, row in rows)]
    (path := tmp_path_factory.mktemp("record") / "town.csv").write_text("\n".join(lines))
    return path


@pytest.fixture
def poor_defaults(monkeypatch):
    """Whatever the real defaults become, the linear method beats the paper's."""
    monkeypatch.setattr("odin_lab.commands.tune.Options", lambda **given: Options(method="paper", **given))
    monkeypatch.setattr(tuning, "SPACE", {"method": ("linear",), "rate": (12,)})


def test_the_search_finds_a_gain_that_holds_on_later_data(table, poor_defaults):
    early, late = tuning.split(hide(table, share=0.2))
    assert np.flatnonzero(late.scored.any(axis=1)).min() >= len(early.table.times)
    poor = Options(method="paper")
    tuned = tuning.search(early, poor, [], Workers())
    assert tuned.method == "linear"
    better, same = tuning.check(late, tuned, [poor, tuned], Workers())
    assert better.objection() == ""
    assert 0 < better.at_least < better.gain
    assert "does not fall" in same.objection()


@pytest.mark.parametrize(
    ("tuned", "at_least", "objection"),
    [
        ({"kappa": 0.7, "coverage": 0.9}, -0.01, "noise"),
        ({"kappa": 0.6, "coverage": 0.9}, 0.02, "levels"),
        ({"kappa": 0.7, "coverage": 0.8}, 0.02, "intervals"),
    ],
)
def test_a_lower_error_is_not_enough(tuned, at_least, objection):
    assert objection in tuning.Check({"kappa": 0.7, "coverage": 0.9}, tuned, 0.05, at_least).objection()


def test_the_gateway_loads_what_is_written(lab, record, tmp_path, poor_defaults):
    output = tmp_path / "odin-agent.toml"
    found = lab("tune", record, "--output", output, "--levels", "epa2012", "--jobs", 1, "--json")
    assert found["written"] == str(output)
    loaded = settings.load_file(output)
    assert (loaded.step, loaded.options.breakpoints[0]) == (60, 121)
    assert found["changes"].items() <= loaded.options.as_dict().items()
    assert agent("replay", record, "--dir", tmp_path, "--output", tmp_path / "out.csv").returncode == 0


def test_only_the_learner_changes_in_existing_settings(lab, record, tmp_path, poor_defaults):
    output = tmp_path / "odin-agent.toml"
    output.write_text(
        '# ours\nstore_limit_mb = 7\n[learner]\nmethod = "paper"\npatience = 9\n[[sensor]]\nname = "roof"\n'
    )
    assert "Wrote" in lab("tune", record, "--output", output, "--jobs", 1)
    loaded = settings.load_file(output)
    assert (loaded.store_limit, list(loaded.sensors), loaded.options.patience) == (7_000_000, ["roof"], 9)
    assert loaded.options.method == "linear"
    assert output.read_text().startswith("# ours\n")


def test_nothing_is_written_without_a_gain(lab, record, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "SPACE", {"neighbours": (1,)})
    assert "Nothing written" in lab("tune", record, "--output", tmp_path / "tuned.toml", "--jobs", 1)
    assert not list(tmp_path.iterdir())


def test_bad_input_is_named_and_nothing_is_lost(lab, record, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("my notes")
    assert "not valid TOML" in lab("tune", record, "--output", notes, status=2)
    assert notes.read_text() == "my notes"
    assert "is an input" in lab("tune", record, "--output", record, status=2)
    assert "no detector ddm" in lab("tune", record, "--detector", "ddm", status=2)
    (short := tmp_path / "short.csv").write_text("\n".join(record.read_text().splitlines()[:20]))
    assert "steps" in lab("tune", short, "--output", tmp_path / "tuned.toml", status=2)


def test_parts_has_a_row_for_every_switch(lab, record):
    found = lab("parts", record, "--towns", 1, "--days", 4, "--jobs", 1, "--json")
    assert list(found) == ["hour"]  # neither record is long enough for outages of a week
    rows = found["hour"]
    switches = {name for name, value in Options().as_dict().items() if isinstance(value, bool)}
    assert {name.split()[0] for name in rows} == {"defaults", "leaves", "models", "detector", *switches}
    assert rows["defaults"]["town"]["c_f1"] > rows['detector = "none"']["town"]["c_f1"]
    assert 0.8 < rows["defaults"][str(record)]["coverage"] < 1
