"""The hub under load, on loopback. It starts its own PostgreSQL, with default settings.

    .venv/bin/python tools/benchmarks/hub.py backlog [--gateways 200] [--days 7]
    .venv/bin/python tools/benchmarks/hub.py year [--sensors 50] [--days 365] [--stick FOLDER]

`backlog`: every gateway uploads at once to two hub processes; then the export is compared with what was sent.
`year`, on each database: `ingest` of one gateway's bundles, then `export`, the pages, the API and the views.
"""

import argparse
import importlib
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import urllib.request
from array import array
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from sqlalchemy import text

from agent.core import Network
from agent.store import Block, Store, changes
from agent.store.history import dated
from agent.upstream import folder
from agent.upstream.encode import encode
from agent.upstream.envelope import Kind, seal, unseal
from agent.upstream.keys import Key, new_key, read_key, write_key
from agent.upstream.messages import BUNDLES_PATH, Bundle, Cover, Health, Status, read_receipt
from benchmarks.servers import Hub
from benchmarks.usage import children_cpu, cpu_seconds
from firmware_bridge.town import DAY, Town, random_failures
from odin_hub import accounts
from odin_hub.database import VARIABLE, Database

sys.path.append(str(Path(__file__).parents[2] / "tests"))
postgres = importlib.import_module("postgres")

HUB = [sys.executable, "-m", "odin_hub"]
TOWNS = 4  # gateways take turns at these, since learning 200 would take longer than the upload
LEARNED_DAYS = 14
REPEATS = 5
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def simulate(directory: Path, sensors: int, days: int, seed: int) -> Iterator[Bundle]:
    """A town's days up to last midnight, from a real store: a bundle a day. Long spans repeat themselves."""
    length = min(days, LEARNED_DAYS)
    town = Town(sensors, seed, random_failures(sensors, length * DAY, seed, 0.05))
    network, minutes = Network([site.name for site in town.sites]), np.arange(DAY, dtype=np.int32)
    learned = []
    for _ in range(length):
        said = [[-1 if x is None else 10 * x for x in minute.readings] for minute in islice(town, DAY)]
        readings = np.array(said, np.int32)
        values = {name: array("i", (readings * n // 10).tobytes()) for name, n in (("pm1", 7), ("pm10", 13))}
        learned.append((network.run(readings, minutes), values, network.take_events()))
    start = (int(time.time()) // 86400 - days) * 86400
    with Store(directory, create=True) as store:
        for day in range(days):
            results, values, events = learned[day % length]
            times = array("q", range(start + day * 86400, start + (day + 1) * 86400, 60))
            after = store.seq
            store.append(Block(seed + 1, tuple(network.names), times, results, values))
            store.record(dated(event, times[0] - day % length * 86400, 60, seed + 1, 0) for event in events)
            found = changes(store, after, store.seq - after)
            health = [Health(name, "ok", times[-1], north, east, 9, 90) for name, north, east in town.sites]
            cover = Cover(bytes.fromhex(store.identity), bytes(8), after, found.upto)
            yield Bundle(cover, found.blocks, found.history, Status(times[-1], "", 60, 0, health))


def address(hub: Hub) -> str:
    return f"http://127.0.0.1:{hub.port}"


@contextmanager
def serving(scratch: Path) -> Iterator[Hub]:
    with closing(Hub(scratch, os.environ[VARIABLE])) as hub:
        opener.open(f"{address(hub)}/v1/health").close()  # it listens before it has finished starting
        yield hub


@contextmanager
def timed(what: str, rows: int) -> Iterator[None]:
    began, cpu = time.monotonic(), children_cpu()
    yield
    seconds, cpu = time.monotonic() - began, children_cpu() - cpu
    print(f"{what}: {rows:,} rows in {seconds:.1f} s, {rows / seconds:,.0f} rows/s", end="")
    print(f"; {cpu:.1f} s of CPU" if cpu else "", flush=True)


def time_command(rows: int, *arguments: str) -> None:
    with timed(arguments[0], rows):
        subprocess.run([*HUB, *arguments], check=True, stdout=subprocess.DEVNULL)


def register(url: str, keys: list[Key]) -> str:
    """Make `url` the database of every command, and return a reader's token."""
    os.environ[VARIABLE] = url
    with Database(url, create=True) as database, database.transaction(write=True) as connection:
        for key in keys:
            accounts.add_gateway(connection, key)
        return accounts.add_reader(connection, "benchmark")


def upload(hubs: list[Hub], key: Key, bundles: list[bytes]) -> None:
    for number, data in enumerate(bundles):
        hub = hubs[(number + key.secret[0]) % len(hubs)]
        with opener.open(address(hub) + BUNDLES_PATH, data, timeout=600) as answer:
            assert data.endswith(read_receipt(answer.read(), key).tag)


def check_export(scratch: Path, keys: list[Key], *options: str) -> None:
    """Each gateway's part of the hub's export must be, byte for byte, what its own store exports."""
    agent = [sys.executable, "-m", "agent", "export", *options, "--dir"]
    own = [subprocess.check_output([*agent, str(scratch / str(n))]) for n in range(min(TOWNS, len(keys)))]
    lines = [[line.split(b",", 1) for line in export.splitlines(True)[1:]] for export in own]
    marked = [b"".join(b"%s,GATEWAY,%s" % (time, rest) for time, rest in town) for town in lines]
    with subprocess.Popen([*HUB, "export", *options], stdout=subprocess.PIPE) as hub:
        assert hub.stdout
        hub.stdout.readline()
        for number, key in enumerate(keys):
            expected = marked[number % TOWNS].replace(b"GATEWAY", key.gateway.encode())
            assert hub.stdout.read(len(expected)) == expected, f"{key.gateway} differs"
        assert not hub.stdout.read()
    print(f"`{' '.join(['export', *options])}` equals every gateway's own", flush=True)


def backlog(args: argparse.Namespace, scratch: Path, url: str) -> None:
    keys = [new_key(f"gateway-{number:04}") for number in range(args.gateways)]
    token = register(url, keys)
    towns = [list(simulate(scratch / str(seed), args.sensors, args.days, seed)) for seed in range(TOWNS)]
    # Only the signature differs between gateways of one town.
    bodies = [[unseal(encode(bundle, keys[0]), Kind.BUNDLE, keys[0]) for bundle in town] for town in towns]
    sealed = [[seal(Kind.BUNDLE, body, key) for body in bodies[n % TOWNS]] for n, key in enumerate(keys)]
    rows, cpu = args.gateways * args.sensors * args.days * DAY, children_cpu()
    with (
        serving(scratch) as first,
        serving(scratch) as second,
        ThreadPoolExecutor(len(keys)) as pool,
        timed("upload", rows),
    ):
        list(pool.map(partial(upload, [first, second]), keys, sealed))
    print(f"the two hubs used {children_cpu() - cpu:.1f} s of CPU")
    with Database(url) as database, database.transaction() as connection:
        stored = connection.scalar(text("SELECT sum(length(data)) / 12 FROM hours"))
        size = connection.scalar(text("SELECT pg_database_size(current_database())"))
    assert stored == rows
    print(f"the database takes {size / rows:.1f} bytes a row")
    check_export(scratch, keys)
    check_export(scratch, keys, "--history")
    time_command(rows, "export")
    time_pages(scratch, token, {"fleet": ["/", "/positions.svg"]})


def year(args: argparse.Namespace, scratch: Path, url: str) -> None:
    stick = args.stick or scratch / "stick"
    if not (stick / "key").exists():
        stick.mkdir()
        key = new_key("town")
        for bundle in simulate(scratch / "0", args.sensors, args.days, 0):
            folder.write(stick, encode(bundle, key), Kind.BUNDLE)
        write_key(stick / "key", key)
    for name, database in (("SQLite", str(scratch / "hub.sqlite")), ("PostgreSQL", url)):
        print(name)
        time_year(args, scratch, stick, database)


def time_year(args: argparse.Namespace, scratch: Path, stick: Path, url: str) -> None:
    token = register(url, [read_key(stick / "key")])
    rows = args.sensors * args.days * DAY
    time_command(rows, "ingest", str(stick))
    time_command(rows, "export")
    pages = {
        "fleet": ["/", "/positions.svg"],
        "API, 10,000 rows": ["/api/v1/results?limit=10000&since=30d&sensor=site-27"],
    }
    for span in ("day", "week", "month", "year"):
        pages[f"sensor, a {span}"] = [f"/sensors/7{part}?span={span}" for part in ("", "/values.svg")]
    time_views(url)
    time_pages(scratch, token, pages)


def time_pages(scratch: Path, token: str, pages: dict[str, list[str]]) -> None:
    """A page and its plots, fetched one after another from a hub that has just started."""

    def fetch(paths: list[str]) -> None:
        for path in paths:
            request = urllib.request.Request(
                address(hub) + path, headers={"Authorization": f"Bearer {token}"}
            )
            with opener.open(request, timeout=600) as answer:
                answer.read()

    with serving(scratch) as hub:
        for name, paths in pages.items():
            before = cpu_seconds(hub.process.pid)
            seconds = repeat(partial(fetch, paths))
            print(
                f"{name}: {seconds}; the hub's CPU {(cpu_seconds(hub.process.pid) - before) / REPEATS:.2f} s"
            )


def time_views(url: str) -> None:
    with Database(url) as database, database.transaction() as connection:
        if not database.file:
            connection.execute(text("ANALYZE"))  # which the server does by itself within minutes
        moment = "{}" if database.file else "to_timestamp({})"
        for what, days, more in (
            ("a day of all sensors", 1, ""),
            ("a month of one", 30, "AND sensor = 'site-07'"),
        ):
            stop = int(time.time()) - 86400
            span = f"time BETWEEN {moment.format(stop - days * 86400)} AND {moment.format(stop)}"
            query = text(f"SELECT time, sensor, pm25 FROM results WHERE {span} {more}")
            print(f"view, {what}: {repeat(partial(lambda query: connection.execute(query).all(), query))}")


def repeat(action: Callable[[], object]) -> str:
    seconds = timeit.repeat(action, "gc.enable()", number=1, repeat=REPEATS)
    return f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for run, sensors, days in ((backlog, 16, 7), (year, 50, 365)):
        command = commands.add_parser(run.__name__)
        command.add_argument("--sensors", type=int, default=sensors)
        command.add_argument("--days", type=int, default=days)
        command.set_defaults(run=run)
    commands.choices["backlog"].add_argument("--gateways", type=int, default=200)
    commands.choices["year"].add_argument("--stick", type=Path, help="keep the bundles here, for another run")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its servers are stopped too
    with tempfile.TemporaryDirectory(prefix="odin-hub-") as scratch, postgres.server(durable=True) as server:
        args.run(args, Path(scratch), server.new_database())
        cpu = children_cpu()
    print(f"PostgreSQL used {children_cpu() - cpu:.1f} s of CPU; load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
