"""The board's package and program, from `mpremote` to the gateway's decoder."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from mpremote import mip

from agent.core import COLUMNS, FLAGS, MISSING, SOURCES, Network, set_aside
from board import package
from board.odin_board import SMALL
from firmware_bridge.decoder import Decoder
from firmware_bridge.plantower import encode
from runtimes import places, streams
from support import ROOT

HEAP = 160 * 1024
NAMES = ["north", 'the "mill" race', "Ōtautahi", "west"]
MINUTES = 600


class Flash:
    """A folder that takes the place of the board's file system for `mpremote mip`."""

    def __init__(self, folder):
        self.folder = folder

    def fs_exists(self, path):
        return (self.folder / path).exists()

    def fs_mkdir(self, path):
        (self.folder / path).mkdir()

    def fs_writefile(self, path, data, progress_callback):
        (self.folder / path).write_bytes(data)


def frame(pm25):
    return encode([1, 2, 3, 4, pm25, 6]) if pm25 >= 0 else b""


@pytest.fixture(scope="module")
def values():
    """In µg/m³: two frames a minute from each sensor, or none."""
    tenths = streams.town(1, MINUTES, 4)[:, 1:]
    first = np.where((tenths < 0) | (tenths > 100_000), -1, tenths // 10)
    first[100:160, 1] = -1
    first[200:205, 2] = 16973
    first[300:320, 3] = 10_000
    first[400:550] = -1
    return np.stack([first, first + ((first > 0) & (first < 10_000))], axis=1)


@pytest.fixture(scope="module")
def flash(tmp_path_factory, values):
    """The small package, installed as `mpremote mip install` does it, and what the sensors will send."""
    folder = tmp_path_factory.mktemp("flash")
    manifest = package.build(tmp_path_factory.mktemp("package"), checkpoints=False)
    mip._install_package(Flash(folder), str(manifest), None, "lib", None, True)
    shutil.copy(Path(__file__).with_name("on_board.py"), folder)
    warming_up = [999] * 4
    pieces = [
        b"BM\0" + frame(pm25) for turn in [warming_up, *values.reshape(-1, 4).tolist()] for pm25 in turn
    ]
    (folder / "wire").write_bytes(b"".join(bytes([len(piece)]) + piece for piece in pieces))
    return folder


STATEMENTS = [
    "import on_board, micropython",
    "rig = on_board.Rig()",
    *[f"rig.add({name!r})" for name in NAMES],
    "rig.play(30_000)",
]


@pytest.fixture(scope="module")
def ran(flash, tmp_path_factory):
    """The heap's size after each statement, and what the board printed."""
    folder = shutil.copytree(flash, tmp_path_factory.mktemp("run") / "flash")
    watched = [statement + "; micropython.mem_info()" for statement in STATEMENTS]
    sizes = re.findall(r"GC: total: (\d+)", places.micropython(folder, *watched, heap=HEAP))
    return list(map(int, sizes)), (folder / "console").read_bytes()


def test_code_and_four_sensors_fit_in_160_kb_and_nothing_is_allocated(ran):
    sizes, console = ran
    assert len(sizes) == len(STATEMENTS) and max(sizes) <= HEAP  # this port enlarges a heap that is full
    assert console.count(b"\n") == 4 * MINUTES


def test_the_board_prints_what_the_gateways_core_computes(ran, values):
    means = np.where(values[:, 0] < 0, MISSING, values.sum(axis=1) * 5)
    means[values[:, 0] > 10_000] = set_aside("range")
    results = np.reshape(Network(NAMES, SMALL).run(means, np.arange(MINUTES) % 1440), (-1, len(COLUMNS)))
    assert set(results[:, COLUMNS.index("source")]) == {0, 1, 2}

    def shown(tenths):
        return None if tenths < 0 else tenths / 10

    for number, line in enumerate(ran[1].splitlines()):
        pm25, _, source, low, high, _, flag = results[number]
        assert json.loads(line) == {
            "id": NAMES[number % 4],
            "pm25": shown(means.flat[number]),
            "estimate": shown(pm25) if SOURCES[source] == "inferred" else None,
            "low": shown(low),
            "high": shown(high),
            "flag": FLAGS[flag] or None,
        }


def test_the_gateway_reads_the_measurements_and_never_an_estimate(ran, values):
    decoder = Decoder()
    readings = decoder.feed(ran[1][17:])  # the port is opened in mid-line
    measured = [
        None if not 0 <= low <= 10_000 else (low + high) / 2
        for low, high in zip(values[:, 0].flat, values[:, 1].flat, strict=True)
    ]
    assert [(one.sensor, one.pm25) for one in readings] == list(zip(NAMES * MINUTES, measured, strict=True))[
        1:
    ]
    assert not any(one.values for one in readings)


def test_main_starts_the_uarts_and_prints_to_the_console(flash, tmp_path):
    folder = shutil.copytree(flash, tmp_path / "flash")
    shutil.copy(ROOT / "tools/board/main.py", folder)
    hardware = f"""
import micropython, time
class machine:
    def UART(number, baud, timeout, rxbuf):
        uarts.append(micropython.RingIO(rxbuf))
        return uarts[-1]
class clock:
    now, ticks_add, ticks_diff = 0, time.ticks_add, time.ticks_diff
    def ticks_ms():
        return clock.now
    def sleep_ms(ms):
        clock.now += ms
        uarts[0].write({frame(12)!r})
        if clock.now > 100_000:
            raise KeyboardInterrupt
uarts = []
sys.modules.update(machine=machine, time=clock)
try:
    import main
except KeyboardInterrupt:
    pass
"""
    lines = [json.loads(line) for line in places.micropython(folder, hardware).splitlines()]
    assert [(line["pm25"], line["estimate"]) for line in lines] == [(12, None)] + [(None, 12)] * 3
