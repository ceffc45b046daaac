"""The settings file. Its defaults are those of the commented example, config/odin-agent.toml."""

import argparse
import importlib
import os
from pathlib import Path
from typing import Any, NamedTuple

import tomli

from agent.core import DETECTORS, LEVELS, MAX_READING, METHODS, Options
from agent.errors import UserError
from agent.settings import links
from agent.settings.sensors import Sensor, real_device, sensors_and_ports
from agent.settings.table import Table
from firmware_bridge.port import PortSpec

SETTINGS_FILE = "odin-agent.toml"
EXAMPLE = Path(importlib.import_module("agent.config").__path__[0], SETTINGS_FILE)
SERVICE_DIR = Path("/var/lib/odin-agent")
LARGEST_FILE = 1_000_000
TABLES = ("learner", "upstream", "mqtt", "receiver", "sensor")


class Settings(NamedTuple):
    step: int
    commit_interval: int
    store_limit: int  # bytes
    options: Options  # with the levels' breakpoints
    sensors: dict[str, Sensor]  # by name
    ports: tuple[PortSpec, ...]
    upstream: links.Upstream | None = None
    mqtt: links.Mqtt | None = None

    @property
    def listening(self) -> bool:
        """Whether sensors that are not listed can be heard."""
        return any(not spec.name for spec in self.ports) or bool(self.mqtt and self.mqtt.subscribe)

    def devices(self) -> dict[str, str]:
        """Every port that is named, those of ignored sensors too, by its real device."""
        named = [spec.device for spec in self.ports] + [sensor.port for sensor in self.sensors.values()]
        return {real_device(device): device for device in named if device}

    def senders(self) -> dict[str, Sensor]:
        """The sensors by what their readings may be labelled with: an id or, before that, a name."""
        return {sensor.id: sensor for sensor in self.sensors.values() if sensor.id} | self.sensors


def default_directory() -> Path:
    """$ODIN_AGENT_DIR; else here or the service's folder, whichever has settings; else the user's own."""
    if named := os.environ.get("ODIN_AGENT_DIR"):
        return Path(named)
    for directory in (Path.cwd(), SERVICE_DIR):
        if os.path.exists(directory / SETTINGS_FILE):  # noqa: PTH110 (Path.exists raises if it may not look)
            return directory
    if os.geteuid() == 0 or SERVICE_DIR.exists():
        return SERVICE_DIR
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "odin-agent"


def _folder(text: str) -> Path:
    if os.path.lexists(text) and not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    return Path(text)


def add_dir_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dir",
        type=_folder,
        default=default_directory(),
        help="the folder of the settings and the store (default: %(default)s)",
    )


def load(directory: Path, required: bool = True) -> Settings:
    """The settings in `directory`. Unless `required`, a missing file means the defaults."""
    path = directory / SETTINGS_FILE
    if path.exists():
        return load_file(path)
    if required:
        raise UserError(f"there is no {SETTINGS_FILE} in {directory}: run `odin-agent init`, or check --dir")
    return parse("")


def load_file(path: Path) -> Settings:
    with path.open("rb") as file:
        data = file.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise UserError(f"{path} is over {LARGEST_FILE:,} bytes, too large for a settings file")
    try:
        return parse(data.decode("utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text: save it again with that encoding") from None


def parse(text: str, origin: str = SETTINGS_FILE) -> Settings:
    defaults = tomli.loads(EXAMPLE.read_text("utf-8"))
    try:
        values = tomli.loads(text)
    except (ValueError, RecursionError) as error:
        number = getattr(error, "lineno", 0)
        line = text.split("\n")[number - 1].strip() if number else ""
        raise UserError(f"{origin} is not valid TOML: {error}" + f": {line!r:.80}" * bool(line)) from None
    table = Table(defaults | values, f"{origin}: ", [*defaults, *TABLES])
    step = table.whole("step", 1, 86400)
    if 86400 % step:
        table.refuse("step", "a number of seconds that divides a day, such as 60, 120 or 300")
    return Settings(
        step,
        table.whole("commit_interval", 1, 3600),
        table.whole("store_limit_mb", 1, 1_000_000) * 1_000_000,
        _options(table),
        *sensors_and_ports(table),
        links.upstream(table),
        links.mqtt(table),
    )


def _options(settings: Table) -> Options:
    defaults = Options().as_dict()
    table = settings.table("learner", [name for name in defaults if name != "breakpoints"])
    chosen: dict[str, Any] = dict(table.values, breakpoints=_breakpoints(settings))
    for name in table.values:
        if name in ("method", "detector"):
            chosen[name] = table.choice(name, METHODS if name == "method" else DETECTORS)
        elif isinstance(defaults[name], bool):
            chosen[name] = table.boolean(name, False)
        elif name in Options.LIMITS:
            chosen[name] = table.whole(name, *Options.LIMITS[name])
    try:
        return Options(**chosen)
    except ValueError as error:
        raise UserError(f"{table.where}{error}") from None


def _breakpoints(table: Table) -> tuple[int, ...]:
    levels = table.values["levels"]
    if isinstance(levels, str):
        return tuple(LEVELS[table.choice("levels", LEVELS)])
    highest = MAX_READING // 10
    numbers = isinstance(levels, list) and all(
        type(x) in (int, float) and 0.1 <= x <= highest for x in levels
    )
    tenths = [round(start * 10) for start in levels] if numbers else []
    if len(tenths) != 5 or tenths != sorted(set(tenths)):
        table.refuse("levels", f"one of {', '.join(LEVELS)}, or five rising numbers from 0.1 to {highest}")
    return tuple(tenths)
