"""What a long-running service owes the system: word of its health, and a log that stays small."""

import logging
import os
import socket
from collections.abc import Callable
from contextlib import suppress


def notify(message: str) -> None:
    """Tell systemd, if it started us: see sd_notify(3)."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
            connection.setblocking(False)
            connection.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)


class Throttle(logging.Filter):
    """Lets each kind of line through `lines` times an hour, and then says how many it held back."""

    def __init__(self, monotonic: Callable[[], float], lines: int = 20) -> None:
        super().__init__()
        self.monotonic = monotonic
        self.lines = lines
        self.kinds: dict[object, tuple[float, int]] = {}  # format string -> (start of its hour, count)

    def filter(self, record: logging.LogRecord) -> bool:
        now, kind = self.monotonic(), record.msg
        start, count = self.kinds.get(kind, (now, 0))
        if now - start >= 3600:
            if count > self.lines:
                record.msg = f"{kind} ({count - self.lines} lines like this were left out)"
            start, count = now, 0
        self.kinds[kind] = start, count + 1
        return count < self.lines
