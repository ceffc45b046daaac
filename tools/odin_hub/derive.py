"""Keeping the `hours` and `ticks` tables true to the log."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from sqlalchemy import Connection, delete, select, text

from agent.store import Block, Entry
from agent.store.query import Sheet, merge
from agent.upstream.envelope import TooLargeError
from odin_hub.database import insert_many
from odin_hub.hours import HOUR, pack
from odin_hub.log import AMENDS, Log
from odin_hub.schema import hours, ticks

MOST_RECORDS = 4_000_000
ADD_TICKS = text("""
    WITH RECURSIVE slots (slot) AS (SELECT 0 UNION ALL SELECT slot + 1 FROM slots WHERE slot + 1 < :slots)
    INSERT INTO ticks (hour, step, slot, time)
    SELECT :hour, :step, slot, CAST(:hour AS bigint) + slot * CAST(:step AS integer) FROM slots WHERE true
    ON CONFLICT DO NOTHING""")


def check_size(blocks: Iterable[Block]) -> None:
    """A few rows at odd seconds of many hours would each take up a whole hour of one-second steps."""
    records = 0
    for block in blocks:
        times = np.asarray(block.times)
        slots = HOUR // int(np.gcd.reduce(times, initial=HOUR))
        records += (1 + int(np.count_nonzero(np.diff(times // HOUR)))) * slots * max(len(block.names), 8)
    if records > MOST_RECORDS:
        raise TooLargeError(f"the bundle is spread over {records:,} steps; the limit is {MOST_RECORDS:,}")


def update(
    log: Log, sensor_ids: Mapping[str, int], blocks: Sequence[Block], entries: Sequence[Entry]
) -> None:
    """Write again every hour that these new blocks and events can change."""
    touched = [(block.times[0], block.times[-1]) for block in blocks]
    touched += [(entry.since, entry.time) for entry in entries if entry.kind in AMENDS]
    grids: set[tuple[int, int]] = set()
    for start, stop in _stretches(touched):
        stale = hours.c.sensor_id.in_(sensor_ids.values()), hours.c.hour >= start, hours.c.hour < stop
        log.connection.execute(delete(hours).where(*stale))
        for sheet in _whole_hours(log.read(start, stop)):
            ids, rows = [sensor_ids[name] for name in sheet.names], []
            for hour, step, blobs in pack(sheet):
                grids.add((hour, step))
                rows += [(sensor, hour, step, blob) for sensor, blob in zip(ids, blobs, strict=True) if blob]
            insert_many(log.connection, hours, rows)
    if grids:
        _add_ticks(log.connection, grids)


def _stretches(touched: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The whole hours that hold these spans, as few stretches as can be."""
    stretches: list[list[int]] = []
    for first, last in sorted(touched):
        start, stop = first // HOUR * HOUR, (last // HOUR + 1) * HOUR
        if stretches and start <= stretches[-1][1]:
            stretches[-1][1] = max(stretches[-1][1], stop)
        elif start < stop:
            stretches.append([start, stop])
    return stretches


def _whole_hours(sheets: Iterable[Sheet]) -> Iterator[Sheet]:
    """The same rows, cut so that no hour lies in two sheets."""
    parts: list[Sheet] = []
    end = 0  # of the hour that `parts` are in
    for sheet in sheets:
        if parts:
            cut = int(sheet.times.searchsorted(end))
            if cut:
                parts.append(sheet.pick(slice(cut)))
            if cut == len(sheet.times):
                continue
            yield merge(parts)
            sheet = sheet.pick(slice(cut, None))
        end = (int(sheet.times[-1]) // HOUR + 1) * HOUR
        if cut := int(sheet.times.searchsorted(end - HOUR)):
            yield sheet.pick(slice(cut))
        parts = [sheet.pick(slice(cut, None))]
    if parts:
        yield merge(parts)


def _add_ticks(connection: Connection, grids: set[tuple[int, int]]) -> None:
    """All gateways share the ticks. Adding them last and in order keeps writers from deadlock."""
    within = ticks.c.hour.between(min(grids)[0], max(grids)[0])
    known = connection.execute(select(ticks.c.hour, ticks.c.step).where(within, ticks.c.slot == 0))
    if missing := sorted(grids - set(map(tuple, known.all()))):
        connection.execute(
            ADD_TICKS, [{"hour": hour, "step": step, "slots": HOUR // step} for hour, step in missing]
        )
