"""`odin-agent replay`: fill the gaps in recorded files."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from agent.batch import arguments
from agent.batch.fill import Filled, amended
from agent.batch.smooth import smoothed
from agent.batch.steps import all_steps, find_step
from agent.batch.summary import Tally
from agent.batch.workers import fill_shared
from agent.core import LEVELS, METHODS, Network, Options
from agent.errors import UserError
from agent.files import list_files, read_files
from agent.output import check_output
from agent.output.tables import (
    HISTORY,
    RESULTS,
    TableWriter,
    history_columns,
    is_json,
    result_columns,
    table_file,
)
from agent.progress import Progress
from agent.store.block import FLAG
from agent.store.history import dated
from agent.store.query import Sheet
from agent.words import printable

if TYPE_CHECKING:
    from agent.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help=".csv or .jsonl, with or without .gz; - prints",
    )
    parser.add_argument("--history", type=Path, metavar="FILE", help="also write the models' history here")
    parser.add_argument("--smooth", action="store_true", help="also use the readings after each gap")
    parser.add_argument("--levels", choices=LEVELS, help="the levels' breakpoints (default: epa2024)")
    parser.add_argument("--method", choices=METHODS, help="the learner (default: linear)")
    parser.add_argument("--step", type=arguments.seconds, help="such as 150 or 5min (default: from the data)")
    parser.add_argument("--dir", type=Path, help="take names, calibrations and levels from the settings here")
    arguments.add_file_arguments(parser)


def run(args: argparse.Namespace) -> int:
    settings, files = _settings(args.dir), list_files(args.files)
    options = _options(args, settings)
    _check_outputs(args, list(files))
    to_file = str(args.output) != "-" and (args.output.is_file() or not args.output.exists())
    scratch = args.output.resolve().parent if to_file else None  # /tmp may be in memory
    with ExitStack() as stack:
        history = args.history and stack.enter_context(table_file(args.history, HISTORY))
        recording = stack.enter_context(
            read_files(files, arguments.read_options(args, settings), scratch, to_file)
        )
        names = arguments.wanted(list(recording.spans()), settings)
        step = args.step or find_step(recording)
        bar = stack.enter_context(Progress("filling", recording.spool.count, to_file))
        calibrations = arguments.calibrations(settings)
        steps = all_steps(recording, names, step, options.patience, calibrations, advance=bar.advance)
        chunks = amended(
            fill_shared(Network(names, options), names, steps, step, recording.spool.count), names
        )
        if history:
            chunks = _with_history(chunks, history, step)
        tally = Tally(step)
        sheets = _sheets(chunks, names, tally)
        if args.smooth:
            sheets = smoothed(sheets, options)
        table = stack.enter_context(table_file(args.output, RESULTS))
        for sheet in sheets:
            table.write(result_columns(sheet))
    lines = tally.lines(recording.report, len(names))
    lines.append(printable(f"Wrote {table.rows:,} rows to {args.output}."))
    print(*lines, sep="\n", file=sys.stdout if to_file and str(args.history) != "-" else sys.stderr)
    return 0


def _settings(directory: Path | None) -> "Settings | None":
    if directory is None:
        return None
    from agent.settings import load  # most runs have no settings, and start sooner without this

    return load(directory)


def _options(args: argparse.Namespace, settings: "Settings | None") -> Options:
    options = settings.options if settings else Options()
    breakpoints = LEVELS[args.levels] if args.levels else options.breakpoints
    return options.replace(breakpoints=breakpoints, method=args.method or options.method)


def _check_outputs(args: argparse.Namespace, files: list[Path]) -> None:
    for path in filter(None, (args.output, args.history)):
        is_json(path)
        check_output(path, files)
    if args.history and args.history.resolve() == args.output.resolve():
        raise UserError("--history and --output name the same file")


def _sheets(chunks: Iterable[Filled], names: list[str], tally: Tally) -> Iterator[Sheet]:
    for chunk in chunks:
        tally.add(chunk)
        numbers, flags = chunk.steps.numbers, chunk.results[..., FLAG]
        yield Sheet(tuple(names), numbers * tally.step, chunk.results, {}, flags, seqs=numbers)


def _with_history(chunks: Iterable[Filled], table: TableWriter, step: int) -> Iterator[Filled]:
    for chunk in chunks:
        entries = [dated(event, chunk.origin * step, step, learner=0, base=0) for event in chunk.events]
        table.write(history_columns(entries))
        yield chunk
