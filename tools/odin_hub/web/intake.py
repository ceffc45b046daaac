"""The routes that gateways use. A message's signature is its credential."""

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from sqlalchemy import text

from agent.upstream.envelope import MAX_BYTES
from agent.upstream.messages import BUNDLES_PATH, CONTENT_TYPE, RESTORE_PATH
from odin_hub import receive
from odin_hub.web.bodies import body
from odin_hub.web.common import TheHub

LARGEST_REQUEST = 4096
BYTES = {"content": {CONTENT_TYPE: {"schema": {"type": "string", "format": "binary"}}}}


class Sealed(Response):
    media_type = CONTENT_TYPE


router = APIRouter(tags=["gateways"])


@router.post(BUNDLES_PATH, response_class=Sealed, openapi_extra={"requestBody": BYTES})
async def bundles(request: Request, hub: TheHub) -> Response:
    """Takes a signed bundle. Answers with its signed receipt, once all of it is on the disk."""
    async with body(request, hub, MAX_BYTES) as data:
        taken = await to_thread.run_sync(
            receive.take_bundle, hub.database, data, "network", hub.now, limiter=hub.writers
        )
    return Sealed(taken.receipt)


@router.post(RESTORE_PATH, response_class=Sealed, openapi_extra={"requestBody": BYTES})
async def restore(request: Request, hub: TheHub) -> Response:
    """Takes a signed request. Answers with the models of the gateway that signed it."""
    async with body(request, hub, LARGEST_REQUEST) as data:
        return Sealed(await to_thread.run_sync(receive.answer_restore, hub.database, data))


@router.get("/v1/health")
def health(hub: TheHub) -> dict[str, str]:
    """For a load balancer: 200 if the database answers, 503 if not. Needs no credential."""
    with hub.database.transaction() as connection:
        connection.execute(text("SELECT 1"))
    return {"status": "ok"}
