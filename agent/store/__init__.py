"""The store: an append-only log of blocks of rows, history and checkpoints in one SQLite file.

Nothing here imports numpy. The bulk paths do, and are imported by name: `agent.store.query` and
`agent.store.importer`.
"""

from agent.store.block import ABSENT, CLOCK, NO_ROW, ROW_FLAGS, Block, DamagedError, rank
from agent.store.database import STORE_FILE, FullError, Store
from agent.store.history import AMENDING, Entry
from agent.store.outbox import Changes, acknowledge, changes

__all__ = [
    "ABSENT",
    "AMENDING",
    "CLOCK",
    "NO_ROW",
    "ROW_FLAGS",
    "STORE_FILE",
    "Block",
    "Changes",
    "DamagedError",
    "Entry",
    "FullError",
    "Store",
    "acknowledge",
    "changes",
    "rank",
]
