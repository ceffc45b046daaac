"""Who may write (gateways, by their keys) and who may read (readers, by their tokens)."""

import hashlib
import secrets
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from agent.errors import UserError
from agent.upstream.envelope import Kind, SignatureError, sender
from agent.upstream.keys import LONGEST_NAME, Key, is_name
from odin_hub.schema import gateways, keys, readers


class Signer(NamedTuple):
    gateway_id: int
    key: Key
    number: int  # later keys have higher numbers


def find_gateway(connection: Connection, name: str) -> int | None:
    return connection.scalar(select(gateways.c.id).where(gateways.c.name == name)) if is_name(name) else None


def gateway_id(connection: Connection, name: str) -> int:
    if (found := find_gateway(connection, name)) is None:
        raise UserError(f"the hub has no gateway {name!r}; `odin-hub list` shows those it has")
    return found


def add_gateway(connection: Connection, key: Key) -> None:
    if find_gateway(connection, key.gateway):
        raise UserError(f"the gateway {key.gateway!r} exists; `odin-hub rotate` gives it a new key")
    connection.execute(insert(gateways).values(name=key.gateway, url=key.url))
    add_key(connection, key)


def add_key(connection: Connection, key: Key) -> None:
    number = gateway_id(connection, key.gateway)
    connection.execute(update(gateways).where(gateways.c.id == number).values(url=key.url))
    connection.execute(insert(keys).values(gateway_id=number, secret=key.secret))


def hub_url(connection: Connection, name: str) -> str:
    """The address in the gateway's latest key file. It outlasts a revocation."""
    own = gateways.c.id == gateway_id(connection, name)
    return str(connection.scalar(select(gateways.c.url).where(own)))


def signers(connection: Connection, name: str) -> list[Signer]:
    """A gateway's valid keys, newest first."""
    rows = connection.execute(
        select(keys).join(gateways).where(gateways.c.name == name).order_by(keys.c.id.desc())
    )
    return [Signer(row.gateway_id, Key(name, row.secret), row.id) for row in rows]


def claimed_signer(connection: Connection, data: bytes, kind: Kind) -> Signer:
    """The key that a message says it is signed with. The signature itself is not checked here."""
    name, key_id = sender(data, kind)
    for signer in signers(connection, name):
        if signer.key.id == key_id:
            return signer
    raise SignatureError(f"the key of {name!r} is revoked, replaced, or from another hub")


def retire_older_keys(connection: Connection, signer: Signer) -> None:
    connection.execute(delete(keys).where(keys.c.gateway_id == signer.gateway_id, keys.c.id < signer.number))


def revoke_gateway(connection: Connection, name: str) -> None:
    connection.execute(delete(keys).where(keys.c.gateway_id == gateway_id(connection, name)))


def reader_names(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(readers.c.name)))


def add_reader(connection: Connection, name: str) -> str:
    """Returns the token. Only its hash is kept."""
    if not is_name(name):
        raise UserError(f"a reader's name is 1 to {LONGEST_NAME} printable characters, not {name!r:.80}")
    if name in reader_names(connection):
        raise UserError(f"the reader {name!r} exists; for a new token, first `odin-hub revoke --reader` it")
    token = secrets.token_hex(20)
    connection.execute(insert(readers).values(name=name, digest=_digest(token)))
    return token


def is_token(connection: Connection, token: str) -> bool:
    return connection.scalar(select(readers.c.name).where(readers.c.digest == _digest(token))) is not None


def revoke_reader(connection: Connection, name: str) -> None:
    if name not in reader_names(connection):
        raise UserError(f"the hub has no reader {name!r}; `odin-hub list` shows those it has")
    connection.execute(delete(readers).where(readers.c.name == name))


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.strip().encode(errors="replace")).digest()
