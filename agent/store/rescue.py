"""Finding damage, and building a new store from what can still be read."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent.store.block import DamagedError, verify
from agent.store.database import FOREVER, STORE_FILE, FullError, Store
from agent.store.history import MODEL_SPAN, Entry

REBUILT_FILE = STORE_FILE + ".new"
SIDE_FILES = ("-wal", "-shm")
PAGE_SIZE = 4096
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
        if not all(map(_is_entry, store.history())):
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
        with suppress(DamagedError), _open_damaged(directory, new) as old:
            _copy(old, new)
        highest = [new.scalar(f"SELECT max(seq) FROM {table}") or 0 for table in ("blocks", "history")]
        new.set("seq", max(new.seq, *highest) + LEAP)
        new.set("models", new.get("models", UNKNOWN_MODELS))
    names = (directory / f"{STORE_FILE}.damaged-{number}" for number in itertools.count(1))
    aside = next(name for name in names if not name.exists())
    for suffix in (*SIDE_FILES, ""):
        with suppress(FileNotFoundError):
            (directory / (STORE_FILE + suffix)).rename(f"{aside}{suffix}")
    finish(directory)
    return aside


def _open_damaged(directory: Path, new: Store) -> Store:
    with suppress(DamagedError):
        return _tolerant(Store(directory))
    # The first page only says where the tables start, which is the same in every store.
    with new.path.open("rb") as model, (directory / STORE_FILE).open("r+b") as file:
        page = bytearray(model.read(PAGE_SIZE))
        page[28:32] = bytes(4)  # no page count: go by the file's size
        file.write(page)
    return _tolerant(Store(directory))


def _tolerant(store: Store) -> Store:
    try:
        store.sql("SELECT seq FROM checkpoints, meta LIMIT 0")
    except DamagedError:
        store.close()
        raise
    return store


def _copy(old: Store, new: Store) -> None:
    with suppress(DamagedError):
        for (key,) in old.sql("SELECT key FROM meta WHERE key != 'identity'"):
            with suppress(DamagedError):
                new.set(key, old.get(key))
    with suppress(FullError):  # the newest and most valuable come first
        for table in ("checkpoints", "history", "blocks"):
            rows = _readable(old, table)
            while batch := list(itertools.islice(rows, 1000 if table == "history" else 10)):
                with new.transaction():
                    for row in batch:
                        new.sql(f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", *row)


def _readable(store: Store, table: str) -> Iterator[tuple[Any, ...]]:
    """The sound rows, newest first. Past a bad page, try ever further back."""
    below, leap = FOREVER, 1
    while below > 0:
        try:
            seq = store.scalar(f"SELECT seq FROM {table} WHERE seq < ? ORDER BY seq DESC LIMIT 1", below)
        except DamagedError:
            if below == FOREVER:
                below = _highest_reachable(store, table)
            below, leap = below - leap, leap + leap // 64 + 1
            continue
        if seq is None or seq >= below:
            return
        below, leap = seq, 1
        with suppress(DamagedError, IndexError):
            row = store.sql(f"SELECT * FROM {table} WHERE seq = ?", seq)[0]
            if table == "blocks":
                verify(row[-1])
            if table != "history" or _is_entry(row):
                yield row


def _highest_reachable(store: Store, table: str) -> int:
    """Where to start when the table's last page is the bad one: just past what a forward scan reaches."""
    highest = 0
    with suppress(DamagedError):
        while seq := store.scalar(f"SELECT min(seq) FROM {table} WHERE seq > ?", highest):
            if seq <= highest:
                break
            highest = seq
    return highest + 2


def _is_entry(row: tuple[Any, ...]) -> bool:
    return list(map(type, row)) == list(Entry.__annotations__.values())
