"""The page that takes a stick's bundles and hands back their receipts."""

import base64
import io
import zipfile
from collections.abc import Sequence
from pathlib import PurePath

from anyio import to_thread
from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import Response
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from agent.upstream import folder
from agent.upstream.envelope import MAX_BYTES, FormatError, Kind
from odin_hub.receive import Taken, take_bundle
from odin_hub.web.bodies import check_length
from odin_hub.web.common import READERS_ONLY, Hub, TheHub
from odin_hub.web.render import render

MOST_FILES = 5000
LARGEST_UPLOAD = 512 << 20
NOT_BUNDLES = {suffix for kind, suffix in folder.SUFFIXES.items() if kind != Kind.BUNDLE}

router = APIRouter(prefix="/upload", dependencies=READERS_ONLY)


@router.get("")
def form() -> Response:
    return render("upload.html", taken=[], refused=[], receipts=None)


@router.post("")
async def upload(request: Request, hub: TheHub) -> Response:
    if "content-length" not in request.headers:
        raise HTTPException(411, "an upload must state its length")
    check_length(request, LARGEST_UPLOAD)
    try:
        async with request.form(max_files=MOST_FILES, max_fields=10) as fields:
            files = [each for each in fields.getlist("files") if isinstance(each, UploadFile)]
            return await to_thread.run_sync(_take, hub, files, limiter=hub.writers)
    except ClientDisconnect:
        raise HTTPException(408, "the upload stopped before its end") from None


def _take(hub: Hub, files: Sequence[UploadFile]) -> Response:
    taken: list[tuple[str, Taken]] = []
    refused = []
    for file in files:
        name = PurePath(file.filename or "")
        if not name.name or name.name.startswith(".") or name.suffix.lower() in NOT_BUNDLES:
            continue  # people select nothing, or everything on the stick
        data = file.file.read(MAX_BYTES + 1)
        try:
            taken.append((name.name, take_bundle(hub.database, data, "stick", hub.now)))
        except FormatError as error:
            refused.append((name.name, str(error)))
    if not taken and not refused:
        raise HTTPException(400, "no bundle was chosen: choose the stick's .bundle files")
    receipts = _zipped({result.receipt for _, result in taken}) if taken else None
    return render("upload.html", 200 if taken else 400, taken=taken, refused=refused, receipts=receipts)


def _zipped(receipts: set[bytes]) -> str:
    """As base64. The page itself carries them, so that no process has to remember them."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for receipt in sorted(receipts):
            archive.writestr(folder.file_name(receipt, Kind.RECEIPT), receipt)
    return base64.b64encode(file.getvalue()).decode()
