"""The page that describes the API, from its OpenAPI description."""

from fastapi import APIRouter, Request
from fastapi.responses import Response

from odin_hub.web.common import READERS_ONLY
from odin_hub.web.render import render

router = APIRouter(dependencies=READERS_ONLY)


@router.get("/api")
def page(request: Request) -> Response:
    return render("api.html", spec=request.app.openapi(), address=str(request.base_url))
