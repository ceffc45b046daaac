"""What the hub does with a gateway's messages, whichever way they came."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from agent.errors import UserError
from agent.upstream.decode import decode
from agent.upstream.envelope import Kind, seal, unseal
from agent.upstream.messages import Age, Bundle, receipt_for
from odin_hub import accounts, derive
from odin_hub.database import Database
from odin_hub.log import Log
from odin_hub.schema import gateways, sensors, snapshots


class NoModelsError(UserError):
    """The gateway has not sent a snapshot."""


class Taken(NamedTuple):
    gateway: str
    rows: int  # that the hub did not have
    events: int
    receipt: bytes


def take_bundle(database: Database, data: bytes, route: str, now: int) -> Taken:
    """Store all of a bundle or none of it. Raises FormatError if it is refused."""
    with database.transaction() as connection:
        signer = accounts.claimed_signer(connection, data, Kind.BUNDLE)
    bundle = decode(data, signer.key)
    derive.check_size(bundle.blocks)
    with database.transaction(write=True) as connection:
        # This locks the gateway's row: its bundles go in one at a time, beside those of other gateways.
        contact = update(gateways).where(gateways.c.id == signer.gateway_id).returning(gateways.c.status_age)
        status_age = connection.execute(contact, {"last_contact": now, "route": route}).scalar_one()
        accounts.retire_older_keys(connection, signer)
        sensor_ids = _sensor_ids(connection, signer.gateway_id, bundle)
        _keep_status(connection, signer.gateway_id, sensor_ids, bundle, status_age)
        _keep_snapshot(connection, signer.gateway_id, bundle)
        log = Log(connection, signer.gateway_id)
        blocks = [part for block in bundle.blocks for part in log.add_block(block)]
        entries = log.add_events(bundle.history)
        derive.update(log, sensor_ids, blocks, entries)
    rows = sum(block.count_rows() for block in blocks)
    return Taken(signer.key.gateway, rows, len(entries), receipt_for(data, signer.key))


def answer_restore(database: Database, request: bytes) -> bytes:
    """The models of the gateway that signed the request, and of no other."""
    with database.transaction() as connection:
        signer = accounts.claimed_signer(connection, request, Kind.REQUEST)
        unseal(request, Kind.REQUEST, signer.key)
        return sealed_models(connection, signer)


def sealed_models(connection: Connection, signer: accounts.Signer) -> bytes:
    data = connection.scalar(select(snapshots.c.data).where(snapshots.c.gateway_id == signer.gateway_id))
    if data is None:
        raise NoModelsError(f"the hub has no models from {signer.key.gateway!r} yet")
    return seal(Kind.SNAPSHOT, data, signer.key)


def _sensor_ids(connection: Connection, gateway_id: int, bundle: Bundle) -> dict[str, int]:
    """Of all the gateway's sensors, with those that the bundle brings."""
    known = select(sensors.c.name, sensors.c.id).where(sensors.c.gateway_id == gateway_id)
    ids = dict(connection.execute(known).all())
    named = {name for block in bundle.blocks for name in block.names}
    named.update(sensor.name for sensor in (bundle.status.sensors if bundle.status else ()))
    if new := sorted(named - ids.keys()):
        rows = [{"gateway_id": gateway_id, "name": name} for name in new]
        ids.update(connection.execute(insert(sensors).returning(sensors.c.name, sensors.c.id), rows).all())
    return ids


def _is_newer(age: Age, kept: Sequence[Any] | None) -> bool:
    return kept is None or age.replaces(Age(bytes.fromhex(kept[0]), *kept[1:]))


def _stored(age: Age) -> list[Any]:
    return [age.store.hex(), *age[1:]]


def _keep_status(
    connection: Connection, gateway_id: int, ids: dict[str, int], bundle: Bundle, kept: Sequence[Any] | None
) -> None:
    """`kept` is the age of the status that the hub has."""
    if not (status := bundle.status):
        return
    age = Age(bundle.cover.store, bundle.cover.upto, status.time)
    if not _is_newer(age, kept):
        return
    own = update(gateways).where(gateways.c.id == gateway_id)
    told = own.values(version=status.version, step=status.step, lost_rows=status.lost_rows)
    connection.execute(told.values(status_time=status.time, status_age=_stored(age)))
    connection.execute(update(sensors).where(sensors.c.gateway_id == gateway_id).values(health=None))
    if rows := [{**health._asdict(), "number": ids[health.name]} for health in status.sensors]:
        connection.execute(update(sensors).where(sensors.c.id == bindparam("number")), rows)


def _keep_snapshot(connection: Connection, gateway_id: int, bundle: Bundle) -> None:
    if not (snapshot := bundle.snapshot):
        return
    age = Age(bundle.cover.store, bundle.cover.upto, snapshot.time, snapshot.steps)
    own = snapshots.c.gateway_id == gateway_id
    if _is_newer(age, connection.scalar(select(snapshots.c.age).where(own))):
        connection.execute(delete(snapshots).where(own))
        row = {"gateway_id": gateway_id, "age": _stored(age), "data": snapshot.data}
        connection.execute(insert(snapshots), row)
