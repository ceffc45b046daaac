"""One sensor over time: its values above, its active model below."""

from collections.abc import Sequence
from datetime import UTC
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from agent.core import COLUMNS, LEVELS, MAX_READING, SOURCES
from agent.output import Array
from agent.store import Entry
from odin_plots import colours
from odin_plots.canvas import FONT, WIDE, canvas, notice, panel

DAY = 86400  # matplotlib counts time in days since 1970
LEFT, RIGHT = 40, 14
MARKS = (("drift", "v", 7, colours.DRIFT, 1.3), ("repair", "D", 5.5, colours.REPAIR, 1.85))
TICKS = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
ROUND_TICKS = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M"]


def sensor_plot(
    times: Array,
    results: Array,
    events: Sequence[Entry] = (),
    breakpoints: Sequence[int] = LEVELS["epa2024"],
    width: int = WIDE,
    span: tuple[int, int] | None = None,
) -> Figure:
    """`times` are rising seconds since 1970, and `results` the rows for them: integers, as COLUMNS.

    Each pixel shows the lowest and highest value that falls in it, so any span draws quickly and no peak
    is lost.
    """
    if not len(times):
        return notice(width, "No rows in this period")
    start, stop = span or (int(times[0]), int(times[-1]))
    stop = max(stop, start + 60)
    narrow = width < 600
    figure = canvas(width, 350 if narrow else 400)
    pixels = _Pixels(times, start, stop, width - LEFT - RIGHT)
    columns = dict(zip(COLUMNS, results.T, strict=True))
    values = panel(figure, LEFT, 76, RIGHT, 62 if narrow else 34)
    band = panel(figure, LEFT, 26, RIGHT, figure.bbox.height - 72)
    _draw_values(values, pixels, columns, breakpoints)
    _draw_models(band, pixels, columns["model"])
    _draw_events(band, pixels, [event for event in events if start <= event.time <= stop])
    locator = AutoDateLocator(UTC, minticks=2 if narrow else 4, maxticks=5 if narrow else 11)  # type: ignore[no-untyped-call]
    labels = ConciseDateFormatter(locator, UTC, TICKS, zero_formats=ROUND_TICKS, show_offset=False)  # type: ignore[no-untyped-call]
    band.xaxis.set(major_locator=locator, major_formatter=labels)
    band.tick_params(axis="x", length=4, color=colours.MUTED, pad=3)
    for axes in (values, band):
        axes.set_xlim(start / DAY, stop / DAY)
    figure.legend(
        loc="upper right",
        ncols=3 if narrow else 5,
        frameon=False,
        fontsize=FONT,
        labelcolor=colours.MUTED,
        borderaxespad=0,
        handlelength=1.2,
        handletextpad=0.5,
        columnspacing=1,
    )
    return figure


class _Pixels:
    """Rows grouped by the pixel they fall in."""

    def __init__(self, times: Array, start: int, stop: int, count: int) -> None:
        self.start, self.seconds = start, (stop - start) / count
        self.firsts = np.flatnonzero(np.diff(self.of(times), prepend=-np.inf))
        self.step = float(np.median(np.diff(times))) if len(times) > 1 else 60.0
        self.begin, self.end = times[self.firsts], times[np.append(self.firsts[1:], len(times)) - 1]
        # Positions before which rows are missing for long enough to see.
        self.gaps = 1 + np.flatnonzero(self.begin[1:] - self.end[:-1] > max(1.5 * self.step, self.seconds))

    def of(self, times: Array) -> Array:
        return np.asarray((times - self.start) / self.seconds, np.int64)

    def extremes(self, tenths: Array, wanted: Array) -> tuple[Array, Array]:
        """The lowest and highest wanted value of each pixel, or NaN."""
        values = np.where(wanted & (tenths >= 0), tenths / 10, np.nan)
        return np.fmin.reduceat(values, self.firsts), np.fmax.reduceat(values, self.firsts)

    def broken(self, values: Array) -> Array:
        """With NaN at each gap, which ends a line."""
        return np.insert(values.astype(float), self.gaps, np.nan, axis=0)


def _draw_values(axes: Axes, pixels: _Pixels, columns: dict[str, Array], breakpoints: Sequence[int]) -> None:
    x, top = pixels.broken(pixels.begin / DAY), 10.0
    # Measurements lie on top: a unit that reports at every other step would vanish under its estimates.
    for source, colour, layer in (("measured", colours.MEASURED, 3), ("inferred", colours.INFERRED, 2)):
        wanted = columns["source"] == SOURCES.index(source)
        pairs = pixels.broken(np.column_stack(pixels.extremes(columns["pm25"], wanted)))
        axes.plot(x.repeat(2), pairs.ravel(), color=colour, lw=1.1, zorder=layer, label=source.title())
        known = np.pad(~np.isnan(pairs[:, 1]), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]  # a line cannot show a single point
        axes.plot(x[alone], pairs[alone, 1], ls="", marker="o", ms=2.6, mew=0, color=colour, zorder=layer)
        top = np.fmax.reduce(pairs[:, 1], initial=top)
    inferred = columns["source"] == SOURCES.index("inferred")
    low = pixels.broken(pixels.extremes(columns["low"], inferred)[0])
    high = pixels.broken(pixels.extremes(columns["high"], inferred)[1])
    axes.fill_between(x, low, high, color=colours.INTERVAL, lw=1, label="90% interval")
    # A wide interval must not flatten the rest.
    top = 1.05 * min(np.fmax.reduce(high, initial=top), 1.5 * top)
    edges = np.minimum([0, *_level_edges(columns, breakpoints), top], top)
    strip = [[(1.003, a), (1.003, b), (1.02, b), (1.02, a)] for a, b in pairwise(edges)]
    place = axes.get_yaxis_transform()
    levels = PolyCollection(strip, facecolors=colours.LEVEL_COLOURS, lw=0, transform=place, clip_on=False)
    axes.add_collection(levels, autolim=False)
    axes.set(ylim=(0, top), xticks=[])
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", color=colours.RULE, lw=1)
    _margin_label(axes, "µg/m³", 1, 10)


def _margin_label(axes: Axes, text: str, side: int, rise: int) -> None:
    """In the left margin, `rise` pixels above the bottom (0) or the top (1) of the axes."""
    axes.annotate(
        text, (0, side), (1 - LEFT, rise), "axes fraction", "offset points", size=FONT, c=colours.MUTED
    )


def _level_edges(columns: dict[str, Array], breakpoints: Sequence[int]) -> list[float]:
    """The breakpoints, moved where the rows show that their levels were made with others."""
    pm25, levels = (columns[name][:: 1 + len(columns[name]) // 20_000] for name in ("pm25", "level"))
    edges = []
    for level, tenths in enumerate(breakpoints, 1):
        above = pm25[levels >= level].min(initial=MAX_READING)
        edges.append(min(max(tenths, pm25[levels < level].max(initial=0) + 1), above) / 10)
    return sorted(edges)


def _draw_models(axes: Axes, pixels: _Pixels, models: Array) -> None:
    shown = models[pixels.firsts]
    firsts = np.union1d(np.flatnonzero(np.diff(shown, prepend=-2)), pixels.gaps)
    lasts = np.append(firsts[1:], len(shown)) - 1
    boxes, fills = [], []
    spells = zip(shown[firsts].tolist(), pixels.begin[firsts], pixels.end[lasts], strict=True)
    for model, begin, end in spells:
        if model >= 0:
            left, right = (begin - pixels.step / 2) / DAY, (end + pixels.step / 2) / DAY
            boxes.append([(left, 0), (left, 1), (right, 1), (right, 0)])
            fills.append(colours.model_colour(model))
            if (end - begin) / pixels.seconds > 8 + 7 * len(str(model)):
                middle = (left + right) / 2
                axes.text(middle, 0.45, str(model), ha="center", va="center", size=FONT - 1, c=colours.INK)
    edges = ["white"] if len(boxes) < len(shown) / 10 else fills  # two models may share a colour
    axes.add_collection(PolyCollection(boxes, facecolors=fills, edgecolors=edges, lw=0.6), autolim=False)
    axes.set(ylim=(0, 2.1), yticks=[])
    _margin_label(axes, "Model", 0, 7)


def _draw_events(axes: Axes, pixels: _Pixels, events: Sequence[Entry]) -> None:
    for kind, marker, size, colour, height in MARKS:
        times = np.array([event.time for event in events if event.kind == kind], np.int64)
        x = times[np.unique(pixels.of(times) // 3, return_index=True)[1]] / DAY  # one in three pixels
        y = np.full(len(x), height)
        axes.plot(x, y, marker, ms=size, mew=0, color=colour, label=kind.title(), clip_on=False)
