import contextlib
import csv
import io
import itertools
import threading
import time
from array import array

import httpx
import pytest
from sqlalchemy import text

import postgres
from agent.store import Block
from agent.upstream.encode import encode
from agent.upstream.keys import new_key
from agent.upstream.messages import Bundle, Cover, Health, Status
from odin_hub import accounts
from odin_hub.cli import main
from odin_hub.commands import serve
from odin_hub.database import Database
from odin_hub.receive import take_bundle


class Make:
    """Small bundles. Times count from START, a midnight."""

    START = 1_782_864_000  # 2026-07-01

    def block(self, steps=3, names=("a", "b"), first=0, step=60, seq=1, learner=1, row=None, values=None):
        row = row or (lambda number, place: (100 + 10 * number + place, 1, 1, -1, -1, 0, 0))
        cells = [
            cell for n in range(first, first + steps) for place in range(len(names)) for cell in row(n, place)
        ]
        times = array("q", [self.START + n * step for n in range(first, first + steps)])
        return Block(
            learner, tuple(names), times, array("i", cells), values, array("q", range(seq, seq + steps))
        )

    def status(self, *sensors, time=0, lost_rows=0):
        """Each sensor is (name, health), and may go on with a latitude and a longitude."""
        when = self.START + time
        health = [
            Health(name, state, when, *(place or (None, None)), 9, 91) for name, state, *place in sensors
        ]
        return Status(when, "1.0", 60, lost_rows, health)

    def bundle(self, key, *blocks, history=(), store=b"s", upto=0, **parts):
        upto = max([upto, *(block.seqs[-1] for block in blocks), *(entry.seq for entry in history)])
        return encode(Bundle(Cover(store * 16, bytes(8), 0, upto), list(blocks), list(history), **parts), key)


class Hub:
    """A hub's database, with its commands run in this process."""

    def __init__(self, url, folder):
        self.url, self.folder, self.numbers = url, folder, itertools.count()
        self.database = Database(url, create=True)

    def gateway(self, name=None):
        key = new_key(name or f"gateway-{next(self.numbers)}")
        with self.database.transaction(write=True) as connection:
            accounts.add_gateway(connection, key)
        return key

    def take(self, *bundles, route="network", now=None):
        return [take_bundle(self.database, data, route, now or int(time.time())) for data in bundles][-1]

    def run(self, *arguments):
        out, errors = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
            code = main([*map(str, arguments), "--database", self.url])
        return code, out.getvalue(), errors.getvalue()

    def export(self, *options):
        path = self.folder / "export.csv"
        assert self.run("export", "--output", path, *options)[0] == 0
        with path.open(newline="", encoding="utf-8") as file:
            return list(csv.reader(file))[1:]

    def sql(self, statement, **parameters):
        with self.database.transaction(write=True) as connection:
            result = connection.execute(text(statement), parameters)
            return [tuple(row) for row in result] if result.returns_rows else None

    @contextlib.contextmanager
    def serving(self):
        """Yields a client with a reader's token."""
        with self.database.transaction(write=True) as connection:
            self.token = accounts.add_reader(connection, "tests")
        with serve.listen("127.0.0.1", 0) as listener:
            server, self.address = serve.make_server(self.database), serve.url(listener)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                headers = {"Authorization": f"Bearer {self.token}"}
                with httpx.Client(
                    base_url=self.address, headers=headers, timeout=120, trust_env=False, verify=False
                ) as client:
                    yield client
            finally:
                server.should_exit = True
                thread.join()


@pytest.fixture(scope="session")
def make():
    return Make()


@pytest.fixture(scope="session")
def postgresql():
    with postgres.server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    """Of an empty database."""
    if request.param == "sqlite":
        return str(tmp_path / "hub.sqlite")
    return request.getfixturevalue("postgresql").new_database()


@pytest.fixture
def hub(url, tmp_path):
    hub = Hub(url, tmp_path)
    with hub.database:
        yield hub


@pytest.fixture
def client(hub):
    with hub.serving() as client:
        yield client
