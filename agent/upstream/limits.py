"""How much one bundle may hold. A gateway splits its work to fit; a hub refuses more."""

from collections.abc import Sequence

from agent.upstream.envelope import TooLargeError

MAX_INFLATED = 64 << 20
MAX_HEADER = 4 << 20
MAX_ROWS = 500_000
MAX_CELLS = 20 * MAX_ROWS  # rows × columns: constant planes take no bytes, so the size alone is no bound
MAX_COLUMNS = 20_000  # of all blocks together
MAX_EVENTS = 20_000
LONGEST_NAME = 500
LONGEST_DETAIL = 2000


def check(size: int, most: int, what: str) -> None:
    if size > most:
        raise TooLargeError(f"the bundle has {size:,} {what}; the limit is {most:,}")


def check_blocks(shapes: Sequence[tuple[int, int]]) -> None:
    """`shapes` are each block's rows and columns."""
    check(sum(rows for rows, _ in shapes), MAX_ROWS, "rows")
    check(sum(rows * columns for rows, columns in shapes), MAX_CELLS, "cells")
    check(sum(columns for _, columns in shapes), MAX_COLUMNS, "columns")
