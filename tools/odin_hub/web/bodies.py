"""Reading a request's body within limits of size, time and memory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from odin_hub.web.common import RETRY, Hub

MOST_HELD = 256 << 20  # bytes, of all requests together
IDLE_SECONDS = 120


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
        chunks = [b"".join(chunks)]  # frees the pieces
        yield chunks[0]
    except (ClientDisconnect, TimeoutError):
        raise HTTPException(408, "the request stopped before its end") from None
    finally:
        hub.held -= size


def _too_large(most: int) -> HTTPException:
    return HTTPException(413, f"the request is larger than {most:,} bytes")
