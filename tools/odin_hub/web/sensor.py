"""A sensor's page: its values and models over a period, and what happened to it."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from fastapi import APIRouter, Depends, HTTPException, Path, Query
from fastapi.responses import Response
from markupsafe import Markup

from agent.core import SOURCES
from agent.output import Array
from agent.store import Entry
from agent.store.block import MODEL, PM25, SOURCE
from odin_hub import queries, schema
from odin_hub.log import Log
from odin_hub.web.common import READERS_ONLY, TheHub
from odin_hub.web.render import picture, render
from odin_plots import NARROW, WIDE, sensor_plot, svg, transitions_plot

DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
LAST_TIME = 250_000_000_000  # inside the year 9999, where the calendar ends
MOST_EVENTS = 12

router = APIRouter(prefix="/sensors/{number}", dependencies=READERS_ONLY)


class Period(NamedTuple):
    sensor: queries.Sensor
    span: str
    start: int
    stop: int
    times: Array
    results: Array
    events: list[Entry]


def _period(
    hub: TheHub,
    number: Annotated[int, Path(ge=0, lt=2**31)],
    span: Literal["day", "week", "month", "year"] = "week",
    until: Annotated[int | None, Query(gt=-(2**31), lt=LAST_TIME)] = None,
) -> Period:
    """Without `until`, the period ends with the sensor's latest row."""
    with hub.database.transaction() as connection:
        if not (found := queries.sensors(connection, hub.now, schema.sensors.c.id == number)):
            raise HTTPException(404, "the hub has no such sensor")
        sensor, events = found[0], schema.events.c
        if (stop := until) is None:
            stop = max(sensor.latest.time + 1, 0) if sensor.latest else hub.now
        start = stop - DAYS[span] * 86400
        about = events.sensor.in_([sensor.name, ""]), events.time >= start, events.time < stop
        entries = Log(connection, sensor.gateway_id).history(*about)
        return Period(sensor, span, start, stop, *queries.series(connection, number, start, stop), entries)


ThePeriod = Annotated[Period, Depends(_period)]


@router.get("")
def page(hub: TheHub, period: ThePeriod) -> Response:
    counts = np.bincount(period.results[:, SOURCE], minlength=len(SOURCES))
    tenths = period.results[:, PM25]
    values = tenths[tenths >= 0] / 10
    return render(
        "sensor.html",
        **period._asdict(),
        now=hub.now,
        spans=DAYS,
        transitions=Markup(svg(transitions_plot(period.results[:, MODEL]), "Which model followed which")),
        shares=dict(zip(SOURCES, (100 * counts / max(counts.sum(), 1)).tolist(), strict=True)),
        mean_and_peak=(values.mean(), values.max()) if len(values) else None,
        recent=sorted(period.events, key=lambda entry: entry.time)[::-1][:MOST_EVENTS],
    )


@router.get("/values.svg")
def values(period: ThePeriod, narrow: bool = False) -> Response:
    start = int(period.times[0]) if len(period.times) else period.start  # a young sensor fills the width
    width, span = NARROW if narrow else WIDE, (start, period.stop)
    return picture(sensor_plot(period.times, period.results, period.events, width=width, span=span))
