"""Keeping the store within its limit and the disk."""

import os
from contextlib import suppress

from agent.store.database import FOREVER, Store

MARGIN = 2_000_000  # bytes of the disk left for the write-ahead log
LOW_DISK = 50_000_000  # bytes free, below which `status` and `doctor` complain
BALLAST_FILE = "ballast"


def disk_free(store: Store) -> int:
    disk = os.statvfs(store.directory)
    return disk.f_bavail * disk.f_frsize


def room(store: Store, limit: int) -> int:
    """How many more bytes the store can take: its own free pages, and what the disk has to spare."""
    reusable = store.scalar("PRAGMA freelist_count") * store.scalar("PRAGMA page_size")
    return int(min(limit - store.used_bytes, reusable + max(0, disk_free(store) - MARGIN)))


def make_room(store: Store, needed: int, limit: int, sacrifice: bool) -> bool:
    """Free the oldest blocks, one to a transaction, until `needed` bytes fit. Returns whether they do.

    Blocks are uploaded in order, so the uploaded ones go first. Others go only with `sacrifice`, and are
    counted as lost. The file does not shrink: its free pages are used again.
    """
    while room(store, limit) < needed:
        with store.transaction():
            acknowledged = store.acknowledged
            query = "SELECT seq, rows FROM blocks WHERE NOT journal AND seq <= ? ORDER BY seq LIMIT 1"
            oldest = store.sql(query, FOREVER if sacrifice else acknowledged)
            if not oldest:
                return False
            seq, rows = oldest[0]
            store.sql("DELETE FROM blocks WHERE seq = ?", seq)
            store.add("freed_rows" if seq <= acknowledged else "lost_rows", rows)
            # History goes with the rows that it amends.
            store.sql("DELETE FROM history WHERE seq < min(?, (SELECT min(first_seq) FROM blocks))", seq)
    return True


def keep_ballast(store: Store) -> None:
    """Hold some of the disk back. Deleting rows takes log space too, so a full disk needs a way out."""
    path = store.directory / BALLAST_FILE
    if not path.exists() and disk_free(store) > 2 * MARGIN:
        with suppress(OSError), path.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, MARGIN)
