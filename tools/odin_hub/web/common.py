"""What the routes share: the hub's state, the check of a reader, and bounded reading of a body."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Annotated

import anyio
from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.requests import ClientDisconnect

from odin_hub import accounts
from odin_hub.database import Database

COOKIE = "odin_hub"
WRITERS = 3  # bundles worked on at once; the other threads stay free for readers
MOST_HELD = 256 << 20  # bytes of bodies, of all requests together
IDLE_SECONDS = 120
RETRY = {"Retry-After": "30"}

Name = Annotated[str | None, Query(max_length=500, pattern=r"^[^\x00]*$")]


class Hub:
    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self.database = database
        self.clock = clock
        self.writers = anyio.CapacityLimiter(WRITERS)
        self.held = 0

    @property
    def now(self) -> int:
        return int(self.clock())


async def _hub(request: Request) -> Hub:
    hub: Hub = request.app.state.hub
    return hub


TheHub = Annotated[Hub, Depends(_hub)]
_bearer = HTTPBearer(auto_error=False, description="A token from `odin-hub add-reader`")


def is_reader(hub: Hub, token: str) -> bool:
    with hub.database.transaction() as connection:
        return accounts.is_token(connection, token)


def _require_reader(
    request: Request, hub: TheHub, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> None:
    token = bearer.credentials if bearer else request.cookies.get(COOKIE)
    if not (token and is_reader(hub, token)):
        detail = "send `Authorization: Bearer TOKEN`, with a token from `odin-hub add-reader`"
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


READERS_ONLY = [Depends(_require_reader)]


def check_length(request: Request, most: int) -> None:
    if int(request.headers.get("content-length", 0)) > most:
        raise _too_large(most)


@asynccontextmanager
async def body(request: Request, hub: Hub, most: int) -> AsyncIterator[bytes]:
    """The body, which counts against the hub's memory until the block ends."""
    check_length(request, most)
    chunks, size, stream = [], 0, request.stream()
    try:
        while True:
            with anyio.fail_after(IDLE_SECONDS):
                if (chunk := await anext(stream, None)) is None:
                    break
            chunks.append(chunk)
            size += len(chunk)
            hub.held += len(chunk)
            if size > most:
                raise _too_large(most)
            if hub.held > MOST_HELD:
                raise HTTPException(503, "the hub is busy", RETRY)
        chunks = [b"".join(chunks)]
        yield chunks[0]
    except (ClientDisconnect, TimeoutError):
        raise HTTPException(408, "the request stopped before its end") from None
    finally:
        hub.held -= size


def _too_large(most: int) -> HTTPException:
    return HTTPException(413, f"the request is larger than {most:,} bytes")
