"""Bytes as a bundle, for the hub. A signature says who wrote it, not that it is sound: all is checked."""

import json
import zlib
from array import array
from collections.abc import Iterator
from itertools import accumulate
from operator import sub
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent.core import COLUMNS, MAX_SENSORS, SOURCES
from agent.store import NO_ROW, ROW_FLAGS, Block, Entry
from agent.store.block import MEASURED, VARIES
from agent.upstream import limits
from agent.upstream.columns import BASES, PLANES, empty_value
from agent.upstream.envelope import FormatError, Kind, TooLargeError, unseal
from agent.upstream.keys import Key
from agent.upstream.limits import LONGEST_DETAIL, LONGEST_NAME, MAX_INFLATED
from agent.upstream.messages import COVER, Bundle, Cover, Health, Snapshot, Status, read_cover

TIMES = (-62135596800, 253402300799)  # the years 1 to 9999
INT32, INT53 = 2**31 - 1, 2**53 - 1
HIGHEST = {"level": 5, "source": len(SOURCES) - 1, "flag": len(ROW_FLAGS) - 1}


def decode(data: bytes, key: Key) -> Bundle:
    """Raises FormatError, or its kinds SignatureError and TooLargeError. Nothing unsigned is inflated."""
    body = unseal(data, Kind.BUNDLE, key)
    cover = read_cover(body)
    header, planes = _inflate(body[COVER.size :])
    blocks = [_row(block, 6, "a block") for block in _list(header.get("blocks"), "the blocks")]
    limits.check_blocks(list(map(_shape, blocks)))
    bundle = Bundle(cover, [_block(block, cover, planes) for block in blocks])
    if "history" in header:
        bundle.history = _history(header["history"], cover)
    if "status" in header:
        bundle.status = _status(header["status"])
    if "snapshot" in header:
        time, steps = _row(header["snapshot"], 2, "the snapshot")
        _whole([time], *TIMES, "the snapshot's time")
        _whole([steps], 0, INT53, "the snapshot's steps")
        _need(planes.left > 0, "the snapshot")
        bundle.snapshot = Snapshot(time, steps, planes.take(planes.left).tobytes())
    _need(not planes.left, "the length of the contents")
    return bundle


class _Planes:
    def __init__(self, data: bytes, start: int) -> None:
        self.data = np.frombuffer(data, np.uint8, offset=start)
        self.left = len(self.data)

    def take(self, count: int) -> NDArray[np.uint8]:
        _need(count <= self.left, "the length of the contents")
        start, self.left = len(self.data) - self.left, self.left - count
        return self.data[start : start + count]

    def plane(self, constant: int, count: int) -> NDArray[np.uint8]:
        return self.take(count) if constant == VARIES else np.full(count, constant, np.uint8)


def _inflate(packed: bytes) -> tuple[dict[str, Any], _Planes]:
    stream = zlib.decompressobj(-15)
    try:
        data = stream.decompress(packed, MAX_INFLATED + 1)
        if len(data) > MAX_INFLATED:
            raise TooLargeError(f"the bundle inflates to more than {MAX_INFLATED >> 20} MiB")
        _need(stream.eof and not stream.unused_data, "the compressed stream")
        end = data.index(b"\n")
        limits.check(end, limits.MAX_HEADER, "bytes of header")
        header = json.loads(data[:end])
    except (zlib.error, ValueError, RecursionError):
        raise FormatError("the bundle is malformed: its contents cannot be unpacked") from None
    _need(isinstance(header, dict), "the header")
    return header, _Planes(data, end + 1)


def _shape(fields: list[Any]) -> tuple[int, int]:
    _, names, times, _, values, _ = fields
    rows = len(_list(names, "a block's sensors")) * len(_list(times, "a block's times"))
    return rows, len(COLUMNS) + len(_list(values, "a block's values"))


def _block(fields: list[Any], cover: Cover, planes: _Planes) -> Block:
    learner, names, times, seqs, values, constants = fields
    _whole([learner], 0, INT53, "a block's learner")
    _names(names, "a block's sensors")
    _names([*COLUMNS, *values], "a block's values")
    times = _rising(times, *TIMES, "a block's times")
    seqs = _rising(seqs, cover.after + 1, cover.upto, "a block's sequence numbers")
    _need(len(names) > 0 and len(times) == len(seqs) > 0, "a block's shape")
    _whole(_row(constants, PLANES * (len(COLUMNS) + len(values)), "the planes"), VARIES, 255, "the planes")
    columns: dict[str, NDArray[np.int32]] = {}
    remaining = iter(constants)
    for name in (*COLUMNS, *values):
        base = columns.get(BASES.get(name, ""))
        columns[name] = _column(planes, remaining, len(names) * len(times), base, empty_value(name))
    _check_rows(columns)
    by_step = {name: column.reshape(len(names), -1).T for name, column in columns.items()}
    results = array("i", np.stack([by_step[name] for name in COLUMNS], axis=2).tobytes())
    others = {name: array("i", by_step[name].tobytes()) for name in values}
    return Block(learner, tuple(names), array("q", times), results, others, array("q", seqs))


def _column(
    planes: _Planes, constants: Iterator[int], cells: int, base: NDArray[np.int32] | None, empty: int
) -> NDArray[np.int32]:
    filled = planes.plane(next(constants), cells) != 0
    count = int(np.count_nonzero(filled))
    octets = np.stack([planes.plane(next(constants), count) for _ in range(4)], axis=1)
    zigzag = octets.view("<u4").ravel()
    numbers = np.cumsum(((zigzag >> 1) ^ -(zigzag & 1)).view(np.int32), dtype=np.int32)
    if count == cells:
        return numbers if base is None else numbers + base
    column = np.full(cells, empty, np.int32)
    column[filled] = numbers if base is None else numbers + base[filled]
    return column


def _check_rows(columns: dict[str, NDArray[np.int32]]) -> None:
    for name in COLUMNS:
        _need(columns[name].min() >= -1 and columns[name].max() <= HIGHEST.get(name, INT32), f"`{name}`")
    source = columns["source"]
    _need(not ((source != NO_ROW) & (columns["flag"] < 0)).any(), "`flag`")
    _need(not ((source >= MEASURED) & (columns["pm25"] < 0)).any(), "`pm25`")


def _history(value: Any, cover: Cover) -> list[Entry]:
    time, reach, sensor, kind, model, previous, detail, learner, seq = _table(value, 9, "the history")
    limits.check(len(time), limits.MAX_EVENTS, "events")
    time = _sums(time, *TIMES, "an event's time")
    since = list(map(sub, time, _whole(reach, -INT53, INT53, "an event's start")))
    _whole(since, *TIMES, "an event's start")
    _texts(sensor + kind, LONGEST_NAME, "an event's sensor or kind")
    _texts(detail, LONGEST_DETAIL, "an event's detail")
    _whole(model + previous, -1, INT32, "an event's model")
    _whole(learner, 0, INT53, "an event's learner")
    seq = _rising(seq, cover.after + 1, cover.upto, "an event's sequence number")
    return list(map(Entry, time, since, sensor, kind, model, previous, detail, learner, seq))


def _status(value: Any) -> Status:
    time, version, step, lost_rows, sensors = _row(value, 5, "the status")
    _whole([time], *TIMES, "the status's time")
    _texts([version], LONGEST_NAME, "the version")
    _whole([step], 1, 86400, "the step")
    _whole([lost_rows], 0, INT53, "the count of lost rows")
    name, health, age, *numbers = _table([[]] * 7 if sensors == [] else sensors, 7, "the sensors' health")
    _names(name, "the sensors' names")
    _texts(health, LONGEST_NAME, "a sensor's health")
    _whole([x for x in age if x is not None], time - TIMES[1], time - TIMES[0], "a sensor's last reading")
    for column, most in zip(numbers, (90, 180, INT32, 100), strict=True):
        sound = all(x is None or (type(x) in (int, float) and abs(x) <= most) for x in column)
        _need(sound, "a sensor's position or accuracy")
    heard = [None if x is None else time - x for x in age]
    return Status(time, version, step, lost_rows, list(map(Health, name, health, heard, *numbers)))


def _need(sound: object, what: str) -> None:
    if not sound:
        raise FormatError(f"the bundle is malformed: check {what}")


def _list(value: Any, what: str) -> list[Any]:
    _need(isinstance(value, list), what)
    return list(value)


def _row(value: Any, length: int, what: str) -> list[Any]:
    _need(isinstance(value, list) and len(value) == length, what)
    return list(value)


def _table(value: Any, width: int, what: str) -> list[list[Any]]:
    columns = _row(value, width, what)
    return [_row(column, len(_list(columns[0], what)), what) for column in columns]


def _whole(numbers: list[Any], lowest: int, highest: int, what: str) -> list[int]:
    _need(set(map(type, numbers)) <= {int}, what)
    _need(not numbers or (min(numbers) >= lowest and max(numbers) <= highest), what)
    return numbers


def _sums(changes: Any, lowest: int, highest: int, what: str) -> list[int]:
    changes = _whole(_list(changes, what), -(1 << 56), 1 << 56, what)
    return _whole(list(accumulate(changes)), lowest, highest, what)


def _rising(changes: Any, lowest: int, highest: int, what: str) -> list[int]:
    numbers = _sums(changes, lowest, highest, what)
    _need(min(changes[1:], default=1) > 0, what)
    return numbers


def _texts(texts: list[Any], longest: int, what: str) -> None:
    _need(set(map(type, texts)) <= {str} and max(map(len, texts), default=0) <= longest, what)
    joined = "".join(texts)
    _need("\0" not in joined and joined.encode(errors="replace").decode() == joined, what)


def _names(names: list[Any], what: str) -> None:
    _texts(names, LONGEST_NAME, what)
    _need(all(names) and len(set(names)) == len(names) <= MAX_SENSORS, what)
