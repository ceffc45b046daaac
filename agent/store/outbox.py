"""What has changed since a sequence number, for whoever carries it upstream."""

from bisect import bisect_right
from contextlib import suppress
from typing import NamedTuple

from agent.store.block import INPUT, Block, DamagedError, joined
from agent.store.database import Store
from agent.store.history import Entry


class Changes(NamedTuple):
    """All that the store holds with `after` < sequence number <= `upto`."""

    identity: str
    after: int
    upto: int
    blocks: list[Block]
    history: list[Entry]


def changes(store: Store, after: int, steps: int = 1440, rows: int = 100_000) -> Changes:
    """The next changes: at most `steps` steps and about `rows` rows. `upto` is `after` if there are none."""
    with store.transaction(write=False):
        starts = (
            store.scalar("SELECT first_seq FROM blocks WHERE seq > ? ORDER BY seq LIMIT 1", after),
            store.scalar("SELECT min(seq) FROM history WHERE seq > ?", after),
        )
        first = min(filter(None, starts), default=store.seq)  # unused numbers are passed over
        upto = max(after, min(store.seq, max(after, first - 1) + steps))
        blocks: list[Block] = []
        for (seq,) in store.sql("SELECT seq FROM blocks WHERE seq > ? AND first_seq <= ?", after, upto):
            with suppress(DamagedError):  # one bad block must not hold up the rest for ever
                block = store.block(seq)
                block.values.pop(INPUT, None)
                start, stop = bisect_right(block.seqs, after), bisect_right(block.seqs, upto)
                room = max(rows // len(block.names), 0 if blocks else 1)
                blocks.append(block.part(start, min(stop, start + room)))
                if start + room < stop:
                    upto = block.seqs[start + room] - 1
                    break
                rows -= (stop - start) * len(block.names)
        blocks = joined([block for block in blocks if block.times])
        return Changes(store.identity, after, upto, blocks, list(store.history(after, upto)))


def acknowledge(store: Store, identity: str, after: int, upto: int) -> bool:
    """Note that a range has arrived, so that it may be freed.

    False, and no change, if the range is another store's or would leave a gap behind it.
    """
    with store.transaction():
        if identity != store.identity or after > store.acknowledged or upto > store.seq:
            return False
        store.set("acknowledged", max(upto, store.acknowledged))
    return True
