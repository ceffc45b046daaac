"""The SQLite file: schema, transactions, and the reads and writes that need no numpy."""

import json
import os
import sqlite3
import zlib
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from agent.errors import UserError
from agent.store.block import INPUT, Block, DamagedError
from agent.store.history import MODEL_SPAN, Entry

STORE_FILE = "store.sqlite"
FORMAT = 1
FOLDED_STEPS = 720
FOREVER = 1 << 62
BAD_SECTOR = (266, 8458)  # SQLITE_IOERR_READ, SQLITE_IOERR_CORRUPTFS
SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID",
    # `seq` is that of the block's last step. There is no other index: each would cost a page a commit.
    """CREATE TABLE blocks (seq INTEGER PRIMARY KEY, first_seq INTEGER NOT NULL, start INTEGER NOT NULL,
       stop INTEGER NOT NULL, rows INTEGER NOT NULL, journal INTEGER NOT NULL, data BLOB NOT NULL)""",
    """CREATE TABLE history (time INTEGER NOT NULL, since INTEGER NOT NULL, sensor TEXT NOT NULL,
       kind TEXT NOT NULL, model INTEGER NOT NULL, previous INTEGER NOT NULL, detail TEXT NOT NULL,
       learner INTEGER NOT NULL, seq INTEGER PRIMARY KEY)""",
    "CREATE TABLE checkpoints (seq INTEGER PRIMARY KEY, data BLOB NOT NULL)",
)


class FullError(UserError):
    """There is no room for a write."""


class Span(NamedTuple):
    """Where a block lies, in the log and in time."""

    seq: int
    first_seq: int
    start: int
    stop: int


def random_learner() -> int:
    return int.from_bytes(os.urandom(6))  # small enough for JavaScript to read exactly


class Store:
    """One connection, for one thread. Any number may be open on a directory, in any processes."""

    def __init__(
        self, directory: Path, create: bool = False, name: str = STORE_FILE, wait: float = 30
    ) -> None:
        self.directory = directory
        self.path = directory / name
        if create:
            directory.mkdir(parents=True, exist_ok=True)
            create_owned(self.path)
        elif not self.path.exists():
            raise UserError(f"there is no store in {directory}: start `odin-agent run`, or check --dir")
        with self.errors():
            self.db = sqlite3.connect(self.path, timeout=wait, isolation_level=None)
        try:
            self._prepare()
        except BaseException:
            self.db.close()
            raise

    def _prepare(self) -> None:
        version = self.scalar("PRAGMA user_version")
        if version > FORMAT:
            raise UserError(f"{self.path} is from a later release (format {version}): upgrade odin-agent")
        # FULL, because NORMAL can roll back a commit that has already been uploaded.
        for pragma in ("synchronous=FULL", "secure_delete=OFF", "cache_size=-128", "wal_autocheckpoint=200"):
            self.sql(f"PRAGMA {pragma}")
        self.sql("PRAGMA journal_size_limit=4000000")
        if version == 0:
            self.sql("PRAGMA page_size=4096")
            self.sql("PRAGMA journal_mode=WAL")
            with self.transaction():
                if self.scalar("PRAGMA user_version") == 0:
                    for statement in SCHEMA:
                        self.sql(statement)
                    self.sql(f"PRAGMA user_version={FORMAT}")
                    self.set("identity", os.urandom(16).hex())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            # Errors without a code come from decoding a damaged text value.
            exact = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
            code = sqlite3.SQLITE_CORRUPT if exact in BAD_SECTOR else exact & 0xFF
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise FullError(f"{self.path}: {error}; the disk may be full") from error
            if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
                raise UserError(
                    f"{self.path}: {error}; run this as the folder's owner, or with sudo"
                ) from error
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL):
                raise UserError(f"{self.path} is held by another program; try again") from error
            remedy = "restart `odin-agent run`, which saves what can be read"
            raise DamagedError(f"{self.path} is damaged ({error}); {remedy}") from error

    def sql(self, statement: str, *parameters: object) -> list[Any]:
        with self.errors():
            return self.db.execute(statement, parameters).fetchall()

    def scalar(self, statement: str, *parameters: object) -> Any:
        rows = self.sql(statement, *parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All or nothing, and on the disk when it ends. Without `write`, a steady view for reading."""
        if self.db.in_transaction:
            yield
            return
        self.sql("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            self.sql("COMMIT" if write else "ROLLBACK")
        finally:
            if self.db.in_transaction:
                self.sql("ROLLBACK")

    def get(self, key: str, default: Any = None) -> Any:
        """A small named value: anything JSON can hold."""
        value = self.scalar("SELECT value FROM meta WHERE key = ?", key)
        try:
            return default if value is None else json.loads(zlib.decompress(value))
        except (zlib.error, TypeError) as error:
            raise DamagedError(f"{self.path} is damaged (at {key}); restart `odin-agent run`") from error

    def set(self, key: str, value: object) -> None:
        data = zlib.compress(json.dumps(value, separators=(",", ":")).encode())
        self.sql("INSERT INTO meta VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = ?2", key, data)

    def add(self, key: str, amount: int) -> int:
        """Raise a counter, and return what it was."""
        with self.transaction():
            before: int = self.get(key, 0)
            self.set(key, before + amount)
        return before

    @property
    def identity(self) -> str:
        return str(self.get("identity"))

    @property
    def seq(self) -> int:
        return int(self.get("seq", 0))

    @property
    def acknowledged(self) -> int:
        return int(self.get("acknowledged", 0))

    @property
    def written(self) -> int:
        """The time of the latest step that the live agent has stored rows for."""
        return int(self.get("position", [0])[0])

    @property
    def used_bytes(self) -> int:
        pages = self.scalar("PRAGMA page_count") - self.scalar("PRAGMA freelist_count")
        return int(pages * self.scalar("PRAGMA page_size"))

    def new_model_base(self) -> int:
        """The start of a range of model ids that nothing in this store has used."""
        return self.add("models", MODEL_SPAN)

    def append(self, block: Block, journal: bool = False) -> None:
        """Number the block's steps and write it. A journal block waits for `fold`."""
        with self.transaction():
            first = self.add("seq", len(block.times)) + 1
            block.seqs = array("q", range(first, first + len(block.times)))
            self.insert(block, journal)

    def insert(self, block: Block, journal: bool = False) -> None:
        span = Span(block.seqs[-1], block.seqs[0], block.times[0], block.times[-1])
        rows = block.count_rows()
        self.sql("INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?)", *span, rows, journal, block.pack())

    def record(self, entries: Iterable[Entry]) -> None:
        if entries := list(entries):
            with self.transaction(), self.errors():
                first = self.add("seq", len(entries)) + 1
                rows = (entry._replace(seq=seq) for seq, entry in enumerate(entries, first))
                self.db.executemany("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def save_checkpoint(self, data: bytes) -> None:
        """Keep this checkpoint, and the one before in case this one is damaged."""
        with self.transaction():
            self.sql("DELETE FROM checkpoints WHERE seq < (SELECT max(seq) FROM checkpoints)")
            seq = self.add("seq", 1) + 1
            self.sql("INSERT INTO checkpoints VALUES (?, zeroblob(?))", seq, len(data))
            with self.errors(), self.db.blobopen("checkpoints", "data", seq) as blob:
                blob.write(data)  # a bound value would be copied twice in memory

    def checkpoints(self) -> Iterator[bytes]:
        """Newest first."""
        for (seq,) in self.sql("SELECT seq FROM checkpoints ORDER BY seq DESC"):
            with self.errors(), self.db.blobopen("checkpoints", "data", seq, readonly=True) as blob:
                data = blob.read()
            yield data

    def journal(self) -> Iterator[Block]:
        """The steps written since the last checkpoint."""
        for (seq,) in self.sql("SELECT seq FROM blocks WHERE journal ORDER BY seq"):
            yield self.block(seq)

    def fold(self) -> None:
        """Pack the journal's many small blocks into large ones. Every step keeps its number."""
        with self.transaction():
            packed = None
            for block in self.journal():
                self.sql("DELETE FROM blocks WHERE seq = ?", block.seqs[-1])
                block.values.pop(INPUT, None)
                if packed and block.continues(packed) and len(packed.times) < FOLDED_STEPS:
                    packed.extend(block)
                    continue
                if packed:
                    self.insert(packed)
                packed = block
            if packed:
                self.insert(packed)

    def spans(self, start: int = -FOREVER, stop: int = FOREVER) -> list[Span]:
        """The blocks with steps from `start` to `stop`, both included, earliest first."""
        query = "SELECT seq, first_seq, start, stop FROM blocks WHERE stop >= ? AND start <= ? ORDER BY start"
        return [Span(*row) for row in self.sql(query, start, stop)]

    def block(self, seq: int, values: bool = True) -> Block:
        return Block.unpack(self.scalar("SELECT data FROM blocks WHERE seq = ?", seq), values)

    def history(self, after: int = 0, upto: int = FOREVER) -> Iterator[Entry]:
        """Entries in the order written, by sequence number."""
        with self.errors():
            query = "SELECT * FROM history WHERE seq > ? AND seq <= ? ORDER BY seq"
            yield from map(Entry._make, self.db.execute(query, (after, upto)))


def create_owned(path: Path) -> None:
    """Make the file if it is missing. One made under sudo must still be writable by the service."""
    if not path.exists():
        path.touch()
        if os.geteuid() == 0:
            folder = path.parent.stat()
            os.chown(path, folder.st_uid, folder.st_gid)
