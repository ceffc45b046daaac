"""Cutting a store's log into bundles, and taking in their receipts. Both routes use this."""

from typing import NamedTuple

from agent.store import Store, acknowledge, changes
from agent.upstream.encode import encode
from agent.upstream.envelope import TooLargeError
from agent.upstream.keys import Key
from agent.upstream.messages import Bundle, Cover, Health, Snapshot, Status

MOST_STEPS = 10_000


class Packed(NamedTuple):
    data: bytes
    cover: Cover
    steps: int  # steps and events
    rows: int


class Packer:
    def __init__(self, store: Store, key: Key, token: bytes) -> None:
        self.store = store
        self.key = key
        self.token = token
        self.identity = bytes.fromhex(store.identity)
        self.end = store.seq  # what is written later waits for the next time

    def rows(self, after: int, most_rows: int, steps: int = MOST_STEPS) -> Packed:
        """What follows `after`. The last bundle, even an empty one, also says how the sensors are."""
        while True:
            found = changes(self.store, after, steps, most_rows)
            cover = Cover(self.identity, self.token, after, found.upto)
            status = self._status() if found.upto >= self.end else None
            try:
                data = encode(Bundle(cover, found.blocks, found.history, status), self.key)
            except TooLargeError:
                if steps == 1:
                    raise
                steps //= 2
                continue
            used = sum(len(block.times) for block in found.blocks) + len(found.history)
            return Packed(data, cover, used, sum(block.count_rows() for block in found.blocks))

    def snapshot(self, snapshot: Snapshot) -> Packed:
        """The models travel alone, so that a link too poor for them holds up no rows."""
        cover = Cover(self.identity, self.token, self.end, self.end)
        return Packed(encode(Bundle(cover, snapshot=snapshot), self.key), cover, 0, 0)

    def _status(self) -> Status | None:
        if not (state := self.store.get("status")):
            return None
        sensors = [Health(*(sensor[name] for name in Health._fields)) for sensor in state["sensors"]]
        return Status(state["time"], state["version"], state["step"], self.store.get("lost_rows", 0), sensors)


def confirm(store: Store, cover: Cover) -> bool:
    """Let the store free what a hub has signed for. False if that would leave a gap."""
    return acknowledge(store, cover.store.hex(), cover.after, cover.upto)
