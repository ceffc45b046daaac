"""Which model followed which, once repairs are applied."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from agent.output import Array
from odin_plots import colours
from odin_plots.canvas import FONT, NARROW, canvas, notice, panel

MOST_MODELS, MOST_ARROWS = 8, 20
BEND = 0.18


def transitions_plot(active: Array, width: int = NARROW) -> Figure:
    """A circle for each model, sized by its share of the rows, and an arrow for each change, counted.

    `active` is one sensor's `model` column.
    """
    active = active[active >= 0]
    firsts = np.flatnonzero(np.diff(active, prepend=-1))
    turns, time = active[firsts].tolist(), Counter[int]()
    for model, rows in zip(turns, np.diff(firsts, append=len(active)).tolist(), strict=True):
        time[model] += rows
    if len(time) < 2:
        return notice(width, "No change of model in this period")
    models = sorted(model for model, _ in time.most_common(MOST_MODELS))
    height = 150 if len(models) == 2 else min(width, 360)
    figure = canvas(width, height)
    axes = panel(figure, 0, 0, 0, 0)
    axes.set(xlim=(0, width), ylim=(0, height), xticks=[], yticks=[])
    angles = math.pi - 2 * math.pi * np.arange(len(models)) / len(models)
    middle = np.array([width, height]) / 2
    ring = middle + np.column_stack([np.cos(angles), np.sin(angles)]) * (middle - 46)
    centres = dict(zip(models, ring, strict=True))
    radii = {model: 19 + 15 * math.sqrt(time[model] / time.total()) for model in models}
    changes = Counter(pair for pair in pairwise(turns) if set(pair) <= set(models))
    for (before, after), count in changes.most_common(MOST_ARROWS):
        (x1, y1), (x2, y2) = centres[before], centres[after]
        arrow = FancyArrowPatch(
            (x1, y1),
            (x2, y2),
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={BEND}",
            shrinkA=radii[before] + 2,
            shrinkB=radii[after] + 2,
            mutation_scale=13,
            lw=0.7 + 2 * count / max(changes.values()),
            color="#8995a3",
        )
        axes.add_artist(arrow)
        x, y = (x1 + x2 + BEND * (y2 - y1)) / 2, (y1 + y2 - BEND * (x2 - x1)) / 2  # the middle of the arc
        backing = {"fc": "white", "lw": 0, "pad": 1.5}
        axes.text(x, y, f"{count}×", ha="center", va="center", size=FONT - 1, c=colours.INK, bbox=backing)
    fills = [colours.model_colour(model) for model in models]
    axes.scatter(ring[:, 0], ring[:, 1], [4 * radii[model] ** 2 for model in models], fills, linewidths=0)
    for model, (x, y) in centres.items():
        size = FONT if model < 10_000 else FONT - 3
        axes.text(x, y + 1, str(model), ha="center", size=size, weight="bold", color=colours.INK)
        axes.text(x, y - 12, f"{time[model] / time.total():.0%}", ha="center", size=FONT - 2, c=colours.INK)
    if len(time) > len(models):
        axes.text(2, 3, f"{len(models)} of {len(time)} models", size=FONT - 1, color=colours.MUTED)
    return figure
