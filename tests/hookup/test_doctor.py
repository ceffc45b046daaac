import os
import shutil
import subprocess
import time

from agent.commands import doctor
from agent.install import checks, service
from agent.live.control import ask
from agent.settings.sensors import sensor_table
from agent.store import Store
from firmware_bridge.emulator import message
from support import AGENT

FRAME = message("pms5003", 12)


def wire_up(system, *devices):
    system.settings("".join(sensor_table({"name": d, "port": f"{system.root}/dev/{d}"}) for d in devices))


def findings(system, subject, wait=1, now=None):
    found = checks.examine(system.dir, system.root, now or time.time(), wait)
    return [finding for finding in found if finding.subject == subject]


def test_a_working_gateway_passes(system, capsys):
    system.plug("ttyUSB0", FRAME)
    wire_up(system, "ttyUSB0")
    assert system.run(doctor) == 0
    assert "plantower at 9600 baud, PM2.5 12" in capsys.readouterr().out


def test_no_settings(system, capsys):
    assert system.run(doctor) == 1
    assert "odin-agent init" in capsys.readouterr().out
    assert not system.dir.exists()


def test_each_bad_port_gets_its_own_remedy(system):
    system.plug("ttyUSB0")
    system.plug("ttyUSB1", b"\xfe\x80")
    system.plug("serial0")
    system.write("proc/cmdline", "console=serial0,115200 console=tty1")
    wire_up(system, "ttyUSB0", "ttyUSB1", "ttyUSB2", "serial0")
    found = findings(system, "port", wait=2)
    assert [finding.verdict for finding in found] == ["FAIL"] * 4
    for finding, remedy in zip(found, ("wiring", "baud", "Plug it in", "raspi-config"), strict=True):
        assert remedy in finding.remedy


def test_unstable_and_unused_ports(system):
    system.plug("ttyUSB0", FRAME, by_path="usb-0:1.1")
    system.plug("ttyUSB1", FRAME)
    wire_up(system, "ttyUSB0")
    unstable, unused, _ = findings(system, "port")
    assert "by-path/usb-0:1.1" in unstable.remedy and "init" in unused.remedy


def test_clock(system):
    wire_up(system)
    assert findings(system, "clock")[0].verdict == "warn"
    system.write("sys/class/rtc/rtc0")
    assert findings(system, "clock")[0].verdict == "ok"
    assert findings(system, "clock", now=time.time() - 2400)[0].verdict == "FAIL"


def test_disk(system, monkeypatch):
    wire_up(system)
    usage = shutil.disk_usage(system.dir)
    for free, verdict in ((10**6, "FAIL"), (10**8, "warn"), (10**10, "ok")):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: usage._replace(free=free))
        assert findings(system, "disk")[0].verdict == verdict


def test_a_damaged_store_is_reported_and_left_alone(system):
    wire_up(system)
    with Store(system.dir, create=True) as store:
        path = store.path
    assert findings(system, "store")[0].verdict == "ok"
    damaged = path.read_bytes()[:4096] + b"\xff" * (os.path.getsize(path) - 4096)  # noqa: PTH202
    path.write_bytes(damaged)
    (finding,) = findings(system, "store")
    assert finding.verdict == "FAIL" and "odin-agent run" in finding.remedy
    assert path.read_bytes() == damaged


def test_a_running_agent_is_asked_about_its_ports(system):
    system.plug("ttyUSB0", FRAME)
    system.plug("ttyUSB2")
    wire_up(system, "ttyUSB0", "ttyUSB1", "ttyUSB2")
    system.write(service.UNIT)
    assert findings(system, "service")[0].verdict == "FAIL"
    with subprocess.Popen([*AGENT, "run", "--dir", system.dir]) as running:
        try:
            while not ((state := ask(system.dir, "status")) and state["ports"][0]["readings"]):
                assert running.poll() is None
                time.sleep(0.05)
            assert findings(system, "service")[0].verdict == "ok"
            assert [finding.verdict for finding in findings(system, "port")] == ["ok", "FAIL", "warn"]
        finally:
            running.terminate()
