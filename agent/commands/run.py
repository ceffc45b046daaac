"""`odin-agent run`: the service."""

import argparse
import logging
import signal

from agent import settings
from agent.core import COMPILED
from agent.errors import UserError
from agent.live.clock import SystemClock
from agent.live.loop import Agent
from agent.live.service import Throttle, notify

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
    agent = Agent(args.dir, chosen, clock)
    agent.turn()
    agent.commit(with_open_step=True)
    notify("READY=1")
    core = "compiled" if COMPILED else "interpreted"
    log.info(
        "running in %s: %d ports, a step of %d s, core %s", args.dir, len(agent.ports), chosen.step, core
    )
    if not agent.ports:
        log.warning("the settings name no port: plug the sensors in and run `odin-agent init`")
    pinged = float("-inf")
    while not signals:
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
