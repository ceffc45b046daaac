"""`odin-agent listen`: print what one port says."""

import argparse
import contextlib
import json
import selectors
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from agent.cli import positive
from agent.errors import UserError
from agent.words import iso_time
from firmware_bridge.capture import CaptureWriter
from firmware_bridge.decoder import PROTOCOLS
from firmware_bridge.odin import Columns, check_columns
from firmware_bridge.port import PATIENCE, Port, PortSpec
from firmware_bridge.reading import Reading

HINT_AFTER = 5  # seconds without a first reading
SHOWN = {"pm1": "PM1 {:g}", "pm10": "PM10 {:g}", "temperature": "{:g} C", "humidity": "RH {:g}%"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("port", help="a device such as /dev/ttyUSB0, or a pyserial URL")
    parser.add_argument("--json", action="store_true", help="print a JSON object for each reading")
    parser.add_argument("--baud", type=positive, default=9600, help="default: 9600")
    parser.add_argument("--protocol", choices=PROTOCOLS, default="auto", help="default: auto")
    parser.add_argument("--name", help="what to call a sensor that sends no id; default: the port's name")
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="FIELD=COLUMN",
        help="where a field is in lines of your own layout, such as pm25=3 or pm25=Fine; repeatable",
    )
    parser.add_argument("--capture", type=Path, metavar="FILE", help="also save the raw bytes, for replay")
    parser.add_argument("--count", type=positive, metavar="N", help="stop after N readings")


def run(args: argparse.Namespace) -> int:
    spec = PortSpec(args.port, baud=args.baud, protocol=args.protocol, columns=_columns(args.column))
    name = args.name or Path(args.port).name or args.port
    with contextlib.ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        port = Port(spec, selector)
        stack.callback(port.close)
        port.tick(time.monotonic())
        _complain(port, opened=port.is_open)  # before a capture file is left behind
        if args.capture:
            if args.capture.exists():
                raise UserError(f"{args.capture} exists already; choose another name for the capture")
            writer = CaptureWriter(
                stack.enter_context(args.capture.open("x")), name, spec.protocol, spec.columns
            )
            port.tap = lambda data: writer.write(time.time(), data)
        shown = 0
        with contextlib.suppress(KeyboardInterrupt):
            for reading in islice(_readings(port, selector), args.count):
                shown += 1
                sensor = name if reading.sensor == spec.device else reading.sensor
                print((_json if args.json else _text)(reading, sensor), flush=True)
        _note(port, f"{shown} readings, {port.damaged} damaged, {port.received} bytes")
    return 0


def _columns(pairs: list[str]) -> Columns:
    split = (pair.partition("=") for pair in pairs)
    try:
        columns: Columns = {field: int(place) if place.isdecimal() else place for field, _, place in split}
        check_columns(columns)
    except ValueError as error:
        raise UserError(f"--column: {error}") from None
    return columns


def _readings(port: Port, selector: selectors.BaseSelector) -> Iterator[Reading]:
    """Readings without end. Changes in the port's state go to standard error."""
    opened, state = port.is_open, ""
    while True:
        port.tick(time.monotonic())
        if selector.select(0.25) and (readings := port.read(time.monotonic())):
            if state != "reading":
                state = "reading"
                _note(port, f"{port.decoder.protocol} protocol")
            yield from readings
        else:
            opened = opened or port.is_open
            state = _complain(port, opened, state)


def _complain(port: Port, opened: bool, state: str = "") -> str:
    """Report a new problem and return its kind. A port that never opened, or a refused unit, is an error."""
    problem = port.problem(time.monotonic(), PATIENCE if port.readings else HINT_AFTER)
    if problem is None or problem.kind == state:
        return state
    if problem.kind == "refused" or not (opened or problem.kind in ("connecting", "unplugged")):
        raise UserError(f"{port.spec.device}: {problem}")
    _note(port, f"{problem} Still listening" + ("; an ODIN prints once a minute." if port.is_open else "."))
    return problem.kind


def _note(port: Port, text: str) -> None:
    print(f"{port.spec.device}: {text}", file=sys.stderr, flush=True)


def _json(reading: Reading, sensor: str) -> str:
    record = {"time": iso_time(time.time()), "sensor": sensor, "pm25": reading.pm25, **reading.values}
    if reading.time is not None:
        record["unit_time"] = iso_time(reading.time)
    if reading.flag:
        record["flag"] = reading.flag
    return json.dumps(record)


def _text(reading: Reading, sensor: str) -> str:
    pm25 = "missing" if reading.pm25 is None else f"{reading.pm25:g}"
    others = [form.format(reading.values[name]) for name, form in SHOWN.items() if name in reading.values]
    return "  ".join([iso_time(time.time()), sensor, f"PM2.5 {pm25}", *others, reading.flag]).rstrip()
