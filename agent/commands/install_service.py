"""`odin-agent install-service`: set up the systemd unit and the udev rule, and start the agent."""

import argparse
import os
import pwd
import subprocess
from collections.abc import Callable
from pathlib import Path

from agent import settings
from agent.errors import UserError
from agent.install import service
from agent.install.service import NAME
from firmware_bridge.diagnosis import ROOT

# How the names in its folder start.
OURS = ("odin-agent", "agent.", "store.", "ballast", "gateway.key", "hub-", "mqtt", "lost+found")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    settings.add_dir_argument(parser)
    parser.add_argument("--dry-run", action="store_true", help="print the unit and the rule; change nothing")


def execute(command: list[str]) -> None:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise UserError(f"`{' '.join(command)}` failed: {done.stderr.strip()}")


def run(args: argparse.Namespace, root: Path = ROOT, execute: Callable[[list[str]], None] = execute) -> int:
    directory = args.dir.resolve()
    owner = directory.stat().st_uid if directory.exists() else 0
    files = {service.UNIT: service.unit_text(directory, _user(owner)), service.RULE: service.rule_text()}
    if args.dry_run:
        print("\n".join(f"# {root / path}\n{text}" for path, text in files.items()), end="")
        return 0
    settings.load(directory)  # a service that cannot start helps nobody
    if not (root / "run/systemd/system").is_dir():
        raise UserError("systemd is not running here; have your service manager start `odin-agent run`")
    if not os.access(root / service.UNIT.parent, os.W_OK):
        raise UserError("installing a service needs root: run this with sudo, or look first with --dry-run")
    commands = [] if owner else _hand_over(directory, root)
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, "utf-8")
        print(f"Wrote {root / path}")
    for command in (
        *commands,
        ["udevadm", "control", "--reload"],
        ["udevadm", "trigger", "--subsystem-match=tty"],
        ["systemctl", "daemon-reload"],
        ["systemctl", "enable", NAME],
        ["systemctl", "restart", NAME],
        ["sync"],
    ):
        execute(command)
    print(f"{NAME} is running as {_user(owner)} and starts at boot. Its log: journalctl -u {NAME}")
    return 0


def _user(owner: int) -> str:
    """The service runs as the folder's owner, and never as root."""
    if owner == 0:
        return NAME
    try:
        return pwd.getpwuid(owner).pw_name
    except KeyError:
        raise UserError(f"the folder belongs to user {owner}, who does not exist here; chown it") from None


def _hand_over(directory: Path, root: Path) -> list[list[str]]:
    """The commands that give root's folder to the system user."""
    others = sorted(path.name for path in directory.iterdir() if not path.name.startswith(OURS))
    if others and directory != settings.SERVICE_DIR:
        raise UserError(
            f"{directory} would be given to the user {NAME}, but it also holds {others[0]!a}:"
            f" use a folder of its own, such as {settings.SERVICE_DIR}"
        )
    exists = f"\n{NAME}:" in "\n" + (root / "etc/passwd").read_text(errors="replace")
    add = ["useradd", "--system", "--home-dir", "/nonexistent", "--shell", "/usr/sbin/nologin", NAME]
    return [*([] if exists else [add]), ["chown", "-R", "--no-dereference", f"{NAME}:", str(directory)]]
