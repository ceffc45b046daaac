"""Open connections. Each has a non-blocking file descriptor, whatever lies behind it."""

import contextlib
import os
import select

import serial


class DeviceLink:
    """A serial device, locked so that a second agent cannot take half of its bytes."""

    connected = True
    error: Exception | None = None

    def __init__(self, device: str, baud: int) -> None:
        self._serial = serial.Serial(device, baud, timeout=0, exclusive=True)
        self.fd = self._serial.fileno()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._serial.close()


class UrlLink:
    """A pyserial URL, served by a thread through a socket pair.

    Connecting and closing can block for seconds, and some URLs have no descriptor to wait on. When the
    connection fails, `error` says why and `fd` reads as ended.
    """

    def __init__(self, url: str, baud: int) -> None:
        import socket  # only gateways with URLs pay the memory for these
        import threading

        self.connected = False
        self.error: Exception | None = None
        self.fd, far = (end.detach() for end in socket.socketpair())
        os.set_blocking(self.fd, False)
        threading.Thread(target=self._serve, args=(url, baud, far), daemon=True).start()

    def close(self) -> None:
        os.close(self.fd)  # the thread sees the end and closes the connection

    def _serve(self, url: str, baud: int, far: int) -> None:
        link = None
        try:
            link = serial.serial_for_url(url, baud, timeout=0, do_not_open=True)
            # Opening would throw away what the other end sends the moment it is connected.
            link.reset_input_buffer = lambda: None  # type: ignore[method-assign]
            link.open()
            self.connected = True
            _relay(link, far)
        except Exception as error:  # URL handlers raise all kinds
            self.error = error
        finally:
            os.close(far)
            if link:
                with contextlib.suppress(Exception):
                    link.close()


def _relay(link: serial.Serial, far: int) -> None:
    try:
        watched, milliseconds = [far, link.fileno()], None
    except OSError:  # no descriptor (rfc2217://, loop://): look ten times a second
        watched, milliseconds = [far], 100
    poll = select.poll()
    for fd in watched:
        poll.register(fd, select.POLLIN)
    while True:
        if far in dict(poll.poll(milliseconds)):
            if not (command := os.read(far, 256)):
                return
            link.write(command)
        while data := link.read(4096):
            os.write(far, data)


def is_url(device: str) -> bool:
    return "://" in device


def connect(device: str, baud: int) -> DeviceLink | UrlLink:
    return UrlLink(device, baud) if is_url(device) else DeviceLink(device, baud)
