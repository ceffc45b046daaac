"""Getting rows onto the disk, through full disks, damage and other writers."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from agent.errors import UserError
from agent.live.learner import Learner
from agent.store import STORE_FILE, Block, DamagedError, Entry, FullError, Store, rescue, space

CHECKPOINT_STEPS = 720  # a checkpoint is large, and a restart can replay this many steps in moments
WAITING_ROWS = 32768  # kept in memory while the disk refuses them
WAITING_ENTRIES = 5000
COMMIT_BYTES = 65536
WAIT = 2  # seconds for another writer; after that the rows wait for the next try
log = logging.getLogger("odin-agent")


class Recorder:
    def __init__(self, directory: Path, limit: int, time: int) -> None:
        self.directory = directory
        self.limit = limit
        self.blocks: list[Block] = []
        self.entries: list[Entry] = []
        self.dropped = 0  # rows lost since the last good commit
        self.problem = ""  # why the last commit failed
        self.rebuilt = False
        rescue.finish(directory)
        try:
            self._open(time)
        except FullError:
            self._release_ballast()
            self._open(time)
        self.reported: int = self.store.get("lost_rows", 0)  # losses that history already tells of
        self.journal_steps = int(
            self.store.scalar("SELECT total(seq - first_seq + 1) FROM blocks WHERE journal")
        )

    def _open(self, time: int) -> None:
        try:
            if (self.directory / STORE_FILE).exists():
                rescue.check(self.directory)
        except DamagedError:
            self._rebuild(time)
        self.store = Store(self.directory, create=True)  # at the start it can afford to wait longer
        self.store.sql(f"PRAGMA busy_timeout={WAIT * 1000}")

    def _rebuild(self, time: int) -> None:
        aside = rescue.rescue(self.directory)
        detail = f"the store was damaged; what could be read is saved, and the file is kept as {aside.name}"
        log.warning("%s", detail)
        self.entries.append(Entry(time, time, "", "damage", detail=detail))
        self.rebuilt = True

    def _release_ballast(self) -> None:
        (self.directory / space.BALLAST_FILE).unlink(missing_ok=True)

    def add(self, block: Block) -> None:
        last = self.blocks[-1] if self.blocks else None
        if last and block.continues(last) and len(last.times) * len(last.names) < WAITING_ROWS // 16:
            last.extend(block)
            return
        self.blocks.append(block.part(0, len(block.times)))
        while sum(len(waiting.times) * len(waiting.names) for waiting in self.blocks) > WAITING_ROWS:
            oldest = self.blocks.pop(0)
            self.dropped += len(oldest.times) * len(oldest.names)

    def commit(self, learner: Learner, time: int, state: Mapping[str, object]) -> bool:
        """Write what is waiting and `state`, all or nothing. On failure it keeps waiting."""
        try:
            try:
                self._write(learner, time, state, CHECKPOINT_STEPS)
            except FullError:
                self._release_ballast()
                with suppress(FullError):
                    self.store.sql("PRAGMA wal_checkpoint")  # so that the log's space is used again
                self._write(learner, time, state, 10 * CHECKPOINT_STEPS)
            except DamagedError:
                self.store.close()
                try:
                    self._rebuild(time)
                finally:
                    self.store = Store(self.directory, wait=WAIT)
                self._write(learner, time, state, CHECKPOINT_STEPS)
        except (UserError, OSError) as error:
            if str(error) != self.problem:
                log.error("cannot store rows, so they wait in memory: %s", error)
            self.problem = str(error)
            del self.entries[:-WAITING_ENTRIES]
            return False
        if self.problem:
            log.info("rows are being stored again")
        self.problem = ""
        return True

    def _write(self, learner: Learner, time: int, state: Mapping[str, object], most_steps: int) -> None:
        store = self.store
        steps = self.journal_steps + sum(len(block.times) for block in self.blocks)
        due = learner.changed or self.rebuilt or self.dropped or steps >= most_steps
        last_size = due and store.scalar("SELECT max(length(data)) FROM checkpoints")
        space.make_room(store, COMMIT_BYTES + (last_size or 0), self.limit, sacrifice=True)
        with store.transaction():
            for block in self.blocks:
                store.append(block, journal=True)
            store.record(self.entries)
            if due:
                store.fold()
                store.save_checkpoint(learner.save(store.identity))
            for key, value in state.items():
                store.set(key, value)
            if self.dropped:
                store.add("lost_rows", self.dropped)
            lost = max(0, store.get("lost_rows", 0) - self.reported)
            if lost or self.rebuilt:
                store.set("lost_at", time)
            if lost:
                detail = f"{lost} rows that were not uploaded were lost for lack of room"
                store.record([Entry(time, time, "", "loss", detail=detail)])
                log.warning("%s", detail)
        self.blocks, self.entries, self.dropped = [], [], 0
        self.reported += lost
        self.journal_steps = 0 if due else steps
        learner.changed = self.rebuilt = False
        space.keep_ballast(store)
