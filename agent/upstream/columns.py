"""One column of a block as byte planes, which deflate well. `agent.upstream.decode` is the inverse."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import compress

from agent.core import COLUMNS
from agent.store import ABSENT, Block
from agent.store.block import WIDTH

EMPTY = -1
PLANES = 5  # which cells are filled, then the four bytes of each filled one
BASES = {  # a column is written as its distance from the one that it follows closely
    **dict.fromkeys(("low", "high", "raw", "pm1", "pm10", "pm25_cf1", "pm25x"), "pm25"),
    **dict.fromkeys(("pm1_cf1", "pm1x"), "pm1"),
    **dict.fromkeys(("pm10_cf1", "pm10x"), "pm10"),
}

Series = Sequence["array[int]"]  # one array for each sensor


def empty_value(column: str) -> int:
    return EMPTY if column in COLUMNS else ABSENT


def block_planes(block: Block, values: Sequence[str]) -> Iterator[bytes]:
    """PLANES planes for each of COLUMNS and then each of `values`."""
    count, done = len(block.names), dict[str, Series]()
    for place, name in enumerate(COLUMNS):
        done[name] = [block.results[sensor * WIDTH + place :: count * WIDTH] for sensor in range(count)]
        yield from _planes(done[name], done.get(BASES.get(name, "")), EMPTY)
    for name in values:
        done[name] = [block.values[name][sensor::count] for sensor in range(count)]
        yield from _planes(done[name], done.get(BASES.get(name, "")), ABSENT)


def _planes(column: Series, base: Series | None, empty: int) -> list[bytes]:
    masks = [_filled(series, empty) for series in column]
    cells = _keep(column, masks)
    size = len(cells)
    signs = int.from_bytes(b"\0\0\0\x80" * (size // 4), "little")
    numbers = int.from_bytes(cells, "little")
    if base:
        numbers = _subtract(numbers, int.from_bytes(_keep(base, masks), "little"), signs)
    before = (numbers << 32) & ((1 << 8 * size) - 1)
    data = _zigzag(_subtract(numbers, before, signs), signs).to_bytes(size, "little")
    return [b"".join(masks), *(data[position::4] for position in range(4))]


def _filled(series: "array[int]", empty: int) -> bytes:
    data, gap = series.tobytes(), array("i", [empty]).tobytes()
    if gap not in data:
        return b"\1" * len(series)
    if data == gap * len(series):
        return bytes(len(series))
    return bytes(map(empty.__ne__, series))


def _keep(column: Series, masks: Sequence[bytes]) -> bytes:
    pairs = zip(column, masks, strict=True)
    return b"".join(array("i", compress(s, mask)) if 0 in mask else s for s, mask in pairs if 1 in mask)


def _subtract(left: int, right: int, signs: int) -> int:
    """Subtract whole arrays held as long integers, each 32 bits on their own: no borrow passes `signs`."""
    return ((left | signs) - (right ^ (right & signs))) ^ ((left ^ right ^ signs) & signs)


def _zigzag(numbers: int, signs: int) -> int:
    """0, -1, 1, -2 ... become 0, 1, 2, 3 ..., so that a small change leaves the upper bytes zero."""
    negative = numbers & signs
    return ((numbers ^ negative) << 1) ^ ((negative << 1) - (negative >> 31))
