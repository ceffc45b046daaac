"""`odin-lab conditions`: what the active models say about the weather and the time of day."""

import argparse
from pathlib import Path

from agent.core import METHODS
from agent.errors import UserError
from agent.output import check_output, whole_file
from odin_lab.arguments import add_common_arguments
from odin_lab.conditions.history import History, has_models, read_history
from odin_lab.conditions.labels import write_labels
from odin_lab.conditions.relation import LEAST_ROWS, relation_grid
from odin_lab.conditions.study import Study, add_weather_arguments, conditions_of, study
from odin_lab.display import show
from odin_lab.record import add_record_arguments, read_record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "FILE may also be a gateway's folder, or the output of `replay` or of either `export`."
    add_weather_arguments(parser)
    add = parser.add_argument
    add("--method", choices=METHODS, help="the learner that replays sensor files (default: linear)")
    add("--labels", type=Path, metavar="OUT.csv", help="label the periods that have no weather record")
    add("--plot", type=Path, metavar="OUT.png", help="draw the wind, coloured by model; .png or .svg")
    add("--plot-sensor", metavar="NAME", help="whose models (default: the sensor that follows the wind best)")
    add_record_arguments(parser)
    add_common_arguments(parser)


def run(args: argparse.Namespace) -> int:
    inputs = [*args.files, args.weather]
    for option, path, suffixes in (
        ("--labels", args.labels, [".csv"]),
        ("--plot", args.plot, [".png", ".svg"]),
    ):
        if path and not args.weather:
            raise UserError(f"{option} needs --weather")
        if path and path.suffix.lower() not in suffixes:
            raise UserError(f"{option} writes a {' or '.join(suffixes)} file, not {path}")
        if path:
            check_output(path, inputs)
    history = _history(args)
    if args.plot_sensor and args.plot_sensor not in history.names:
        raise UserError(f"no sensor {args.plot_sensor!r} among {ascii(history.names)[1:-1][:300]}")
    found = study(history, conditions_of(history.times, args), args)
    if not found.figures:
        raise UserError(f"too short a record: it takes {LEAST_ROWS} steps in which some condition changes")
    if args.plot:
        _draw(found, args.plot_sensor, args.plot)
    if args.labels:
        write_labels(args.labels, found.periods, found.figures, inputs)
    grids = [relation_grid(args.files[0].resolve().name, found.figures)]
    if found.periods:
        grids.append(found.labels_grid())
    figures = {"sensors": history.names, "steps": len(history.times), "conditions": found.figures}
    show(figures, grids, args.json)
    return 0


def _history(args: argparse.Namespace) -> History:
    results = [path for path in args.files if has_models(path)]
    if results == args.files:
        if args.method or args.detector:
            raise UserError("--method and --detector are for sensor files: results already have their models")
        return read_history(results)
    if results:
        raise UserError(f"{results[0]} holds results: give either results or sensor files, not both")
    return read_record(args.files, args, args.method).history()


def _draw(found: Study, sensor: str | None, path: Path) -> None:
    from odin_lab.conditions.wind import wind_plot  # matplotlib takes a while to load
    from odin_plots import png, svg

    if (wind := found.wind(sensor)) is None:
        raise UserError('--plot needs weather columns headed, for example, "wind direction" and "wind speed"')
    figure = wind_plot(*wind)
    with whole_file(path) as file:
        file.write(png(figure) if path.suffix.lower() == ".png" else svg(figure).encode())
