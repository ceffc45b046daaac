"""A gateway with a key, and a proxy in front of the real hub that can misbehave."""

import csv
import http.client
import io
import json
import socket
import threading
from collections import deque
from contextlib import closing, redirect_stdout
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agent import settings
from agent.store import Store
from agent.upstream.keys import KEY_FILE, load_key
from gateway.rig import NAMES, START, Rig, command, export, minutes, sensors
from odin_hub import cli as hub_cli

VIEWS = ((), ("--history",), ("--readings",))


def hub_command(hub, *arguments):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), write_through=True)) as out:
        code = hub_cli.main([*map(str, arguments), *hub.database])
    return code, out.buffer.getvalue().decode()


class Site:
    """A gateway's folder. `record` runs the live loop there for some minutes, and stops it again."""

    def __init__(self, hub, directory, url, name=None, wall=START):
        self.hub, self.directory, self.wall, self.minute = hub, directory, wall, 0
        self.name = name or f"{directory.parent.name}-{directory.name}"[-60:]
        directory.mkdir()
        if not name:
            assert hub_command(hub, "add-gateway", self.name, "--output", directory / KEY_FILE)[0] == 0
        self.configure(url)

    def configure(self, url, upstream="", names=NAMES, top=""):
        self.text = f'{top}\n[upstream]\nurl = "{url}"\n{upstream}\n{sensors(*names)}'
        (self.directory / settings.SETTINGS_FILE).write_text(self.text)

    def record(self, count):
        rig = Rig(self.directory, self.text, self.wall + 60 * self.minute)
        rig.play(minutes()[self.minute : self.minute + count])
        rig.agent.close()
        self.minute += count

    def run(self, *arguments):
        return command(*arguments, "--dir", self.directory)[0]

    @property
    def key(self):
        return load_key(self.directory)

    @property
    def acknowledged(self):
        with Store(self.directory) as store:
            return store.acknowledged

    def status(self):
        return json.loads(command("status", "--json", "--dir", self.directory)[1])

    def at_hub(self, *view):
        code, text = hub_command(self.hub, "export", "--gateway", self.name, *view)
        assert code == 0
        rows = list(csv.DictReader(io.StringIO(text)))
        assert all(row.pop("gateway") == self.name for row in rows)
        return rows

    def assert_delivered(self):
        for view in VIEWS:
            assert self.at_hub(*view) == export(self.directory, *view) != []
        assert self.status()["store"]["rows_to_upload"] == 0


class Proxy(ThreadingHTTPServer):
    """Each request meets the next of `faults`, or else `usual`: a function of the handler and the body."""

    def __init__(self, hub):
        super().__init__(("127.0.0.1", 0), Handler)
        self.hub, self.faults, self.usual, self.bodies = hub, deque(), forward, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A killed gateway or hub ends a request half-way."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        fault = self.server.faults.popleft() if self.server.faults else self.server.usual
        if getattr(fault, "limit", None) and int(self.headers["Content-Length"]) > fault.limit:
            self.close_connection = True  # as nginx does, without reading the body
            self.reply(413, b"<h1>Request Entity Too Large</h1>")
            return
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.bodies.append(body)
        fault(self, body)

    def ask_hub(self, body):
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.hub.port)) as connection:
            connection.request("POST", self.path, body)
            response = connection.getresponse()
            return response.status, response.read()

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def hang_up(self):
        self.close_connection = True
        self.connection.shutdown(socket.SHUT_RDWR)

    def log_message(self, *_):
        pass


def forward(handler, body):
    handler.reply(*handler.ask_hub(body))


def drop_request(handler, body):
    handler.hang_up()


def drop_reply(handler, body):
    assert handler.ask_hub(body)[0] == 200
    handler.hang_up()


def cut_reply(handler, body):
    status, receipt = handler.ask_hub(body)
    handler.reply(status, receipt[:40], {"Content-Length": len(receipt)})
    handler.hang_up()


def answer(status, text=b"", **headers):
    return lambda handler, _: handler.reply(
        status, text, {k.replace("_", "-"): v for k, v in headers.items()}
    )


def at_most(size):
    def limited(handler, body):
        forward(handler, body)

    limited.limit = size
    return limited
