"""The first tables, and the views that give plain rows."""

from typing import Any

from alembic import op
from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    PrimaryKeyConstraint,
    Text,
)

revision = "1"
down_revision = None

SOURCES = ("none", "measured", "inferred")
FLAGS = ("", "range", "corrupt", "warmup", "stuck", "zero", "runaway", "clock")


def upgrade() -> None:
    _create_tables()
    _create_views(op.get_bind().dialect.name == "postgresql")


def _columns(kind: Any, names: str, nullable: bool = False) -> list[Column[Any]]:
    return [Column(name, kind, nullable=nullable, autoincrement=False) for name in names.split()]


def _owned(name: str, *columns: Column[Any], id_type: Any = Integer) -> None:
    gateway = Column("gateway_id", Integer, ForeignKey("gateways.id"), nullable=False)
    op.create_table(name, Column("id", id_type, primary_key=True), gateway, *columns)


def _create_tables() -> None:
    op.create_table(
        "gateways",
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False, unique=True),
        *_columns(Text, "url"),
        *_columns(BigInteger, "last_contact status_time step lost_rows", nullable=True),
        *_columns(Text, "route version", nullable=True),
        Column("status_age", JSON),
    )
    digest = Column("digest", LargeBinary, nullable=False, unique=True)
    op.create_table("readers", Column("name", Text, primary_key=True), digest)
    _owned("gateway_keys", *_columns(LargeBinary, "secret"))
    _owned(
        "sensors",
        *_columns(Text, "name"),
        Column("health", Text),
        Column("last_heard", BigInteger),
        *_columns(Double, "latitude longitude error_percent coverage_percent", nullable=True),
    )
    _owned(
        "blocks",
        *_columns(BigInteger, "learner first_seq seq start stop row_count"),
        *_columns(LargeBinary, "data"),
    )
    _owned(
        "events",
        *_columns(BigInteger, "time since learner seq"),
        *_columns(Integer, "model previous"),
        *_columns(Text, "sensor kind detail"),
        id_type=BigInteger().with_variant(Integer, "sqlite"),
    )
    gateway = Column("gateway_id", Integer, ForeignKey("gateways.id"), primary_key=True)
    op.create_table("snapshots", gateway, *_columns(JSON, "age"), *_columns(LargeBinary, "data"))
    op.create_table(
        "hours",
        *_columns(BigInteger, "hour"),
        *_columns(Integer, "sensor_id step"),
        *_columns(LargeBinary, "data"),
        PrimaryKeyConstraint("sensor_id", "hour"),
    )
    op.create_table(
        "ticks",
        *_columns(BigInteger, "hour time"),
        *_columns(Integer, "step slot"),
        PrimaryKeyConstraint("hour", "step", "slot"),
    )
    op.create_index("sensors_by_name", "sensors", ["gateway_id", "name"], unique=True)
    op.create_index("blocks_by_time", "blocks", ["gateway_id", "stop", "start"])
    op.create_index("events_by_time", "events", ["gateway_id", "time"])
    op.create_index("events_by_sensor", "events", ["gateway_id", "sensor", "time"])
    op.create_index("hours_by_time", "hours", ["hour"])


def _create_views(postgresql: bool) -> None:
    def moment(seconds: str) -> str:
        return f"to_timestamp({seconds})" if postgresql else seconds

    def byte(place: int) -> str:
        if postgresql:
            return f"CAST(get_byte(h.data, t.slot * 12 + {place}) AS bigint)"
        # SQLite cannot turn a byte into a number, but it can find it among all bytes.
        return f"(instr(x'{bytes(range(1, 256)).hex()}', substr(h.data, t.slot * 12 + {place + 1}, 1)))"

    def cell(first: int, bits: int) -> str:
        places = range(first // 8, (first + bits + 7) // 8)
        number = " + ".join(f"{byte(place)} * {256**power}" for power, place in enumerate(places))
        return f"(nullif((({number}) >> {first % 8}) & {(1 << bits) - 1}, 0) - 1)"

    def tenths(first: int) -> str:
        return f"CAST({cell(first, 18)} AS double precision) / 10"

    def word(number: str, words: tuple[str, ...]) -> str:
        return f"CASE {number} {' '.join(f'WHEN {n} THEN {w!r}' for n, w in enumerate(words) if w)} END"

    op.execute(f"CREATE INDEX ticks_by_time ON ticks ({moment('time')})")
    # CROSS JOIN holds SQLite to this order of tables, which suits every filter. PostgreSQL plans its own.
    op.execute(f"""CREATE VIEW results AS
        SELECT {moment("t.time")} AS time, g.name AS gateway, s.name AS sensor, {tenths(0)} AS pm25,
            {cell(54, 3)} AS level, {word(cell(57, 2), SOURCES)} AS source, {tenths(18)} AS low,
            {tenths(36)} AS high, {cell(64, 32)} AS model, {word(cell(59, 5), FLAGS)} AS flag
        FROM gateways g CROSS JOIN sensors s CROSS JOIN ticks t CROSS JOIN hours h
        WHERE s.gateway_id = g.id AND h.sensor_id = s.id AND h.hour = t.hour AND h.step = t.step
            AND CASE WHEN t.slot * 12 < length(h.data) THEN {byte(7)} > 0 ELSE false END""")
    op.execute(f"""CREATE VIEW history AS
        SELECT {moment("e.time")} AS time, g.name AS gateway, {moment("e.since")} AS since,
            nullif(e.sensor, '') AS sensor, e.kind, nullif(e.model, -1) AS model,
            nullif(e.previous, -1) AS previous, nullif(e.detail, '') AS detail
        FROM gateways g JOIN events e ON e.gateway_id = g.id""")
    op.execute(f"""CREATE VIEW fleet AS
        SELECT g.name AS gateway, {moment("g.last_contact")} AS last_contact, s.name AS sensor, s.health,
            {moment("s.last_heard")} AS last_heard, s.latitude, s.longitude, s.error_percent,
            s.coverage_percent
        FROM gateways g LEFT JOIN sensors s ON s.gateway_id = g.id""")
