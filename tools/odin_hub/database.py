"""Opening the database, bringing it up to date, and transactions on it."""

import argparse
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, inspect, make_url

from agent.errors import UserError
from odin_hub import schema

DEFAULT_FILE = "odin-hub.sqlite"
VARIABLE = "ODIN_HUB_DATABASE"
VERSION_TABLE = "odin_hub_version"
SETUP_LOCK = int.from_bytes(b"odin-hub")
WAIT_SECONDS = 30


class UnavailableError(UserError):
    """The database is away, busy or full. The same request may succeed later."""


def add_database_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--database",
        metavar="URL",
        default=os.environ.get(VARIABLE) or DEFAULT_FILE,
        help=f"postgresql://USER@HOST/NAME, or an SQLite file (default: ${VARIABLE}, else {DEFAULT_FILE})",
    )


class Database:
    """Shared by threads. Any number of processes may have the same database open."""

    def __init__(self, address: str, create: bool = False) -> None:
        url = _parse(address)
        self.file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.name = str(self.file or f"{url.host or url.query.get('host', 'localhost')}/{url.database or ''}")
        if self.file and not self.file.exists():
            if not create:
                raise UserError(self._absent())
            self.file.touch(mode=0o600)  # it holds the gateways' keys
        self.engine = _sqlite(url) if self.file else _postgresql(url)
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[Connection]:
        """A steady view for reading or, with `write`, all or nothing and on the disk when it ends."""
        with self._errors(), self.engine.connect() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            else:
                connection.execution_options(isolation_level="READ COMMITTED" if write else "REPEATABLE READ")
            yield connection
            connection.commit()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, exc.TimeoutError, self.engine.dialect.loaded_dbapi.Error) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]  # without the statement's values
            raise UnavailableError(f"cannot use the database {self.name}: {cause}") from error

    def _absent(self) -> str:
        return f"there is no hub in {self.name}: check --database, or start one with `odin-hub add-gateway`"

    def _prepare(self, create: bool) -> None:
        with self.transaction() as connection:
            revision = self._revision(connection)
        if revision == schema.REVISION:
            return
        if revision is None and not create:
            raise UserError(self._absent())
        from alembic import command, config  # slow to import, and rarely needed

        if self.file:
            self._use_write_ahead_log()
        with self.transaction(write=True) as connection:
            if not self.file:  # other processes may be starting too
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({SETUP_LOCK})")
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "odin_hub:migrations")
            command.upgrade(settings, "head")

    def _revision(self, connection: Connection) -> str | None:
        tables = set(inspect(connection).get_table_names())
        if VERSION_TABLE not in tables:
            if tables & schema.metadata.tables.keys() or (tables and self.file):
                raise UserError(f"{self.name} holds another program's tables: give the hub its own database")
            return None
        revision = str(connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar())
        if not revision.isdecimal() or int(revision) > int(schema.REVISION):
            raise UserError(f"{self.name} is from a later release (format {revision}): upgrade odin-agent")
        return revision

    def _use_write_ahead_log(self) -> None:
        """SQLite does not wait for the lock that this takes."""
        deadline = time.monotonic() + WAIT_SECONDS
        with self._errors(), self.engine.connect() as connection:
            while True:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL").all()
                    return
                except exc.OperationalError as error:
                    if "locked" not in str(error) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.05)


def insert_many(connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    """Insert rows that hold every column but `id`, in order, by the quickest way the database has."""
    if not rows:
        return
    columns = [column for column in table.columns if column.name != "id"]
    names = [f'"{column.name}"' for column in columns]
    target = f"{table.name} ({', '.join(names)})"
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(names))})", list(rows))
        return
    with connection.connection.cursor().copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types([column.type.compile(connection.dialect).lower() for column in columns])
        for row in rows:
            copy.write_row(row)


def _parse(address: str) -> URL:
    """No message repeats the address, which may hold a password."""
    if "://" not in address and "=" not in address and "@" not in address:
        path = os.path.expanduser(address)  # noqa: PTH111 (Path.expanduser raises for an unknown user)
        return URL.create("sqlite", database=str(Path(path)))
    usage = "the database must be a file's path, sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME"
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError):
        raise UserError(usage) from None
    if "@" in (url.host or ""):
        raise UserError("write an @ in the database's password as %40")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return URL.create("sqlite", database=url.database)
    raise UserError(usage)


def _sqlite(url: URL) -> Engine:
    options = {"timeout": WAIT_SECONDS, "isolation_level": None}  # `transaction` says when to begin
    engine = create_engine(url, connect_args=options, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # FULL, because a receipt lets the gateway forget what a power cut could otherwise roll back.
        for pragma in ("synchronous=FULL", "secure_delete=OFF", "journal_size_limit=67108864"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(url: URL) -> Engine:
    options = {"connect_timeout": 10, "client_encoding": "utf8", **url.query}
    return create_engine(url, connect_args=options, pool_pre_ping=True, pool_size=8, max_overflow=4)
