"""Real servers on loopback, for the benchmarks and the tests of uploading."""

import socket
import socketserver
import ssl
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from selectors import EVENT_READ, DefaultSelector

from agent.upstream.keys import KEY_FILE


class Hub:
    """`odin-hub serve` on loopback, by default with an SQLite file of its own."""

    def __init__(self, folder: Path, database: str = "", tls: bool = False) -> None:
        self.folder = folder
        self.tls = ["--certificate", "hub-ca.pem", "--private-key", "hub-key.pem"] if tls else []
        if tls:
            certificate(folder)
        self.database = ["--database", database or f"sqlite:///{folder / 'hub.sqlite'}"]
        self.port = free_port()
        self.start()

    def start(self) -> None:
        command = [sys.executable, "-m", "odin_hub", "serve", "--port", str(self.port), *self.database]
        self.process = subprocess.Popen(
            command + self.tls, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        wait_for_port(self.port, self.process)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def add_gateway(self, directory: Path) -> None:
        directory.mkdir()
        arguments = ["add-gateway", directory.name, "--output", str(directory / KEY_FILE), *self.database]
        subprocess.run([sys.executable, "-m", "odin_hub", *arguments], check=True, capture_output=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def wait_for_port(port: int, server: "subprocess.Popen[bytes]") -> None:
    while server.poll() is None:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise RuntimeError(f"{server.args!r} ended")


def certificate(folder: Path, name: str = "IP:127.0.0.1") -> ssl.SSLContext:
    """A server's context for a new self-signed certificate, which is left in hub-ca.pem."""
    public, private = folder / "hub-ca.pem", folder / "hub-key.pem"
    options = f"req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=hub -addext subjectAltName={name}"
    command = ["openssl", *options.split(), "-out", str(public), "-keyout", str(private)]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(public, private)
    return context


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to a port, and counts the bytes of both directions. With `tls`, it ends TLS."""

    daemon_threads = True

    def __init__(self, target: int, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.target, self.tls = target, tls
        self.port: int = self.socket.getsockname()[1]
        self.count = 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def finish_request(self, request: object, _: object) -> None:
        assert isinstance(request, socket.socket)
        with (
            suppress(OSError),
            self.tls.wrap_socket(request, server_side=True) if self.tls else request as near,
            socket.create_connection(("127.0.0.1", self.target)) as far,
            DefaultSelector() as selector,
        ):
            selector.register(near, EVENT_READ, (near, far))
            selector.register(far, EVENT_READ, (far, near))
            while True:
                for key, _ in selector.select():
                    if not (data := key.data[0].recv(1 << 16)):
                        return
                    self.count += len(data)
                    key.data[1].sendall(data)
