"""`odin-hub export`: what `odin-agent export` writes, for every gateway, with a `gateway` column."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, select

from agent import output, records
from agent.commands.export import add_selection, write_lines
from agent.errors import UserError
from odin_hub import accounts, queries
from odin_hub.database import Database, add_database_argument
from odin_hub.log import Log
from odin_hub.schema import events, sensors

BATCH = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--gateway", action="append", metavar="NAME", help="only this one; may be repeated")
    add_database_argument(parser)


def run(args: argparse.Namespace) -> int:
    if args.since >= args.until:
        raise UserError("--since must be earlier than --until")
    as_json = output.is_json(args.output)
    with Database(args.database) as database, database.transaction() as connection:
        logs = _logs(connection, args.gateway, args.sensor or [])
        inputs = [Path(f"{database.file}{end}") for end in ("", "-wal", "-shm") if database.file]
        if args.history or args.readings:
            time, *others = records.HISTORY if args.history else records.READINGS
            header = records.header([time, "gateway", *others], as_json)
            count = write_lines(args.output, inputs, header, _lines(logs, args, as_json))
        else:
            count = output.write_results(args.output, _results(logs, args), inputs, ("gateway", "sensor"))
    if str(args.output) != "-":
        print(f"Wrote {count:,} {'events' if args.history else 'rows'} to {args.output}", file=sys.stderr)
    return 0


def _logs(connection: Connection, gateways: list[str] | None, wanted_sensors: list[str]) -> dict[str, Log]:
    names = gateways or [gateway.name for gateway in queries.gateways(connection)]
    ids = {name: accounts.gateway_id(connection, name) for name in sorted(names)}
    known = set(connection.scalars(select(sensors.c.name).where(sensors.c.gateway_id.in_(ids.values()))))
    if unknown := sorted(set(wanted_sensors) - known):
        raise UserError(f"the hub has no sensor {unknown[0]!r}{' at that gateway' if gateways else ''}")
    return {name: Log(connection, number) for name, number in ids.items()}


def _results(logs: dict[str, Log], args: argparse.Namespace) -> Iterator[output.Rows]:
    for gateway, log in logs.items():
        for rows in map(output.sheet_rows, log.read(args.since, args.until, args.sensor)):
            everywhere = output.Labels(np.zeros(len(rows.time), np.intp), [gateway])
            yield rows._replace(labels={**rows.labels, "gateway": everywhere})


def _lines(logs: dict[str, Log], args: argparse.Namespace, as_json: bool) -> Iterator[list[bytes]]:
    for gateway, log in logs.items():
        cell = (f',"gateway":{json.dumps(gateway)},' if as_json else f",{output.csv_text(gateway)},").encode()
        if args.history:
            wanted = [events.c.sensor.in_(["", *args.sensor])] if args.sensor else []
            entries = log.history(events.c.time >= args.since, events.c.time < args.until, *wanted)
            entries.sort(key=lambda entry: entry.time)
            batches = (
                records.history_lines(entries[at : at + BATCH], as_json)
                for at in range(0, len(entries), BATCH)
            )
        else:
            sheets = log.read(args.since, args.until, args.sensor, values=True)
            batches = (records.reading_lines(sheet, as_json) for sheet in sheets)
        for lines in batches:
            yield [line.replace(b",", cell, 1) for line in lines]  # the first comma ends the time
