"""The `odin-hub` command line."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec

from agent.cli import dispatch

COMMANDS = {
    "demo": "show an emulated town in a hub of its own",
    "serve": "take uploads, and serve the pages and the API",
    "add-gateway": "register a gateway and write its key",
    "rotate": "write a new key for a gateway; the old one ends when the new one is first used",
    "add-reader": "make a token for the pages and the API",
    "revoke": "end a gateway's keys or a reader's token at once",
    "list": "show the gateways and the readers",
    "ingest": "take the bundles on a USB stick, and leave receipts there",
    "models": "put a gateway's models on a USB stick, for `odin-agent restore`",
    "export": "write the stored results to a file",
}
NEEDED = ("alembic", "fastapi", "jinja2", "matplotlib", "python_multipart", "sqlalchemy", "uvicorn")


def main(argv: Sequence[str] | None = None) -> int:
    if missing := [name for name in NEEDED if find_spec(name) is None]:
        remedy = "in the project's folder, run: pip install '.[hub]'"
        print(f"odin-hub: the hub needs {', '.join(missing)}; {remedy}", file=sys.stderr)
        return 2
    return dispatch("odin-hub", "odin_hub.commands", COMMANDS, argv)
