"""The connection to a broker. paho's thread does all the waiting, so a broker cannot hold up the ports."""

import logging
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from agent.credentials import keep_private, tls_context
from agent.errors import UserError
from agent.live.clock import Clock
from agent.mqtt.intake import MOST_WAITING, Intake
from agent.mqtt.topics import Topics
from agent.settings import Settings
from agent.settings.links import Mqtt
from agent.store import Block, Entry
from firmware_bridge.reading import Reading

LONGEST_RETRY = 60
log = logging.getLogger("odin-agent")


class Link:
    def __init__(self, directory: Path, settings: Settings, mqtt: Mqtt, clock: Clock) -> None:
        self.mqtt = mqtt
        self.clock = clock
        self.topics = Topics(mqtt, settings.step)
        self.intake = Intake(mqtt.name, settings.step)
        self.problem: str | None = None
        self.received = 0
        self._discovering = mqtt.publish and bool(mqtt.discovery_prefix)
        self._sensors = settings.senders()
        self._relayed: set[str] = set()  # sensors heard through the broker since the last step
        self._names: tuple[str, ...] | None = None  # the network's, as last described
        self._describe_again = False
        self._described: set[str] = set()  # the discovery topics that the broker retains for us
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_subscribe = self._on_disconnect, self._on_subscribe
        client.on_message = self._on_message
        client.reconnect_delay_set(1, LONGEST_RETRY)
        if mqtt.publish:
            client.will_set(self.topics.status, "offline", retain=True)
        if mqtt.username:
            client.username_pw_set(mqtt.username, _password(directory, mqtt))
        if mqtt.address.tls:
            client.tls_set_context(tls_context(directory, mqtt.address.ca_file))

    def start(self) -> None:
        self.client.connect_async(self.mqtt.address.host, self.mqtt.address.port)
        self.client.loop_start()

    def close(self) -> None:
        """The thread is not waited for: it may be stuck in a name look-up."""
        self.client.on_disconnect = None
        if self.mqtt.publish and self.client.is_connected():
            with suppress(RuntimeError):
                self.client.publish(self.topics.status, "offline", qos=1, retain=True).wait_for_publish(1)
        self.client.disconnect()

    def state(self) -> dict[str, Any]:
        counts = {"readings": self.received, "unreadable": self.intake.unreadable}
        return {"connected": self.client.is_connected(), "problem": self.problem, **counts}

    def readings(self) -> Iterator[Reading]:
        for reading in self.intake.due(self.clock.monotonic()):
            sensor = self._sensors.get(reading.sensor)
            if not (sensor and sensor.port):  # a topic that happens to have a wired sensor's name is not it
                self.received += 1
                if len(self._relayed) < MOST_WAITING:
                    self._relayed.add(sensor.name if sensor else reading.sensor)
                yield reading

    def publish(self, block: Block, _: list[Entry]) -> None:
        """One step's rows. Nothing is queued for a broker that is away: the store has them."""
        relayed, self._relayed = self._relayed, set()
        if not (self.mqtt.publish and self.client.is_connected()):
            return
        if self._names is None and self.mqtt.subscribe:  # this step may hold readings from before a restart
            relayed |= {
                name for name in block.names if not (name in self._sensors and self._sensors[name].port)
            }
        if self._discovering and (self._describe_again or block.names != self._names):
            self._describe(block.names)
        self._names = block.names
        for topic, message in self.topics.results(block, relayed):
            self.client.publish(topic, message)

    def _describe(self, names: tuple[str, ...]) -> None:
        self._describe_again = False
        wanted = self.topics.descriptions(names)
        gone = dict.fromkeys(self._described - wanted.keys(), "")  # sensors since removed or renamed
        for topic, message in (gone | wanted).items():
            self.client.publish(topic, message, retain=True)
        self._described.difference_update(gone)

    def _on_connect(
        self, client: Client, _data: object, _flags: object, reason: ReasonCode, _: object
    ) -> None:
        if reason.is_failure:
            self._report(f"the broker refused the connection: {reason}; check mqtt.username and the password")
            return
        topics = list(self.mqtt.subscribe)
        if self._discovering:
            topics += [f"{self.mqtt.discovery_prefix}/status", f"{self.topics.discovery}/+/config"]
        if topics:  # every time: a broker that was restarted has forgotten them
            client.subscribe([(topic, 0) for topic in topics])
        if self.mqtt.publish:
            client.publish(self.topics.status, "online", retain=True)
        self._describe_again = True
        self._report(None)

    def _on_connect_fail(self, *_: object) -> None:
        cause = sys.exception()  # paho calls this while it handles the error, but does not pass it
        self._report(f"cannot reach {self.mqtt.address.url}: {getattr(cause, 'strerror', None) or cause}")

    def _on_disconnect(self, *_: object) -> None:
        self._report(self.problem or f"the connection to {self.mqtt.address.url} was lost")

    def _on_subscribe(
        self, _client: Client, _data: object, _id: int, reasons: list[ReasonCode], _: object
    ) -> None:
        pairs = zip(self.mqtt.subscribe, reasons, strict=False)
        if refused := [topic for topic, reason in pairs if reason.is_failure]:
            self._report(f"the broker refused the subscription to {', '.join(refused)}")

    def _on_message(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        try:
            topic = message.topic
        except UnicodeDecodeError:
            return
        if self._discovering and topic.startswith(f"{self.topics.discovery}/"):
            if message.retain and len(self._described) < MOST_WAITING:
                self._described.add(topic)
                self._describe_again = True
        elif topic == f"{self.mqtt.discovery_prefix}/status":
            self._describe_again = True  # Home Assistant has started
        elif not message.retain:  # a retained reading may be months old
            self.intake.add(topic, bytes(message.payload), self.clock.monotonic())

    def _report(self, problem: str | None) -> None:
        if problem != self.problem:
            log.warning("MQTT: %s", problem or "connected again")
        self.problem = problem


def _password(directory: Path, mqtt: Mqtt) -> str | None:
    if not mqtt.password_file:
        return None
    path = directory / mqtt.password_file
    try:
        keep_private(path)
        return path.read_text("utf-8-sig").strip("\r\n")
    except (OSError, UnicodeDecodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8 text")
        raise UserError(f"mqtt.password_file {path} cannot be read: {cause}") from None
