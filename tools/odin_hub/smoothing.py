"""`export --smooth` for one gateway. The gateway's code smooths; this works out that gateway's settings."""

import argparse

import numpy as np
from sqlalchemy import select

from agent import settings
from agent.core import LEVELS, Options
from agent.errors import UserError
from agent.output.selection import Sheets, smoothed_selection
from agent.store.block import LEVEL, MEASURED, PM25, SOURCE
from agent.store.database import FOREVER
from agent.store.history import changed_levels
from agent.upstream.snapshots import unpack
from odin_hub.log import Log
from odin_hub.schema import events, gateways, snapshots


def smoothed_rows(gateway: str, log: Log, args: argparse.Namespace) -> Sheets:
    """The settings are those of the gateway's models, if it has sent any, and otherwise the defaults."""
    listed = select(gateways.c.step, snapshots.c.data).outerjoin(snapshots)
    step, snapshot = log.connection.execute(listed.where(gateways.c.id == log.gateway_id)).one()
    options, known_at = Options(), -FOREVER
    if snapshot:
        learner = unpack(snapshot)
        options, known_at = learner.net.options, (learner.last or 0) * learner.step
    history = log.history(events.c.kind == "levels")
    if later := [levels for entry in history if entry.time >= known_at and (levels := changed_levels(entry))]:
        options = options.replace(breakpoints=later[-1].new)
    elif not snapshot:
        options = options.replace(breakpoints=_fitting_breakpoints(gateway, log))
    step = step or settings.parse("").step
    return smoothed_selection(lambda start: log.read(start, FOREVER), history, options, step, args)


def _fitting_breakpoints(gateway: str, log: Log) -> tuple[int, ...]:
    """The first named breakpoints that give every measured row the level that it has."""
    fitting = list(LEVELS.values())
    for sheet in log.read(-FOREVER, FOREVER):
        rows = sheet.results[sheet.results[..., SOURCE] == MEASURED]
        fitting = [each for each in fitting if (np.digitize(rows[:, PM25], each) == rows[:, LEVEL]).all()]
    if not fitting:
        raise UserError(
            f"cannot smooth {gateway!r}: it has breakpoints of its own, and has not sent the models that "
            "hold them. Use `odin-agent export --smooth` there, or choose others with --gateway"
        )
    return fitting[0]
