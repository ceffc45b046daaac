"""`odin-hub export`: what `odin-agent export` writes, for every gateway, with a `gateway` column."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, select

from agent.errors import UserError
from agent.output import selection
from agent.output.cells import Columns, Labels
from agent.output.tables import history_columns, reading_columns, result_columns
from odin_hub import accounts, queries
from odin_hub.database import Database, add_database_argument
from odin_hub.log import Log
from odin_hub.schema import events, sensors
from odin_hub.smoothing import smoothed_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    selection.add_selection(parser)
    parser.add_argument("--gateway", action="append", metavar="NAME", help="only this one; may be repeated")
    add_database_argument(parser)


def run(args: argparse.Namespace) -> int:
    selection.check_selection(args)
    with Database(args.database) as database, database.transaction() as connection:
        logs = _logs(connection, args.gateway, args.sensor or [])
        inputs = [Path(f"{database.file}{end}") for end in ("", "-wal", "-shm") if database.file]
        with selection.selected_table(args, inputs, ["gateway"]) as table:
            for gateway, log in logs.items():
                for columns in _columns(gateway, log, args):
                    everywhere = Labels(np.zeros(len(columns["time"][0]), np.intp), [gateway])
                    table.write({**columns, "gateway": everywhere})
    return 0


def _logs(connection: Connection, gateways: list[str] | None, wanted_sensors: list[str]) -> dict[str, Log]:
    names = gateways or [gateway.name for gateway in queries.gateways(connection)]
    ids = {name: accounts.gateway_id(connection, name) for name in sorted(names)}
    known = set(connection.scalars(select(sensors.c.name).where(sensors.c.gateway_id.in_(ids.values()))))
    if unknown := sorted(set(wanted_sensors) - known):
        raise UserError(f"the hub has no sensor {unknown[0]!r}{' at that gateway' if gateways else ''}")
    return {name: Log(connection, number) for name, number in ids.items()}


def _columns(gateway: str, log: Log, args: argparse.Namespace) -> Iterator[Columns]:
    if args.history:
        entries = log.history(events.c.time >= args.since, events.c.time < args.until)
        return map(history_columns, selection.history_batches(entries, args))
    if args.smooth:
        return map(result_columns, smoothed_rows(gateway, log, args))
    sheets = log.read(args.since, args.until, args.sensor, values=args.readings)
    return map(reading_columns if args.readings else result_columns, sheets)
