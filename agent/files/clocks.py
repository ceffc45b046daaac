"""An ODIN's clock put right, from network time or from the start time that the operator gives.

The clock counts steadily from whatever it showed at power-up, often 2000-01-01, and may start again
after a power cut. Each stretch between such resets needs its own correction.
"""

from itertools import pairwise

import numpy as np

from agent.files.model import DAY, Array, clusters

NO_SYNC = np.iinfo(np.int64).min
SET_SINCE = 1_388_534_400_000  # 2014: a clock or modem that shows an earlier time has not been set
ERA = 365 * DAY  # a clock that jumps this far was set or reset

UNKNOWN, AS_IS, NETWORK, START = range(4)  # how a row's time was found


def correct(clock: Array, value: Array, offset: Array, *, start: int | None) -> tuple[Array, Array]:
    """One unit's rows, in file order. Returns the true times, and how each was found.

    `offset` is network time minus the clock, on the rows that have it, else NO_SYNC.
    """
    time, method = clock.copy(), np.full(len(clock), UNKNOWN, np.int8)
    if (offset != NO_SYNC).any():
        start = None
    stretches = _stretches(clock, value)
    first = next((rows for rows in stretches if len(rows) > 2), stretches[0])  # not a junk first line
    for rows in stretches:
        if len(syncs := rows[offset[rows] != NO_SYNC]):
            time[rows] = _from_network(clock[rows], clock[syncs], offset[syncs])
            method[rows] = NETWORK
        elif start is not None:
            # A clock that was set keeps its error through a step back; one that was reset does not.
            if rows is first or (
                clock[first[0]] >= SET_SINCE and abs(clock[rows[0]] - clock[first[0]]) < ERA
            ):
                time[rows] += start - clock[first].min()
                method[rows] = START
        elif clock[rows[0]] >= SET_SINCE:
            method[rows] = AS_IS
    return time, method


def _stretches(clock: Array, value: Array) -> list[Array]:
    """The rows of each stretch in which the clock ran on, oldest stretch first."""
    rows = np.arange(len(clock), dtype=np.int32)
    forward, back = np.sum(np.diff(clock) > 0), np.sum(np.diff(clock) < 0)
    rows = rows[::-1] if back > forward else rows
    shuffled = min(forward, back) > max(2, len(clock) / 5)
    stretches = []
    for members in [rows[positions] for positions in clusters(clock[rows], ERA)]:
        runs = [members] if shuffled else np.split(members, np.flatnonzero(np.diff(clock[members]) < 0) + 1)
        resets = np.array([_was_reset(clock, value, *pair) for pair in pairwise(runs)], bool)
        stretches += np.split(members, np.cumsum([len(run) for run in runs[:-1]], dtype=int)[resets])
    return sorted(stretches, key=lambda stretch: stretch[0], reverse=bool(back > forward))


def _was_reset(clock: Array, value: Array, before: Array, after: Array) -> bool:
    """Whether a step back covers the same times again with other readings, as a copy does not."""
    again = after[(clock[after] >= clock[before[0]]) & (clock[after] <= clock[before[-1]])]
    twins = before[np.searchsorted(clock[before], clock[again])]
    differ = (clock[twins] != clock[again]) | (np.abs(value[twins] - value[again]) > 0)
    return bool(len(again) >= min(2, len(after)) and differ.mean() > 0.1)


def _from_network(clock: Array, at: Array, offset: Array) -> Array:
    """Shift each time by the offset that was measured nearest to it."""
    order = np.lexsort((offset, at))
    at, offset = at[order], offset[order]
    if len(offset) >= 3:  # the median of three, so that one wrong answer from the network moves nothing
        middle = np.median([offset[:-2], offset[1:-1], offset[2:]], axis=0).astype(np.int64)
        middle = np.pad(middle, 1, "edge")
        offset = np.where(np.abs(offset - middle) > 60_000, middle, offset)
    clock += offset[np.searchsorted((at[:-1] + at[1:]) // 2, clock)]
    return clock
