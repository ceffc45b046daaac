"""What tests of every part share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
FIELD = ROOT.parent / "shared" / "field"
AGENT = [sys.executable, "-m", "agent"]


def missing(what):
    """Skip the test, except in CI, where everything must be installed."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def need(program):
    return shutil.which(program) or missing(program)


def agent(*arguments, **options):
    """Run `odin-agent` as a user would."""
    return subprocess.run([*AGENT, *map(str, arguments)], capture_output=True, text=True, **options)
