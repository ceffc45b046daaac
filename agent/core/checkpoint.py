"""Checkpoints: a magic word, a version, the state as little-endian numbers and buffers, and a CRC-32.

Each part of the learner lists its state once, in a `transfer` method that serves both directions:

    self.count = io.number(self.count, 0, limit)
    io.ints(self.sums)

A Writer records the value and hands it back. A Reader checks the recorded one and hands that back; buffers
it fills in place.
"""

from array import array
from binascii import crc32

from agent.core.options import DETECTORS, METHODS, SWITCHES, Options

VERSION = 1
LIMIT = (1 << 30) - 1
ITEM_BYTES = {"B": 1, "H": 2, "i": 4, "d": 8}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    Item = TypeVar("Item", int, float)


class CheckpointError(ValueError):
    """The bytes are not a checkpoint that this release can continue from."""

    newer = False  # true when a later release wrote it


class Transfer:
    """What Writer and Reader share: everything is made of `raw` bytes."""

    def raw(self, data: bytes, size: int) -> bytes:
        raise NotImplementedError

    def buffer(self, code: str, values: "array[Item]") -> None:
        raise NotImplementedError

    def ints(self, values: "array[int]", lowest: int = -LIMIT, highest: int = LIMIT) -> None:
        self.buffer("i", values)

    def number(self, value: int, lowest: int = -LIMIT, highest: int = LIMIT) -> int:
        values = array("i", [value])
        self.ints(values, lowest, highest)
        return values[0]

    def flag(self, value: bool) -> bool:
        return bool(self.number(int(value), 0, 1))

    def text(self, value: str) -> str:
        data = value.encode()
        try:
            return self.raw(data, self.number(len(data), 0)).decode()
        except UnicodeError:
            raise CheckpointError("the checkpoint is damaged: a name is not text") from None

    def require(self, condition: bool) -> None:
        if not condition:
            raise CheckpointError("the checkpoint is damaged: a value is impossible")

    def options(self, options: Options) -> Options:
        values: dict[str, object] = {}
        for name in sorted(Options.LIMITS):
            size = getattr(options, name)
            size = self.number(-1 if size is None else size)
            values[name] = None if size == -1 else size
        values["method"] = METHODS[self.number(METHODS.index(options.method), 0, len(METHODS) - 1)]
        values["detector"] = DETECTORS[self.number(DETECTORS.index(options.detector), 0, len(DETECTORS) - 1)]
        for name in SWITCHES:
            values[name] = self.flag(getattr(options, name))
        values["breakpoints"] = tuple(self.number(point) for point in options.breakpoints)
        try:
            return options.replace(**values)
        except ValueError as error:
            raise CheckpointError(f"the checkpoint is damaged: {error}") from None


class Writer(Transfer):
    def __init__(self, magic: bytes) -> None:
        self.data = bytearray(magic)
        self.number(VERSION)

    def raw(self, data: bytes, size: int) -> bytes:
        self.data.extend(data)
        return data

    def buffer(self, code: str, values: "array[Item]") -> None:
        self.data.extend(bytes(values))

    def finish(self) -> bytes:
        self.data.extend(crc32(self.data).to_bytes(4, "little"))
        return bytes(self.data)


class Reader(Transfer):
    def __init__(self, magic: bytes, data: bytes) -> None:
        self.data = memoryview(data)[:-4]
        self.position = len(magic)
        if len(data) < len(magic) + 8 or data[: len(magic)] != magic:
            raise CheckpointError("this is not a checkpoint of this kind of learner")
        if crc32(self.data).to_bytes(4, "little") != data[-4:]:
            raise CheckpointError("the checkpoint is damaged: its checksum is wrong")
        version = self.number(0, 1)
        if version > VERSION:
            error = CheckpointError(f"the checkpoint has format {version}, from a later release: upgrade")
            error.newer = True
            raise error

    def expect(self, size: int) -> None:
        """Refuse a header that promises more than there is, before memory is set aside for it."""
        if size > len(self.data) - self.position:
            raise CheckpointError("the checkpoint is damaged: it ends too soon")

    def raw(self, data: bytes, size: int) -> bytes:
        self.expect(size)
        self.position += size
        return bytes(self.data[self.position - size : self.position])

    def _array(self, code: str, count: int) -> "array[Any]":
        return array(code, self.raw(b"", count * ITEM_BYTES[code]))

    def buffer(self, code: str, values: "array[Item]") -> None:
        values[:] = self._array(code, len(values))

    def ints(self, values: "array[int]", lowest: int = -LIMIT, highest: int = LIMIT) -> None:
        stored = self._array("i", len(values))
        self.require(lowest <= min(stored) and max(stored) <= highest)
        values[:] = stored

    def finish(self) -> None:
        if self.position != len(self.data):
            raise CheckpointError("the checkpoint is damaged: it is longer than its contents")
