"""A throw-away PostgreSQL server, reached through a socket in its own folder."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

from support import missing


class Server:
    def __init__(self, folder, durable):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))  # Debian keeps it off the PATH
        self.programs = Path(shutil.which("initdb") or (found or missing("PostgreSQL"))[-1]).resolve().parent
        self.folder, self.durable, self.numbers = folder, durable, itertools.count()
        self.options = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "nobody")
            self.options["user"] = "nobody"
        setup = ["-D", "data", "-U", "odin", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([self.programs / "initdb", *setup], check=True, **self.options)

    def start(self):
        settings = ["-D", "data", "-k", self.folder, "-h", "", *([] if self.durable else ["-F"])]
        with Path(self.folder, "log").open("a") as log:
            self.process = subprocess.Popen(
                [self.programs / "postgres", *settings], stderr=log, **self.options
            )
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.execute("SELECT 1")
            except psycopg.OperationalError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(Path(self.folder, "log").read_text()) from None
                time.sleep(0.05)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def url(self, name):
        return f"postgresql://odin@/{name}?host={self.folder}"

    def new_database(self):
        name = f"hub{next(self.numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def server(durable=False):
    with tempfile.TemporaryDirectory(prefix="odin-pg-") as folder:
        instance = Server(folder, durable)
        instance.start()
        try:
            yield instance
        finally:
            instance.stop()
