"""`run`, `status` and `export` as a user meets them."""

import json
import logging
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agent.live.control import ask
from agent.live.service import Throttle
from firmware_bridge.emulator import EmulatedSensor, Wire, message
from gateway.rig import START, Rig, command, export, iso, minutes, running, sensors, wait_for
from support import ROOT, agent


def wired(folder, *names):
    return "".join(f'{sensors(name)}port = "{folder / name}"\n' for name in names)


def status(directory):
    code, text = command("status", "--dir", directory, "--json")
    return code, json.loads(text)


def test_the_service_from_start_to_stop(tmp_path):
    roof, shed = EmulatedSensor(tmp_path / "roof"), EmulatedSensor(tmp_path / "shed", "odin-sd")
    text = "step = 1\n" + wired(tmp_path, "roof", "shed")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := f"\0odin-test-{os.getpid()}")
        systemd.settimeout(60)
        with running(tmp_path, text, env=os.environ | {"NOTIFY_SOCKET": "@" + address[1:]}) as process:
            assert [systemd.recv(99) for _ in range(3)][1:] == [b"READY=1", b"WATCHDOG=1"]

            def both_stored():
                roof.report(85), shed.report(20, time.time())
                return len({row["sensor"] for row in export(tmp_path) if row["source"] == "measured"}) == 2

            wait_for(both_stored)  # long before the commit interval is over
            code, state = status(tmp_path)
            assert (code, [s["last_reading"] for s in state["sensors"]]) == (0, [85, 20])
            assert not re.search("numpy|libssl|libcrypto", Path(f"/proc/{process.pid}/maps").read_text())
            second = agent("run", "--dir", tmp_path)
            assert second.returncode == 2 and "another agent is running" in second.stderr
            (tmp_path / "card.csv").write_text("time,roof\n2026-01-01 00:00:00,7\n2026-01-01 00:00:01,8\n")
            assert command("import", tmp_path / "card.csv", "--dir", tmp_path)[0] == 0
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0
            assert b"Traceback" not in process.stderr.read()
    last = export(tmp_path, "--readings", "--sensor", "roof")[-1]
    assert (last["raw"], last["pm25_cf1"]) == ("85.0", "112.0")
    assert [row["pm25"] for row in export(tmp_path)[:2]] == ["7.0", "8.0"]
    code, state = status(tmp_path)
    assert (code, state["running"], len(state["sensors"])) == (2, False, 2)


def test_a_port_is_unplugged_and_comes_back_while_the_other_goes_on(tmp_path):
    steady, flaky = EmulatedSensor(tmp_path / "a"), EmulatedSensor(tmp_path / "b")

    def until(*wanted):
        def reached():
            steady.report(10), flaky.report(12)
            state = ask(tmp_path, "status")
            return state and tuple(sensor["source"] for sensor in state["sensors"]) == wanted

        wait_for(reached)

    with running(tmp_path, "step = 1\n" + wired(tmp_path, "a", "b")):
        until("measured", "measured")
        flaky.send(message("pms5003", 500)[:15])
        flaky.unplug()
        until("measured", "inferred")
        code, text = command("status", "--dir", tmp_path)
        assert code == 1 and f"! {tmp_path / 'b'}: " in text and "lug" in text
        flaky.plug()
        until("measured", "measured")
        assert {row["raw"] for row in export(tmp_path, "--readings", "--sensor", "b")} == {"12.0"}


def test_each_port_gets_its_own_diagnosis(tmp_path):
    sent = {
        "garbage": bytes(range(128, 256)),
        "silent": b"",
        "endless": b"x" * 900,
        "banner": b"ODIN booting\r\nDay\tTime\tPM2.5\r\n2026/07/01\t00:00:01\t14\r\n",
    }
    wires = {name: Wire(tmp_path / name) for name in sent}
    rig = Rig(tmp_path / "pi", wired(tmp_path, *sent, "missing"))
    rig.agent.turn()
    for round_ in range(1, 9):
        for name, data in sent.items():
            wires[name].send(data)
        total = round_ * sum(map(len, sent.values()))
        wait_for(lambda total=total: rig.agent.turn() or sum(p.received for p in rig.agent.ports) == total)
        rig.play([[]], seconds=30)
    rig.agent.close()
    state = status(rig.directory)[1]
    found = [port["problem"] and port["problem"]["kind"] for port in state["ports"]]
    assert found == ["garbage", "silent", "endless", None, "missing"]
    assert [port["opens"] for port in state["ports"]] == [1, 1, 1, 1, 0]
    assert {s["name"]: s["health"] for s in state["sensors"] if s["health"] != "silent"} == {"banner": "ok"}


def test_a_sleep_cycle_flags_warm_up_and_is_no_fault(tmp_path):
    sensor = EmulatedSensor(tmp_path / "a")
    rig, sent = Rig(tmp_path / "pi", "step = 10\n" + wired(tmp_path, "a") + "sleep = 200\n"), 0
    rig.agent.turn()
    for _ in range(300):
        sent += sensor.report(9)
        wait_for(lambda sent=sent: rig.agent.turn() or rig.agent.ports[0].received == sent)
        rig.play([[]], seconds=2)
    seen = {(row["source"] == "measured", row["flag"]) for row in rig.finish()}
    assert seen == {(True, ""), (False, "warmup"), (False, "")}
    assert status(rig.directory)[1]["sensors"][0]["health"] == "ok"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("stored"), sensors("a", "=b,c"))
    rig.play(minutes()[:120], ["a", "=b,c"])
    rig.agent.close()
    return rig.directory


def test_export_filters(stored):
    rows = export(stored, "--since", "2026-07-01T12:30+12:00", "--until", "2026-07-01 01:00", "--sensor", "a")
    assert [row["time"] for row in rows] == [iso(START + 60 * minute) for minute in range(30, 60)]
    assert export(stored, "--until", "2020-01-01") == []


@pytest.mark.parametrize("kind", [(), ("--history",), ("--readings",)])
def test_export_formats_agree_and_names_stay_text(stored, tmp_path, kind):
    assert command("export", "--dir", stored, "--output", tmp_path / "out.jsonl", *kind)[0] == 0
    objects = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    texts = [{key: "" if value is None else str(value) for key, value in o.items()} for o in objects]
    rows = export(stored, *kind)
    assert {row["sensor"] for row in rows} == {"a", "'=b,c"}
    assert [row | {"sensor": row["sensor"].lstrip("'")} for row in rows] == texts


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--sensor", "A"], "no sensor 'A'; did you mean a?"),
        (["--since", "2027-01-01", "--until", "2026-01-01"], "earlier than"),
        (["--since", "01/02/2026"], "is not like 2026-07-01"),
        (["--output", "store.sqlite"], "would be overwritten"),
    ],
)
def test_export_refuses(stored, arguments, problem):
    done = agent("export", "--dir", stored, *arguments, cwd=stored)
    assert done.returncode == 2 and problem in done.stderr


@pytest.mark.parametrize("name", ["run", "status", "export"])
def test_an_empty_folder_is_explained_and_left_empty(tmp_path, capsys, name):
    assert command(name, "--dir", tmp_path)[0] == 2
    assert "check --dir" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["file", "loop"])
def test_a_folder_that_is_none_is_refused(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    done = agent("install-service", "--dry-run", "--dir", tmp_path / name)
    assert done.returncode == 2 and "is not a folder" in done.stderr


def test_the_log_is_bounded():
    now = 0
    throttle = Throttle(lambda: now)
    assert sum(throttle.filter(logging.makeLogRecord({"msg": "lost %s"})) for _ in range(500)) == 20
    assert throttle.filter(logging.makeLogRecord({"msg": "another kind"}))
    now, record = 3600, logging.makeLogRecord({"msg": "lost %s"})
    assert throttle.filter(record) and "480 lines" in record.msg


@pytest.mark.parametrize(
    "script", [["kills.py", "--kills", "4"], ["year.py", "--days", "4", "--sensors", "4"]]
)
def test_short_runs_of_the_endurance_benchmarks(script):
    path = ROOT / "tools/benchmarks" / script[0]
    done = subprocess.run([sys.executable, path, *script[1:]], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
