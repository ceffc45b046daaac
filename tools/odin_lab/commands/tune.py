"""`odin-lab tune`: search the gateway's settings on a town's record."""

import argparse
from pathlib import Path

import tomlkit

from agent import settings
from agent.core import DETECTORS, LEVELS, Options
from agent.errors import UserError
from agent.output import check_output, iso_times, whole_file
from odin_lab import tuning
from odin_lab.arguments import add_common_arguments, workers
from odin_lab.commands.evaluate import add_gap_argument
from odin_lab.display import Grid, cell, show, warn
from odin_lab.networks.own import faulty
from odin_lab.networks.trial import Plan, make_trial
from odin_lab.record import Record, add_record_arguments, read_record

HIDDEN = 0.2  # twice the usual share, since only a part of the record is scored at a time


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("tuned.toml"),
        metavar="FILE",
        help="the settings file; of one that exists, only [learner] changes (default: %(default)s)",
    )
    add_gap_argument(parser)
    add_record_arguments(parser)
    add_common_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.detector not in (None, *DETECTORS):
        raise UserError(f"the gateway has no detector {args.detector}: choose from {', '.join(DETECTORS)}")
    check_output(args.output, args.files)
    template = args.output if args.output.is_file() else args.dir and args.dir / settings.SETTINGS_FILE
    record = read_record(args.files, args)
    present = settings.load_file(template) if template else None  # a file that is no settings stays as it is
    if present and present.step != record.table.step:
        warn(f"The settings' step is {present.step} s, but the record's is {record.table.step} s: see --step")
    defaults = Options(breakpoints=record.options.breakpoints)
    rivals = {"defaults": defaults}
    if present and (own := present.options.replace(breakpoints=defaults.breakpoints)) != defaults:
        rivals["present settings"] = own

    plan = Plan(defaults, gap=args.gap, hidden=HIDDEN, seed=args.seed)
    early, late = tuning.split(make_trial(record.table, faulty(record.replayed), plan))
    start = rivals.get("present settings", defaults)
    start = start.replace(detector=args.detector or start.detector)
    tuned = tuning.search(early, start, ["detector"] if args.detector else [], workers(args))
    checks = dict(zip(rivals, tuning.check(late, tuned, list(rivals.values()), workers(args)), strict=True))
    changes = {name: value for name, value in tuned.as_dict().items() if value != getattr(defaults, name)}
    objections = [f"against the {name}, {why}" for name, it in checks.items() if (why := it.objection())]
    if objections:
        verdict = f"Nothing written: {objections[0]}."
    else:
        _write(args.output, template, record, changes)
        verdict = f"Wrote {args.output}. A gateway whose [learner] changes starts learning afresh."

    (since,) = iso_times(record.table.times[[len(early.truth)]])
    found = {
        "changes": changes,
        "checked_from": since,
        "checks": {name: it._asdict() for name, it in checks.items()},
        "objections": objections,
        "written": None if objections else str(args.output),
    }
    title = f"{record.name}: searched up to {since}, checked on what follows"
    show(found, [_grid(title, changes, checks, verdict)], args.json)
    return 0


def _write(path: Path, template: Path | None, record: Record, changes: dict[str, object]) -> None:
    document = tomlkit.parse(template.read_text("utf-8-sig") if template else "")
    if not template:
        if 86400 % record.table.step == 0:
            document["step"] = record.table.step
        document["levels"] = next(
            name for name, starts in LEVELS.items() if starts == record.options.breakpoints
        )
    document["learner"] = changes
    text = tomlkit.dumps(document)
    settings.parse(text, str(path))
    with whole_file(path) as file:
        file.write(text.encode())


def _grid(title: str, changes: dict[str, object], checks: dict[str, tuning.Check], verdict: str) -> Grid:
    tuned = ", ".join(tomlkit.dumps(changes).splitlines()) or "no change helped"
    lines = [(name, it.rival, it.gain, it.at_least) for name, it in checks.items()]
    rows = [
        [
            name,
            cell(own["mae"], ".3f"),
            own["kappa"],
            cell(own["coverage"], ".1%"),
            cell(gain, "+.1%"),
            cell(least, "+.1%"),
        ]
        for name, own, gain, least in [*lines, (tuned, checks["defaults"].tuned, None, None)]
    ]
    header = ["Settings", "MAE µg/m³", "Kappa", "In interval", "Tuning gains", "At least (95%)"]
    return Grid(title, header, rows, verdict)
