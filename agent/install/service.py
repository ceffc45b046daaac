"""The systemd unit and the udev rule: their text for this installation, and where they go."""

import sys
from pathlib import Path
from string import Template

import serial

import agent
from agent.errors import UserError
from agent.settings import EXAMPLE

NAME = "odin-agent"  # of the unit, and of the system user
UNIT = Path("etc/systemd/system/odin-agent.service")
RULE = Path("etc/udev/rules.d/70-odin-agent.rules")
HIDDEN = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")  # by the unit's ProtectHome and PrivateTmp


def unit_text(directory: Path, user: str, python: str = sys.executable) -> str:
    # systemd refuses these characters in a program's name, but not in an argument.
    launcher = ["/usr/bin/env"] if set(python) & set("\"'\\$*?[") else []
    command = [*launcher, python, "-P", "-m", "agent", "run", "--dir", str(directory)]
    return Template(EXAMPLE.with_name(UNIT.name).read_text("utf-8")).substitute(
        command=" ".join(_quote(word).replace("$", "$$") for word in command),
        directory=_quote(str(directory)),
        program=" ".join(_quote(str(folder)) for folder in _program_folders(python, directory)),
        user=user,
    )


def rule_text() -> str:
    return EXAMPLE.with_name(RULE.name).read_text("utf-8")


def _program_folders(python: str, directory: Path) -> list[Path]:
    """The folders that the program runs from and that the hardening would hide."""
    packages = (Path(module.__file__ or "").parent.parent for module in (agent, serial))
    needed = {
        Path(python).parent.parent,
        Path(python).resolve().parent.parent,
        Path(sys.base_prefix),
        *packages,
    }
    needed |= {folder.resolve() for folder in needed}
    return sorted(
        folder
        for folder in needed
        if any(map(folder.is_relative_to, HIDDEN))
        and not folder.is_relative_to(directory)
        and not needed.intersection(folder.parents)
    )


def _quote(word: str) -> str:
    """One word of a unit file, with nothing in it that systemd would split or expand."""
    if not word.isprintable():
        raise UserError(f"a unit file cannot hold the path {word!a}: choose one without control characters")
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"' if set(word) & set(" \"'\\:;") else escaped
