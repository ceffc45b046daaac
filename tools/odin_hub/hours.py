"""Final rows, packed by sensor and hour, in a form that both numpy and plain SQL can read.

An hour is one 12-byte record for each step of its grid. A record is a little-endian string of bits that
holds each column plus one, so an empty cell is zero and a step without a row is all zeros.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from agent.core import COLUMNS
from agent.output import Array
from agent.store import NO_ROW
from agent.store.block import MODEL, SOURCE, WIDTH
from agent.store.query import Sheet

HOUR = 3600
RECORD = np.dtype([("bits", "<u8"), ("model", "<u4")])
# Each column's first bit and width. The views in the migrations read the same places.
FIELDS = {
    "pm25": (0, 18),
    "low": (18, 18),
    "high": (36, 18),
    "level": (54, 3),
    "source": (57, 2),
    "flag": (59, 5),
}


def pack(sheet: Sheet) -> Iterator[tuple[int, int, list[bytes]]]:
    """For each hour of the sheet: its start, its step, and each sensor's records (none without rows)."""
    cells = sheet.results.transpose(2, 1, 0)
    records = np.zeros(cells.shape[1:], RECORD)
    for name, (first, bits) in FIELDS.items():
        field = np.minimum(cells[COLUMNS.index(name)] + 1, (1 << bits) - 1).astype("<u8")
        records["bits"] |= field << np.uint64(first)
    records["model"] = cells[MODEL].astype(np.int64) + 1
    present = cells[SOURCE] != NO_ROW
    records[~present] = 0
    opaque = records.view(f"V{RECORD.itemsize}")  # copied faster than a structure
    hours, offsets = np.divmod(sheet.times, HOUR)
    firsts = np.flatnonzero(np.diff(hours, prepend=hours[0] - 1)).tolist()
    steps = np.gcd(np.gcd.reduceat(offsets, firsts), HOUR).tolist()
    filled = np.logical_or.reduceat(present, firsts, axis=1).T.tolist()
    for first, last, step, has_rows in zip(firsts, [*firsts[1:], len(hours)], steps, filled, strict=True):
        slots = offsets[first:last] // step
        grid = np.zeros((len(records), slots[-1] + 1), opaque.dtype)
        grid[:, slots] = opaque[:, first:last]
        blobs = [row.tobytes() if wanted else b"" for row, wanted in zip(grid, has_rows, strict=True)]
        yield int(hours[first]) * HOUR, step, blobs


def unpack(hours: Sequence[Sequence[Any]]) -> tuple[Array, Array]:
    """From (start, step, records) of some hours: the rows' times and their results."""
    starts, steps, blobs = zip(*hours, strict=True) if hours else ((), (), ())
    records = np.frombuffer(b"".join(blobs), RECORD)
    counts = np.fromiter(map(len, blobs), np.int64) // RECORD.itemsize
    # A record's time is a line through its position among all records, and each hour has its own line.
    slopes = np.array(steps, np.int64)
    intercepts = np.array(starts, np.int64) - (counts.cumsum() - counts) * slopes
    # In place from here on: for a year of rows, fresh arrays would cost more than the arithmetic.
    times = np.arange(len(records))
    times *= slopes.repeat(counts)
    times += intercepts.repeat(counts)
    columns = np.empty((WIDTH, len(records)), np.int32)
    for name, (first, bits) in FIELDS.items():
        column = columns[COLUMNS.index(name)]
        np.right_shift(records["bits"], np.uint64(first), out=column, casting="unsafe")
        column &= (1 << bits) - 1
    columns[MODEL] = records["model"]
    columns -= 1
    present = columns[SOURCE] != NO_ROW
    if not present.all():
        times, columns = times[present], columns.compress(present, axis=1)
    return times, columns.T
