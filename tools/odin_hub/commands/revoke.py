"""`odin-hub revoke`: end a gateway's keys or a reader's token."""

import argparse

from odin_hub import accounts
from odin_hub.database import Database, add_database_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--reader", action="store_true", help="NAME is a reader, not a gateway")
    add_database_argument(parser)


def run(args: argparse.Namespace) -> int:
    with Database(args.database) as database, database.transaction(write=True) as connection:
        (accounts.revoke_reader if args.reader else accounts.revoke_gateway)(connection, args.name)
    more = "" if args.reader else " Its data is kept, and `odin-hub rotate` gives it a new key."
    print(f"Revoked {args.name}.{more}")
    return 0
