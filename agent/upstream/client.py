"""Posting to a hub. It follows no redirect, and says in plain words why a request failed."""

import email.utils
import http.client
import json
import ssl
import time
from contextlib import suppress
from pathlib import Path

from agent import __version__
from agent.credentials import tls_context
from agent.errors import UserError
from agent.settings.links import Address
from agent.upstream.messages import CONTENT_TYPE
from agent.words import printable

TIMEOUT = 60  # seconds without progress
CHUNK = 16384
LONGEST_WAIT = 86400
HINTS = {
    401: "install the right key with `odin-agent init --key-file`",
    404: "check upstream.url",
    405: "check upstream.url",
    511: "the network wants a login",
}


class UploadError(UserError):
    def __init__(self, message: str, status: int = 0, retry_after: float = 0, cut: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        self.cut = cut  # the link failed part-way, so a smaller request may get through


class Client:
    """One connection, kept open between requests."""

    def __init__(self, address: Address, directory: Path) -> None:
        self.address = address
        self.connection = http.client.HTTPConnection(address.host, address.port, TIMEOUT)
        if address.tls:
            self.connection = http.client.HTTPSConnection(
                address.host, address.port, timeout=TIMEOUT, context=tls_context(directory, address.ca_file)
            )

    def close(self) -> None:
        self.connection.close()

    def post(self, path: str, body: bytes, largest: int) -> bytes:
        """The body of a 200 answer, cut off after `largest` bytes. Anything else raises UploadError."""
        if self.connection.sock:  # the hub may have hung up while it was idle; a repeat does no harm
            with suppress(OSError, http.client.HTTPException):
                return self._exchange(path, body, largest)
        self._connect()
        try:
            return self._exchange(path, body, largest)
        except (OSError, http.client.HTTPException) as error:
            raise UploadError(f"the link to {self.address.url} failed: {_cause(error)}", cut=True) from None

    def _connect(self) -> None:
        try:
            self.connection.connect()
        except OSError as error:
            self.close()
            if isinstance(error, ssl.SSLCertVerificationError):
                remedy = "check this machine's clock, and upstream.ca_file if the hub has its own authority"
                cause = f"{_quoted(error.verify_message).rstrip('.')}; {remedy}"
                raise UploadError(f"the certificate of {self.address.url} is not trusted: {cause}") from None
            raise UploadError(f"cannot reach {self.address.url}: {_cause(error)}") from None

    def _exchange(self, path: str, body: bytes, largest: int) -> bytes:
        connection, reusable = self.connection, False
        try:
            connection.putrequest("POST", self.address.path + path, skip_accept_encoding=True)
            connection.putheader("User-Agent", f"odin-agent/{__version__}")
            connection.putheader("Content-Type", CONTENT_TYPE)
            connection.putheader("Content-Length", str(len(body)))
            connection.endheaders()
            with suppress(ConnectionError, ssl.SSLEOFError):  # a refusal can come before the body is through
                for start in range(0, len(body), CHUNK):  # the timeout is for each call
                    connection.send(body[start : start + CHUNK])
            with connection.getresponse() as response:
                answer = response.read(largest)
                if response.status != 200:
                    raise _refusal(response, answer)
                if response.length and len(answer) < largest:
                    raise http.client.IncompleteRead(answer)
                reusable = response.isclosed()
                return answer
        finally:
            if not reusable:
                self.close()


def _refusal(response: http.client.HTTPResponse, answer: bytes) -> UploadError:
    status, detail = response.status, ""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        detail = _quoted(str(json.loads(answer)["detail"]))
    if detail == http.client.responses.get(status):
        detail = ""
    if status == 401 and not detail:
        detail = "the key may be revoked, or another hub's"
    hint = "" if detail and status == 404 else HINTS.get(status, "")
    if 300 <= status < 400:
        target = _quoted(response.getheader("Location", "nowhere"))
        hint = (
            f"it points to {target}, and redirects are not followed; check upstream.url, or for a login page"
        )
    wait = _retry_after(response)
    parts = [f"the hub answered {status} {http.client.responses.get(status, '')}".rstrip(), detail, hint]
    return UploadError("; ".join(filter(None, parts)), status, wait)


def _retry_after(response: http.client.HTTPResponse) -> float:
    """A date is read against the server's own clock, because a Pi's may be wrong."""
    asked, wait = response.getheader("Retry-After", "").strip(), 0.0
    with suppress(ValueError, OverflowError):
        if asked.isdigit():
            wait = float(asked)
        else:
            sent = response.getheader("Date")
            now = email.utils.parsedate_to_datetime(sent).timestamp() if sent else time.time()
            wait = email.utils.parsedate_to_datetime(asked).timestamp() - now
    return min(max(wait, 0), LONGEST_WAIT)


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLError):
        return f"TLS error ({error.reason or error})"
    if isinstance(error, TimeoutError):
        return f"no answer in {TIMEOUT} s"
    if isinstance(error, http.client.HTTPException):
        return "no whole answer came"
    return _quoted(getattr(error, "strerror", None) or str(error))


def _quoted(text: str) -> str:
    """Words from the other end go into logs and terminals."""
    return printable(text[:300])
