"""What `doctor` looks at. The system's root is passed in, so a test can supply its own."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from agent import settings
from agent.core import COMPILED
from agent.errors import UserError
from agent.install import service
from agent.live.clock import SYNCHRONIZED
from agent.live.control import ask
from agent.store import STORE_FILE, Store, rescue
from agent.store.space import LOW_DISK
from agent.upstream import keys
from agent.upstream import state as upload_state
from firmware_bridge import diagnosis
from firmware_bridge.discovery import KERNEL_NAMES, ODIN_WAIT, Heard, find_ports, probe
from firmware_bridge.port import PATIENCE

OK, WARN, FAIL = "ok", "warn", "FAIL"
SHORT_WAIT = 8  # seconds; enough to wake a Plantower and hear it


class Finding(NamedTuple):
    verdict: str
    subject: str
    message: str
    remedy: str = ""


def examine(directory: Path, root: Path, now: float, wait: int | None = None) -> Iterator[Finding]:
    path = directory / settings.SETTINGS_FILE
    try:
        chosen = settings.load(directory)
        yield Finding(
            OK, "settings", f"{path}: {len(chosen.sensors)} sensor(s) on {len(chosen.ports)} port(s)"
        )
    except PermissionError:
        yield Finding(FAIL, "settings", f"you may not read {path}", "Run doctor with sudo.")
        return
    except UserError as error:
        chosen = settings.parse("")
        yield Finding(FAIL, "settings", str(error), "Correct the file." if path.exists() else "")
    status = ask(directory, "status")
    nearest = next(folder for folder in (directory, *directory.absolute().parents) if folder.exists())
    yield _service(root, running=status is not None)
    yield _core()
    yield _clock(root, now, path)
    yield _disk(nearest, chosen.store_limit)
    yield _store(directory)
    if chosen.upstream:
        yield _upload(directory, chosen.upstream.address.url)
    yield from _unused_ports(root, chosen)
    wait = wait or (ODIN_WAIT if any(spec.protocol == "odin" for spec in chosen.ports) else SHORT_WAIT)
    if status is None:
        yield from (_port(heard, root, wait) for heard in probe(chosen.ports, wait))
    else:
        yield from _agents_ports(directory, status, wait)


def _service(root: Path, running: bool) -> Finding:
    installed = (root / service.UNIT).exists()
    if not installed:
        state = "the agent is running, but" if running else "the agent is not running, and"
        return Finding(
            WARN, "service", f"{state} nothing starts it at boot", "sudo odin-agent install-service"
        )
    if running:
        return Finding(OK, "service", "installed and running")
    remedy = "`sudo systemctl restart odin-agent`; `journalctl -u odin-agent` says why it stopped."
    return Finding(FAIL, "service", "installed, but no agent is running in this folder", remedy)


def _core() -> Finding:
    if COMPILED:
        return Finding(OK, "core", "compiled")
    remedy = "For speed: `sudo apt install gcc python3-dev`, then install odin-agent again."
    return Finding(WARN, "core", "interpreted: the same results, more slowly", remedy)


def _clock(root: Path, now: float, written: Path) -> Finding:
    shown = f"{datetime.fromtimestamp(now, UTC):%Y-%m-%d %H:%M} UTC"
    remedy = 'Connect to a network or fit a clock module; by hand: `sudo date -u -s "YYYY-MM-DD HH:MM"`.'
    if (root / SYNCHRONIZED.relative_to("/")).exists():
        return Finding(OK, "clock", f"{shown}, set from the network")
    if now + 60 < max(path.stat().st_mtime for path in (Path(__file__), written) if path.exists()):
        return Finding(FAIL, "clock", f"{shown} is before this agent was set up", remedy)
    if (root / "sys/class/rtc/rtc0").exists():
        return Finding(OK, "clock", f"{shown}, with a hardware clock")
    return Finding(WARN, "clock", f"{shown}, but no network time and no hardware clock", remedy)


def _disk(folder: Path, store_limit: int) -> Finding:
    if not os.access(folder, os.W_OK):
        if os.statvfs(folder).f_flag & os.ST_RDONLY:
            return Finding(FAIL, "disk", f"{folder} is read-only", "The card may be failing: see `dmesg`.")
        return Finding(
            WARN, "disk", f"you may not write to {folder}", "Use sudo, or act as the folder's owner."
        )
    free = shutil.disk_usage(folder).free
    message = f"{free // 10**6:,} MB free"
    if free < LOW_DISK:
        return Finding(FAIL, "disk", message, "Make room, for example with `sudo apt clean`.")
    store = folder / STORE_FILE
    if free + (store.stat().st_size if store.exists() else 0) < store_limit:
        return Finding(WARN, "disk", f"{message}, less than the store may take", "Lower store_limit_mb.")
    return Finding(OK, "disk", message)


def _store(directory: Path) -> Finding:
    if not (directory / STORE_FILE).exists():
        return Finding(OK, "store", "none yet; the first run makes it")
    try:
        rescue.check(directory)
    except UserError as error:
        cause, _, remedy = str(error).rpartition("; ")
        return Finding(FAIL, "store", cause or remedy, cause and remedy)
    return Finding(OK, "store", "sound")


def _upload(directory: Path, url: str) -> Finding:
    try:
        key = keys.read_key(directory / keys.KEY_FILE)
    except PermissionError:
        return Finding(WARN, "upload", "you may not read the key", "Run doctor with sudo.")
    except (UserError, OSError):
        remedy = "Give the file from `odin-hub add-gateway` to `odin-agent init --key-file`."
        return Finding(FAIL, "upload", f"{keys.KEY_FILE} is missing or damaged", remedy)
    with suppress(UserError), Store(directory) as store:
        if problem := upload_state.summary(store)["problem"]:
            return Finding(WARN, "upload", problem, "`odin-agent sync` tries again now.")
    return Finding(OK, "upload", f"to {url} as {key.gateway}")


def _unused_ports(root: Path, chosen: settings.Settings) -> Iterator[Finding]:
    used = chosen.devices()
    if not chosen.ports:
        yield Finding(
            WARN, "port", "the settings name none", "Plug the sensors in and run `odin-agent init`."
        )
    for device in find_ports(root):
        named = used.get(os.path.realpath(device))
        if named is None and diagnosis.is_console(device, root):
            remedy = f"Only if a sensor is wired to the GPIO pins: {diagnosis.CONSOLE.remedy}"
            yield Finding(WARN, "console", f"{device}: {diagnosis.CONSOLE.message}", remedy)
        elif named is None and Path(device).name != "serial0":
            yield Finding(WARN, "port", f"{device} is not in the settings", "`odin-agent init` adds it.")
        elif named and named != device and Path(named).name.startswith(KERNEL_NAMES):
            yield Finding(WARN, "port", f"{named} may be another adapter after a reboot", f"Name it {device}")


def _agents_ports(directory: Path, status: dict[str, Any], wait: int) -> Iterator[Finding]:
    """The agent has the ports, so its word is taken. One that has just started needs time to hear them."""
    for _ in range(wait):
        if all(port["readings"] or port["problem"] for port in status["ports"]):
            break
        time.sleep(1)
        status = ask(directory, "status") or status
    for port in status["ports"]:
        if problem := port["problem"]:
            yield Finding(FAIL, "port", f"{port['device']}: {problem['message']}", problem["remedy"])
        elif port["readings"]:
            yield Finding(OK, "port", f"{port['device']}: read by the running agent")
        else:
            remedy = f"Check the wiring. Once the agent has run for {PATIENCE} s, doctor names the cause."
            yield Finding(WARN, "port", f"{port['device']}: the running agent has no reading yet", remedy)


def _port(heard: Heard, root: Path, wait: int) -> Finding:
    device, problem = heard.spec.device, heard.problem
    if diagnosis.is_console(device, root):
        problem = diagnosis.CONSOLE
    elif (problem or heard.damaged) and "ModemManager" in (names := diagnosis.holders(device, root)):
        problem = diagnosis.busy(names)
    if problem:
        remedy = problem.remedy
        if problem.kind == "silent" and wait < ODIN_WAIT and heard.spec.protocol != "plantower":
            remedy += f" An ODIN prints once a minute: try --wait {ODIN_WAIT}."
        return Finding(FAIL, "port", f"{device}: {problem.message}", remedy)
    if unheard := sorted(set(heard.spec.units.values()) - set(heard.latest)):
        return Finding(
            WARN, "port", f"{device}: nothing from {', '.join(unheard)}", "Check its power and `id`."
        )
    return Finding(OK, "port", f"{device}: {heard}")
