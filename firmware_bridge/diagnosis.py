"""Why a port gives no readings, and what to do about it."""

import contextlib
import errno
import grp
import os
import re
from pathlib import Path
from typing import NamedTuple

from firmware_bridge.decoder import MAX_LINE, Decoder
from firmware_bridge.links import is_url

ROOT = Path("/")


class Problem(NamedTuple):
    kind: str
    message: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.message}. {self.remedy}"


UNPLUGGED = Problem("unplugged", "the connection was lost", "Check the plug and the power supply.")
CONNECTING = Problem("connecting", "no answer yet", "Check the address and that the other end is up.")
SILENT = Problem(
    "silent",
    "the port is open but nothing arrives",
    "Check the wiring: the sensor needs 5 V and a common ground, and its TX goes to the adapter's RX.",
)
CONSOLE = Problem(
    "console",
    "the port is the system's serial console",
    "In `sudo raspi-config`, Interface Options, Serial Port: login shell off, hardware on. Then reboot.",
)
MODEM_MANAGER = Problem(
    "modemmanager",
    "ModemManager is probing the port",
    "`odin-agent install-service` adds a udev rule that keeps it away; then plug the adapter in again.",
)
SECOND_AGENT = Problem(
    "locked",
    "another odin-agent, or another program that locks ports, is reading it",
    "Stop that one first: `sudo systemctl stop odin-agent` if it is the service.",
)


def is_console(device: str, root: Path = ROOT) -> bool:
    """Whether the kernel was started with its console, and so a login prompt, on this port."""
    try:
        consoles = re.findall(r"\bconsole=(\w+)", (root / "proc/cmdline").read_text())
    except OSError:
        return False
    return os.path.realpath(device) in {os.path.realpath(root / "dev" / name) for name in consoles}


def holders(device: str, root: Path = ROOT) -> list[str]:
    """The names of the other programs that have the device open, as far as we may see them."""
    target, names = os.path.realpath(device), []
    for process in root.glob("proc/[0-9]*"):
        with contextlib.suppress(OSError):
            if process.name != str(os.getpid()) and any(
                str(fd.readlink()) == target for fd in (process / "fd").iterdir()
            ):
                names.append((process / "comm").read_text().strip())
    return names


def busy(names: list[str]) -> Problem:
    if "ModemManager" in names:
        return MODEM_MANAGER
    return Problem(
        "busy",
        f"the port is in use by {', '.join(map(ascii, names)) or 'another program'}",
        "Stop it (`sudo fuser -v PORT` names it). If it is ModemManager, run `odin-agent install-service`.",
    )


def cannot_open(device: str, error: Exception, root: Path = ROOT) -> Problem:
    code = getattr(error, "errno", None)
    if is_url(device):
        return Problem("unreachable", str(error), CONNECTING.remedy)
    if code in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
        return Problem(
            "missing", "there is no such device", "Plug it in, or find its name with `ls /dev/serial/by-id`."
        )
    if is_console(device, root):
        return CONSOLE
    if code in (errno.EACCES, errno.EPERM):
        remedy = f"Run `sudo usermod -aG {_group(device)} $USER`, then log out and in again."
        return Problem("permission", "permission denied", remedy)
    if code == errno.EAGAIN:
        return SECOND_AGENT
    if code == errno.EBUSY:
        return busy(holders(device, root))
    return Problem(
        "unusable", f"it cannot be used as a serial port ({error})", "Check the name and the baud rate."
    )


def _group(device: str) -> str:
    """The group that owns the port, unless joining that one would be bad advice."""
    with contextlib.suppress(OSError, KeyError):
        if (name := grp.getgrgid(Path(device).stat().st_gid).gr_name) not in ("root", "tty"):
            return name
    return "dialout"


def unreadable(sample: bytes, decoder: Decoder, baud: int) -> Problem:
    """Why these bytes, the latest to arrive, gave no reading."""
    if decoder.lines.refusal:
        return Problem(
            "refused", decoder.lines.refusal, "Use a unit with a Plantower sensor (2016 or later)."
        )
    text = sum(32 <= byte < 127 or byte in b"\t\r\n" for byte in sample)
    if text < 0.9 * len(sample):
        if decoder.protocol == "odin" and b"BM\0" in sample:
            return Problem("protocol", "Plantower frames arrive, not ODIN lines", 'Set protocol = "auto".')
        remedy = f"The baud rate is probably not {baud} (Plantower: 9600); otherwise check the ground wire."
        return Problem("garbage", "only garbage arrives", remedy)
    if decoder.protocol == "plantower":
        return Problem("protocol", "text arrives, not Plantower frames", 'Set protocol = "auto".')
    *lines, _ = sample.replace(b"\r", b"\n").split(b"\n")
    if decoder.lines.overlong or not any(lines):
        remedy = f"The unit must end each reading with a newline, within {MAX_LINE} bytes."
        return Problem("endless", "text arrives, but the line never ends", remedy)
    example = next(line for line in reversed(lines) if line)[:100].decode("ascii", "replace")
    remedy = "If it is a sensor, say which column is PM2.5: `columns` in the settings, `--column` for listen."
    return Problem("layout", f"text arrives in no known layout, such as {example!a}", remedy)


def several_units(first: str, second: str) -> Problem:
    return Problem(
        "several",
        f"more than one unit speaks here ({first}, {second}), and only {first} is used",
        "Give each unit its own entry in the settings, with its `id`.",
    )
