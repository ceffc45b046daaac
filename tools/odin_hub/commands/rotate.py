"""`odin-hub rotate`: a new key for a gateway."""

import argparse
import shlex

from agent.upstream.keys import new_key, write_key
from odin_hub import accounts
from odin_hub.commands.add_gateway import add_arguments
from odin_hub.database import Database

__all__ = ["add_arguments", "run"]


def run(args: argparse.Namespace) -> int:
    with Database(args.database) as database, database.transaction(write=True) as connection:
        url = accounts.hub_url(connection, args.name)
        older = accounts.signers(connection, args.name)
        key = new_key(args.name, args.url or url)
        accounts.add_key(connection, key)
        write_key(args.output, key)
    print(f"Copy {args.output} to the gateway, keeping it secret, and run there:")
    print(f"  odin-agent init --key-file {shlex.quote(args.output.name)}")
    if older:
        print("The old key works until a bundle comes with this one; `revoke` ends both.")
    return 0
