"""Templates, and the words and plots that pages are made of."""

import re
from collections.abc import Mapping

from fastapi.responses import HTMLResponse, Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from agent.words import duration, iso_time, plural
from odin_plots import LEVEL_NAMES, svg

LONG_AGO = 60 * 86400  # from then on, the date says more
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


def ago(time: int, now: int) -> str:
    if now - time > LONG_AGO:
        return iso_time(time)[:10]
    return f"{duration(now - time)} ago" if now - time >= 120 else "just now"


def clock(seconds: int) -> str:
    return iso_time(seconds)[:16].replace("T", " ")


_templates = Environment(
    loader=PackageLoader("odin_hub.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(ago=ago, clock=clock, health=lambda health: HEALTH.get(health, health))
_templates.filters["code"] = lambda text: Markup(re.sub("`(.*?)`", r"<code>\1</code>", str(escape(text))))
_templates.globals.update(LEVEL_NAMES=LEVEL_NAMES, plural=plural)


def render(
    name: str, status: int = 200, headers: Mapping[str, str] | None = None, /, **values: object
) -> Response:
    return HTMLResponse(_templates.get_template(name).render(values), status, headers)


def picture(figure: Figure) -> Response:
    return Response(svg(figure), media_type="image/svg+xml")
