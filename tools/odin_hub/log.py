"""A gateway's blocks and events as they were sent. The gateway's own code merges and amends them."""

from array import array
from collections.abc import Collection, Generator, Sequence

import numpy as np
from sqlalchemy import ColumnElement, Connection, bindparam, delete, select

from agent.store import AMENDING, Block, Entry, query
from agent.store.database import Span
from odin_hub.database import insert_many
from odin_hub.schema import blocks, events

SMALL_BLOCK = 8192  # rows; a block under this is extended, or frequent uploads would leave millions
ENTRY = [events.c[name] for name in Entry._fields]
AMENDS = (*AMENDING, "clock")
BLOCK = select(blocks.c.data).where(blocks.c.id == bindparam("id"))


class Log:
    """Writers must hold the gateway's lock."""

    def __init__(self, connection: Connection, gateway_id: int) -> None:
        self.connection = connection
        self.gateway_id = gateway_id
        self._own = blocks.c.gateway_id == gateway_id

    def read(
        self, start: int, stop: int, sensors: Collection[str] | None = None, values: bool = False
    ) -> Generator[query.Sheet, None, None]:
        """The final rows with `start` <= time < `stop`.

        A gateway that was re-imaged counts from 1 again, so two learners may share a sequence number. The
        numbers are spread out to let the greater learner win, whichever arrived first.
        """
        listed = select(blocks.c.id, blocks.c.first_seq, blocks.c.start, blocks.c.stop, blocks.c.learner)
        found = self.connection.execute(
            listed.where(*self._overlapping(start, stop - 1)).order_by(blocks.c.start)
        ).all()
        order = {learner: place for place, learner in enumerate(sorted({row.learner for row in found}))}

        def fetch(span: Span) -> Block:  # the span's `seq` is the block's id
            block = Block.unpack(self.connection.execute(BLOCK, {"id": span.seq}).scalar_one(), values)
            block.seqs = array("q", (np.asarray(block.seqs) * len(order) + order[block.learner]).tobytes())
            return block

        entries = self.history(events.c.time >= start, events.c.since < stop, events.c.kind.in_(AMENDS))
        entries = [entry._replace(seq=entry.seq * len(order)) for entry in entries]
        yield from query.final_rows([Span(*row[:4]) for row in found], fetch, entries, start, stop, sensors)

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
            *self._overlapping(block.times[0], block.times[-1]),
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

    def _overlapping(self, first: int, last: int) -> list[ColumnElement[bool]]:
        return [self._own, blocks.c.stop >= first, blocks.c.start <= last]

    def _append(self, block: Block) -> None:
        if _size(block) < SMALL_BLOCK:
            earlier = select(blocks).where(self._own, blocks.c.stop < block.times[0])
            row = self.connection.execute(earlier.order_by(blocks.c.stop.desc()).limit(1)).first()
            if row and row.row_count < SMALL_BLOCK and row.seq < block.seqs[0]:
                joined = Block.unpack(row.data)
                if block.continues(joined):
                    joined.extend(block)
                    block = joined
                    self.connection.execute(delete(blocks).where(blocks.c.id == row.id))
        place = (block.learner, block.seqs[0], block.seqs[-1], block.times[0], block.times[-1])
        insert_many(self.connection, blocks, [(self.gateway_id, *place, _size(block), block.pack())])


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
