"""A simulated year of the live loop with faults thrown in: memory, disk writes, then `status` and `export`.

Sensors go silent, stick, read zero, run away and send corrupt values. The Pi loses power and boots in the
past, a page of the store is overwritten, and the disk refuses writes for a day. It all runs in one
process, so a leak anywhere would show.
"""

import argparse
import gc
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agent import settings
from agent.live.clock import ManualClock
from agent.live.loop import Agent
from agent.store import STORE_FILE, Store
from benchmarks.usage import children_cpu, resident_mb, written_bytes
from firmware_bridge.reading import Reading
from firmware_bridge.town import DAY, Town, random_failures

START = 1_767_225_600


class Year:
    def __init__(self, directory: Path, sensors: int, days: int) -> None:
        self.directory = directory
        self.rng = random.Random(0)
        self.town = Town(sensors, 0, random_failures(sensors, days * DAY, 0, 0.05))
        text = "".join(f'[[sensor]]\nname = "{site.name}"\n' for site in self.town.sites)
        self.settings = settings.parse(text)
        self.clock = ManualClock(START, synchronized=True)
        self.agent = Agent(directory, self.settings, self.clock)

    def play(self, minutes: int) -> None:
        for _ in range(minutes):
            for site, whole in zip(self.town.sites, next(self.town).readings, strict=True):
                if whole is not None:
                    # A minute's mean of many frames has tenths, which pack less well than whole numbers.
                    luck = self.rng.random()
                    pm = whole + luck if whole and whole < 1000 and self.town.step % 1440 > 700 else whole
                    others = {
                        "pm1": pm * 0.67 + luck,
                        "pm10": pm * 1.1 + 3 * luck,
                        "pm1_cf1": pm * 0.9 + luck,
                    }
                    others |= {"pm25_cf1": pm * 1.4 + luck, "pm10_cf1": pm * 1.6 + 3 * luck}
                    self.agent.accept(Reading(site.name, 16973 if luck < 1e-4 else pm, others))
            self.clock.advance(60)
            self.agent.turn()

    def power_cut(self, damage: bool = False) -> None:
        self.agent.abandon()
        del self.agent
        gc.collect()  # a real power cut frees the old agent too
        if damage:
            path = self.directory / STORE_FILE
            with path.open("r+b") as file:
                file.seek(path.stat().st_size // 2 // 4096 * 4096)
                file.write(self.rng.randbytes(4096))
        self.clock.wall -= 2400
        self.clock.is_synchronized = False
        self.agent = Agent(self.directory, self.settings, self.clock)
        self.play(10)
        self.clock.wall += 2400 + 3600
        self.clock.is_synchronized = True
        self.play(DAY - 10)

    def full_disk(self) -> None:
        store = self.agent.recorder.store
        store.sql("PRAGMA query_only=ON")
        self.play(DAY - 10)
        assert self.agent.recorder.problem
        store.sql("PRAGMA query_only=OFF")
        self.play(10)


def timed(label: str, *arguments: object) -> float:
    """The best of three runs of a command. Returns its CPU seconds."""
    runs = []
    for _ in range(3):
        began, cpu = time.perf_counter(), children_cpu()
        done = subprocess.run([sys.executable, "-m", "agent", *map(str, arguments)], capture_output=True)
        runs.append((time.perf_counter() - began, children_cpu() - cpu))
        assert done.stdout or done.returncode == 0, done.stderr
    wall, cpu = min(runs)
    print(f"{label}: {wall:.2f} s, {cpu:.2f} s of CPU")
    return cpu


def measure(directory: Path, sensors: int, days: int) -> None:
    year, memory, written = Year(directory, sensors, days), [], []
    for day in range(days):
        before = written_bytes(os.getpid())
        if day == days // 2:
            year.power_cut(damage=True)
        elif day % 30 == 1:
            year.power_cut()
        elif day % 90 == 3:
            year.full_disk()
        else:
            year.play(DAY)
        memory.append(resident_mb(os.getpid()))
        if day != days // 2:  # rebuilding a damaged store copies it once
            written.append((written_bytes(os.getpid()) - before) / 1e6)
    assert year.agent.close()
    with Store(directory) as store:
        rows, size = store.scalar("SELECT sum(rows) FROM blocks"), store.used_bytes
        assert not store.get("lost_rows")
    lost_steps = 730 + 15 * (days // 30 + 2)  # one damaged block, and a little at each power cut
    assert rows >= (days * DAY - lost_steps) * sensors, "more was lost than the faults explain"
    print(f"{days} days, {rows:,} rows in {size / 1e6:.1f} MB ({size / rows:.1f} bytes a row)")
    print("resident MB, every 30 days:", *(f"{value:.1f}" for value in [*memory[::30], memory[-1]]))
    print(f"written a day: mean {sum(written) / len(written):.1f} MB, most {max(written):.1f} MB")
    timed("status", "status", "--dir", directory)
    seconds = timed("export", "export", "--dir", directory, "--output", directory / "all.csv")
    print(f"  {rows / seconds / 1e6:.1f} M rows a CPU second")
    timed("export of one day", "export", "--dir", directory, "--since", "2026-01-02", "--until", "2026-01-03")
    (directory / "all.csv").unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--sensors", type=int, default=16)
    parser.add_argument("--dir", type=Path, help="keep the store here; it must be on a real disk, not tmpfs")
    args = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        measure(args.dir or Path(folder), args.sensors, args.days)


if __name__ == "__main__":
    main()
