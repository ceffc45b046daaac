"""`odin-agent status`: each sensor at a glance, with an exit code for monitoring."""

import argparse
import json
import time
from pathlib import Path
from typing import Any

from agent.live import control, report
from agent.settings import add_dir_argument
from agent.store import Store
from agent.store.space import LOW_DISK
from agent.words import duration, printable

VERDICTS = ("ok", "warning", "critical")  # by exit code, as Nagios and its kin read it
LOSS_NEWS = 86400  # seconds for which a loss is a warning
HEADINGS = (
    "SENSOR",
    "PM2.5",
    "SOURCE",
    "READING",
    "AGE",
    "HEALTH",
    "MODEL",
    "NEXT",
    "GAP ERROR",
    "IN INTERVAL",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dir_argument(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.epilog = "Exit code: 0 all is well; 1 something needs attention; 2 nothing is being recorded."


def run(args: argparse.Namespace) -> int:
    state = gather(args.dir)
    print(json.dumps(state) if args.json else render(state))
    return VERDICTS.index(state["status"])


def gather(directory: Path) -> dict[str, Any]:
    state = control.ask(directory, "status")
    running = state is not None
    if state is None:
        with Store(directory) as store:
            state = store.get("status", {"time": None, "sensors": [], "ports": []})
            state["store"] = report.store_state(store)
    now = state["time"] if running else time.time()
    for sensor in state["sensors"]:
        heard = sensor["last_heard"]
        sensor["age"] = None if heard is None else max(0, round(now - heard))
    critical, warnings = (_critical(state), _warnings(state)) if running else ([_stopped(state, now)], [])
    warnings += _links(state, running)
    verdict = VERDICTS[2 if critical else 1 if warnings else 0]
    return {"status": verdict, "running": running, "problems": critical + warnings, **state}


def _stopped(state: dict[str, Any], now: float) -> str:
    since = f"; this is its state of {duration(now - state['time'])} ago" if state["time"] else ""
    return f"the agent is not running, or not answering{since}"


def _critical(state: dict[str, Any]) -> list[str]:
    problems = [f"rows cannot be stored: {state['write_problem']}"] if state["write_problem"] else []
    if not any(sensor["health"] in ("ok", "waiting") for sensor in state["sensors"]):
        problems.append("no sensor is giving usable readings")
    return problems


def _warnings(state: dict[str, Any]) -> list[str]:
    problems = [
        f"{s['name']}: {s['health']}" for s in state["sensors"] if s["health"] not in ("ok", "waiting")
    ]
    for port in state["ports"]:
        if problem := port["problem"]:
            problems.append(f"{port['device']}: {problem['message']}. {problem['remedy']}")
    if state["clock_behind"]:
        problems.append(
            f"the clock is {duration(state['clock_behind'])} behind the stored rows; rows are flagged"
        )
    if store := state.get("store"):
        if store["lost_at"] and state["time"] - store["lost_at"] < LOSS_NEWS:
            problems.append(
                "the store was full or damaged in the last day: see `odin-agent export --history`"
            )
        if store["disk_free"] < LOW_DISK:
            problems.append(f"the disk has only {store['disk_free'] / 1e6:.0f} MB free")
    return problems


def _links(state: dict[str, Any], running: bool) -> list[str]:
    problems = []
    if "store" in state and (problem := state["store"]["upload"]["problem"]):
        problems.append(f"uploading fails: {problem}")
    if running and state["mqtt"] and state["mqtt"]["problem"]:
        problems.append(f"MQTT: {state['mqtt']['problem']}")
    return problems


def render(state: dict[str, Any]) -> str:
    summary = [f"{state['status'].upper()}: " + ("running" if state["running"] else "not running")]
    if state["running"]:
        summary[0] += f" for {duration(state['uptime'])}"
    if state["time"]:
        summary += [f"step {state['step']} s", "core " + ("compiled" if state["compiled"] else "interpreted")]
    parts = [", ".join(summary), _table(state["sensors"])]
    if store := state.get("store"):
        lost = store["lost_rows"] + state.get("dropped_rows", 0)
        parts.append(
            f"Store: {store['rows']:,} rows in {store['bytes'] / 1e6:,.1f} MB, {lost:,} lost. "
            f"Damaged frames or lines: {sum(port['damaged'] for port in state['ports']):,}."
        )
        if any(store["upload"].values()):
            last = store["upload"]["last_receipt"]
            came = f"the last came {duration(time.time() - last)} ago" if last else "none has come yet"
            parts[-1] += f"\nUpload: {store['rows_to_upload']:,} rows wait for a receipt; {came}."
    parts.append("\n".join(f"! {printable(problem)}" for problem in state["problems"]))
    return "\n\n".join(filter(None, parts))


def _table(sensors: list[dict[str, Any]]) -> str:
    if not sensors:
        return ""
    rows = [HEADINGS, *map(_row, sensors)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _row(sensor: dict[str, Any]) -> tuple[str, ...]:
    def cell(key: str, form: str) -> str:
        return "-" if sensor.get(key) is None else form.format(sensor[key])

    interval = f" ({sensor['low']} to {sensor['high']})" if sensor["low"] is not None else ""
    return (
        printable(sensor["name"]),
        cell("pm25", "{:.1f}") + interval,
        sensor["source"],
        cell("last_reading", "{:g}"),
        "-" if sensor["age"] is None else duration(sensor["age"]),
        sensor["health"],
        cell("model", "{}"),
        cell("next_model", "{}"),
        cell("error_percent", "{:.0f}%"),
        cell("coverage_percent", "{:.0f}%"),
    )
