"""`odin-agent run`: the service."""

import argparse
import logging
import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from agent import settings
from agent.core import COMPILED
from agent.errors import UserError
from agent.live.clock import SystemClock
from agent.live.loop import Agent
from agent.live.service import Throttle, notify
from agent.upstream.schedule import Uploader

if TYPE_CHECKING:
    from agent.mqtt.link import Link

REST = 0.25  # seconds between looks at busy ports
WATCHDOG_SECONDS = 5
START_SECONDS = 1800  # checking a large store on an SD card takes a while
log = logging.getLogger("odin-agent")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    settings.add_dir_argument(parser)


def run(args: argparse.Namespace) -> int:
    chosen, clock = settings.load(args.dir), SystemClock()
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    log.addFilter(Throttle(clock.monotonic))
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, _: signals.append(number))
    notify(f"EXTEND_TIMEOUT_USEC={START_SECONDS * 10**6}")
    link = _mqtt_link(args.dir, chosen, clock)
    agent = Agent(args.dir, chosen, clock, [link.readings] if link and link.mqtt.subscribe else [])
    agent.turn()
    agent.commit(with_open_step=True)
    notify("READY=1")
    core = "compiled" if COMPILED else "interpreted"
    log.info(
        "running in %s: %d ports, a step of %d s, core %s", args.dir, len(agent.ports), chosen.step, core
    )
    if not (agent.ports or chosen.listening):
        log.warning("the settings name no port: plug the sensors in and run `odin-agent init`")
    with ExitStack() as stack:
        if link:
            agent.on_step, agent.mqtt_state = link.publish, link.state
            stack.enter_context(closing(link)).start()
        uploader = stack.enter_context(closing(Uploader(args.dir, chosen.upstream, clock)))
        pinged = float("-inf")
        while not signals:
            uploader.poll()
            agent.turn(REST)
            if clock.monotonic() - pinged >= WATCHDOG_SECONDS:
                pinged = clock.monotonic()
                notify("WATCHDOG=1")
            agent.rest(REST)
    notify("STOPPING=1")
    agent.turn()
    if not agent.close():
        raise UserError(f"the last rows could not be stored: {agent.recorder.problem}")
    log.info("stopped; everything is stored")
    return 0


def _mqtt_link(directory: Path, chosen: settings.Settings, clock: SystemClock) -> "Link | None":
    if not chosen.mqtt:
        return None
    if not chosen.mqtt.address.tls:
        # paho loads OpenSSL, 5 MB, if it can, and does without if it cannot. Uploads have their own process.
        for module in ("ssl", "_hashlib"):
            sys.modules.setdefault(module, None)  # type: ignore[arg-type]
    try:
        from agent.mqtt.link import Link
    except ImportError:
        raise UserError("[mqtt] in the settings needs paho-mqtt 2: pip install 'odin-agent[mqtt]'") from None
    return Link(directory, chosen, chosen.mqtt, clock)
