"""What the real `odin-agent run` costs, with Plantowers on pseudo-terminals each sending a frame a second."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agent import settings
from agent.live.control import ask
from benchmarks.usage import cpu_seconds, resident_mb, written_bytes
from firmware_bridge.emulator import Emulator
from firmware_bridge.town import Town

AGENT = [sys.executable, "-m", "agent"]


def measure(directory: Path, devices: Path, sensors: int, seconds: int) -> None:
    town = Town(sensors)
    emulator = Emulator(town.sites, devices, ["pms5003"])
    tables = (f'[[sensor]]\nname = "{site.name}"\nport = "{devices / site.name}"\n' for site in town.sites)
    with (directory / settings.SETTINGS_FILE).open("x") as file:  # never over a real gateway's
        file.writelines(tables)
    with subprocess.Popen([*AGENT, "run", "--dir", directory]) as process:
        try:
            began = time.monotonic()
            while not ask(directory, "status"):
                assert process.poll() is None
                time.sleep(0.02)
            print(f"ready after {time.monotonic() - began:.1f} s")
            cpu, written = cpu_seconds(process.pid), written_bytes(process.pid)
            began = time.monotonic()
            for second in range(seconds):
                readings = zip(emulator.sensors, next(town).readings, strict=True)
                for place, (sensor, value) in enumerate(readings):
                    time.sleep(max(0, began + second + place / sensors - time.monotonic()))  # not in step
                    sensor.report(value or 0)
            cpu = cpu_seconds(process.pid) - cpu
            written = written_bytes(process.pid) - written
            time.sleep(1)
            state = ask(directory, "status")
            assert state
            print(f"frames read: {sum(port['readings'] for port in state['ports'])} of {sensors * seconds}")
            print(f"core: {'compiled' if state['compiled'] else 'interpreted'}")
            print(f"CPU: {100 * cpu / seconds:.2f}% of a core")
            print(f"peak resident memory: {resident_mb(process.pid, peak=True):.1f} MB")
            print(f"written: {written / 1e3:.0f} KB in {seconds} s (year.py measures whole days)")
            began = time.monotonic()
            subprocess.run([*AGENT, "status", "--dir", directory], stdout=subprocess.DEVNULL)
            print(f"status: {time.monotonic() - began:.2f} s")
        finally:
            process.terminate()
            (directory / settings.SETTINGS_FILE).unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sensors", type=int, default=16)
    parser.add_argument("--seconds", type=int, default=330)
    parser.add_argument("--dir", type=Path, help="a folder that year.py --dir has filled")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(args.dir or Path(folder), Path(folder), args.sensors, args.seconds)


if __name__ == "__main__":
    main()
