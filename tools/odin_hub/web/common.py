"""What the routes share: the hub's state, and the check of a reader."""

from collections.abc import Callable
from typing import Annotated

import anyio
from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from odin_hub import accounts
from odin_hub.database import Database

COOKIE = "odin_hub"
WRITERS = 3  # bundles worked on at once; the other threads stay free for readers
RETRY = {"Retry-After": "30"}

Name = Annotated[str | None, Query(max_length=500, pattern=r"^[^\x00]*$")]


class Hub:
    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self.database = database
        self.clock = clock
        self.writers = anyio.CapacityLimiter(WRITERS)
        self.held = 0  # bytes of the bodies that are in memory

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
