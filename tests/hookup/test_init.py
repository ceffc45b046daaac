import io
import os
import termios
from pathlib import Path

import pytest

from agent import settings
from agent.commands import init
from agent.errors import UserError
from firmware_bridge.discovery import find_ports
from firmware_bridge.emulator import message

FRAME = message("pms5003", 12)
FTDI = "usb-FTDI_FT232R_USB_UART_A50285BI-if00-port0"


def sensors(system):
    return {name: (Path(s.port).name, s.id) for name, s in settings.load(system.dir).sensors.items()}


def test_no_port_gives_the_commented_example(system):
    assert system.run(init, "--yes") == 0
    assert (system.dir / settings.SETTINGS_FILE).read_text() == settings.EXAMPLE.read_text()


def test_each_kind_of_port(system, capsys):
    system.plug("ttyUSB0", FRAME, FTDI, "usb-0:1.1")
    units = message("odin-sd", 5, unit="U1") + message("odin-sd", 6, unit='U"2\\')
    system.plug("ttyUSB1", units, "usb-1a86_USB_Serial-if00-port0", "usb-0:1.2")
    system.plug("serial0")
    system.run(init, "--yes", "--wait", "2")
    assert sensors(system) == {
        "sensor-1": (FTDI, ""),
        "U1": ("usb-0:1.2", "U1"),
        'U"2\\': ("usb-0:1.2", 'U"2\\'),
    }
    assert "wiring" in capsys.readouterr().out
    assert f'# port = "{system.root}/dev/serial0"' in (system.dir / settings.SETTINGS_FILE).read_text()


def test_identical_adapters_are_named_by_path(system):
    system.plug("ttyUSB0", FRAME, None, "usb-0:1.1")
    system.plug("ttyUSB1", FRAME, FTDI, "usb-0:1.2")
    system.run(init, "--yes")
    assert sensors(system) == {"sensor-1": ("usb-0:1.1", ""), "sensor-2": ("usb-0:1.2", "")}


def test_a_serial_number_that_every_adapter_has_is_not_trusted(system):
    system.plug("ttyUSB0", by_id="usb-Silicon_Labs_CP2102_USB_to_UART_0001-if00-port0", by_path="usb-0:1.1")
    assert find_ports(system.root) == [f"{system.root}/dev/serial/by-path/usb-0:1.1"]


def test_two_entries_for_one_device_are_refused(system):
    system.plug("ttyUSB0", by_id=FTDI)
    ports = (f"{system.root}/dev/ttyUSB0", f"{system.root}/dev/serial/by-id/{FTDI}")
    system.settings("".join(init.sensor_table({"name": port[-4:], "port": port}) for port in ports))
    with pytest.raises(UserError, match="same device"):
        system.run(init, "--yes")


def test_running_again_only_adds(system):
    wire = system.plug("ttyUSB0", FRAME, FTDI)
    mine = f'step = 120 # mine\n[[sensor]]\nname = "sensor-1"\nport = "{wire.path}"'
    system.settings(mine)
    system.plug("ttyUSB1", FRAME)
    for _ in range(2):
        system.run(init, "--yes")
        assert list(sensors(system)) == ["sensor-1", "sensor-2"]
    assert (system.dir / settings.SETTINGS_FILE).read_text().startswith(mine)


def test_a_named_port_is_added_even_if_silent_and_under_its_stable_name(system):
    wire = system.plug("ttyUSB0", by_id=FTDI)
    system.run(init, "--yes", "--wait", "1", "--port", wire.path, "--port", wire.path)
    assert sensors(system) == {"sensor-1": (FTDI, "")}


def test_another_baud_rate_is_found(system):
    def says(wire):
        fd = os.open(wire.path, os.O_RDONLY | os.O_NOCTTY)
        speed = termios.tcgetattr(fd)[4]
        os.close(fd)
        return message("odin-json", 9) if speed == termios.B115200 else b"\xfe\x80" * 500

    system.plug("ttyUSB0", says)
    system.run(init, "--yes")
    assert [(spec.baud, spec.protocol) for spec in settings.load(system.dir).ports] == [(115200, "odin")]


def test_names_are_asked_for_on_a_terminal(system, monkeypatch):
    for number in range(3):
        system.plug(f"ttyUSB{number}", FRAME)
    keyboard = io.StringIO("Te Kura ō Rangiora\nTe Kura ō Rangiora\npark\n\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    system.run(init)
    assert list(sensors(system)) == ["Te Kura ō Rangiora", "park", "sensor-1"]
