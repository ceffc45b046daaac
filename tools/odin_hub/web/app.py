"""The application: its routes, its headers, and how errors are answered."""

import logging
import time
from collections.abc import Callable

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent import __version__
from agent.errors import UserError
from agent.upstream.envelope import FormatError, SignatureError, TooLargeError
from odin_hub.database import Database, UnavailableError
from odin_hub.receive import NoModelsError
from odin_hub.web import api, fleet, intake, reference, sensor, signin, upload
from odin_hub.web.common import RETRY, Hub
from odin_hub.web.render import render

STATUSES: dict[type, int] = {SignatureError: 401, NoModelsError: 404, TooLargeError: 413}
POLICY = (
    "default-src 'none'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = [
    (b"content-security-policy", POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"private, no-cache"),
]
log = logging.getLogger("odin-hub")


def create_app(database: Database, clock: Callable[[], float] = time.time) -> FastAPI:
    app = FastAPI(
        title="odin-hub",
        version=__version__,
        openapi_url="/api/v1/openapi.json",
        docs_url=None,  # FastAPI's own pages load scripts from elsewhere
        redoc_url=None,
    )
    app.state.hub = Hub(database, clock)
    app.include_router(intake.router)
    app.include_router(api.router)
    for pages in (fleet, sensor, upload, reference, signin):
        app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("odin_hub.web", "static")]))
    for kind in (UserError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(_Headers)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    status, detail, headers = STATUSES.get(type(error), 400), str(error), {}
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, dict(error.headers or {})
    elif isinstance(error, RequestValidationError):
        status, detail = 422, "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
    elif isinstance(error, UnavailableError):
        log.error("%s", error)
        status, detail, headers = 503, "the hub cannot use its database just now", RETRY
    elif isinstance(error, FormatError):
        log.warning("refused a message from %s: %s", request.client and request.client.host, error)
    path = request.scope["path"]
    if path.startswith(("/v1/", "/api/")):
        return JSONResponse({"detail": detail}, status, headers)
    if status == 401:
        return signin.form(f"{path}?{request.url.query}".removesuffix("?"))
    return render("error.html", status, headers, detail=detail)


class _Headers:
    """Browsers get the security headers. Gateways have no use for them, and may pay by the byte."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
            await send(message)

        await self.app(scope, receive, send if scope.get("path", "").startswith("/v1/") else with_headers)
