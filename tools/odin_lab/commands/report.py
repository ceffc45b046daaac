"""`odin-lab report`: the evaluation and the conditions as one HTML page."""

import argparse
from pathlib import Path

from agent.batch.summary import printable
from agent.errors import UserError
from agent.output import check_output, whole_file
from odin_lab.arguments import add_common_arguments
from odin_lab.commands.evaluate import add_trial_arguments, evaluate
from odin_lab.conditions.history import of_results
from odin_lab.conditions.study import add_weather_arguments, conditions_of, study
from odin_lab.display import show
from odin_lab.record import add_record_arguments, read_record
from odin_lab.report.page import page
from odin_lab.report.summary import sentences

TARGETS, STEPS = 6, 5000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("report.html"),
        metavar="OUT.html",
        help="default: report.html",
    )
    add_weather_arguments(parser)
    add_trial_arguments(parser, TARGETS, STEPS)
    add_record_arguments(parser)
    add_common_arguments(parser, cache=True)


def run(args: argparse.Namespace) -> int:
    if args.output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--output writes a .html file, not {args.output}")
    inputs = [*args.files, *filter(None, (args.weather, args.sites))]
    check_output(args.output, inputs)
    with whole_file(args.output, inputs) as file:  # opened first, so that a bad path costs no wait
        record = read_record(args.files, args)
        conditions = conditions_of(record.table.times, args)
        evaluation = evaluate(record, args)
        found = study(
            of_results(record.table.names, record.table.times, record.replayed.results), conditions, args
        )
        summary = sentences(record, evaluation, found)
        file.write(page(record, evaluation, found, summary).encode(errors="replace"))
    if args.json:
        figures = {
            "output": str(args.output),
            "summary": summary,
            "evaluation": evaluation,
            "conditions": found.figures,
        }
        show(figures, (), as_json=True)
    else:
        print(*map(printable, [*summary, f"Wrote {args.output}."]), sep="\n")
    return 0
