"""`odin-hub list`: the gateways and the readers."""

import argparse

from agent.words import iso_time
from odin_hub import accounts, queries
from odin_hub.database import Database, add_database_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_database_argument(parser)


def run(args: argparse.Namespace) -> int:
    with Database(args.database) as database, database.transaction() as connection:
        gateways, readers = queries.gateways(connection), accounts.reader_names(connection)
    width = max([7, *(len(gateway.name) for gateway in gateways)])
    print(f"{'Gateway':{width}}  Key      Last contact")
    for gateway in sorted(gateways, key=lambda gateway: gateway.name):
        contact = f"{iso_time(gateway.last_contact)} by {gateway.route}" if gateway.last_contact else "never"
        print(f"{gateway.name:{width}}  {'revoked' if gateway.revoked else 'valid':7}  {contact}")
    print(f"\nReaders: {', '.join(readers) or 'none'}")
    return 0
