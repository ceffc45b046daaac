"""Columns to lines of CSV or JSON.

No cell is formatted on its own. Each column is looked up in a table of ready-made text, padded with NUL
bytes to one width; the columns are laid side by side and the padding is dropped in a single pass.
"""

import functools
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Lookup = tuple[Array, Array]  # the distinct cells as bytes, and each row's index among them

BLOCK = 4096  # rows laid out at a time: few enough to stay in the processor's cache
COUNTED = 1 << 17  # a table may hold every number below this, which covers all concentrations


class Times(NamedTuple):
    seconds: Array

    def look_up(self, as_json: bool) -> Lookup:
        changes = np.append(True, self.seconds[1:] != self.seconds[:-1])
        stamps = self.seconds[changes].astype("datetime64[s]").astype("S19")
        opening, closing = (b'"', b'Z"') if as_json else (b"", b"Z")
        return np.char.add(np.char.add(opening, stamps), closing), np.cumsum(changes) - 1


class Labels(NamedTuple):
    """Row i holds `names[indices[i]]`. An empty name is an empty cell."""

    indices: Array
    names: Sequence[str]

    def look_up(self, as_json: bool) -> Lookup:
        return _labels(tuple(self.names), as_json), self.indices


class Numbers(NamedTuple):
    values: Array  # integers
    tenths: bool = False
    empty: int = -1  # the value that stands for an empty cell

    def look_up(self, as_json: bool) -> Lookup:
        if self.empty == -1 and (highest := int(self.values.max())) < COUNTED:
            return _counted(1 << highest.bit_length(), self.tenths, as_json), self.values
        distinct, indices = np.unique(self.values, return_inverse=True)
        return _numbers(distinct.tolist(), self.tenths, self.empty, as_json), indices


Columns = Mapping[str, Times | Labels | Numbers]  # by heading, all of one length


def lines(columns: Columns, as_json: bool) -> Iterator[bytearray]:
    """The rows, of which there must be some, a block at a time."""
    lookups = [column.look_up(as_json) for column in columns.values()]
    line, places = bytearray(), []
    for heading, (cells, _) in zip(columns, lookups, strict=True):
        line += b"," if line else b"{" * as_json
        line += f'"{heading}":'.encode() * as_json
        places.append(slice(len(line), len(line) + cells.itemsize))
        line += bytes(cells.itemsize)
    line += b"}\n" if as_json else b"\n"
    rows = len(lookups[0][1])
    for start in range(0, rows, BLOCK):
        text = line * min(BLOCK, rows - start)
        matrix = np.frombuffer(text, np.uint8).reshape(-1, len(line))
        for place, (cells, indices) in zip(places, lookups, strict=True):
            opaque = f"V{cells.itemsize}"  # plain bytes are copied faster than strings
            matrix[:, place].view(opaque)[:, 0] = cells.view(opaque).take(indices[start : start + BLOCK])
        yield text.translate(None, b"\0")


def csv_text(text: str) -> str:
    """A cell that stays one cell of text: quoted if need be, and never a spreadsheet formula."""
    text = text.replace("\0", "\ufffd")
    if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]', text) else text


def iso_times(seconds: Array) -> list[str]:
    return [text + "Z" for text in np.datetime_as_string(seconds.astype("datetime64[s]")).tolist()]


@functools.lru_cache(maxsize=16)
def _labels(names: tuple[str, ...], as_json: bool) -> Array:
    texts = (json.dumps(name or None) if as_json else csv_text(name) for name in names)
    return np.array([text.encode(errors="replace") for text in texts])


@functools.cache
def _counted(size: int, tenths: bool, as_json: bool) -> Array:
    """The cells for 0 to size - 1, then the empty cell, which an index of -1 reaches."""
    return _numbers([*range(size), -1], tenths, -1, as_json)


def _numbers(values: Iterable[int], tenths: bool, empty: int, as_json: bool) -> Array:
    nothing = b"null" if as_json else b""
    return np.array([nothing if x == empty else b"%.1f" % (x / 10) if tenths else b"%d" % x for x in values])
