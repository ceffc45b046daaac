"""What the board's profile costs: heap on the 32-bit MicroPython, time on a native one, and accuracy.

The native one is `micropython` on the PATH; without it, time is taken on the WebAssembly build.
"""

import json
import re
import shutil
import subprocess
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agent.core import COLUMNS, MISSING, Network, Options
from board import package, wasm
from board.odin_board import SMALL
from firmware_bridge.plantower import encode
from firmware_bridge.town import DAY, Town

SENSORS = 4
PROFILES = {"small": SMALL, "default": Options(neighbours=SENSORS - 1)}
REPEATS = 7  # each step's quickest run counts, which leaves out the machine's interruptions
TIMING = """
import sys, time
from array import array
sys.path.append("lib")
from agent.core import Network, Options
from firmware_bridge.frames import FrameDecoder
network, readings, times = Network("abcd", {options!r}), array("i", open("readings", "rb").read()), []
for step in range(len(readings) // 4):
    row = readings[4 * step : 4 * step + 4]
    began = time.ticks_us()
    network.step(row, step % 1440)
    times.append(time.ticks_diff(time.ticks_us(), began))
frames = FrameDecoder()
for _ in range(100):
    began = time.ticks_us()
    frames.scan({frame!r}, 0)
    times.append(time.ticks_diff(time.ticks_us(), began))
print(times)
"""


def town(seed: int, days: int) -> NDArray[np.int32]:
    return np.array([minute.readings for minute in islice(Town(SENSORS, seed), days * DAY)], np.int32) * 10


def heap(folder: Path, options: Options) -> list[int]:
    """Bytes in use with the code loaded, and then with the sensors added."""
    look = "micropython.mem_info()"
    add = f"board = Board(None, 0, {options!r}); [board.add(name, None) for name in 'abcd']"
    said = wasm.run(folder, "import micropython; from odin_board import Board, Options", look, add, look)
    return [int(used) for used in re.findall(r"used: (\d+)", said)]


def microseconds(folder: Path, options: Options) -> tuple[NDArray[np.int64], int]:
    """Of each step of all four sensors, and of decoding a frame."""
    program = TIMING.format(options=options, frame=encode([1, 2, 3, 4, 5, 6]))
    native = shutil.which("micropython")
    runs = [
        subprocess.check_output([native, "-c", program], cwd=folder) if native else wasm.run(folder, program)
        for _ in range(REPEATS)
    ]
    times = np.min([json.loads(run) for run in runs], axis=0)
    return times[:-100], int(np.median(times[-100:]))


def error(options: Options) -> float:
    """The mean absolute error in µg/m³, with each sensor in turn hidden for an hour in ten."""
    errors = []
    for seed in range(2000, 2010):
        truth = town(seed, 14)
        steps = np.arange(len(truth))
        hidden = (steps[:, None] // 60 % 10 == 2 * np.arange(SENSORS)) & (steps[:, None] > DAY)
        results = Network("abcd", options).run(np.where(hidden, MISSING, truth), steps % DAY)
        estimates = np.reshape(results, (*truth.shape, len(COLUMNS)))[..., 0]
        errors.append(np.abs(estimates - truth)[hidden].mean() / 10)
    return float(np.mean(errors))


def main() -> None:
    print(f"{SENSORS} sensors; time on {shutil.which('micropython') or 'WebAssembly'}")
    for name, options in PROFILES.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            package.build(folder / "lib", checkpoints=options is not SMALL)
            (folder / "readings").write_bytes(town(0, 3).tobytes())
            code, whole = heap(folder, options)
            steps, frame = microseconds(folder, options)
        print(
            f"{name:8} code {code / 1024:.0f} KB, each sensor {(whole - code) / SENSORS / 1024:.1f} KB, "
            f"in all {whole / 1024:.0f} KB; a step {steps.mean() / 1000:.2f} ms, "
            f"slowest {steps.max() / 1000:.1f} ms; a frame {frame} µs; error {error(options):.2f} µg/m³"
        )


if __name__ == "__main__":
    main()
