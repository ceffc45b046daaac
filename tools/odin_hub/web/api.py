"""The JSON API. Every list comes in pages, and `next` is the `cursor` of the following one."""

import argparse
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

import numpy as np
from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.responses import Response
from pydantic import BaseModel, Field
from pydantic_core import to_json
from sqlalchemy import ColumnElement, select

from agent.output import iso_times
from agent.output.selection import moment
from agent.store.database import FOREVER
from agent.words import iso_time
from odin_hub import queries, schema
from odin_hub.web.common import READERS_ONLY, Name, TheHub

TIMES = {"time", "since", "last_contact", "status_time", "last_heard"}
NEXT = "`next` of the page before"

Item = TypeVar("Item")
Limit = Annotated[int, Query(ge=1, le=10_000, description="The most items in a page")]
Cursor = Annotated[str, Query(pattern=r"^[0-9]{1,9}$", description=NEXT)]
RowCursor = Annotated[str, Query(pattern=r"^[0-9]{1,9}_-?[0-9]{1,12}$", description=NEXT)]
Since = Annotated[str | None, Query(description="2026-07-01, 2026-07-01T18:00Z, or 36h for that long ago")]
Until = Annotated[str | None, Query(description="The first time left out")]


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="null on the last page")


class Gateway(BaseModel):
    name: str
    last_contact: datetime | None
    route: Literal["network", "stick"] | None
    status_time: datetime | None = Field(description="When it last described its sensors, by its own clock")
    version: str | None
    step: int | None = Field(description="Seconds")
    lost_rows: int | None = Field(description="Rows that it had to drop before they were uploaded")
    revoked: bool


class Row(BaseModel):
    time: datetime
    pm25: float | None = Field(description="µg/m³")
    level: int | None = Field(description="0 to 5")
    source: Literal["measured", "inferred", "none"]
    low: float | None = Field(description="With `high`, the 90% interval of an inferred value")
    high: float | None
    model: int | None = Field(description="The active model, after repairs")
    flag: str | None = Field(description="Why a reading was set aside")


class Result(Row):
    gateway: str
    sensor: str


class Sensor(BaseModel):
    gateway: str
    name: str
    health: str | None = Field(description="ok, waiting, silent, or a flag; null if it is no longer read")
    last_heard: datetime | None
    latitude: float | None
    longitude: float | None
    error_percent: float | None = Field(description="The typical error of its estimates, in self-tests")
    coverage_percent: float | None = Field(description="How often the interval held the truth, in self-tests")
    latest: Row | None


class Event(BaseModel):
    time: datetime
    gateway: str
    since: datetime
    sensor: str | None
    kind: str
    model: int | None
    previous: int | None
    detail: str | None


async def _span(since: Since = None, until: Until = None) -> tuple[int, int]:
    try:
        start, stop = moment(since) if since else -FOREVER, moment(until) if until else FOREVER
    except argparse.ArgumentTypeError as error:
        raise HTTPException(422, str(error)) from None
    if start >= stop:
        raise HTTPException(422, "since must be earlier than until")
    return start, stop


Span = Annotated[tuple[int, int], Depends(_span)]
router = APIRouter(prefix="/api/v1", dependencies=READERS_ONLY, tags=["readers"])


@router.get("/gateways", response_model=Page[Gateway])
def gateways(hub: TheHub, cursor: Cursor = "0", limit: Limit = 1000) -> Response:
    """The gateways, with their last contact."""
    with hub.database.transaction() as connection:
        found = queries.gateways(connection, schema.gateways.c.id > int(cursor), limit=limit + 1)
    return _page([_plain(each._asdict(), Gateway) for each in found], [each.id for each in found], limit)


@router.get("/sensors", response_model=Page[Sensor])
def sensors(hub: TheHub, gateway: Name = None, cursor: Cursor = "0", limit: Limit = 1000) -> Response:
    """The sensors, with their health and their latest row."""
    with hub.database.transaction() as connection:
        found = queries.sensors(
            connection, hub.now, schema.sensors.c.id > int(cursor), *_named(gateway), limit=limit + 1
        )
    items = [
        _plain(each._asdict() | {"latest": each.latest and _plain(each.latest._asdict(), Row)}, Sensor)
        for each in found
    ]
    return _page(items, [each.id for each in found], limit)


@router.get("/results", response_model=Page[Result])
def results(
    hub: TheHub,
    span: Span,
    gateway: Name = None,
    sensor: Name = None,
    cursor: RowCursor = "0_0",
    limit: Limit = 1000,
) -> Response:
    """Measured and inferred rows with repairs applied: sensor after sensor, each in time order."""
    number, time = map(int, cursor.split("_"))
    with hub.database.transaction() as connection:
        found = queries.page_of_rows(connection, _named(gateway, sensor), span, (number, time), limit + 1)
    times = iso_times(np.array([row.time for *_, row in found], np.int64))
    columns = ("time", "gateway", "sensor", *queries.Row._fields[1:])
    items = [
        dict(zip(columns, (text, owner, name, *row[1:]), strict=True))
        for text, (_, owner, name, row) in zip(times, found, strict=True)
    ]
    return _page(items, [f"{number}_{row.time}" for number, *_, row in found], limit)


@router.get("/history", response_model=Page[Event])
def history(
    hub: TheHub,
    span: Span,
    gateway: Name = None,
    sensor: Name = None,
    cursor: Cursor = "0",
    limit: Limit = 1000,
) -> Response:
    """Drifts, switches, repairs and other events, in the order that they reached the hub."""
    events = schema.events.c
    conditions = [events.id > int(cursor), events.time >= span[0], events.time < span[1], *_named(gateway)]
    if sensor is not None:
        conditions.append(events.sensor == sensor)
    listed = select(schema.events, schema.gateways.c.name.label("gateway")).join(schema.gateways)
    wanted = listed.where(*conditions).order_by(events.id).limit(limit + 1)
    with hub.database.transaction() as connection:
        found = connection.execute(wanted).mappings().all()
    items = [
        _plain({name: None if value in ("", -1) else value for name, value in each.items()}, Event)
        for each in found
    ]
    return _page(items, [each["id"] for each in found], limit)


def _named(gateway: str | None, sensor: str | None = None) -> list[ColumnElement[bool]]:
    pairs = (schema.gateways.c.name, gateway), (schema.sensors.c.name, sensor)
    return [column == name for column, name in pairs if name is not None]


def _plain(fields: dict[str, Any], model: type[BaseModel]) -> dict[str, Any]:
    """The model's fields, ready for JSON. The models only describe the answers: nothing is validated."""
    plain = {name: fields[name] for name in model.model_fields}
    return plain | {name: iso_time(plain[name]) for name in TIMES if plain.get(name) is not None}


def _page(items: Sequence[dict[str, Any]], cursors: Sequence[object], limit: int) -> Response:
    """`items` has one more than `limit` if there is a further page."""
    following = str(cursors[limit - 1]) if len(items) > limit else None
    return Response(to_json({"items": items[:limit], "next": following}), media_type="application/json")
