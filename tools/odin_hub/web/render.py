"""Templates, and the words and plots that pages are made of."""

import re
from collections.abc import Mapping

from fastapi.responses import HTMLResponse, Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from odin_hub.queries import iso
from odin_plots import LEVEL_NAMES, svg

UNITS = (("d", 86400, 2), ("h", 3600, 2), ("min", 60, 1))  # each is used from so many of it
HEALTH = {
    "ok": "Working",
    "waiting": "Starting",
    "warmup": "Warming up",
    "silent": "Silent",
    "range": "Out of range",
    "corrupt": "Corrupt readings",
    "stuck": "Stuck",
    "zero": "Reads zero",
    "runaway": "Runaway",
    None: "Not live",
}


def ago(seconds: int) -> str:
    return next(
        (f"{seconds // size:,} {unit} ago" for unit, size, least in UNITS if seconds >= size * least),
        "just now",
    )


def clock(seconds: int) -> str:
    return str(iso(seconds))[:16].replace("T", " ")


_templates = Environment(
    loader=PackageLoader("odin_hub.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(ago=ago, clock=clock, health=lambda health: HEALTH.get(health, health))
_templates.filters["code"] = lambda text: Markup(re.sub("`(.*?)`", r"<code>\1</code>", str(escape(text))))
_templates.globals["LEVEL_NAMES"] = LEVEL_NAMES


def render(
    name: str, status: int = 200, headers: Mapping[str, str] | None = None, /, **values: object
) -> Response:
    return HTMLResponse(_templates.get_template(name).render(values), status, headers)


def picture(figure: Figure) -> Response:
    return Response(svg(figure), media_type="image/svg+xml")
