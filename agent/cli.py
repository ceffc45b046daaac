"""The `odin-agent` command line, and the dispatcher that the other programs share."""

import argparse
import importlib
import keyword
import os
import signal
import sys
from collections.abc import Mapping, Sequence

from agent import __version__
from agent.errors import UserError

COMMANDS = {
    "demo": "watch an emulated town: sensors fail, the wind turns, the gaps are filled",
    "replay": "fill the gaps in recorded files",
    "listen": "print what one serial port says",
    "init": "find the sensors and write the settings",
    "doctor": "check ports, permissions, clock, disk and store",
    "install-service": "set up the systemd service",
    "run": "read the sensors, fill the gaps and store the results",
    "status": "show each sensor's state",
    "export": "write the stored results to a file",
    "import": "add SD-card logs to the store",
    "sync": "upload to the hub now",
    "bundle": "carry the store to the hub on a USB stick: write, ack",
    "restore": "start from the hub's copy of the models",
}


def positive(text: str) -> int:
    if not 0 < (number := int(text)) < 2**31:
        raise ValueError(text)
    return number


def dispatch(program: str, package: str, commands: Mapping[str, str], argv: Sequence[str] | None) -> int:
    """Run the command that `argv` names. Only its own module is imported, so start-up stays quick."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog=program)
    parser.add_argument("--version", action="version", version=f"{program} {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in commands.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if argv and argv[0] == name:
            module_name = name.replace("-", "_") + "_" * keyword.iskeyword(name)
            module = importlib.import_module(f"{package}.{module_name}")
            module.add_arguments(subparser)
    args = parser.parse_args(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that half-written files are removed
    try:
        return int(module.run(args))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UserError, OSError) as error:
        print(f"{program}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def main(argv: Sequence[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start threads that nothing here uses
    return dispatch("odin-agent", "agent.commands", COMMANDS, argv)
