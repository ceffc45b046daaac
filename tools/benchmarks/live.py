"""What the real `odin-agent run` costs, with Plantowers on pseudo-terminals each sending a frame a second."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agent import settings
from agent.live.control import ask
from firmware_bridge.emulator import Emulator
from firmware_bridge.town import Town

AGENT = [sys.executable, "-m", "agent"]


def figure(pid: int, file: str, key: str) -> int:
    return int(Path(f"/proc/{pid}/{file}").read_text().split(key + ":")[1].split()[0])


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(directory: Path, devices: Path, sensors: int, seconds: int) -> None:
    town = Town(sensors)
    emulator = Emulator(town.sites, devices, ["pms5003"])
    tables = (f'[[sensor]]\nname = "{site.name}"\nport = "{devices / site.name}"\n' for site in town.sites)
    (directory / settings.SETTINGS_FILE).write_text("".join(tables))
    with subprocess.Popen([*AGENT, "run", "--dir", directory]) as process:
        try:
            began = time.monotonic()
            while not ask(directory, "status"):
                assert process.poll() is None
                time.sleep(0.02)
            print(f"ready after {time.monotonic() - began:.1f} s")
            cpu, written = cpu_seconds(process.pid), figure(process.pid, "io", "write_bytes")
            began = time.monotonic()
            for second in range(seconds):
                for place, (sensor, value) in enumerate(
                    zip(emulator.sensors, next(town).readings, strict=True)
                ):
                    time.sleep(max(0, began + second + place / sensors - time.monotonic()))  # not in step
                    sensor.report(value or 0)
            cpu = cpu_seconds(process.pid) - cpu
            written = figure(process.pid, "io", "write_bytes") - written
            time.sleep(1)
            state = ask(directory, "status")
            assert state
            print(f"frames read: {sum(port['readings'] for port in state['ports'])} of {sensors * seconds}")
            print(f"core: {'compiled' if state['compiled'] else 'interpreted'}")
            print(f"CPU: {100 * cpu / seconds:.2f}% of a core")
            print(f"peak resident memory: {figure(process.pid, 'status', 'VmHWM') * 1024 / 1e6:.1f} MB")
            print(f"written: {written / 1e3:.0f} KB in {seconds} s (year.py measures whole days)")
            began = time.monotonic()
            subprocess.run([*AGENT, "status", "--dir", directory], stdout=subprocess.DEVNULL)
            print(f"status: {time.monotonic() - began:.2f} s")
        finally:
            process.terminate()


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
