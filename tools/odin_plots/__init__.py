"""The plots that the hub and the lab share. Each returns a figure for `svg` or `png`."""

from odin_plots.canvas import NARROW, WIDE, canvas, plain, png, svg
from odin_plots.colours import LEVEL_COLOURS, LEVEL_NAMES
from odin_plots.positions import Place, positions_plot
from odin_plots.sensor import sensor_plot
from odin_plots.transitions import transitions_plot

__all__ = [
    "LEVEL_COLOURS",
    "LEVEL_NAMES",
    "NARROW",
    "WIDE",
    "Place",
    "canvas",
    "plain",
    "png",
    "positions_plot",
    "sensor_plot",
    "svg",
    "transitions_plot",
]
