"""Reading rows straight from the leaf pages of an SQLite file whose tree is broken.

The layout is that of sqlite.org/fileformat2.html. Pages that were freed may give stale rows.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

PAGE = 4096
TABLE_LEAF = 13
MOST_LOCAL, LEAST_LOCAL = PAGE - 35, (PAGE - 12) * 32 // 255 - 23  # bytes of a row kept in its leaf
INTEGER_BYTES = (0, 1, 2, 3, 4, 6, 8)  # by serial type


def rows(path: Path) -> Iterator[list[Any]]:
    """Every row that can be decoded, of any table, last page first. A NULL is taken to be the row's key."""
    with path.open("rb") as file:
        size = path.stat().st_size
        for offset in reversed(range(PAGE, size - PAGE + 1, PAGE)):
            with suppress(OSError, IndexError):
                page = os.pread(file.fileno(), PAGE, offset)
                for cell in range(int.from_bytes(page[3:5]) if page[0] == TABLE_LEAF else 0):
                    with suppress(OSError, IndexError, ValueError):
                        start = page[8 + 2 * cell] << 8 | page[9 + 2 * cell]
                        yield _record(*_payload(file.fileno(), page, start, size))


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for end in range(position, position + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    raise ValueError("no size or key of ours is this large")


def _payload(fd: int, page: bytes, position: int, most: int) -> tuple[bytes, int]:
    size, position = _varint(page, position)
    key, position = _varint(page, position)
    if size > most:
        raise ValueError("larger than the file")
    local = size if size <= MOST_LOCAL else LEAST_LOCAL + (size - LEAST_LOCAL) % (PAGE - 4)
    local = local if local <= MOST_LOCAL else LEAST_LOCAL
    parts, link = [page[position : position + local]], page[position + local : position + local + 4]
    for _ in range((size - local) // (PAGE - 4) + bool((size - local) % (PAGE - 4))):
        overflow = os.pread(fd, PAGE, (int.from_bytes(link) - 1) * PAGE)
        link = overflow[:4]
        parts.append(overflow[4:])
    return b"".join(parts)[:size], key


def _record(payload: bytes, key: int) -> list[Any]:
    body, position = _varint(payload, 0)
    header_end, values = body, list[Any]()
    while position < header_end:
        kind, position = _varint(payload, position)
        size = (kind - 12) // 2 if kind >= 12 else 0 if kind in (8, 9) else INTEGER_BYTES[kind]
        data, body = payload[body : body + size], body + size
        if kind >= 12:
            values.append(data.decode() if kind % 2 else data)
        else:
            values.append(key if kind == 0 else kind - 8 if kind >= 8 else int.from_bytes(data, signed=True))
    if body != len(payload):
        raise ValueError("the fields do not add up")
    return values
