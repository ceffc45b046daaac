"""`odin-hub add-reader`: a token for the pages and the API."""

import argparse
import sys

from odin_hub import accounts
from odin_hub.database import Database, add_database_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the person or program that will use it")
    add_database_argument(parser)


def run(args: argparse.Namespace) -> int:
    with Database(args.database, create=True) as database, database.transaction(write=True) as connection:
        token = accounts.add_reader(connection, args.name)
    print(f"The token of {args.name}, which cannot be shown again:", file=sys.stderr)
    print(token)
    return 0
