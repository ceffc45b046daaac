"""`odin-hub add-gateway`: register a gateway and write its key."""

import argparse
import json
import shlex
from pathlib import Path

from agent import settings
from agent.errors import UserError
from agent.upstream.keys import new_key, write_key
from odin_hub import accounts
from odin_hub.database import Database, add_database_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME")
    add("--output", "-o", type=Path, required=True, metavar="NAME.key", help="a new file for the key")
    add("--url", type=_hub_url, default="", help="where the gateway finds this hub: https://hub.example.org")
    add_database_argument(parser)


def _hub_url(text: str) -> str:
    """The gateway's own check, now rather than once the key has been carried there."""
    try:
        if text:
            settings.parse(f"[upstream]\nallow_plain = true\nurl = {json.dumps(text)}", "for the gateway")
    except UserError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return text


def run(args: argparse.Namespace) -> int:
    key = new_key(args.name, args.url)
    with Database(args.database, create=True) as database, database.transaction(write=True) as connection:
        accounts.add_gateway(connection, key)
        write_key(args.output, key)
    print(f"Added {args.name}. {next_step(args.output)}")
    return 0


def next_step(key_file: Path) -> str:
    command = shlex.join(["odin-agent", "init", "--key-file", key_file.name])
    return f"Copy {key_file} to the gateway, keeping it secret, and run there:\n  {command}"
