"""The fleet's page: what needs attention, where the sensors are, and each one's latest level."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from odin_hub import queries, schema
from odin_hub.queries import Gateway, Sensor
from odin_hub.web.common import READERS_ONLY, Hub, Name, TheHub
from odin_hub.web.render import ago, picture, render
from odin_plots import NARROW, Place, positions_plot

STALE = 3 * 3600  # a row this old is not current, and a networked gateway this quiet is overdue
MOST_TILES = 300  # with more sensors, each gateway is a line that leads to its own page
MAP_WIDTH = 458

router = APIRouter(dependencies=READERS_ONLY)


@router.get("/")
def fleet(hub: TheHub, gateway: Name = None) -> Response:
    gateways, sensors = _read(hub, gateway)
    members = defaultdict(list)
    for sensor in sensors:
        members[sensor.gateway_id].append(sensor)
    now = hub.now
    *_, highest = max(_current(sensors, now), default=(0, 0, None))
    return render(
        "fleet.html",
        chosen=gateway,
        now=now,
        stale=now - STALE,
        gateways=gateways,
        members=members,
        sensors=sensors,
        failing=[sensor for sensor in sensors if sensor.failing],
        troubles=[(each, trouble) for each in gateways if (trouble := _trouble(each, now))],
        levels={each.id: _levels(members[each.id], now) for each in gateways},
        highest=highest,
        placed=bool(_places(sensors)),
        tiles=gateway is not None or len(sensors) <= MOST_TILES,
    )


@router.get("/positions.svg")
def positions(hub: TheHub, gateway: Name = None, narrow: bool = False) -> Response:
    return picture(positions_plot(_places(_read(hub, gateway)[1]), NARROW if narrow else MAP_WIDTH))


def _read(hub: Hub, gateway: str | None) -> tuple[list[Gateway], list[Sensor]]:
    chosen = [] if gateway is None else [schema.gateways.c.name == gateway]
    with hub.database.transaction() as connection:
        gateways = queries.gateways(connection, *chosen)
        sensors = queries.sensors(connection, hub.now, *chosen)
    if chosen and not gateways:
        raise HTTPException(404, f"the hub has no gateway {gateway!r}")
    gateways.sort(key=lambda each: _natural(each.name))
    return gateways, sorted(sensors, key=lambda each: (each.health is None, _natural(each.name)))


def _natural(name: str) -> str:
    """Sorts site-2 before site-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())


def _trouble(gateway: Gateway, now: int) -> str | None:
    if gateway.revoked:
        return None
    if gateway.last_contact is None:
        return "Never in contact"
    if gateway.route == "network" and now - gateway.last_contact > STALE:
        return f"Last contact {ago(gateway.last_contact, now)}"
    return f"Has lost {gateway.lost_rows:,} rows" if gateway.lost_rows else None


def _current(sensors: Sequence[Sensor], now: int) -> Iterator[tuple[float, int, Sensor]]:
    """The value and level of each sensor that has a current one."""
    for sensor in sensors:
        row = sensor.latest
        if row and row.time >= now - STALE and row.pm25 is not None and row.level is not None:
            yield row.pm25, row.level, sensor


def _levels(sensors: Sequence[Sensor], now: int) -> list[tuple[int, int]]:
    return sorted(Counter(level for _, level, _ in _current(sensors, now)).items())


def _places(sensors: Sequence[Sensor]) -> list[Place]:
    """A sensor whose latest row is much older than the others' is grey."""
    newest = max((sensor.latest.time for sensor in sensors if sensor.latest), default=0)
    places = []
    for sensor in sensors:
        if sensor.health and sensor.latitude is not None and sensor.longitude is not None:
            row = sensor.latest if sensor.latest and sensor.latest.time >= newest - STALE else None
            look = (row.level, row.source == "inferred") if row else (None, False)
            places.append(Place(sensor.name, sensor.latitude, sensor.longitude, *look))
    return places
