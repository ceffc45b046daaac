import re
from contextlib import suppress

import pytest
import tomli
from hypothesis import given
from hypothesis import strategies as st

from agent import settings
from agent.core import LEVELS, Options
from agent.errors import UserError
from support import ROOT

EXAMPLE = settings.EXAMPLE.read_text()
UNCOMMENTED = re.sub(r"(?m)^# (\[|\w+ = )", r"\1", EXAMPLE)


def test_the_example_shows_the_defaults():
    assert settings.parse(EXAMPLE) == settings.parse("")
    assert settings.parse(UNCOMMENTED).options == Options()


def test_every_line_of_the_example_works():
    loaded = settings.parse(UNCOMMENTED)
    receiver, roof = loaded.ports
    assert (receiver.name, receiver.columns["pm25"]) == ("", 3)
    assert (roof.name, roof.asleep, roof.awake) == ("roof", 240, 60)
    assert loaded.sensors["roof"][3:7] == (-43.3035, 172.595, 0.52, 1.5)
    assert loaded.sensors["school"].id == "ODIN-0023"


def test_the_manual_covers_every_key():
    values, page = tomli.loads(UNCOMMENTED), (ROOT / "docs/settings.md").read_text()
    keys = {*values, *values["sensor"][0], *values["sensor"][1], *Options().as_dict()}
    assert [key for key in keys - {"breakpoints", *settings.TABLES} if f"`{key}`" not in page] == []


def test_every_option_of_the_learner_can_be_set():
    flipped = {name: not value for name, value in Options().as_dict().items() if isinstance(value, bool)}
    text = "".join(f"{name} = {str(value).lower()}\n" for name, value in flipped.items())
    options = settings.parse(f'[learner]\ndetector = "DBDM"\nrate = 9\n{text}').options
    assert options == Options(detector="dbdm", rate=9, **flipped)


def test_levels():
    assert settings.parse('levels = "EPA2012"').options.breakpoints == LEVELS["epa2012"]
    assert settings.parse("levels = [12.1, 25, 50, 75, 150]").options.breakpoints == (
        121,
        250,
        500,
        750,
        1500,
    )


A = '[[sensor]]\nname = "a"\n'
B = '[[sensor]]\nname = "b"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stpe = 60", "stpe is not a setting here; did you mean step?"),
        ("Step = 60", "did you mean step?"),
        ('step = "60"', "step must be a whole number"),
        ("step = true", "step must be a whole number"),
        ("step = nan", "step must be a whole number"),
        ("step = 7", "divides a day"),
        ("step = 1 min", "'step = 1 min'"),
        ("levels = [1, 2, 3]", "levels must be"),
        ("levels = [5, 4, 3, 2, 1]", "levels must be"),
        ('levels = "epa2021"', "levels cannot be 'epa2021'; did you mean"),
        ("[learner]\nneighbors = 3", "learner.neighbors is not a setting here; did you mean neighbours?"),
        ("[learner]\nmodels = 0", "learner.models must be"),
        ('[learner]\nrepair = "no"', "learner.repair must be true or false"),
        ('[sensor]\nname = "a"', "double brackets"),
        ('[[sensor]]\nport = "/dev/x"', "[[sensor]] number 1: name is missing"),
        (A + A, "number 2: name 'a' is already"),
        (A + "step = 5", "step belongs at the top"),
        (A + "latitude = 172.5\nlongitude = -43", "latitude must be a number from -90 to 90"),
        (A + "latitude = 1", "longitude is missing"),
        (A + "baud = 9600", "baud needs a `port`"),
        (A + 'port = "/dev/x"\nsleep = 60\nawake = 30', "awake must be"),
        (A + 'port = "/dev/x"\ncolumns = { pm1 = 2 }', "columns: "),
        (A + 'port = "/dev/x"\nid = "1"\n' + B + 'port = "/dev/x"\nid = "1"', "same device"),
        (A + 'port = "/dev/x"\nid = "1"\n' + B + 'port = "/dev/x"\nid = "2"\nbaud = 300', "baud differs"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_the_key(text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        settings.parse(text)


def test_one_device_under_two_names_is_refused(tmp_path):
    (tmp_path / "by-id").symlink_to(tmp_path / "tty")
    with pytest.raises(UserError, match="number 2: port is the same device"):
        settings.parse(f'{A}port = "{tmp_path}/tty"\n{B}port = "{tmp_path}/by-id"')


def test_units_share_a_receiver():
    (port,) = settings.parse(f'{A}port = "/dev/x"\nid = 7\nbaud = 300\n{B}port = "/dev/x"\nid = "8"').ports
    assert (port.units, port.baud) == ({"7": "a", "8": "b"}, 300)


def test_a_file_saved_on_windows(tmp_path):
    (tmp_path / settings.SETTINGS_FILE).write_bytes(UNCOMMENTED.replace("\n", "\r\n").encode("utf-8-sig"))
    assert settings.load(tmp_path) == settings.parse(UNCOMMENTED)


def test_the_default_directory(tmp_path, monkeypatch):
    monkeypatch.delenv("ODIN_AGENT_DIR", raising=False)
    monkeypatch.chdir(tmp_path)
    assert settings.default_directory() != tmp_path
    (tmp_path / settings.SETTINGS_FILE).touch()
    assert settings.default_directory() == tmp_path
    monkeypatch.setenv("ODIN_AGENT_DIR", "/srv/x")
    assert str(settings.default_directory()) == "/srv/x"


@pytest.mark.parametrize("line", sorted({m[0] for m in re.finditer(r"(?m)^\w+ = .*$", UNCOMMENTED)}))
@given(
    st.sampled_from(
        ["-1", "1e400", "nan", '""', "[]", "[[1]]", "{}", "{a=[]}", "true", "2020-01-01", '"\\u0000"']
    )
)
def test_any_value_is_taken_or_refused_plainly(line, value):
    with suppress(UserError):
        assert settings.parse(UNCOMMENTED.replace(line, f"{line.split()[0]} = {value}")).step > 0
