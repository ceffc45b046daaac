"""The signed envelope around everything that passes between a gateway and a hub."""

import hmac
import struct
from enum import Enum
from typing import NamedTuple

from agent.errors import UserError
from agent.upstream.keys import Key, is_name

MAGIC = b"ODIN"
VERSION = 1
HEAD = struct.Struct("<4sBc4sIB")  # magic, version, kind, key id, length of the body, length of the name
TAG_BYTES = 32
MAX_BYTES = 32 << 20


class Kind(Enum):
    """It is signed too, so a bundle that is echoed back is no receipt."""

    BUNDLE = b"B"
    RECEIPT = b"R"
    REQUEST = b"Q"
    SNAPSHOT = b"S"


class FormatError(UserError):
    """Cut, malformed, or from a later release."""


class DamageError(FormatError):
    """No whole envelope, so of no use to anyone."""


class SignatureError(FormatError):
    """Not signed with this key."""


class TooLargeError(FormatError):
    """Beyond a limit, as sent or once inflated."""


class Sender(NamedTuple):
    """Who an envelope says it is from. Only `unseal` proves it."""

    gateway: str
    key_id: str


def seal(kind: Kind, body: bytes, key: Key) -> bytes:
    name = key.gateway.encode()
    signed = HEAD.pack(MAGIC, VERSION, kind.value, bytes.fromhex(key.id), len(body), len(name)) + name + body
    return signed + hmac.digest(key.secret, signed, "sha256")


def sender(data: bytes, kind: Kind) -> Sender:
    """Check the envelope's shape, and say whose key to try."""
    what = kind.name.lower()
    if len(data) > MAX_BYTES:
        raise TooLargeError(f"the {what} is larger than {MAX_BYTES >> 20} MiB")
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise DamageError(f"this is not a {what}")
    if len(data) < HEAD.size:
        raise DamageError(f"the {what} is cut short: it has {len(data)} bytes")
    _, version, found, key_id, body_size, name_size = HEAD.unpack_from(data)
    if version > VERSION:
        raise FormatError(f"the {what} is from a later release (format {version}): upgrade to read it")
    if found != kind.value or not version:
        raise FormatError(f"this is not a {what}")
    size = HEAD.size + name_size + body_size + TAG_BYTES
    if len(data) != size:
        fault = "is cut short" if len(data) < size else "runs on past its end"
        raise DamageError(f"the {what} {fault}: it has {len(data):,} bytes, not {size:,}")
    if not (name := named_gateway(data)):
        raise FormatError(f"the {what} names no gateway")
    return Sender(name, key_id.hex())


def named_gateway(start: bytes) -> str | None:
    """The name in an envelope, of which the start is enough."""
    if not start.startswith(MAGIC) or len(start) < HEAD.size:
        return None
    name = start[HEAD.size : HEAD.size + start[HEAD.size - 1]].decode(errors="surrogateescape")
    return name if is_name(name) else None


def unseal(data: bytes, kind: Kind, key: Key) -> bytes:
    """The body, if the signature holds."""
    what = kind.name.lower()
    if sender(data, kind) != (key.gateway, key.id):
        raise SignatureError(f"the {what} is signed with another key")
    if not hmac.compare_digest(hmac.digest(key.secret, data[:-TAG_BYTES], "sha256"), data[-TAG_BYTES:]):
        raise SignatureError(f"the {what}'s signature does not hold: it is damaged or forged")
    return data[HEAD.size + len(key.gateway.encode()) : -TAG_BYTES]
