"""The `odin-lab` command line."""

import sys
from collections.abc import Sequence

from agent.cli import dispatch

COMMANDS = {
    "stream": "test, then train, on a labelled CSV file or a built-in stream",
}
EXTRA = {"distributed", "jinja2", "joblib", "matplotlib", "river", "scipy", "sklearn"}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return dispatch("odin-lab", "odin_lab.commands", COMMANDS, argv)
    except ModuleNotFoundError as error:
        if (library := str(error.name).partition(".")[0]) not in EXTRA:
            raise
        print(f"odin-lab: {library} is not installed: run pip install 'odin-agent[lab]'", file=sys.stderr)
        return 2
