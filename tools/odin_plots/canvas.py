"""Figures sized in CSS pixels, and their SVG and PNG forms. Safe to use from several threads."""

import io
import threading
import warnings
from typing import Any
from xml.etree import ElementTree

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from odin_plots.colours import MUTED, RULE

WIDE, NARROW = 960, 340  # a desktop's column, and a phone's
DPI = 72  # so that a point, a pixel and an SVG unit are the same
FONT = 12
SVG = "{http://www.w3.org/2000/svg}"
XLINK = "{http://www.w3.org/1999/xlink}href"

_drawing = threading.Lock()  # matplotlib's settings and Python's warning filters are global


def canvas(width: int, height: int) -> Figure:
    return Figure(figsize=(width / DPI, height / DPI), dpi=DPI)


def panel(figure: Figure, left: float, bottom: float, right: float, top: float) -> Axes:
    """Plain axes with these margins, in pixels. Fixed margins spare matplotlib a second drawing."""
    width, height = figure.get_size_inches() * DPI
    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height)
    axes = figure.add_axes(box)
    axes.tick_params(length=0, labelsize=FONT, labelcolor=MUTED, pad=5)
    axes.set_axisbelow(True)
    for spine in axes.spines.values():
        spine.set(visible=False, color=RULE)
    return axes


def notice(width: int, text: str) -> Figure:
    """What stands in for a plot with nothing to show."""
    figure = canvas(width, 80)
    figure.text(0.5, 0.5, text, ha="center", va="center", size=FONT + 2, color=MUTED)
    return figure


def plain(text: str, longest: int = 40) -> str:
    """A user's text as a label: one short line that matplotlib does not take for mathematics."""
    short = text if len(text) <= longest else text[: longest - 1] + "…"
    return "".join(char if char.isprintable() else "\ufffd" for char in short).replace("$", r"\$")


def png(figure: Figure) -> bytes:
    return _save(figure, format="png", dpi=2 * DPI)


def svg(figure: Figure, title: str = "") -> str:
    """An <svg> element for a page or a file. It has no style sheet, so a strict security policy allows it."""
    root = ElementTree.fromstring(_save(figure, format="svg", metadata={"Date": None}))
    for element in list(root.iter()):
        element.tag = element.tag.removeprefix(SVG)
        element[:] = [child for child in element if child.tag not in (SVG + "style", SVG + "metadata")]
        for rule in filter(str.strip, element.attrib.pop("style", "").split(";")):
            name, _, value = rule.partition(":")
            element.set(name.strip(), value.strip())
        if XLINK in element.attrib:
            element.set("href", element.attrib.pop(XLINK))
        if element.tag == "g":  # groups are numbered from 1 in each figure, and would clash in a page
            element.attrib.pop("id", None)
        element.attrib.pop("font-family", None)
    root.attrib |= {side: root.attrib[side].removesuffix("pt") for side in ("width", "height")}
    root.attrib |= {"xmlns": SVG[1:-1], "role": "img", "stroke-linejoin": "round"}
    root.set("font-family", "system-ui, sans-serif")
    if title:
        root.set("aria-label", "".join(filter(str.isprintable, title)))
    return ElementTree.tostring(root, encoding="unicode")


def _save(figure: Figure, **options: Any) -> bytes:
    file = io.BytesIO()
    with _drawing, matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not")  # browsers have more fonts
        figure.savefig(file, **options)
    return file.getvalue()
