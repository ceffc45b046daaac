"""`odin-hub demo`: the emulated town of `odin-agent demo`, uploading to a hub that lasts until Ctrl-C."""

import argparse
import logging
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from agent.demo.stage import RUNAWAY, Stage
from agent.progress import Progress
from agent.store import Store
from agent.upstream.keys import Key, new_key
from agent.upstream.packing import Packer
from odin_hub import accounts
from odin_hub.commands import serve
from odin_hub.database import DEFAULT_FILE, Database
from odin_hub.receive import take_bundle

PAST_MINUTES = RUNAWAY.start + 100  # so that a sensor is failing when the page opens
BUNDLE_ROWS = 50_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    serve.add_port_argument(parser)
    parser.add_argument("--seed", type=int, default=0, help="another town and other weather (default: 0)")


def run(args: argparse.Namespace) -> int:
    logging.getLogger("odin-agent").addHandler(logging.NullHandler())  # the pages tell what the log would
    start, key = (int(time.time()) // 60 - PAST_MINUTES) * 60, new_key("demo-town")
    with (
        serve.listen("127.0.0.1", args.port) as listener,
        tempfile.TemporaryDirectory(prefix="odin-hub-demo-") as scratch,
        Database(str(Path(scratch, DEFAULT_FILE)), create=True) as database,
        closing(Stage(Path(scratch, "gateway"), Path(scratch), start, args.seed)) as stage,
        Store(Path(scratch, "gateway")) as store,
    ):
        with database.transaction(write=True) as connection:
            accounts.add_gateway(connection, key)
            token = accounts.add_reader(connection, "demo")
        with Progress("emulating three days", PAST_MINUTES) as bar:
            for _ in range(PAST_MINUTES):
                stage.play()
                bar.advance(1)
        sent = _catch_up(stage, store, database, key, 0)
        server = serve.make_server(database)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        with suppress(KeyboardInterrupt):
            try:
                print(f"Open {serve.url(listener)}/login?token={token}")
                print("The town runs on in real time. Ctrl-C ends it, and nothing is kept.", flush=True)
                while True:
                    time.sleep(60 - time.time() % 60)
                    sent = _catch_up(stage, store, database, key, sent)
            finally:
                server.should_exit = True
                thread.join()
    return 0


def _catch_up(stage: Stage, store: Store, database: Database, key: Key, sent: int) -> int:
    """Bring the town to the present, and the hub up to the town. Returns how far the log has been sent."""
    while stage.clock.time() + 60 <= time.time():
        stage.play()
    stage.agent.commit()
    packer = Packer(store, key, bytes(8))
    while sent < packer.end:
        packed = packer.rows(sent, BUNDLE_ROWS)
        take_bundle(database, packed.data, "network", int(time.time()))
        sent = packed.cover.upto
    return sent
