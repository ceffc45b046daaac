"""Finding damage, and building a new store from what can still be read."""

import itertools
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent.store import carve
from agent.store.block import DamagedError, verify
from agent.store.database import STORE_FILE, FullError, Store
from agent.store.history import MODEL_SPAN, Entry

REBUILT_FILE = STORE_FILE + ".new"
SIDE_FILES = ("-wal", "-shm")
TABLES: dict[tuple[type, ...], str] = {  # by the types of their columns
    (*[int] * 6, bytes): "blocks",
    tuple(Entry.__annotations__.values()): "history",
    (int, bytes): "checkpoints",
}
LEAP = 1 << 32  # numbers left unused after a rescue, in case the damaged part had used them
UNKNOWN_MODELS = 1000 * MODEL_SPAN


def check(directory: Path) -> None:
    """Read the whole store. Raises DamagedError if any of it cannot be read."""
    with Store(directory) as store, store.transaction(write=False):
        if (verdict := store.scalar("PRAGMA quick_check(1)")) != "ok":
            cause = " ".join(str(verdict).split()[-12:])
            raise DamagedError(
                f"{store.path} is damaged ({cause}); restart `odin-agent run`, which repairs it"
            )
        for (key,) in store.sql("SELECT key FROM meta"):
            store.get(key)
        with store.errors():
            for (data,) in store.db.execute("SELECT data FROM blocks"):
                verify(data)
        if any(tuple(map(type, entry)) not in TABLES for entry in store.history()):
            raise DamagedError(f"the history in {store.path} is damaged; restart `odin-agent run`")


def finish(directory: Path) -> None:
    """Put a rebuilt store in place. A power cut may have come just before this step."""
    if (directory / REBUILT_FILE).exists() and not (directory / STORE_FILE).exists():
        (directory / REBUILT_FILE).rename(directory / STORE_FILE)


def rescue(directory: Path) -> Path:
    """Rebuild the store under a new identity. Returns where the damaged file is kept."""
    for suffix in ("", *SIDE_FILES):
        (directory / (REBUILT_FILE + suffix)).unlink(missing_ok=True)
    with Store(directory, create=True, name=REBUILT_FILE) as new:
        new.sql("PRAGMA wal_checkpoint")
        try:
            _copy_meta(directory, new)
        except DamagedError:
            _mend_first_page(directory, new)
            with suppress(DamagedError):
                _copy_meta(directory, new)
        _copy_rows(directory, new)
        highest = [new.scalar(f"SELECT max(seq) FROM {table}") or 0 for table in TABLES.values()]
        new.set("seq", max(new.seq, *highest) + LEAP)
        new.set("models", new.get("models", UNKNOWN_MODELS))
    names = (directory / f"{STORE_FILE}.damaged-{number}" for number in itertools.count(1))
    aside = next(name for name in names if not name.exists())
    for suffix in (*SIDE_FILES, ""):
        with suppress(FileNotFoundError):
            (directory / (STORE_FILE + suffix)).rename(f"{aside}{suffix}")
    finish(directory)
    return aside


def _copy_meta(directory: Path, new: Store) -> None:
    """Also moves the log into the damaged file, where its rows can be found."""
    with Store(directory) as old:
        old.sql("PRAGMA wal_checkpoint")
        for (key,) in old.sql("SELECT key FROM meta WHERE key != 'identity'"):
            with suppress(DamagedError):
                new.set(key, old.get(key))


def _mend_first_page(directory: Path, new: Store) -> None:
    """That page only says where the tables start, which is the same in every store."""
    with new.path.open("rb") as model, (directory / STORE_FILE).open("r+b") as file:
        page = bytearray(model.read(carve.PAGE))
        page[28:32] = bytes(4)  # no page count: go by the file's size
        file.write(page)


def _copy_rows(directory: Path, new: Store) -> None:
    rows = carve.rows(directory / STORE_FILE)
    with suppress(FullError):
        while batch := list(itertools.islice(rows, 20)):
            with new.transaction():
                for row in batch:
                    with suppress(DamagedError):
                        _copy_row(row, new)
    # Freed pages hold old checkpoints, and journal blocks that have since been folded.
    new.sql(
        "DELETE FROM checkpoints WHERE seq NOT IN (SELECT seq FROM checkpoints ORDER BY seq DESC LIMIT 2)"
    )
    folded = "SELECT 1 FROM blocks f WHERE NOT f.journal AND blocks.seq BETWEEN f.first_seq AND f.seq"
    new.sql(f"DELETE FROM blocks WHERE journal AND EXISTS ({folded})")
    new.sql("UPDATE blocks SET journal = 0 WHERE journal AND seq < (SELECT max(seq) FROM checkpoints)")


def _copy_row(row: list[Any], new: Store) -> None:
    table = TABLES.get(tuple(map(type, row)))
    if table == "blocks":
        verify(row[-1])
    if table:
        clash = "REPLACE" if table == "blocks" and not row[-2] else "IGNORE"
        new.sql(f"INSERT OR {clash} INTO {table} VALUES ({','.join('?' * len(row))})", *row)
