"""A bundle as bytes."""

import json
import zlib
from collections.abc import Sequence
from operator import sub
from typing import Any

from agent.store import Block, Entry
from agent.store.block import VARIES, WIDTH, constant_of
from agent.upstream import limits
from agent.upstream.columns import block_planes
from agent.upstream.envelope import MAX_BYTES, Kind, seal
from agent.upstream.keys import Key
from agent.upstream.messages import COVER, Bundle

OWN_CODE = 160  # a plane of this many bytes repays a Huffman table of its own


def encode(bundle: Bundle, key: Key) -> bytes:
    """Raises TooLargeError rather than make a bundle that a hub would refuse."""
    limits.check_blocks([(len(b.names) * len(b.times), WIDTH + len(b.values)) for b in bundle.blocks])
    limits.check(len(bundle.history), limits.MAX_EVENTS, "events")
    planes: list[bytes] = []
    header: dict[str, Any] = {"blocks": [_block(block, planes) for block in bundle.blocks]}
    if bundle.history:
        header["history"] = _history(bundle.history)
    if status := bundle.status:
        sensors = [
            sensor._replace(
                name=_text(sensor.name),
                last_heard=None if sensor.last_heard is None else status.time - sensor.last_heard,
            )
            for sensor in status.sensors
        ]
        header["status"] = [*status[:-1], list(zip(*sensors, strict=True))]
    if snapshot := bundle.snapshot:
        header["snapshot"] = snapshot.time, snapshot.steps
        planes.append(snapshot.data)
    text = json.dumps(header, separators=(",", ":")).encode() + b"\n"
    limits.check(len(text), limits.MAX_HEADER, "bytes of header")
    limits.check(len(text) + sum(map(len, planes)), limits.MAX_INFLATED, "bytes of contents")
    data = seal(Kind.BUNDLE, COVER.pack(*bundle.cover) + _deflate(text, planes), key)
    limits.check(len(data), MAX_BYTES, "bytes")
    return data


def _block(block: Block, planes: list[bytes]) -> list[Any]:
    values, constants = sorted(block.values), []
    for plane in block_planes(block, values):
        constants.append(constant_of(plane))
        if constants[-1] == VARIES:
            planes.append(plane)
    names = [_text(name) for name in block.names]
    return [block.learner, names, _changes(block.times), _changes(block.seqs), values, constants]


def _history(entries: Sequence[Entry]) -> list[Sequence[Any]]:
    time, since, sensor, kind, model, previous, detail, learner, seq = zip(*entries, strict=True)
    sensors, details = list(map(_text, sensor)), [_text(text, limits.LONGEST_DETAIL) for text in detail]
    reach = list(map(sub, time, since))
    return [_changes(time), reach, sensors, kind, model, previous, details, learner, _changes(seq)]


def _changes(numbers: Sequence[int]) -> list[int]:
    return list(map(sub, numbers, [0, *numbers]))


def _text(text: str, longest: int = limits.LONGEST_NAME) -> str:
    """Spell out what no database can hold, lest one odd name have every bundle refused."""
    text = text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")
    return text if len(text) <= longest else f"{text[: longest - 9]}~{zlib.crc32(text.encode()):08x}"


def _deflate(text: bytes, planes: Sequence[bytes]) -> bytes:
    """One raw deflate stream. Planes are noise and runs, in which searching for matches only costs."""
    words = zlib.compressobj(9, wbits=-15)
    runs = zlib.compressobj(wbits=-15, strategy=zlib.Z_RLE)
    parts = [words.compress(text), words.flush(zlib.Z_SYNC_FLUSH)]
    for plane in planes:
        parts.append(runs.compress(plane))
        if len(plane) >= OWN_CODE:
            parts.append(runs.flush(zlib.Z_BLOCK))
    return b"".join([*parts, runs.flush()])
