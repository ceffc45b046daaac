"""`odin-lab stream`: test-then-train on a labelled stream."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from agent.errors import UserError
from odin_lab.arguments import add_common_arguments, add_names, share, whole, workers
from odin_lab.detectors import DETECTORS
from odin_lab.display import Figures, Grid, cell, kilobytes, show
from odin_lab.streams import METHODS, STREAMS, Setup, Stream, built_in, score
from odin_lab.streams.files import read_stream
from odin_lab.streams.generators import MAX_ROWS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help=f"a labelled CSV file, or one of: {', '.join(STREAMS)}")
    listed = "; ".join(f"{name}: {method.summary}" for name, method in METHODS.items())
    about = f"one, or several with commas (default: airstream). {listed}"
    add_names(parser, "--method", METHODS, ["airstream"], about)
    add("--label", metavar="COLUMN", help="what to predict (default: the last column)")
    add("--context", metavar="COLUMN", help="the true concept: not a feature, but C-F1 needs it")
    add("--time", metavar="COLUMN", help="when each row arrived: not a feature, but dvfdtc uses it")
    add("--detector", choices=DETECTORS, help="in place of the method's own")
    add("--labelled", type=share(), default=1.0, metavar="SHARE", help="learn from this share of the labels")
    add("--warm-up", type=share(), metavar="SHARE", help="rows not scored (default: 0; RBF and TREE: 0.2)")
    add("--rows", type=whole(1, MAX_ROWS), metavar="N", help="a built-in stream's length, or a file's first")
    add_common_arguments(parser, cache=True)


def run(args: argparse.Namespace) -> int:
    methods, stream = args.method, _stream(args)
    if args.detector and all(METHODS[method].library for method in methods):
        raise UserError(f"--detector is for the core's methods, not for {methods[0]}")
    setup = Setup(args.seed, args.detector)
    if len(methods) == 1:  # the progress bar and the workers are free for its own use
        setup = setup._replace(progress=True, workers=workers(args))
        figures = score(stream, methods[0], setup, args.labelled, args.cache)
        results = [figures]
    else:
        tasks = [partial(score, stream, method, setup, args.labelled, args.cache) for method in methods]
        results = workers(args).run("learning", tasks)
        figures = {"methods": dict(zip(methods, results, strict=True))}
    show({"stream": args.file, **figures}, [_grid(args.file, stream, results)], args.json)
    return 0


def _stream(args: argparse.Namespace) -> Stream:
    if Path(args.file).is_file():
        stream = read_stream(Path(args.file), args.context, args.time, args.label)
        stream = Stream._make(part[: args.rows] if isinstance(part, np.ndarray) else part for part in stream)
    elif args.file.lower() in STREAMS:
        if args.label or args.context or args.time:
            raise UserError(f"--label, --context and --time are for files, but {args.file} is built in")
        stream = built_in(args.file.lower(), args.seed, args.rows)
    else:
        raise UserError(f"{args.file} is neither a file nor a built-in stream ({', '.join(STREAMS)})")
    return stream if args.warm_up is None else stream._replace(warm_up=args.warm_up)


def _grid(name: str, stream: Stream, results: list[Figures]) -> Grid:
    rows = [
        [
            *(result[key] for key in ("method", "accuracy", "kappa", "kappa_150", "c_f1", "models")),
            cell(result["seconds"], ".2f"),
            kilobytes(result["bytes"]),
        ]
        for result in results
    ]
    return Grid(
        f"{name}: {results[0]['scored']:,} of {len(stream.labels):,} rows scored, "
        f"{len(stream.features)} features, {len(stream.classes)} classes",
        ["Method", "Accuracy", "Kappa", "Kappa 150", "C-F1", "Models", "CPU s", "kB"],
        rows,
    )
