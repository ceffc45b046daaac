"""What a day of 16 sensors costs on the wire to a real hub, and how fast a backlog is written and sent."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from agent import settings
from agent.live.clock import ManualClock
from agent.live.loop import Agent
from agent.upstream.online import Sync
from benchmarks.servers import Hub, Relay
from benchmarks.usage import children_cpu
from firmware_bridge.reading import Reading
from firmware_bridge.town import DAY, Town, random_failures

START = 1_782_864_000
SENSORS = 16
KINDS = ("odin", "pms5003", "pms5003st")
PRINT_PEAK = "import os, benchmarks.usage as usage; print(usage.resident_mb(os.getpid(), peak=True))"


def reading(kind: str, name: str, pm25: int, minute: int, dice: random.Random) -> Reading:
    """A minute's mean. Every value has noise of its own, which is what costs bytes."""

    def noisy(value: float) -> float:
        return max(0.0, dice.gauss(value, 0.3 + 0.03 * value))

    dust = {"pm25": noisy(pm25), "pm1": noisy(0.7 * pm25), "pm10": noisy(1.15 * pm25)}
    warmth = abs(minute % DAY - DAY / 2) / DAY
    climate = {
        "temperature": dice.gauss(14 - 20 * warmth, 0.1),
        "humidity": dice.gauss(60 + 60 * warmth, 0.3),
    }
    factory = {size: max(value, 1.5 * value - 15) for size, value in dust.items()}
    if kind == "odin":  # one line a minute, in whole numbers
        dust = {size: float(round(value)) for size, value in dust.items()}
        values = dust | {f"{size}x": float(round(value)) for size, value in factory.items()} | climate
    else:
        values = dust | {f"{size}_cf1": value for size, value in factory.items()}
        values |= climate if kind == "pms5003st" else {}
    return Reading(name, values.pop("pm25"), values)


class Gateway:
    """The real live loop on a manual clock, in a town where sensors fail."""

    def __init__(self, directory: Path, upstream: str, kind: str, days: int, seed: int) -> None:
        self.town = Town(SENSORS, seed, random_failures(SENSORS, days * DAY, seed, 0.1))
        self.directory, self.kind, self.dice = directory, kind, random.Random(seed)
        table = '[[sensor]]\nname = "{0.name}"\nlatitude = {0.latitude:.5f}\nlongitude = {0.longitude:.5f}\n'
        text = f"[upstream]\n{upstream}\n" + "".join(map(table.format, self.town.sites))
        (directory / settings.SETTINGS_FILE).write_text(text)
        self.settings, self.clock = settings.load(directory), ManualClock(START)

    def play(self, minutes: int) -> None:
        with Agent(self.directory, self.settings, self.clock) as agent:
            for _, minute in zip(range(minutes), self.town, strict=False):
                for site, pm25 in zip(self.town.sites, minute.readings, strict=True):
                    if pm25 is not None:
                        agent.accept(reading(self.kind, site.name, pm25, minute.step, self.dice))
                self.clock.advance(60)
                agent.turn()


class Cost(NamedTuple):
    wire: int  # both directions, snapshots aside
    bundles: int
    syncs: int
    snapshot: int


def a_day(gateway: Gateway, meter: Relay) -> Cost:
    """The second day, synced at the interval in the settings."""
    assert gateway.settings.upstream
    minutes = gateway.settings.upstream.interval // 60
    gateway.play(DAY)
    first = Sync(gateway.directory, gateway.settings, gateway.clock)
    first.run()
    meter.count = size = 0
    for _ in range(DAY // minutes):
        gateway.play(minutes)
        sync = Sync(gateway.directory, gateway.settings, gateway.clock)
        assert sync.run() and sync.rows == minutes * SENSORS and not sync.model_size
        size += sync.size
    return Cost(meter.count, size, DAY // minutes, first.model_size)


@contextmanager
def metered(hub: Hub, directory: Path) -> Iterator[tuple[Relay, str]]:
    """A meter in front of the hub, and the settings that lead through it."""
    hub.add_gateway(directory)
    with closing(Relay(hub.port)) as meter:
        address, authority = f"://127.0.0.1:{meter.port}", f'ca_file = "{hub.folder}/hub-ca.pem"'
        yield meter, f'url = "https{address}"\n{authority}' if hub.tls else f'url = "http{address}"'


def timed(what: str, *arguments: object) -> None:
    # The peak is read by the command itself: a child's resource usage starts from its parent's size.
    program = f"import agent.cli; assert not agent.cli.main(); {PRINT_PEAK}"
    cpu, began = children_cpu(), time.monotonic()
    said = subprocess.check_output([sys.executable, "-c", program, *map(str, arguments)], text=True)
    seconds, cpu = time.monotonic() - began, children_cpu() - cpu
    summary, *_, peak = said.splitlines()
    print(f"{what}: {seconds:.2f} s, {cpu:.2f} s of CPU, {float(peak):.0f} MB. {summary}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--interval", type=int, help="seconds between syncs (default: the settings' default)")
    parser.add_argument("--backlog", type=int, default=30, metavar="DAYS")
    args = parser.parse_args()
    interval = f"\ninterval = {args.interval}" if args.interval else ""
    with (
        tempfile.TemporaryDirectory() as name,
        closing(Hub(folder := Path(name))) as hub,
        closing(Hub(folder, tls=True)) as secure,
    ):
        for kind, tls in [*((kind, True) for kind in KINDS), (KINDS[-1], False)]:
            directory = folder / (kind + "-tls" * tls)
            with metered(secure if tls else hub, directory) as (meter, upstream):
                cost = a_day(Gateway(directory, upstream + interval, kind, 2, args.seed), meter)
            print(
                f"{directory.name}: {cost.wire / 1000:.1f} KB a day in {cost.syncs} syncs, of which bundles "
                f"{cost.bundles / 1000:.1f} KB; a snapshot {cost.snapshot / 1000:.0f} KB"
            )
        if args.backlog:
            hub.add_gateway(directory := folder / "backlog")
            url = f'url = "http://127.0.0.1:{hub.port}"'
            Gateway(directory, url, KINDS[-1], args.backlog, args.seed).play(args.backlog * DAY)
            stick = folder / "stick"
            timed(f"bundle write, {args.backlog} days", "bundle", "write", stick, "--dir", directory)
            timed(f"sync, {args.backlog} days", "sync", "--dir", directory)
            timed("sync, nothing new", "sync", "--dir", directory)


if __name__ == "__main__":
    main()
