"""The options that say how to read files, for every command that reads them."""

import argparse
import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from agent.batch.steps import Calibrations
from agent.errors import UserError
from agent.files import ReadOptions
from agent.files.times import ORDERS, parse_times
from agent.files.zones import EPOCH, parse_zone
from agent.grid import DAY

if TYPE_CHECKING:
    from agent.settings import Settings

UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": DAY}


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="sensor files, or folders of them"
    )
    group = parser.add_argument_group("reading the files")
    group.add_argument(
        "--timezone",
        metavar="ZONE",
        help="of times that state none: Pacific/Auckland or UTC+12 (default: UTC)",
    )
    group.add_argument(
        "--date-order", choices=ORDERS, help="of dates such as 01/02/2024 (default: as the file shows)"
    )
    group.add_argument(
        "--start",
        action="append",
        default=[],
        metavar="[SENSOR=]TIME",
        help="when an offline ODIN took its first reading, as in 2024-06-01T09:30; may be repeated",
    )
    group.add_argument(
        "--sensor", type=str.strip, metavar="NAME", help="the sensor's name, where the files hold one sensor"
    )
    for name, what in (
        ("time", "the time; twice for a date and a clock"),
        ("value", "PM2.5; may be repeated"),
    ):
        group.add_argument(
            f"--{name}-column",
            action="append",
            default=[],
            metavar="COLUMN",
            help=f"heading or position of {what}",
        )
    group.add_argument("--sensor-column", metavar="COLUMN", help="heading or position of the sensor's name")


def read_options(args: argparse.Namespace, settings: "Settings | None" = None) -> ReadOptions:
    sensors = settings.sensors.values() if settings else ()
    return ReadOptions(
        timezone=parse_zone(args.timezone) if args.timezone else None,
        date_order=args.date_order,
        starts=dict(_start(text) for text in args.start),
        time_columns=args.time_column,
        sensor_column=args.sensor_column,
        value_columns=args.value_column,
        sensor=args.sensor,
        rename={sensor.id: sensor.name for sensor in sensors if sensor.id},
    )


def calibrations(settings: "Settings | None") -> Calibrations:
    lines = (
        {name: (sensor.slope, sensor.offset) for name, sensor in settings.sensors.items()} if settings else {}
    )
    return {name: line for name, line in lines.items() if line != (1, 0)}


def wanted(names: list[str], settings: "Settings | None") -> list[str]:
    """The names that the settings do not say to ignore."""
    ignored = {name for name, sensor in settings.sensors.items() if sensor.ignore} if settings else set()
    if ignored.issuperset(names):
        raise UserError("the settings say to ignore every sensor in these files")
    return [name for name in names if name not in ignored]


def seconds(text: str) -> int:
    """A step such as 150, 90s, 5min or 1h."""
    match = re.fullmatch(r"(\d{1,6}) ?(s|m|min|h|d|)", text.strip().lower())
    if not match or not 1 <= (step := int(match[1]) * UNITS[match[2]]) <= DAY:
        raise argparse.ArgumentTypeError(f"{text!r} is not a step from 1 s to a day, such as 150, 5min or 1h")
    return step


def _start(text: str) -> tuple[str, datetime]:
    name, _, moment = text.rpartition("=")
    time, valid, zoned, ordered = (column[0] for column in parse_times([moment.replace("\n", " ")]))
    if not valid or ordered:
        raise UserError(f"--start needs a time with the year first, such as 2024-06-01T09:30, not {moment!r}")
    start = EPOCH + timedelta(milliseconds=int(time))
    return name, start.replace(tzinfo=parse_zone("UTC")) if zoned else start
