"""Batches: numpy and ulab arrays, and plain lists, as flat buffers. Neither library is imported."""

from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _plain(table: "Any") -> "Any":
    return table.to_numpy() if hasattr(table, "to_numpy") else table  # pandas


def _flat_list(table: "Any") -> "list[Any]":
    if hasattr(table, "flatten"):
        return table.flatten().tolist()  # type: ignore[no-any-return]
    rows = list(table)
    # MicroPython's own sequences have no __len__.
    nested = rows and (hasattr(rows[0], "__len__") or isinstance(rows[0], (list, tuple, array)))
    return [value for row in rows for value in row] if nested else rows


def check_width(table: "Any", width: int, what: str) -> None:
    """A transposed or ragged table can have the right number of values. A flat one has no rows to check."""
    if hasattr(table, "shape"):
        widths = set(table.shape[1:])
    else:
        widths = {len(row) for row in table if not (row is None or isinstance(row, (int, float)))}
    if widths - {width}:
        raise ValueError(f"expected rows of {width} {what}, not of {max(widths - {width})}")


def flat_ints(table: "Any") -> "array[int]":
    """Whole numbers, row after row. None and NaN become -1, which is MISSING."""
    table = _plain(table)
    if hasattr(table, "astype") and table.dtype.kind in "iub":  # numpy
        whole = table.astype("i", copy=False)
        if whole is not table and (whole != table).any():
            raise ValueError("a value does not fit in 32 bits")
        return array("i", whole.tobytes())
    try:
        return array(
            "i", [-1 if value is None or value != value else int(value) for value in _flat_list(table)]
        )
    except OverflowError:
        raise ValueError("a value does not fit in 32 bits") from None


def flat_floats(table: "Any") -> "Any":
    """A buffer of doubles, row after row."""
    table = _plain(table)
    if hasattr(table, "astype"):  # numpy; a table that is laid out so already is not copied
        flat = table.astype("d", copy=False).ravel()
        return memoryview(flat if flat.flags.writeable else flat.copy())
    return array("d", [float("nan") if value is None else value for value in _flat_list(table)])
