"""A town's sensor files, read and replayed once for whichever command wants them."""

import argparse
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agent import settings as gateway
from agent.batch import Replayed, Table, arguments, read_table
from agent.core import LEVELS, Options
from agent.errors import UserError
from agent.store import STORE_FILE
from odin_lab.conditions.history import History, of_results
from odin_lab.detectors import DETECTORS
from odin_lab.display import warn
from odin_lab.networks import sites
from odin_lab.networks.own import replay

SHOWN = 20  # of the readers' notes


class Record(NamedTuple):
    name: str
    table: Table
    options: Options
    positions: sites.Sites
    replayed: Replayed  # with nothing hidden
    notes: list[str]  # what the readers assumed or left out

    def history(self) -> History:
        return of_results(self.table.names, self.table.times, self.replayed.results)


def add_record_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--sites", type=Path, metavar="FILE", help="sensor, latitude, longitude (default: NAME.sites.csv)")
    add("--levels", choices=LEVELS, help="the levels' breakpoints (default: epa2024)")
    add("--step", type=arguments.seconds, help="such as 150 or 5min (default: from the data)")
    add("--detector", choices=DETECTORS, help="for the gateway's methods, in place of the default")
    add("--dir", type=Path, help="take names, positions, calibrations and the learner from the settings here")
    arguments.add_file_arguments(parser)


def read_record(files: Sequence[Path], args: argparse.Namespace, method: str | None = None) -> Record:
    for file in files:
        if (file / STORE_FILE).is_file():
            option = f"--dir {shlex.quote(str(file))}"
            raise UserError(
                f"{file} is a gateway's folder: run `odin-agent export {option} --output rows.csv`, "
                f"and give rows.csv with {option}"
            )
    settings = gateway.load(args.dir) if args.dir else None
    options = settings.options if settings else Options()
    options = options.replace(breakpoints=LEVELS[args.levels]) if args.levels else options
    options = options.replace(method=method or options.method)
    reading = arguments.read_options(args, settings)
    table = read_table(files, reading, args.step, options.patience, arguments.calibrations(settings))
    names = arguments.wanted(table.names, settings)
    table = table._replace(names=names, readings=table.readings[:, list(map(table.names.index, names))])
    report = table.report
    notes = [*report.notes, *report.skipped_lines(), *report.passed_over][:SHOWN] if report else []
    path = args.sites or sites.beside(files[0])
    positions = sites.match(sites.read_sites(path) if path else _configured(settings), names)
    if (path or positions) and (unplaced := [name for name in names if name not in positions]):
        notes.append(f"No position for {', '.join(unplaced)[:300]}.")
    for note in notes:
        warn(note)
    name = files[0].resolve().name + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    return Record(name, table, options, positions, replay(table, options, args.detector), notes)


def _configured(settings: gateway.Settings | None) -> sites.Sites:
    return {
        name: (sensor.latitude, sensor.longitude)
        for name, sensor in (settings.sensors.items() if settings else ())
        if sensor.latitude is not None and sensor.longitude is not None
    }
