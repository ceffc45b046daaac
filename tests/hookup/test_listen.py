import json
import signal
import subprocess

import pytest

from firmware_bridge.capture import read_capture
from firmware_bridge.emulator import MODELS, Wire, message
from support import AGENT, agent


@pytest.mark.parametrize("model", MODELS)
def test_json_lines(system, model):
    wire = system.plug("ttyUSB0", message(model, 85))
    done = agent("listen", wire.path, "--json", "--count", 3)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    sensor = "ODINSD0001" if model == "odin-sd" else "ttyUSB0"
    assert [(record["sensor"], record["pm25"]) for record in records] == [(sensor, 85)] * 3
    assert done.returncode == 0 and "3 readings" in done.stderr


def test_own_layout(system):
    wire = system.plug("ttyUSB0", b"shed,4,12.5\n")
    done = agent("listen", wire.path, "--column", "pm25=3", "--column", "id=1", "--count", 1)
    assert "shed  PM2.5 12.5" in done.stdout


def test_lines_are_flushed_and_listening_survives_a_replug(system):
    wire = system.plug("ttyUSB0", message("pms5003", 1))
    with subprocess.Popen([*AGENT, "listen", wire.path, "--json"], stdout=subprocess.PIPE) as listener:
        try:
            values = (json.loads(line)["pm25"] for line in listener.stdout)
            assert next(values) == 1
            system.plug("ttyUSB0", message("odin-json", 2))
            system.talkers[wire] = b""
            assert 2 in values
        finally:
            listener.send_signal(signal.SIGINT)
    assert listener.returncode == 0


def test_capture_holds_what_was_shown_and_is_never_overwritten(system, tmp_path):
    wire, path = system.plug("ttyUSB0", message("pms5003", 12)), tmp_path / "raw.capture"
    agent("listen", wire.path, "--capture", path, "--count", 4, "--name", "roof", check=True)
    text = path.read_text()
    found = [(r.sensor, r.pm25) for _, r in read_capture(text.splitlines(), pytest.fail)]
    assert found[:4] == [("roof", 12)] * 4
    assert "exists" in agent("listen", wire.path, "--capture", path).stderr
    assert path.read_text() == text


def test_silence_is_explained_while_listening_goes_on(tmp_path):
    wire = Wire(tmp_path / "tty")
    with subprocess.Popen([*AGENT, "listen", wire.path], stderr=subprocess.PIPE, text=True) as listener:
        hint, alive = listener.stderr.readline(), listener.poll() is None
        listener.terminate()
    wire.unplug()
    assert "wiring" in hint and alive


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["none"], "no such device"), (["nonsense://"], "nonsense"), (["none", "--column", "pm25"], "--column")],
)
def test_errors_name_the_cause(tmp_path, arguments, cause):
    done = agent("listen", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr


def test_2014_odin_is_refused(system):
    done = agent("listen", system.plug("ttyUSB0", b"Date\tTime\tDust\n").path)
    assert done.returncode == 2 and "voltage" in done.stderr
