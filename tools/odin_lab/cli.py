"""The `odin-lab` command line."""

import sys
from collections.abc import Sequence

from agent.cli import dispatch

COMMANDS = {
    "report": "one HTML page: how good the estimates are in your town, and what the models mean",
    "evaluate": "hide readings, and compare the estimates with those of other methods",
    "conditions": "relate the models' history to the weather or the time of day",
    "stream": "test, then train, on a labelled CSV file or a built-in stream",
    "synthetic": "the paper's experiments on its RBF and TREE streams",
    "town": "how well the models follow the wind in the emulated town",
    "tune": "search the gateway's settings on a record, and write them if they beat the defaults",
    "parts": "what each part of the learner is worth: every one switched on and off",
    "reproduce": "the experiments of the DBDM, DVFDTc and AML4S papers",
}
EXTRA = {"distributed", "jinja2", "joblib", "matplotlib", "river", "scipy", "sklearn", "tomlkit"}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return dispatch("odin-lab", "odin_lab.commands", COMMANDS, argv)
    except ModuleNotFoundError as error:
        if (library := str(error.name).partition(".")[0]) not in EXTRA:
            raise
        print(f"odin-lab: {library} is not installed: run pip install 'odin-agent[lab]'", file=sys.stderr)
        return 2
