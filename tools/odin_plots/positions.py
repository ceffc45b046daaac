"""Where the sensors stand, coloured by level."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from odin_plots import colours
from odin_plots.canvas import FONT, WIDE, canvas, notice, panel, plain

METRES_PER_DEGREE = 111_195
MARGIN = 38
MOST_LABELS = 60
NO_LEVEL = "#c3cad6"


class Place(NamedTuple):
    name: str
    latitude: float
    longitude: float
    level: int | None = None  # grey without one
    inferred: bool = False  # drawn as a diamond


def positions_plot(places: Sequence[Place], width: int = WIDE) -> Figure:
    """North is up, and both directions have the same scale."""
    if not places:
        return notice(width, "No sensor has a position")
    height = min(width, 400)
    figure = canvas(width, height)
    axes = panel(figure, 0, 0, 0, 0)
    axes.set(xlim=(0, width), ylim=(0, height), xticks=[], yticks=[], facecolor="#f4f6f9")
    north = np.array([place.latitude for place in places], float)
    east = (np.array([place.longitude for place in places]) - places[0].longitude + 180) % 360  # date line
    metres = np.column_stack([east * math.cos(math.radians(north.mean())), north]) * METRES_PER_DEGREE
    metres -= (metres.min(axis=0) + metres.max(axis=0)) / 2
    size = np.array([width, height])
    scale = max(*(np.ptp(metres, axis=0) / (size - 2 * MARGIN - (0, 16))), 0.5)  # metres to a pixel
    points = metres / scale + size / 2 + (0, 8)
    looks = [(-1 if place.level is None else place.level, place.inferred) for place in places]
    for level, inferred in sorted(set(looks)):  # where sensors overlap, the worst air is on top
        x, y = points[[look == (level, inferred) for look in looks]].T
        across = (15 if len(places) <= MOST_LABELS else 8) * (0.85 if inferred else 1)
        fill = (*colours.LEVEL_COLOURS, NO_LEVEL)[level]
        axes.plot(x, y, "D" if inferred else "o", ms=across, mfc=fill, mec=colours.INK, mew=1)
    taken: list[Bbox] = []
    for place, (x, y) in zip(places if len(places) <= MOST_LABELS else (), points, strict=False):
        name = plain(place.name, 16)
        half = 3.6 * len(name)
        x = min(max(x, half + 2), width - half - 2)
        box = Bbox.from_extents(x - half, y + 10, x + half, y + 23)
        if not box.count_overlaps(taken):
            taken.append(box)
            axes.text(x, y + 13, name, ha="center", size=FONT, color=colours.INK)
    power = 10 ** math.floor(math.log10(100 * scale))
    bar = max(n * power for n in (1, 2, 5) if n * power <= 100 * scale)
    axes.plot([12, 12 + bar / scale], [14, 14], color=colours.MUTED, lw=2)
    length = f"{bar // 1000} km" if bar >= 1000 else f"{bar} m"
    axes.text(18 + bar / scale, 10, length, size=FONT, color=colours.MUTED)
    axes.text(width - 10, 10, "↑ N", ha="right", size=FONT, color=colours.MUTED)
    return figure
