"""The [upstream] and [mqtt] tables of the settings."""

import ipaddress
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from agent.settings.table import Table

UPSTREAM_KEYS = ("url", "interval", "snapshot_days", "ca_file", "allow_plain")
MQTT_KEYS = (
    *("url", "name", "subscribe", "publish", "prefix", "discovery", "discovery_prefix"),
    *("username", "password_file", "ca_file", "allow_plain"),
)
INTERVAL = 7200
MOST_TOPICS = 1000
TOPIC_FILTER = re.compile(r"((\+|[^/+#]*)/)*(#|\+|[^/+#]*)")


class Address(NamedTuple):
    url: str
    host: str
    port: int
    path: str
    tls: bool
    ca_file: str  # relative to the agent's folder; "" for the system's authorities


class Upstream(NamedTuple):
    address: Address
    interval: int
    snapshot_days: int


class Mqtt(NamedTuple):
    address: Address
    name: str
    subscribe: tuple[str, ...]
    publish: bool
    prefix: str
    discovery_prefix: str  # "" for no discovery
    username: str
    password_file: str


def upstream(settings: Table) -> Upstream | None:
    table = settings.table("upstream", UPSTREAM_KEYS)
    if not table.values:
        return None
    return Upstream(
        _address(table, {"http": 80, "https": 443}, private=True),
        table.whole("interval", 1, 7 * 86400, INTERVAL),
        table.whole("snapshot_days", 1, 365, 7),
    )


def mqtt(settings: Table) -> Mqtt | None:
    table = settings.table("mqtt", MQTT_KEYS)
    if not table.values:
        return None
    password_file = table.text("password_file", "")
    address = _address(table, {"mqtt": 1883, "mqtts": 8883}, private=bool(password_file))
    if address.path:
        table.refuse("url", "the broker's address alone; topics go in `subscribe`")
    discovery = _prefix(table, "discovery_prefix", "homeassistant")
    return Mqtt(
        address,
        table.text("name"),
        _topics(table),
        table.boolean("publish", True),
        _prefix(table, "prefix", "odin"),
        discovery if table.boolean("discovery", True) else "",
        table.text("username", None if password_file else ""),
        password_file,
    )


def _address(table: Table, ports: Mapping[str, int], private: bool) -> Address:
    """`private` says that what is sent must not cross a network in the clear unless the settings allow it."""
    url, (plain, secure) = table.text("url"), ports
    if "@" in url:  # not quoted back: it may hold a password
        table.fail("url", "must not hold a user name or password")
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port or ports[parts.scheme]
        sound = host and parts.scheme in ports and parts.path.isascii() and not re.search(r"[\s?#]", url)
    except (ValueError, KeyError):
        sound = False
    if not sound:
        table.refuse(
            "url", f"an address such as {secure}://example.org or {plain}://127.0.0.1:{ports[plain]}"
        )
    tls = parts.scheme == secure
    if not (table.boolean("allow_plain", False) or tls or not private or _is_loopback(host)):
        remedy = f"use {secure}://, or set allow_plain = true on a network that you trust"
        table.fail("url", f"is not encrypted, and {host} is another machine: {remedy}")
    if "ca_file" in table.values and not tls:
        table.fail("ca_file", f"has no effect unless the url starts with {secure}://")
    return Address(url, host, port, parts.path.rstrip("/"), tls, table.text("ca_file", ""))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _prefix(table: Table, key: str, default: str) -> str:
    prefix = table.text(key, default).rstrip("/")
    if not prefix or set(prefix) & set("+#"):
        table.refuse(key, "the start of a topic, without + or #")
    return prefix


def _topics(table: Table) -> tuple[str, ...]:
    topics = table.values.get("subscribe", [])
    topics = [topics] if isinstance(topics, str) else topics
    if not isinstance(topics, list) or len(topics) > MOST_TOPICS:
        table.refuse("subscribe", f'a list of at most {MOST_TOPICS} topics, such as ["odin/+/+/state"]')
    for topic in topics:
        text = isinstance(topic, str) and 0 < len(topic) <= 200 and topic.isprintable()
        if not (text and TOPIC_FILTER.fullmatch(topic)):
            rule = "+ stands for one whole level, and # for all the rest"
            table.fail("subscribe", f"holds {topic!r:.60}, which is not a topic: {rule}")
    return tuple(topics)
