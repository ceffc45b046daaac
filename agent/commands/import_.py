"""`odin-agent import`: add SD-card logs to the store, for upload."""

import argparse
import dataclasses
import time

from agent.batch import arguments
from agent.batch.merge import merge
from agent.batch.steps import widest_step
from agent.batch.summary import Tally
from agent.files import list_files, read_files
from agent.files.model import OTHERS
from agent.grid import DAY
from agent.live.control import ask
from agent.progress import Progress
from agent.settings import add_dir_argument, load
from agent.store import Store
from agent.store.importer import Importer

EARLIEST = 978_307_200  # 2001; clocks that were never set count from 1970 or 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dir_argument(parser)
    arguments.add_file_arguments(parser)


def run(args: argparse.Namespace) -> int:
    settings, files = load(args.dir, required=False), list_files(args.files)
    # What is imported is uploaded and stays, so times that cannot be true are kept out.
    span = (EARLIEST, time.time() + DAY)
    options = dataclasses.replace(arguments.read_options(args, settings), span=span, others=OTHERS)
    scratch = args.dir if args.dir.is_dir() else None
    with (
        read_files(files, options, scratch, progress=True) as recording,
        Store(args.dir, create=True) as store,
    ):
        names = arguments.wanted(list(recording.spans()), settings)
        ask(args.dir, "commit")  # so that a running agent's last minutes are there to compare with
        importer, tally = Importer(store, settings.store_limit), Tally(widest_step(recording, settings.step))
        with Progress("importing", recording.spool.count) as bar:
            calibrations = arguments.calibrations(settings)
            merge(recording, names, importer, settings.options, calibrations, tally, bar.advance)
    tally.events = importer.recorded  # the learner had more: only those of the rows written are stored
    print(*tally.lines(recording.report, len(names)), sep="\n")
    changed = f"{importer.added:,} rows added, {importer.replaced:,} replaced"
    print(f"Store {store.path}: {changed if importer.added + importer.replaced else 'nothing new'}.")
    return 0
