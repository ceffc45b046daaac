"""The [[sensor]] and [[receiver]] tables of the settings, and the ports that they add up to."""

import json
import os
from collections.abc import Mapping
from typing import NamedTuple

from agent.core import MAX_SENSORS
from agent.settings.table import Table
from firmware_bridge.decoder import PROTOCOLS
from firmware_bridge.links import is_url
from firmware_bridge.odin import check_columns
from firmware_bridge.port import WARMUP_SECONDS, PortSpec

LINE_KEYS = ("baud", "protocol", "columns")
CYCLE_KEYS = ("sleep", "awake")
SENSOR_KEYS = ("name", "port", "id", "latitude", "longitude", "slope", "offset", "ignore")


class Sensor(NamedTuple):
    name: str
    port: str = ""
    id: str = ""
    latitude: float | None = None
    longitude: float | None = None
    slope: float = 1.0
    offset: float = 0.0
    ignore: bool = False

    @property
    def origin(self) -> str:
        """What stays the same when the sensor is renamed."""
        return self.id or self.port or self.name


def sensors_and_ports(settings: Table) -> tuple[dict[str, Sensor], tuple[PortSpec, ...]]:
    sensors: dict[str, Sensor] = {}
    ports: dict[str, PortSpec] = {}  # by real device
    anywhere: dict[str, str] = {}  # ids that any receiver may hear
    for table in settings.tables("receiver", ("port", *LINE_KEYS), MAX_SENSORS):
        spec = _port(table, PortSpec(table.text("port")))
        if ports.setdefault(real_device(spec.device), spec) is not spec:
            table.fail("port", "is the same device as an earlier receiver's")
    for table in settings.tables("sensor", (*SENSOR_KEYS, *LINE_KEYS, *CYCLE_KEYS), MAX_SENSORS):
        sensor = _sensor(table)
        if sensors.setdefault(sensor.name, sensor) is not sensor:
            table.fail("name", f"{sensor.name!r} is already another sensor's")
        if sensor.port:
            device = real_device(sensor.port)
            ports[device] = _join(table, sensor, ports.get(device))
            continue
        for key in table.values.keys() & {*LINE_KEYS, *CYCLE_KEYS}:
            table.fail(key, "needs a `port` in the same entry")
        if sensor.id and anywhere.setdefault(sensor.id, sensor.name) != sensor.name:
            table.fail("id", f"{sensor.id!r} is already another sensor's")
    return sensors, tuple(spec for spec in ports.values() if not (spec.name and sensors[spec.name].ignore))


def sensor_table(entry: Mapping[str, object]) -> str:
    """The text of a [[sensor]] table. JSON's strings and numbers are valid TOML."""
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in entry.items())
    return "\n[[sensor]]\n" + "".join(lines)


def real_device(device: str) -> str:
    return device if is_url(device) else os.path.realpath(device)


def _sensor(table: Table) -> Sensor:
    if type(table.values.get("id")) is int:  # serial numbers are often typed without quotes
        table.values["id"] = str(table.values["id"])
    placed = "latitude" in table.values or "longitude" in table.values
    return Sensor(
        table.text("name"),
        table.text("port", ""),
        table.text("id", ""),
        table.number("latitude", -90, 90) if placed else None,
        table.number("longitude", -180, 180) if placed else None,
        table.number("slope", 0.001, 1000, 1),
        table.number("offset", -1000, 1000, 0),
        table.boolean("ignore", False),
    )


def _port(table: Table, base: PortSpec) -> PortSpec:
    columns = table.values.get("columns", base.columns)
    if "columns" in table.values:
        if not isinstance(columns, dict):
            table.refuse("columns", "a table such as { pm25 = 3 }")
        try:
            check_columns(columns)
        except ValueError as error:
            table.fail("columns:", str(error))
    asleep = table.whole("sleep", 0, 86400, 0)
    awake = table.whole("awake", WARMUP_SECONDS + 1, 86400, 2 * WARMUP_SECONDS)
    return base._replace(
        baud=table.whole("baud", 50, 4_000_000, base.baud),
        protocol=table.choice("protocol", PROTOCOLS, base.protocol),
        columns=columns,
        awake=awake if asleep else 0,
        asleep=asleep,
    )


def _join(table: Table, sensor: Sensor, shared: PortSpec | None) -> PortSpec:
    """The port of `sensor`, which earlier entries may have described as `shared`."""
    if shared is None:
        units = {sensor.id: sensor.name} if sensor.id else {}
        return _port(table, PortSpec(sensor.port, "" if units else sensor.name, units))
    if shared.name or not sensor.id or sensor.id in shared.units:
        remedy = "remove one entry, or give each its own `id` if a receiver hears them both"
        table.fail("port", f"is the same device as {shared.device} in another entry: {remedy}")
    spec = _port(table, shared)
    for key in LINE_KEYS:
        if getattr(spec, key) != getattr(shared, key):
            table.fail(key, "differs from that of the first entry for this port")
    return shared._replace(units={**shared.units, sensor.id: sensor.name})
