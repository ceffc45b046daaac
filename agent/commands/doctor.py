"""`odin-agent doctor`: check the installation, and give the remedy for each finding."""

import argparse
import time
from pathlib import Path

from agent import settings
from agent.cli import positive
from agent.install.checks import FAIL, WARN, examine
from firmware_bridge.diagnosis import ROOT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    settings.add_dir_argument(parser)
    parser.add_argument(
        "--wait", type=positive, metavar="SECONDS", help="for a quiet port (default: 8, or 70 for an ODIN)"
    )


def run(args: argparse.Namespace, root: Path = ROOT) -> int:
    verdicts = []
    for verdict, subject, message, remedy in examine(args.dir, root, time.time(), args.wait):
        verdicts.append(verdict)
        print(f"{verdict:<5} {subject:<9} {message}", flush=True)
        if remedy:
            print(f"{'':<15} -> {remedy}")
    print(f"{verdicts.count(FAIL)} to put right, {verdicts.count(WARN)} to look at.")
    return int(FAIL in verdicts)
