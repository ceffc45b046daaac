"""`odin-agent init`: find the sensors and write the settings."""

import argparse
import json
import os
import shlex
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from agent import settings
from agent.cli import positive
from agent.errors import UserError
from agent.settings.sensors import real_device, sensor_table
from agent.upstream import keys
from firmware_bridge.diagnosis import ROOT
from firmware_bridge.discovery import KERNEL_NAMES, ODIN_WAIT, Heard, find_ports, identify
from firmware_bridge.links import is_url


def add_arguments(parser: argparse.ArgumentParser) -> None:
    settings.add_dir_argument(parser)
    parser.add_argument(
        "--yes", "-y", action="store_true", help="ask nothing; add every sensor that is heard"
    )
    parser.add_argument(
        "--port", action="append", default=[], help="add this device or URL and do not search; repeatable"
    )
    parser.add_argument(
        "--wait",
        type=positive,
        default=ODIN_WAIT,
        metavar="SECONDS",
        help="for a quiet port (default: %(default)s)",
    )
    parser.add_argument(
        "--key-file", type=Path, metavar="FILE", help="install this key from `odin-hub add-gateway`"
    )
    parser.add_argument(
        "--hub", metavar="URL", help="upload to this hub (default: the one that the key names)"
    )


def run(args: argparse.Namespace, root: Path = ROOT) -> int:
    """Settings that exist are only ever added to, so this is also the way to take in a new sensor."""
    path = args.dir / settings.SETTINGS_FILE
    known = settings.load(args.dir, required=False)
    _check_writable(path)
    key = keys.read_key(args.key_file) if args.key_file else None
    upstream = _upstream_table(args.hub, key, known, path)
    devices = _new_devices(args.port or find_ports(root), known, root)
    if devices:
        print(
            f"Listening to {len(devices)} port(s) for up to {args.wait} s. Ctrl-C stops waiting.", flush=True
        )
    else:
        print("Found no new serial port. Plug the sensors in and run this again, or name one with --port.")
    names = set(known.sensors)
    fresh = not path.exists()
    text = settings.EXAMPLE.read_text("utf-8") if fresh else ""
    text += upstream
    for heard in identify(devices, args.wait):
        print(f"{heard.spec.device}: {heard}")
        tables = "".join(
            _tables(heard, names, ask=not args.yes and sys.stdin.isatty(), wanted=bool(args.port))
        )
        if fresh and not tables:
            spare = sensor_table({"name": "spare", "port": heard.spec.device})
            tables = "\n# No sensor was added for this port." + spare.rstrip().replace("\n", "\n# ") + "\n"
        text += tables
    if text:
        _append(path, text)
    if key:
        keys.install_key(args.dir, key)
        print(f"The key of {key.gateway} is installed. Keep any other copy of it safe.")
        if not (upstream or known.upstream):
            print("No hub is set: give --hub URL, or carry the data with `odin-agent bundle`.")
    print(f"{path}: {len(names)} sensor(s), {len(names) - len(known.sensors)} new.")
    where = f"--dir {shlex.quote(str(args.dir.resolve()))}"
    print(f"Next: odin-agent run {where}\n  or: sudo odin-agent install-service {where}")
    return 0


def _upstream_table(url: str | None, key: keys.Key | None, known: settings.Settings, path: Path) -> str:
    if known.upstream:
        if url and url != known.upstream.address.url:
            raise UserError(f"{path} already names a hub: change `url` under [upstream] there")
        return ""
    if not (url := url or (key.url if key else "")):
        return ""
    table = f"\n[upstream]\nurl = {json.dumps(url, ensure_ascii=False)}\n"
    settings.parse(table, f"for {path}")  # refuse it now, not after listening to the ports
    return table


def _check_writable(path: Path) -> None:
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if nearest != path and not nearest.is_dir():
        raise UserError(f"{nearest} is a file; --dir needs a folder")
    if not os.access(nearest, os.W_OK):
        raise UserError(f"cannot write {path}: run this with sudo, or choose another folder with --dir")


def _new_devices(devices: list[str], known: settings.Settings, root: Path) -> list[str]:
    """Each device once, under its most stable name, unless the settings have it under any name."""
    stable = {real_device(device): device for device in find_ports(root)}
    seen = set(known.devices())
    new = []
    for device in devices:
        if (real := real_device(device)) not in seen:
            seen.add(real)
            if Path(device).name.startswith(KERNEL_NAMES):  # any other name was chosen by the user
                device = stable.get(real, device)
            new.append(device if is_url(device) else str(Path(device).absolute()))
    return new


def _tables(heard: Heard, names: set[str], ask: bool, wanted: bool) -> Iterator[str]:
    """A table for each unit heard. A port that said nothing gets one only if the user wants it."""
    device = heard.spec.device
    for unit in sorted(heard.latest) or [device]:
        name = next(name for n in count(1) if (name := f"sensor-{n}") not in names)
        if unit != device and unit not in names:
            name = unit
        if not (heard.latest or wanted):
            name = ""
        if not (name := _ask(unit, name, names) if ask else name):
            continue
        names.add(name)
        entry: dict[str, object] = {"name": name, "port": device}
        if unit != device:
            entry["id"] = unit
        if heard.latest:
            entry |= {"protocol": heard.protocol, "baud": heard.spec.baud}
        yield sensor_table(entry)


def _ask(unit: str, default: str, names: set[str]) -> str:
    while True:
        try:
            name = input(f"  Name for {unit} [{default or 'leave it out'}]: ").strip() or default
        except EOFError:
            return default
        if name not in names and name.isprintable() and len(name) <= 64:
            return name
        print("  Choose a name that no other sensor has, of at most 64 characters.")


def _append(path: Path, text: str) -> None:
    settings.parse((path.read_text("utf-8-sig") if path.exists() else "") + text, str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())  # the next thing that happens to a Pi on the bench is a pulled plug
