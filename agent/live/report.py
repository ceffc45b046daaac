"""The agent's state as plain data: what `status` shows, and what is stored with each commit."""

from typing import TYPE_CHECKING, Any

from agent import __version__
from agent.core import COMPILED
from agent.settings.sensors import Sensor
from agent.store import Store
from agent.store.block import Row
from agent.store.space import disk_free
from agent.upstream import state as upload_state
from firmware_bridge.port import PATIENCE, Port

if TYPE_CHECKING:
    from agent.live.loop import Agent


def state(agent: "Agent") -> dict[str, Any]:
    timeline = agent.timeline
    rows = agent.latest.rows() if agent.latest and not agent.learner.idle else {}
    asleep = max((port.spec.asleep for port in agent.ports), default=0)
    overdue = max(PATIENCE, 2 * agent.settings.step) + asleep
    names = sorted(agent.learner.members)
    return {
        "time": round(timeline.now),
        "version": __version__,
        "compiled": COMPILED,
        "uptime": round(timeline.monotonic - agent.started),
        "step": agent.settings.step,
        "clock_behind": round(timeline.lead) if timeline.doubtful else 0,
        "write_problem": agent.recorder.problem or None,
        "dropped_rows": agent.recorder.dropped,
        "refused_readings": agent.refused,
        "sensors": [_sensor(agent, name, rows.get(name, Row()), overdue) for name in names],
        "ports": [_port(port, timeline.monotonic) for port in agent.ports],
        "mqtt": agent.mqtt_state() if agent.mqtt_state else None,
    }


def store_state(store: Store) -> dict[str, Any]:
    share = "min(1.0, (seq - ?1) / (seq - first_seq + 1.0))"  # near enough, for a block partly uploaded
    waiting = store.scalar(f"SELECT sum(rows * {share}) FROM blocks WHERE seq > ?1", store.acknowledged)
    return {
        "bytes": store.used_bytes,
        "disk_free": disk_free(store),
        "rows": store.scalar("SELECT sum(rows) FROM blocks") or 0,
        "rows_to_upload": round(waiting or 0),
        "freed_rows": store.get("freed_rows", 0),
        "lost_rows": store.get("lost_rows", 0),
        "lost_at": store.get("lost_at"),
        "upload": upload_state.summary(store),
    }


def _sensor(agent: "Agent", name: str, row: Row, overdue: float) -> dict[str, Any]:
    described = agent.learner.net.describe(name)
    heard, reading = agent.heard.get(name, (None, None))
    if heard is not None and agent.timeline.now - heard <= overdue:
        health = agent.set_aside.get(name) or "ok"
    else:
        health = "silent" if agent.timeline.monotonic - agent.started > overdue else "waiting"
    sensor = agent.settings.sensors.get(name, Sensor(name))
    base = agent.learner.members[name].base
    model, next_model = (
        None if id_ in (None, -1) else id_ + base for id_ in (described["model"], described["next"])
    )
    return {
        "name": name,
        "health": health,
        **{column: value for column, value in row.cells().items() if column not in ("model", "flag")},
        "last_reading": reading,
        "last_heard": None if heard is None else round(heard),
        "model": model,
        "next_model": next_model,
        "error_percent": described["error"],
        "coverage_percent": described["coverage"],
        "latitude": sensor.latitude,
        "longitude": sensor.longitude,
    }


def _port(port: Port, now: float) -> dict[str, Any]:
    problem = port.problem(now)
    return {
        "device": port.spec.device,
        "open": port.is_open,
        "readings": port.readings,
        "damaged": port.damaged,
        "opens": port.opens,
        "problem": problem._asdict() if problem else None,
    }
