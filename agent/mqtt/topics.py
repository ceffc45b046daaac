"""What the gateway publishes, and where: results, and their description for Home Assistant."""

import json
import re
import zlib
from collections.abc import Container, Iterable, Iterator

from agent import __version__
from agent.core import SOURCES
from agent.settings.links import Mqtt
from agent.store import Block
from agent.words import iso_time

PM25 = {"device_class": "pm25", "unit_of_measurement": "µg/m³", "state_class": "measurement"}
ENTITIES: dict[str, dict[str, object]] = {
    "pm25": {"name": "PM2.5 measured or inferred", "value_template": "{{ value_json.pm25 }}", **PM25},
    "measured": {
        "name": "PM2.5 measured",
        "value_template": "{{ value_json.pm25 if value_json.source == 'measured' else None }}",
        **PM25,
    },
    "source": {
        "name": "Source",
        "value_template": "{{ value_json.source }}",
        "device_class": "enum",
        "options": SOURCES,
    },
    "level": {"name": "Level", "value_template": "{{ value_json.level }}", "state_class": "measurement"},
}


def word(name: str) -> str:
    """A name as one level of a topic, in the characters that Home Assistant allows."""
    plain = re.sub(r"[^A-Za-z0-9-]+", "-", name)
    return name if plain == name else f"{plain.strip('-')}-{zlib.crc32(name.encode(errors='replace')):08x}"


class Topics:
    def __init__(self, settings: Mqtt, step: int) -> None:
        self.gateway = settings.name
        self.step = step
        self.node = f"odin_{word(settings.name)}"
        self.root = f"{settings.prefix}/{word(settings.name)}"
        self.status = f"{self.root}/status"
        self.discovery = f"{settings.discovery_prefix}/sensor/{self.node}"

    def state(self, sensor: str) -> str:
        return f"{self.root}/{word(sensor)}/state"

    def results(self, block: Block, relayed: Container[str]) -> Iterator[tuple[str, str]]:
        """A topic and a message for each row of a block of one step."""
        time = iso_time(block.times[0])
        for name, row in block.rows().items():
            message = {"time": time, "sensor": name, **row.cells(), "gateway": self.gateway}
            yield self.state(name), json.dumps(message | {"relayed": name in relayed})

    def descriptions(self, sensors: Iterable[str]) -> dict[str, str]:
        """Home Assistant's discovery messages by topic: a device for each sensor."""
        messages = {}
        for name in sensors:
            device = f"{self.node}_{word(name)}"
            shared = {
                "state_topic": self.state(name),
                "availability_topic": self.status,
                "expire_after": max(3 * self.step, 60),
                "device": {"identifiers": [device], "name": name},
                "origin": {"name": "odin-agent", "sw_version": __version__},
            }
            for entity, fields in ENTITIES.items():
                config = {"unique_id": f"{device}_{entity}", **fields, **shared}
                if entity == "pm25":
                    config["json_attributes_topic"] = self.state(name)
                messages[f"{self.discovery}/{word(name)}_{entity}/config"] = json.dumps(config)
        return messages
