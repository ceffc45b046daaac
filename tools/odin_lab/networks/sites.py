"""Where the sensors stand."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from agent.errors import UserError
from agent.files import headings
from agent.files.model import Array
from odin_lab.sheet import read_sheet

EARTH = 6_371_000  # metres

Sites = Mapping[str, tuple[float, float]]  # latitude and longitude, by sensor


def beside(path: Path) -> Path | None:
    """town.sites.csv, if it lies beside town.csv or town.csv.gz."""
    name = Path(path.name.removesuffix(".gz")).stem
    return found if name and (found := path.with_name(f"{name}.sites.csv")).is_file() else None


def read_sites(path: Path) -> Sites:
    sheet = read_sheet(path)
    names = sheet.columns[sheet.find(*headings.SENSORS, *headings.VAGUE_SENSORS) or 0]
    degrees = []
    for wanted, limit in ((("latitude", "lat"), 90), (("longitude", "lon", "lng", "long"), 360)):
        values = sheet.numbers(sheet.require(*wanted))
        if values is None or (np.abs(values) > limit).any():
            raise UserError(f"{path}: the {wanted[0]} must be in decimal degrees, such as -43.3035")
        degrees.append(values.tolist())
    sites: dict[str, tuple[float, float]] = {}
    for name, line, *place in zip(map(str.strip, names), sheet.lines, *degrees, strict=True):
        if name and np.isfinite(place).all() and sites.setdefault(name, (place[0], place[1])) != tuple(place):
            raise UserError(f"{path}, line {line}: {name!r} has two positions")
    return sites


def match(sites: Sites, names: Sequence[str]) -> Sites:
    """The positions of these sensors, whatever the case in which the list spells them."""
    spelled = {name.casefold(): place for name, place in sites.items()} | dict(sites)
    return {name: place for name in names if (place := spelled.get(name) or spelled.get(name.casefold()))}


def places(sites: Sites, names: Sequence[str]) -> Array:
    """Metres from the Earth's centre, so that distances hold at any latitude and across the date line."""
    north, east = np.radians([sites.get(name, (np.nan, np.nan)) for name in names]).T
    directions = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    metres: Array = EARTH * np.column_stack(directions)
    return metres
