import fcntl
import os
import random
import socket
import subprocess
import sys
import termios
import tracemalloc

import pytest

from firmware_bridge import diagnosis, frames
from firmware_bridge.emulator import EmulatedSensor, message
from firmware_bridge.sole_unit import FORGOTTEN, SoleUnit

FRAME = message("pms5003", 12)

# Root may open anything, so the port is opened by a process that has given that up.
AS_NOBODY = """
import os, selectors, sys
from firmware_bridge.port import Port, PortSpec
port = Port(PortSpec(sys.argv[1]), selectors.DefaultSelector())
if os.getuid() == 0:
    os.setgid(65534)
    os.setuid(65534)
port.tick(0)
print(port.problem(0).kind, port.problem(0))
"""


def problem_as_nobody(wire):
    command = [sys.executable, "-c", AS_NOBODY, wire.path.resolve()]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_unplugged_mid_frame_and_back_as_another_device(bench):
    (wire, port), other = bench.pair(), bench.pair("b")
    assert bench.send(wire, port, FRAME + FRAME[:9]) == [12]
    wire.unplug()
    bench.until(lambda: not port.is_open)
    assert port.problem(bench.now).kind == "unplugged"
    bench.wait(60)
    assert port.problem(bench.now).kind == "missing"
    assert bench.send(*other, FRAME) == [12]
    wire.plug()
    bench.wait(3)
    assert bench.send(wire, port, message("odin-sd", 40)) == [40]
    assert (port.opens, port.problem(bench.now)) == (2, None)


def test_symlink_moves_while_the_old_device_stays(bench):
    (wire, port), new = bench.pair(), bench.wire()
    wire.path.unlink()
    wire.path.symlink_to(new.path)
    bench.wait(10)
    assert bench.send(new, port, FRAME) == [12]


def test_back_off_on_a_port_that_keeps_failing(bench):
    wire, port = bench.pair()
    for _ in range(300):
        wire.unplug()
        wire.plug()
        bench.wait(1)
    assert 10 <= port.opens <= 16


def test_board_that_resets_on_opening(bench):
    wire, port = bench.pair()
    bench.wait(400)
    assert bench.send(wire, port, b"\xf8\0ODIN v2\r\nDay\tTime\tPM2.5\r\n") == []
    bench.wait(60)
    assert bench.send(wire, port, b"2017/07/01\t20:00:00\t55\r\n") == [55]
    assert (port.opens, port.problem(bench.now)) == (1, None)
    assert wire.receive() == b""


def test_permission_denied(bench):
    wire = bench.wire()
    wire.path.chmod(0)
    assert problem_as_nobody(wire).startswith("permission permission denied. Run `sudo usermod -aG dialout")


def test_held_exclusively_by_another_program(bench):
    wire = bench.wire()
    wire.path.chmod(0o666)
    with wire.path.open("rb", buffering=0) as holder:
        fcntl.ioctl(holder, termios.TIOCEXCL)
        text = problem_as_nobody(wire)
    assert text.startswith("busy") and "ModemManager" in text


def test_second_agent_waits_for_the_first(bench):
    wire, first = bench.pair()
    second = bench.port(wire.path)
    assert "another odin-agent" in second.problem(bench.now).message
    assert bench.send(wire, first, FRAME) == [12]
    bench.ports.remove(first)
    first.close()
    bench.wait(2)
    assert bench.send(wire, second, FRAME) == [12]


def test_console_and_modem_manager_are_named(tmp_path):
    for folder in ("dev", "proc/41/fd"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "dev/serial0").symlink_to("ttyAMA0")
    (tmp_path / "proc/cmdline").write_text("console=ttyAMA0,115200 console=tty1 quiet\n")
    (tmp_path / "proc/41/comm").write_text("ModemManager\n")
    (tmp_path / "proc/41/fd/9").symlink_to(tmp_path / "dev/ttyUSB0")
    assert (
        "raspi-config" in diagnosis.cannot_open(f"{tmp_path}/dev/serial0", OSError(13, ""), tmp_path).remedy
    )
    assert "udev" in diagnosis.cannot_open(f"{tmp_path}/dev/ttyUSB0", OSError(16, ""), tmp_path).remedy


def test_not_a_serial_port(bench, tmp_path):
    (tmp_path / "file").touch()
    assert bench.port(tmp_path / "file").problem(bench.now).kind == "unusable"


@pytest.mark.parametrize(
    ("data", "protocol", "kind", "remedy"),
    [
        (b"", "auto", "silent", "wiring"),
        (random.Random(0).randbytes(3000), "auto", "garbage", "baud rate"),
        (b"12;" * 5000, "auto", "endless", "newline"),
        (b"$GPGGA,1,2\r\n" * 9, "auto", "layout", "column"),
        (b"Date\tDust\n1\t2\n", "auto", "refused", "Plantower"),
        (FRAME * 9, "odin", "protocol", "auto"),
        (message("odin-sd", 1), "plantower", "protocol", "auto"),
    ],
    ids=range(7),
)
def test_kinds_of_nonsense_are_told_apart(bench, data, protocol, kind, remedy):
    wire, port = bench.pair(protocol=protocol)
    assert port.problem(bench.now) is None
    bench.wait(200)
    assert bench.send(wire, port, data) == []
    problem = port.problem(bench.now)
    assert problem.kind == kind and remedy in problem.remedy


def test_endless_line_takes_bounded_memory_and_can_end(bench):
    wire, port = bench.pair(protocol="odin")
    tracemalloc.start()
    for _ in range(1000):
        bench.send(wire, port, b"7;" * 1000)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 100_000
    assert bench.send(wire, port, b"\n" + message("odin-sd", 9)) == [9]


def three_units():
    return b"".join(message("odin-sd", value, unit=f"U{value}") for value in (1, 2, 3, 1))


def test_receiver_with_many_units(bench):
    bench.send(*bench.pair("", units={"U1": "school", "U2": "park"}), three_units())
    assert [(r.sensor, r.pm25) for r in bench.readings] == [
        ("school", 1),
        ("park", 2),
        ("U3", 3),
        ("school", 1),
    ]


@pytest.mark.parametrize("data", [message("pms5003", 7), b'{"pm25": 7}\n'])
def test_a_wired_sensor_with_an_id_that_it_never_sends_is_still_read(bench, data):
    bench.send(*bench.pair("", units={"ODIN-109": "roof"}), data)
    assert [(r.sensor, r.pm25) for r in bench.readings] == [("roof", 7)]


def test_a_line_without_an_id_is_nobodys_once_ids_have_been_heard(bench):
    data = b'{"id": "U2", "pm25": 2}\n{"pm25": 7}\n'
    assert bench.send(*bench.pair("", units={"U1": "roof"}), data) == [2]


def test_receiver_set_up_as_one_sensor_never_mixes_units(bench):
    wire, port = bench.pair()
    assert bench.send(wire, port, three_units() * 2 + message("odin-sd", 2, unit="U2") * 9) == [1] * 4
    assert "`id`" in port.problem(bench.now).remedy


@pytest.mark.parametrize(("units", "kept"), [("XAAAAA", "XAAA"), ("AAXAA", "AAAA"), ("AAABBBBB", "AAABBB")])
def test_a_garbled_id_or_a_swapped_unit_does_not_silence_the_sensor(bench, units, kept):
    wire, port = bench.pair()
    data = b"".join(message("odin-sd", ord(unit), unit=unit) for unit in units)
    assert bench.send(wire, port, data) == list(map(ord, kept))
    assert port.problem(bench.now) is None


def test_the_same_garbled_id_twice_is_not_a_receiver_for_ever():
    sole = SoleUnit()
    assert list(map(sole.accepts, "AXAX")) == [True, False, True, False] and sole.rival == "X"
    assert all(map(sole.accepts, "A" * FORGOTTEN)) and not sole.rival
    assert list(map(sole.accepts, "XABBB")) == [False, True, False, False, True]


def cycle(bench, model, seconds):
    """The flag of the reading in each second; None where there was none."""
    sensor = bench.wire(EmulatedSensor, model=model)
    port = bench.port(sensor.path, name="a", awake=60, asleep=200)
    flags = []
    for _ in range(seconds):
        before, goal = len(bench.readings), port.received + sensor.report(12)
        bench.until(lambda goal=goal: port.received >= goal)
        flags.append(bench.readings[-1].flag if bench.readings[before:] else None)
        assert port.problem(bench.now) is None
        bench.wait(1)
    return sensor, port, flags


def test_sleep_cycle_flags_the_first_30_seconds_after_each_wake(bench):
    _sensor, port, flags = cycle(bench, "pms5003", 520)
    assert flags == (["warmup"] * 30 + [""] * 30 + [None] * 200) * 2
    assert port.damaged == 0


def test_closing_wakes_a_sleeping_sensor(bench):
    sensor, port, _flags = cycle(bench, "pms5003", 70)
    assert sensor.asleep
    port.close()
    assert sensor.receive() == frames.WAKE


@pytest.mark.parametrize("model", ["pms3003", "odin-sd"])
def test_units_without_commands_are_not_put_to_sleep(bench, model):
    sensor, _, flags = cycle(bench, model, 100)
    assert flags == [""] * 100
    assert frames.SLEEP not in sensor.receive()


def test_plantower_left_asleep_is_woken(bench):
    wire, port = bench.pair(protocol="plantower")
    bench.wait(6)
    assert wire.receive() == frames.WAKE
    bench.send(wire, port, FRAME)
    assert bench.readings[0].flag == "warmup"


def test_frames_relayed_once_a_minute_are_not_taken_for_wakes(bench):
    wire, port = bench.pair(protocol="plantower")
    for _ in range(3):
        bench.send(wire, port, FRAME)
        bench.wait(60)
    assert [reading.flag for reading in bench.readings] == [""] * 3


def test_socket_url_reconnects(bench):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        port = bench.port(f"socket://127.0.0.1:{server.getsockname()[1]}", name="far")
        for count in (1, 2):
            with server.accept()[0] as connection:
                connection.sendall(FRAME)
            bench.until(lambda n=count: not port.is_open and port.problem(bench.now) and port.readings == n)
            assert [reading.sensor for reading in bench.readings] == ["far"] * count
            bench.wait(1)


def test_url_without_a_descriptor(bench):
    port = bench.port("loop://", awake=60, asleep=60)  # the wake command comes straight back
    bench.until(lambda: port.received == len(frames.WAKE))
    assert port.is_open


def test_hanging_connect_stalls_no_other_port(bench):
    with socket.create_server(("127.0.0.1", 0)) as server:  # never answers the RFC 2217 negotiation
        hanging = bench.port(f"rfc2217://127.0.0.1:{server.getsockname()[1]}?timeout=120")
        assert bench.send(*bench.pair(), FRAME) == [12]
        assert hanging.problem(bench.now, patience=0).kind == "connecting"


def test_bad_url(bench):
    port = bench.port("nonsense://x")
    bench.until(lambda: port.problem(bench.now))
    assert "nonsense" in port.problem(bench.now).message


def test_reopening_leaks_no_descriptors(bench):
    wire, port = bench.pair()
    before = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    for _ in range(20):
        wire.unplug()
        wire.plug()
        bench.wait(40)
    assert port.opens == 21
    assert len(os.listdir("/proc/self/fd")) <= before  # noqa: PTH208
