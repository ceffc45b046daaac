"""`odin-hub add-gateway`: register a gateway and write its key."""

import argparse
import shlex
from pathlib import Path
from urllib.parse import urlsplit

from agent.upstream.keys import new_key, write_key
from odin_hub import accounts
from odin_hub.database import Database, add_database_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument(
        "--output", "-o", type=Path, required=True, metavar="NAME.key", help="a new file for the key"
    )
    parser.add_argument(
        "--url",
        type=hub_url,
        default="",
        help="where the gateway will find this hub, such as https://hub.example.org",
    )
    add_database_argument(parser)


def hub_url(text: str) -> str:
    parts = urlsplit(text)
    if text and not (parts.scheme in ("http", "https") and parts.hostname):
        raise argparse.ArgumentTypeError(f"{text!r} is not like https://hub.example.org")
    return text


def run(args: argparse.Namespace) -> int:
    key = new_key(args.name, args.url)
    with Database(args.database, create=True) as database, database.transaction(write=True) as connection:
        accounts.add_gateway(connection, key)
        write_key(args.output, key)
    print(f"Added {args.name}. Copy {args.output} to the gateway, keeping it secret, and run there:")
    print(f"  odin-agent init --key-file {shlex.quote(args.output.name)}")
    return 0
