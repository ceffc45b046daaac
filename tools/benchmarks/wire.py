"""What a day of 16 sensors costs on the wire to a real hub, and how fast a backlog is written and sent."""

import argparse
import random
import resource
import socket
import socketserver
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from selectors import EVENT_READ, DefaultSelector
from typing import NamedTuple

from agent import settings
from agent.live.clock import ManualClock
from agent.live.loop import Agent
from agent.upstream.keys import KEY_FILE
from agent.upstream.online import Sync
from firmware_bridge.reading import Reading
from firmware_bridge.town import Town, random_failures

START = 1_782_864_000
SENSORS = 16
DAY = 1440
KINDS = ("odin", "pms5003", "pms5003st")


class Hub:
    """`odin-hub serve` on loopback, by default with an SQLite file of its own."""

    def __init__(self, folder: Path, database: str = "", tls: bool = False) -> None:
        self.folder = folder
        self.tls = ["--certificate", "hub-ca.pem", "--private-key", "hub-key.pem"] if tls else []
        if tls:
            certificate(folder)
        self.database = ["--database", database or f"sqlite:///{folder / 'hub.sqlite'}"]
        self.port = free_port()
        self.start()

    def start(self) -> None:
        command = [sys.executable, "-m", "odin_hub", "serve", "--port", str(self.port), *self.database]
        self.process = subprocess.Popen(
            command + self.tls, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        wait_for_port(self.port, self.process)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def add_gateway(self, directory: Path) -> None:
        directory.mkdir()
        arguments = ["add-gateway", directory.name, "--output", str(directory / KEY_FILE), *self.database]
        subprocess.run([sys.executable, "-m", "odin_hub", *arguments], check=True, capture_output=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def wait_for_port(port: int, server: "subprocess.Popen[bytes]") -> None:
    while server.poll() is None:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise RuntimeError(f"{server.args!r} ended")


def certificate(folder: Path, name: str = "IP:127.0.0.1") -> ssl.SSLContext:
    """A server's context for a new self-signed certificate, which is left in hub-ca.pem."""
    public, private = folder / "hub-ca.pem", folder / "hub-key.pem"
    options = f"req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=hub -addext subjectAltName={name}"
    command = ["openssl", *options.split(), "-out", str(public), "-keyout", str(private)]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(public, private)
    return context


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to a port, and counts the bytes of both directions. With `tls`, it ends TLS."""

    daemon_threads = True

    def __init__(self, target: int, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.target, self.tls = target, tls
        self.port: int = self.socket.getsockname()[1]
        self.count = 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def finish_request(self, request: object, _: object) -> None:
        assert isinstance(request, socket.socket)
        with (
            suppress(OSError),
            self.tls.wrap_socket(request, server_side=True) if self.tls else request as near,
            socket.create_connection(("127.0.0.1", self.target)) as far,
            DefaultSelector() as selector,
        ):
            selector.register(near, EVENT_READ, (near, far))
            selector.register(far, EVENT_READ, (far, near))
            while True:
                for key, _ in selector.select():
                    if not (data := key.data[0].recv(1 << 16)):
                        return
                    self.count += len(data)
                    key.data[1].sendall(data)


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
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    # The peak is read by the command itself: a child's resource usage starts from its parent's size.
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    program = f"import agent.cli; assert not agent.cli.main(); {peak}"
    cpu, began = used(), time.monotonic()
    lines = subprocess.check_output(
        [sys.executable, "-c", program, *map(str, arguments)], text=True
    ).splitlines()
    figures = (
        f"{time.monotonic() - began:.2f} s, {used() - cpu:.2f} s of CPU, {int(lines[-1]) * 1.024e-3:.0f} MB"
    )
    print(f"{what}: {figures}. {lines[0]}")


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
            timed(
                f"bundle write, {args.backlog} days", "bundle", "write", folder / "stick", "--dir", directory
            )
            timed(f"sync, {args.backlog} days", "sync", "--dir", directory)
            timed("sync, nothing new", "sync", "--dir", directory)


if __name__ == "__main__":
    main()
