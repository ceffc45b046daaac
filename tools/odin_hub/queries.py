"""What the pages and the API read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, exists, func, select

from agent.core import SOURCES
from agent.errors import UserError
from agent.output import Array
from agent.store import ROW_FLAGS
from odin_hub import schema
from odin_hub.hours import HOUR, RECORD, unpack
from odin_hub.schema import hours

MOST_ROWS = 3_000_000  # in one series
BATCH = 200  # hours read at a time for a page of rows
PACKED = (hours.c.hour, hours.c.step, hours.c.data)


class Gateway(NamedTuple):
    id: int
    name: str
    last_contact: int | None
    route: str | None
    status_time: int | None
    version: str | None
    step: int | None
    lost_rows: int | None
    revoked: bool


class Row(NamedTuple):
    time: int
    pm25: float | None
    level: int | None
    source: str
    low: float | None
    high: float | None
    model: int | None
    flag: str | None


class Sensor(NamedTuple):
    id: int
    gateway_id: int
    name: str
    health: str | None
    last_heard: int | None
    latitude: float | None
    longitude: float | None
    error_percent: float | None
    coverage_percent: float | None
    gateway: str
    latest: Row | None = None

    @property
    def failing(self) -> bool:
        return self.health not in (None, "ok", "waiting", "warmup")


def gateways(
    connection: Connection, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[Gateway]:
    table = schema.gateways
    revoked = ~exists().where(schema.keys.c.gateway_id == table.c.id)
    found = select(*(table.c[name] for name in Gateway._fields[:-1]), revoked).where(*conditions)
    return list(map(Gateway._make, connection.execute(found.order_by(table.c.id).limit(limit))))


def sensors(
    connection: Connection, now: int, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[Sensor]:
    """Each with its latest row. Rows from a clock that ran far ahead do not count as the latest."""
    table, earlier = schema.sensors, hours.alias()
    newest = select(func.max(earlier.c.hour)).where(
        earlier.c.sensor_id == table.c.id, earlier.c.hour <= now + HOUR
    )
    last_hour = newest.correlate(table).scalar_subquery().label("last_hour")
    listed = select(table, schema.gateways.c.name.label("gateway"), last_hour).join(schema.gateways)
    chosen = listed.where(*conditions).order_by(table.c.id).limit(limit).cte().prefix_with("MATERIALIZED")
    same = (hours.c.sensor_id == chosen.c.id) & (hours.c.hour == chosen.c.last_hour)
    columns = [chosen.c[name] for name in Sensor._fields[:-1]]
    found = connection.execute(select(*columns, *PACKED).outerjoin(hours, same).order_by(chosen.c.id)).all()
    stored = [row for row in found if row.data]
    last_rows = _rows(*unpack([_last_row(*row[-3:]) for row in stored]))
    latest = dict(zip((row.id for row in stored), last_rows, strict=True))
    return [Sensor(*row[:-3], latest.get(row.id)) for row in found]  # type: ignore[call-arg]


def _last_row(hour: int, step: int, data: bytes) -> tuple[int, int, bytes]:
    """The hour's last record that is not empty, as an hour of its own."""
    slot = (len(data.rstrip(b"\0")) - 1) // RECORD.itemsize
    return hour + slot * step, step, data[slot * RECORD.itemsize : (slot + 1) * RECORD.itemsize]


def series(connection: Connection, sensor_id: int, start: int, stop: int) -> tuple[Array, Array]:
    """One sensor's times and results, with `start` <= time < `stop`."""
    within = _within(sensor_id, start, stop)
    size = connection.scalar(select(func.sum(func.length(hours.c.data))).where(*within)) or 0
    if size > MOST_ROWS * RECORD.itemsize:
        raise UserError(f"this period has more than {MOST_ROWS:,} rows: choose a shorter one")
    packed = connection.execute(select(*PACKED).where(*within).order_by(hours.c.hour)).all()
    return _between(packed, start, stop)


def page_of_rows(
    connection: Connection,
    conditions: Sequence[ColumnElement[bool]],
    span: tuple[int, int],
    after: tuple[int, int],
    limit: int,
) -> list[tuple[int, str, str, Row]]:
    """Rows after `after`, in order of (sensor's id, time), each with that id, its gateway and sensor."""
    table = schema.sensors
    any_hour = select(hours.c.hour).where(*_within(table.c.id, *span)).order_by(hours.c.hour).limit(1)
    wanted = select(table.c.id, schema.gateways.c.name, table.c.name).join(schema.gateways)
    wanted = wanted.where(*conditions, table.c.id >= after[0], any_hour.scalar_subquery().is_not(None))
    page: list[tuple[int, str, str, Row]] = []
    for number, gateway, name in connection.execute(wanted.order_by(table.c.id)).all():
        start = max(span[0], after[1] + 1) if number == after[0] else span[0]
        while len(page) < limit:
            batch = select(*PACKED).where(*_within(number, start, span[1])).order_by(hours.c.hour)
            found = connection.execute(batch.limit(BATCH)).all()
            times, results = _between(found, start, span[1])
            room = limit - len(page)
            page += [(number, gateway, name, row) for row in _rows(times[:room], results[:room])]
            if len(found) < BATCH:
                break
            start = found[-1].hour + HOUR
    return page


def _within(sensor_id: int | ColumnElement[int], start: int, stop: int) -> list[ColumnElement[bool]]:
    return [hours.c.sensor_id == sensor_id, hours.c.hour > start - HOUR, hours.c.hour < stop]


def _between(packed: Sequence[Sequence[Any]], start: int, stop: int) -> tuple[Array, Array]:
    times, results = unpack(packed)
    first, last = times.searchsorted((start, stop))
    return times[first:last], results[first:last]


def _rows(times: Array, results: Array) -> list[Row]:
    def filled(values: Array, cells: Array) -> Any:
        return np.where(values < 0, None, cells).tolist()  # type: ignore[call-overload]

    pm25, level, source, low, high, model, flag = results.T
    columns = (
        times.tolist(),
        filled(pm25, pm25 / 10),
        filled(level, level),
        np.array(SOURCES, object)[source].tolist(),
        filled(low, low / 10),
        filled(high, high / 10),
        filled(model, model),
        filled(flag - 1, np.array(ROW_FLAGS, object)[flag]),
    )
    return list(map(Row, *columns))
