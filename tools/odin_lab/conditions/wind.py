"""The wind at each step, coloured by the model that was active."""

from collections import Counter

import numpy as np
from matplotlib.colors import hsv_to_rgb, rgb_to_hsv, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from agent.files.model import Array
from odin_lab.conditions.weather import COMPASS, Condition
from odin_plots import canvas, colours, plain
from odin_plots.canvas import FONT

POINTS = 3000
MOST_MODELS = 7
WIDTH, HEIGHT = 600, 460


def wind_plot(sensor: str, models: Array, direction: Condition, speed: Condition) -> Figure:
    """The angle is where the wind comes from, and the distance from the middle is its speed."""
    assert direction.values is not None
    assert speed.values is not None
    rng = np.random.default_rng(0)
    steps = np.flatnonzero((models >= 0) & (direction.levels >= 0) & (speed.levels >= 0))
    common = Counter(models[steps].tolist()).most_common(MOST_MODELS)
    shown = rng.permutation(steps)[:POINTS]  # in random order, so that no model covers the others
    angles, radii = direction.values[shown], speed.values[shown]
    # A record of compass points would fall on a few spokes.
    spacing = np.diff(np.unique(angles)).min(initial=45)
    angles = angles + rng.uniform(-0.45, 0.45, len(shown)) * spacing
    fills = _fills([model for model, _ in common])
    figure = canvas(WIDTH, HEIGHT)
    axes = figure.add_axes((0.05, 0.07, 0.64, 0.8), polar=True, theta_offset=np.pi / 2, theta_direction=-1)
    points = [fills.get(model, to_rgb(colours.RULE)) for model in models[shown].tolist()]
    axes.scatter(np.radians(angles), radii, 11, points, linewidths=0, alpha=0.8, rasterized=True)
    axes.set_xticks(np.radians(range(0, 360, 45)), COMPASS[::2])
    top = max(float(np.quantile(np.append(radii, 0), 0.995)) * 1.05, 0.1)
    axes.set(ylim=(0, top), rlabel_position=112)
    axes.set_yticks([tick for tick in MaxNLocator(5).tick_values(0, top) if 0 < tick < top])
    axes.tick_params(labelsize=FONT, labelcolor=colours.INK, grid_color=colours.RULE)
    axes.spines["polar"].set_color(colours.RULE)
    for model, count in common:
        axes.scatter([], [], 50, [fills[model]], label=f"Model {model}, {count / len(steps):.0%}")
    if rest := len(steps) - sum(count for _, count in common):
        axes.scatter([], [], 50, colours.RULE, label=f"Others, {rest / len(steps):.0%}")
    if common:
        figure.legend(
            loc="center right", frameon=False, fontsize=FONT, labelcolor=colours.INK, handletextpad=0
        )
    title = f"{plain(sensor, 24)}: where the wind comes from. The radius is {plain(speed.name, 24)}."
    figure.text(0.02, 0.96, title, size=FONT, color=colours.MUTED)
    return figure


def _fills(models: list[int]) -> dict[int, tuple[float, ...]]:
    """Each model's colour in the other plots, or the next free one; deeper, since the dots are small."""
    pale: dict[int, str] = {}
    for model in models:
        following = map(colours.model_colour, range(model, model + len(colours.MODELS)))
        pale[model] = next(colour for colour in following if colour not in pale.values())
    deeper = (np.minimum(rgb_to_hsv(to_rgb(colour)) * (1, 2.6, 0.85), 1) for colour in pale.values())
    return {model: tuple(hsv_to_rgb(colour)) for model, colour in zip(pale, deeper, strict=True)}
