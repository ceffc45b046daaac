"""Signing in with a reader's token, which a cookie then holds: the hub keeps no sessions."""

import re
from urllib.parse import parse_qs

from anyio import to_thread
from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from odin_hub.web.bodies import body
from odin_hub.web.common import COOKIE, Hub, TheHub, is_reader
from odin_hub.web.render import render

LARGEST_FORM = 8192
COOKIE_SECONDS = 90 * 86400

router = APIRouter()


def form(destination: str, refused: bool = False) -> Response:
    return render(
        "signin.html", 401, {"WWW-Authenticate": "Bearer"}, destination=destination, refused=refused
    )


@router.get("/login")
def by_link(request: Request, hub: TheHub, token: str = "") -> Response:
    return _sign_in(request, hub, token, "/")


@router.post("/login")
async def by_form(request: Request, hub: TheHub) -> Response:
    async with body(request, hub, LARGEST_FORM) as data:
        fields = parse_qs(data.decode(errors="replace"))
    token, destination = (fields.get(name, [""])[0] for name in ("token", "destination"))
    return await to_thread.run_sync(_sign_in, request, hub, token, destination)


@router.post("/logout")
def sign_out() -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(COOKIE)
    return response


def _sign_in(request: Request, hub: Hub, token: str, destination: str) -> Response:
    if not is_reader(hub, token):
        return form(destination, refused=bool(token))
    within_site = re.match(r"/\w", destination)
    response = RedirectResponse(destination if within_site else "/", 303)
    secure = request.url.scheme == "https"
    response.set_cookie(COOKIE, token.strip(), COOKIE_SECONDS, secure=secure, httponly=True, samesite="lax")
    return response
