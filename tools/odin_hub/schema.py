"""The tables as they are today. Times are seconds since 1970.

`blocks` and `events` are what the gateways sent. `hours` and `ticks` are derived from them.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "1"  # the newest migration
metadata = MetaData()


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _gateway(primary_key: bool = False) -> Column[int]:
    return Column("gateway_id", Integer, ForeignKey("gateways.id"), nullable=False, primary_key=primary_key)


def _required(kind: Any, *names: str, primary_key: bool = False) -> list[Column[Any]]:
    return [
        Column(name, kind, nullable=False, primary_key=primary_key, autoincrement=False) for name in names
    ]


gateways = Table(
    "gateways",
    metadata,
    _id(),
    Column("name", Text, nullable=False, unique=True),
    Column("url", Text, nullable=False),  # of the hub, as this gateway's key files give it
    Column("last_contact", BigInteger),
    Column("route", Text),
    Column("status_age", JSON),
    Column("status_time", BigInteger),
    Column("version", Text),
    Column("step", BigInteger),
    Column("lost_rows", BigInteger),
)
keys = Table("gateway_keys", metadata, _id(), _gateway(), *_required(LargeBinary, "secret"))
readers = Table(
    "readers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
)
sensors = Table(
    "sensors",
    metadata,
    _id(),
    _gateway(),
    *_required(Text, "name"),
    Column("health", Text),  # empty if the gateway's latest status does not list the sensor
    Column("last_heard", BigInteger),
    *(Column(name, Double) for name in ("latitude", "longitude", "error_percent", "coverage_percent")),
    Index("sensors_by_name", "gateway_id", "name", unique=True),
)
blocks = Table(
    "blocks",
    metadata,
    _id(),
    _gateway(),
    *_required(BigInteger, "learner", "first_seq", "seq", "start", "stop", "row_count"),
    *_required(LargeBinary, "data"),
    Index("blocks_by_time", "gateway_id", "stop", "start"),
)
events = Table(
    "events",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    _gateway(),
    *_required(BigInteger, "time", "since"),
    *_required(Text, "sensor", "kind"),
    *_required(Integer, "model", "previous"),
    *_required(Text, "detail"),
    *_required(BigInteger, "learner", "seq"),
    Index("events_by_time", "gateway_id", "time"),
    Index("events_by_sensor", "gateway_id", "sensor", "time"),
)
snapshots = Table(
    "snapshots",
    metadata,
    _gateway(primary_key=True),
    *_required(JSON, "age"),
    *_required(LargeBinary, "data"),
)
# No foreign key: checking it would take longer than writing the row.
hours = Table(
    "hours",
    metadata,
    *_required(Integer, "sensor_id", primary_key=True),
    *_required(BigInteger, "hour", primary_key=True),
    *_required(Integer, "step"),
    *_required(LargeBinary, "data"),
    Index("hours_by_time", "hour"),
)
# Every time on the grid of a stored hour. Through it a view's filter on time uses an index.
ticks = Table(
    "ticks",
    metadata,
    *_required(BigInteger, "hour", primary_key=True),
    *_required(Integer, "step", "slot", primary_key=True),
    *_required(BigInteger, "time"),
)
