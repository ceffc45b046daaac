"""`odin-hub rotate`: a new key for a gateway."""

import argparse

from agent.upstream.keys import new_key, write_key
from odin_hub import accounts
from odin_hub.commands import add_gateway
from odin_hub.database import Database

add_arguments = add_gateway.add_arguments


def run(args: argparse.Namespace) -> int:
    with Database(args.database) as database, database.transaction(write=True) as connection:
        url = accounts.hub_url(connection, args.name)
        older = accounts.signers(connection, args.name)
        key = new_key(args.name, args.url or url)
        accounts.add_key(connection, key)
        write_key(args.output, key)
    print(add_gateway.next_step(args.output))
    if older:
        print("The old key works until a bundle comes with this one; `revoke` ends both.")
    return 0
