"""`odin-lab report`: the evaluation and the conditions as one HTML page."""

import argparse
from pathlib import Path

from agent.errors import UserError
from agent.output import whole_file
from agent.words import printable
from odin_lab.arguments import add_common_arguments
from odin_lab.commands.evaluate import add_trial_arguments, evaluate
from odin_lab.conditions.study import add_weather_arguments, conditions_of, study
from odin_lab.display import show
from odin_lab.record import add_record_arguments, read_record
from odin_lab.report.page import page
from odin_lab.report.summary import sentences

TARGETS, STEPS = 6, 5000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", "-o", type=Path, default="report.html", metavar="OUT.html", help="default: %(default)s")
    add_weather_arguments(parser)
    add_trial_arguments(parser, TARGETS, STEPS)
    add_record_arguments(parser)
    add_common_arguments(parser, cache=True)


def run(args: argparse.Namespace) -> int:
    if args.output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--output writes a .html file, not {args.output}")
    inputs = [*args.files, *filter(None, (args.weather, args.sites))]
    with whole_file(args.output, inputs) as file:  # opened first, so that a bad path costs no wait
        record = read_record(args.files, args)
        conditions = conditions_of(record.table.times, args)
        evaluation = evaluate(record, args)
        found = study(record.history(), conditions, args)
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
