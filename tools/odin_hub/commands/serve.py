"""`odin-hub serve`: take uploads, and serve the pages and the API."""

import argparse
import ipaddress
import logging
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

import uvicorn

from agent.errors import UserError
from odin_hub import accounts
from odin_hub.database import Database, add_database_argument
from odin_hub.web.app import create_app

TOKEN_FILE = "odin-hub.token"
FIRST_READER = "admin"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="where to listen (default: 127.0.0.1, this machine only)")
    add_port_argument(parser)
    add("--certificate", type=Path, metavar="FILE", help="serve HTTPS with this certificate chain (PEM)")
    add("--private-key", type=Path, metavar="FILE", help="its key, if that is not in the same file")
    add_database_argument(parser)


def add_port_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free one (default: 8000)")


def run(args: argparse.Namespace) -> int:
    if args.private_key and not args.certificate:
        raise UserError("--private-key needs --certificate")
    logging.basicConfig(format="%(levelname)s: %(message)s")
    with listen(args.host, args.port) as listener, Database(args.database, create=True) as database:
        server = make_server(database, args.certificate, args.private_key)
        address = url(listener, secure=bool(args.certificate))
        advice = _first_token(database, address)
        print(f"The hub is at {address}, with its data in {database.name}\n{advice}", flush=True)
        if not (args.certificate or ipaddress.ip_address(listener.getsockname()[0]).is_loopback):
            print("This is plain HTTP: give --certificate, or put an HTTPS proxy in front.", file=sys.stderr)
        server.run([listener])
    return 0


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError, TypeError) as error:
        raise UserError(f"cannot listen on {host} port {port}: {error}; try another --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url(listener: socket.socket, secure: bool = False) -> str:
    host, port, *_ = listener.getsockname()
    host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"{'https' if secure else 'http'}://{host}:{port}"


def make_server(
    database: Database, certificate: Path | None = None, key: Path | None = None
) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(database),
        log_level="warning",
        access_log=False,  # a sign-in link holds a token
        server_header=False,  # gateways may pay for every byte
        date_header=False,
        timeout_graceful_shutdown=10,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    try:
        config.load()
    except OSError as error:
        raise UserError(f"cannot use the certificate {certificate} and its key: {error}") from None
    if config.ssl:  # a gateway never resumes a session, and would pay 500 bytes a sync for the tickets
        config.ssl.num_tickets = 0
    return uvicorn.Server(config)


def _first_token(database: Database, address: str) -> str:
    """Make a reader if there is none, and say how to sign in. Only a terminal is shown the token."""
    path = (database.file.parent if database.file else Path.cwd()) / TOKEN_FILE
    # A clash means that another process, starting too, has made the reader.
    with suppress(UserError, OSError), database.transaction(write=True) as connection:
        if not accounts.reader_names(connection):
            token = accounts.add_reader(connection, FIRST_READER)
            path.unlink(missing_ok=True)
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(token + "\n")
    with suppress(OSError), database.transaction() as connection:
        token = path.read_text(errors="replace").strip()
        if accounts.is_token(connection, token):
            if sys.stdout.isatty():
                return f"Sign in: {address}/login?token={token}"
            return f"Sign in with the token in {path.resolve()}"
    return "Sign in with a token from `odin-hub add-reader NAME`"
