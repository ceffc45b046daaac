"""A gateway's blocks and events as they were sent. The gateway's own code merges and amends them."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import cast

import numpy as np
from sqlalchemy import ColumnElement, Connection, delete, select

from agent.store import AMENDING, Block, Entry, Store, query
from agent.store.database import Span
from odin_hub.database import insert_many
from odin_hub.schema import blocks, events

SMALL_BLOCK = 8192  # rows; a block under this is extended, or frequent uploads would leave millions
ENTRY = [events.c[name] for name in Entry._fields]


class Log:
    """Writers must hold the gateway's lock."""

    def __init__(self, connection: Connection, gateway_id: int) -> None:
        self.connection = connection
        self.gateway_id = gateway_id

    def read(
        self, start: int, stop: int, sensors: Collection[str] | None = None, values: bool = False
    ) -> Iterator[query.Sheet]:
        """The final rows with `start` <= time < `stop`."""
        return query.read(cast(Store, _Stretch(self, start, stop)), start, stop, sensors, values)

    def history(self, *conditions: ColumnElement[bool]) -> list[Entry]:
        """In the order written."""
        found = select(*ENTRY).where(events.c.gateway_id == self.gateway_id, *conditions)
        entries = map(Entry._make, self.connection.execute(found).all())
        return sorted(entries, key=lambda entry: (entry.seq, entry.learner, entry))

    def add_events(self, entries: Sequence[Entry]) -> list[Entry]:
        """Returns those that are new."""
        if not entries:
            return []
        times = [entry.time for entry in entries]
        known = set(map(_identity, self.history(events.c.time.between(min(times), max(times)))))
        new = [entry for entry in entries if _identity(entry) not in known]
        insert_many(self.connection, events, [(self.gateway_id, *entry) for entry in new])
        return new

    def add_block(self, block: Block) -> list[Block]:
        """Returns the parts that are new."""
        near = select(blocks.c.data).where(
            *self.overlapping(block.times[0], block.times[-1]),
            blocks.c.learner == block.learner,
            blocks.c.seq >= block.seqs[0],
            blocks.c.first_seq <= block.seqs[-1],
        )
        new = np.ones(len(block.times), bool)
        for data in self.connection.scalars(near):
            new[_repeated_steps(block, Block.unpack(data, values=False))] = False
        edges = np.flatnonzero(np.diff(new, prepend=False, append=False)).reshape(-1, 2).tolist()
        parts = [block if new.all() else block.part(first, last) for first, last in edges]
        for part in parts:
            self._append(part)
        return parts

    def overlapping(self, first: int, last: int) -> list[ColumnElement[bool]]:
        return [blocks.c.gateway_id == self.gateway_id, blocks.c.stop >= first, blocks.c.start <= last]

    def _append(self, block: Block) -> None:
        if _size(block) < SMALL_BLOCK:
            earlier = select(blocks).where(
                blocks.c.gateway_id == self.gateway_id, blocks.c.stop < block.times[0]
            )
            row = self.connection.execute(earlier.order_by(blocks.c.stop.desc()).limit(1)).first()
            if row and row.row_count < SMALL_BLOCK and row.seq < block.seqs[0]:
                joined = Block.unpack(row.data)
                if block.continues(joined):
                    joined.extend(block)
                    block = joined
                    self.connection.execute(delete(blocks).where(blocks.c.id == row.id))
        place = (block.learner, block.seqs[0], block.seqs[-1], block.times[0], block.times[-1])
        insert_many(self.connection, blocks, [(self.gateway_id, *place, _size(block), block.pack())])


class _Stretch:
    """Some time of a log, with as much of a Store's interface as `query.read` uses.

    A gateway that was re-imaged counts from 1 again, so two learners may share a sequence number. Numbers
    are spread out to let the greater learner win, whichever arrived first.
    """

    def __init__(self, log: Log, start: int, stop: int) -> None:
        self.log, self.start, self.stop = log, start, stop
        found = select(blocks.c.id, blocks.c.first_seq, blocks.c.start, blocks.c.stop, blocks.c.learner)
        self.rows = log.connection.execute(
            found.where(*log.overlapping(start, stop - 1)).order_by(blocks.c.start)
        ).all()
        self.order = {
            learner: place for place, learner in enumerate(sorted({row.learner for row in self.rows}))
        }

    def transaction(self, write: bool) -> AbstractContextManager[None]:
        return nullcontext()

    def spans(self, start: int, stop: int) -> list[Span]:
        return [Span(*row[:4]) for row in self.rows]

    def block(self, number: int, values: bool) -> Block:
        block = Block.unpack(
            self.log.connection.execute(select(blocks.c.data).where(blocks.c.id == number)).scalar_one(),
            values,
        )
        spread = np.frombuffer(block.seqs, np.int64) * len(self.order) + self.order[block.learner]
        block.seqs = array("q", spread.tobytes())
        return block

    def sql(self, *_: object) -> list[Entry]:
        entries = self.log.history(
            events.c.time >= self.start, events.c.since < self.stop, events.c.kind.in_([*AMENDING, "clock"])
        )
        return [Entry(*entry[:-1], entry.seq * len(self.order)) for entry in entries]


def _size(block: Block) -> int:
    return len(block.times) * len(block.names)


def _identity(entry: Entry) -> tuple[object, ...]:
    return entry.seq, entry.learner, entry.time, entry.sensor, entry.kind


def _repeated_steps(block: Block, stored: Block) -> list[int]:
    """Contents are compared as well as numbers: a card restored from a backup uses numbers twice."""
    if block.names != stored.names:
        return []
    _, here, there = np.intersect1d(block.seqs, stored.seqs, assume_unique=True, return_indices=True)
    rows, stored_rows = (np.asarray(each.results).reshape(len(each.times), -1) for each in (block, stored))
    same = np.asarray(block.times)[here] == np.asarray(stored.times)[there]
    return list(here[same & (rows[here] == stored_rows[there]).all(axis=1)].tolist())
