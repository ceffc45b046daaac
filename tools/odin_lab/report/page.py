"""The report's tables and plots, put into its template."""

from collections.abc import Iterator
from typing import NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from agent import __version__
from agent.core import SOURCES
from agent.files.model import Array
from agent.progress import Progress
from agent.store.history import dated
from odin_lab.conditions.relation import relation_grid
from odin_lab.conditions.study import Study, helps
from odin_lab.conditions.wind import wind_plot
from odin_lab.display import Figures, Grid, cell
from odin_lab.networks.own import faulty
from odin_lab.networks.tables import detail_grids, summary_grid
from odin_lab.record import Record
from odin_lab.report.summary import METHOD_WORDS, duration
from odin_plots import LEVEL_COLOURS, LEVEL_NAMES, Place, positions_plot, sensor_plot, svg, transitions_plot

MOST_SENSORS = 24  # that get plots of their own
MOST_MODELS = 6
MOST_PERIODS = 20
MOST_MEANINGS = 3


class SensorPart(NamedTuple):
    name: str
    plot: Markup
    graph: Markup
    models: Grid


def page(record: Record, evaluation: Figures, found: Study, summary: list[str]) -> str:
    loader = jinja2.PackageLoader("odin_lab", "report")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    comparisons = [summary_grid("The whole record", evaluation)]
    if "sample" in evaluation:
        comparisons.append(summary_grid("A sample, with the slow methods too", evaluation["sample"]))
    wind, used = found.wind(), evaluation.get("sample", evaluation)["methods"]
    return environment.get_template("page.html").render(
        version=__version__,
        record=record,
        evaluation=evaluation,
        step=duration(record.table.step),
        summary=summary,
        comparisons=comparisons,
        methods={method: METHOD_WORDS[method] for method in used},
        details=list(detail_grids(evaluation)),
        sensor_table=_sensor_grid(record, evaluation),
        positions=_positions(record),
        levels=zip(LEVEL_NAMES, LEVEL_COLOURS, strict=True),
        relation=relation_grid("From the active models", found.figures),
        wind=wind and _inline(wind_plot(*wind), "The wind, coloured by the active model"),
        labels=[found.labels_grid(), found.periods_grid(MOST_PERIODS)] if found.periods else [],
        sensors=list(_sensor_parts(record, found)),
    )


def _inline(figure: Figure, title: str) -> Markup:
    return Markup(svg(figure, title))


def _positions(record: Record) -> Markup | None:
    levels = dict(zip(record.table.names, record.replayed.column("level").T, strict=True))
    places = [Place(name, *place, _commonest(levels[name])) for name, place in record.positions.items()]
    return _inline(positions_plot(places), "The sensors' positions") if places else None


def _commonest(levels: Array) -> int | None:
    return int(np.bincount(levels[levels >= 0]).argmax()) if (levels >= 0).any() else None


def _sensor_grid(record: Record, evaluation: Figures) -> Grid:
    method, own = next(iter(evaluation["methods"].items()))
    measured = (record.replayed.column("source") == SOURCES.index("measured")).mean(axis=0)
    broken, rows = faulty(record.replayed).mean(axis=0), []
    for at, name in enumerate(record.table.names):
        scores = own["sensors"].get(name, {})
        shares = (cell(share, ".0%") for share in (measured[at], broken[at], scores.get("accuracy")))
        rows.append([name, *shares, scores.get("kappa"), cell(scores.get("mae"), ".2f")])
    note = "Not scored: a sensor that read above 1,000 µg/m³ for 1% of the time, or had nothing to hide."
    note = note if len(own["sensors"]) < len(rows) else ""
    header = ["Sensor", "Measured", "Faulty", "Right level", "Kappa", "MAE µg/m³"]
    return Grid(f"Each sensor, as estimated by {METHOD_WORDS[method]}", header, rows, note)


def _sensor_parts(record: Record, found: Study) -> Iterator[SensorPart]:
    table, replayed, names = record.table, record.replayed, record.table.names[:MOST_SENSORS]
    start = int(table.times[0])
    with Progress("drawing", len(names)) as bar:
        for at, name in enumerate(names):
            events = [dated(each, start, table.step, 0, 0) for each in replayed.events if each.sensor == name]
            values = sensor_plot(table.times, replayed.results[:, at], events, record.options.breakpoints)
            graph = _inline(transitions_plot(replayed.column("model")[:, at]), "Changes of model")
            yield SensorPart(name, _inline(values, f"PM2.5 at {name}"), graph, _model_grid(found, at))
            bar.advance(1)


def _model_grid(found: Study, sensor: int) -> Grid:
    """The most used models, and the commonest level under each of the conditions that they follow best."""
    models, readings = found.history.models[:, sensor], found.history.readings[:, sensor]
    conditions = sorted(found.conditions, key=lambda condition: not helps(found.figures[condition.name]))
    conditions = conditions[:MOST_MEANINGS]
    ids, counts = np.unique(models[models >= 0], return_counts=True)
    rows = []
    for model in ids[np.argsort(-counts, kind="stable")[:MOST_MODELS]].tolist():
        active = models == model
        measured = readings[active & ~np.isnan(readings)]
        row = [str(model), f"{active.mean():.0%}", f"{np.median(measured):.1f}" if len(measured) else None]
        for condition in conditions:
            levels = condition.levels[active & (condition.levels >= 0)]
            level = _commonest(levels)
            row.append(
                None if level is None else f"{condition.labels[level]} ({np.mean(levels == level):.0%})"
            )
        rows.append(row)
    header = ["Model", "Time", "Median µg/m³", *(condition.name for condition in conditions)]
    return Grid("The commonest conditions under each model", header, rows)
