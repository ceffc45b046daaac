"""One agent to a directory, and the socket through which other commands reach it."""

import fcntl
import json
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent.errors import UserError

SOCKET_FILE = "agent.sock"
ANSWER_SECONDS = 10


def _address(directory_fd: int) -> str:
    """A socket's path is limited to about 100 bytes; this one is short wherever the directory is."""
    return f"/proc/self/fd/{directory_fd}/{SOCKET_FILE}"


def ask(directory: Path, request: str) -> dict[str, Any] | None:
    """The running agent's state, or None if none answers. With "commit" it first stores what it holds."""
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(ANSWER_SECONDS)
        folder = os.open(directory, os.O_PATH)
        try:
            connection.connect(_address(folder))
        finally:
            os.close(folder)
        connection.sendall(request.encode())
        with connection.makefile("rb") as answer:
            return dict(json.load(answer))
    return None


class Control:
    """Holds the directory's lock, which the kernel releases however the process ends."""

    def __init__(self, directory: Path) -> None:
        self._folder = os.open(directory, os.O_RDONLY)
        try:
            fcntl.flock(self._folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._folder)
            raise UserError(
                f"another agent is running in {directory}: stop it, or use another --dir"
            ) from None
        self._path = directory / SOCKET_FILE
        self.socket = socket.socket(socket.AF_UNIX)

    def listen(self) -> None:
        self._path.unlink(missing_ok=True)
        try:
            self.socket.bind(_address(self._folder))
        except OSError as error:
            raise UserError(
                f"cannot make the socket {self._path} ({error.strerror}): use another --dir"
            ) from None
        self._path.chmod(0o666)  # the directory's own permissions decide who may ask
        self.socket.listen()
        self.socket.setblocking(False)

    def answer(self, respond: Callable[[str], dict[str, Any]]) -> None:
        with suppress(OSError), self.socket.accept()[0] as connection:
            connection.settimeout(0.5)
            if request := connection.recv(64).decode(errors="replace"):
                connection.sendall(json.dumps(respond(request)).encode())

    def close(self) -> None:
        with suppress(OSError):
            self._path.unlink()
        self.socket.close()
        os.close(self._folder)
