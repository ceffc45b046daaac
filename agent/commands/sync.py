"""`odin-agent sync`: upload now."""

import argparse
import sys
import time

from agent import settings
from agent.errors import UserError
from agent.live.clock import SystemClock
from agent.live.report import store_state
from agent.progress import Progress
from agent.store import Store
from agent.upstream.client import UploadError
from agent.upstream.online import Sync
from agent.words import duration

PATIENCE = 120  # seconds that a busy hub may ask us to wait, in all


def add_arguments(parser: argparse.ArgumentParser) -> None:
    settings.add_dir_argument(parser)
    parser.add_argument("--models", action="store_true", help="send a copy of the models even if none is due")
    parser.add_argument("--all", action="store_true", help="send everything again, to a new or restored hub")


def run(args: argparse.Namespace) -> int:
    sync = Sync(args.dir, settings.load(args.dir), SystemClock())
    sync.models_now = args.models or args.all
    sync.resend_from = 0 if args.all else None
    # Before the first `run` there is nothing to send, but a sync still tries the address and the key.
    with Store(args.dir, create=True) as store:
        total = store_state(store)["rows" if args.all else "rows_to_upload"]
    with Progress("Uploading", total) as progress:
        sync.on_sent = progress.advance
        _persist(sync)
    sent = f"{sync.rows:,} rows in {sync.bundles:,} bundle(s) ({sync.size / 1000:,.1f} KB)"
    models = f", and the models ({sync.model_size / 1000:,.1f} KB)" if sync.model_size else ""
    print(f"The hub signed for {sent}{models}.")
    if sync.models_problem:
        raise UserError(sync.models_problem)
    return 0


def _persist(sync: Sync) -> None:
    waited = 0.0
    while True:
        try:
            sync.run()
            return
        except UploadError as error:
            wait = error.retry_after and max(1, error.retry_after)
            if not wait or (waited := waited + wait) > PATIENCE:
                later = f" It asks for a pause of {duration(wait)}." if wait else ""
                raise UserError(f"{error}.{later} Rows without a receipt stay in the store.") from None
            print(f"{error}; waiting {duration(wait)}, as it asks", file=sys.stderr)
            time.sleep(wait)
