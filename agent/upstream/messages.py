"""What a bundle holds, and the three small messages: receipt, request and snapshot."""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple

from agent.store import Block, Entry
from agent.upstream.envelope import TAG_BYTES, FormatError, Kind, seal, unseal
from agent.upstream.keys import Key

BUNDLES_PATH = "/v1/bundles"
RESTORE_PATH = "/v1/restore"
CONTENT_TYPE = "application/octet-stream"
COVER = struct.Struct("<16s8sQQ")
MATURE_STEPS = 1440


class Cover(NamedTuple):
    """The part of a store's log that a bundle carries: `after` < sequence number <= `upto`."""

    store: bytes  # its identity, 16 bytes
    token: bytes  # 8 random bytes that the store remembers, so that a copy of it cannot use the receipt
    after: int
    upto: int


class Health(NamedTuple):
    name: str
    health: str  # "ok", "waiting", "silent", or the flag that sets its readings aside
    last_heard: int | None
    latitude: float | None
    longitude: float | None
    error_percent: float | None
    coverage_percent: float | None


class Status(NamedTuple):
    """The gateway at its last commit."""

    time: int
    version: str
    step: int
    lost_rows: int
    sensors: list[Health]


class Snapshot(NamedTuple):
    """The model repository. To a hub, `data` is opaque."""

    time: int  # of the last step it learned from
    steps: int  # how long it has been learning
    data: bytes


@dataclass
class Bundle:
    cover: Cover
    blocks: list[Block] = field(default_factory=list)
    history: list[Entry] = field(default_factory=list)
    status: Status | None = None
    snapshot: Snapshot | None = None


class Receipt(NamedTuple):
    cover: Cover
    tag: bytes  # the signature of the bundle


class Age(NamedTuple):
    """What a hub keeps beside a gateway's status or snapshot, to know whether another is newer."""

    store: bytes
    upto: int
    time: int
    steps: int = MATURE_STEPS  # a snapshot's

    def replaces(self, kept: "Age") -> bool:
        """Later in one log is newer, whatever the clock said. A blank card displaces no trained models."""
        if self.store == kept.store and (self.upto, self.time) >= (kept.upto, kept.time):
            return True
        return (min(self.steps, MATURE_STEPS), self.time) >= (min(kept.steps, MATURE_STEPS), kept.time)


def read_cover(body: bytes) -> Cover:
    if len(body) >= COVER.size:
        cover = Cover(*COVER.unpack_from(body))
        if cover.after <= cover.upto < 1 << 56:
            return cover
    raise FormatError("the range of sequence numbers is malformed")


def receipt_for(bundle: bytes, key: Key) -> bytes:
    """The hub's answer, once all of the bundle is committed."""
    cover = unseal(bundle, Kind.BUNDLE, key)[: COVER.size]
    return seal(Kind.RECEIPT, cover + bundle[-TAG_BYTES:], key)


def read_receipt(data: bytes, key: Key) -> Receipt:
    body = unseal(data, Kind.RECEIPT, key)
    return Receipt(read_cover(body), body[COVER.size :])
