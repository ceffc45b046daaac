"""`odin-hub models`: put a gateway's models on a stick."""

import argparse
from pathlib import Path

from agent.errors import UserError
from agent.upstream import folder
from agent.upstream.envelope import Kind
from odin_hub import accounts
from odin_hub.database import Database, add_database_argument
from odin_hub.receive import sealed_models


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the gateway")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    add_database_argument(parser)


def run(args: argparse.Namespace) -> int:
    folder.files(args.folder, Kind.SNAPSHOT)  # says so if the stick is not there
    with Database(args.database) as database, database.transaction() as connection:
        accounts.gateway_id(connection, args.name)
        if not (signers := accounts.signers(connection, args.name)):
            raise UserError(f"the key of {args.name!r} is revoked; `odin-hub rotate` gives it a new one")
        path = folder.write(args.folder, sealed_models(connection, signers[0]), Kind.SNAPSHOT)
    print(f"Wrote {path}. On the new gateway, with the newest key, run `odin-agent restore FOLDER`.")
    return 0
