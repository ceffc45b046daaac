"""SIGKILL the agent at random moments, and check what is left.

`service` kills the real `odin-agent run`, reading pseudo-terminals. That spends its life waiting, so
`racing` also kills the same loop on a fast clock, where a kill mostly lands in a step, commit or checkpoint.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from agent import settings
from agent.live import recorder
from agent.live.clock import ManualClock
from agent.live.control import ask
from agent.live.loop import Agent
from agent.store import STORE_FILE, Store, changes, rescue
from agent.store.block import MEASURED, SOURCE, WIDTH
from firmware_bridge.emulator import EmulatedSensor
from firmware_bridge.reading import Reading

AGENT = [sys.executable, "-m", "agent"]
NAMES = ("a", "b", "c", "d")
START = 1_782_864_000
Steps = dict[int, tuple[int, list[int]]]  # by sequence number: the time and the rows


def uploaded(directory: Path, after: int = 0) -> Steps:
    if not (directory / STORE_FILE).exists():
        return {}
    with Store(directory) as store:
        return {
            seq: (block.times[index], block.part(index, index + 1).results.tolist())
            for block in changes(store, after, 1 << 40).blocks
            for index, seq in enumerate(block.seqs)
        }


def audit(directory: Path, seen: Steps) -> Steps:
    rescue.check(directory)
    steps = uploaded(directory)
    assert all(steps.get(seq) == step for seq, step in seen.items()), "a step was lost or renumbered"
    assert max(Counter(when for when, _ in steps.values()).values(), default=1) == 1, "a step is there twice"
    with Store(directory) as store:
        assert not {entry.kind for entry in store.history()} & {"damage", "recovered", "reset", "loss"}
    return steps


def service(directory: Path, kills: int, rng: random.Random) -> None:
    sensors = [EmulatedSensor(directory / name) for name in NAMES]
    tables = "".join(f'[[sensor]]\nname = "{name}"\nport = "{directory / name}"\n' for name in NAMES)
    (directory / settings.SETTINGS_FILE).write_text("step = 1\ncommit_interval = 1\n" + tables)
    seen: Steps = {}
    owed: set[int] = set()
    worst = 0.0
    for kill in range(kills):
        with subprocess.Popen([*AGENT, "run", "--dir", directory], stderr=subprocess.DEVNULL) as process:
            end, states = time.monotonic() + rng.uniform(0, 5), list[int]()
            # The first run lasts until it has measured something, so that there is something to lose.
            while time.monotonic() < end or (kill == 0 and len(states) < 5):
                for sensor in sensors:
                    sensor.report(rng.randrange(10, 40))
                state = ask(directory, "status")
                if state and all(sensor["source"] == "measured" for sensor in state["sensors"]):
                    states.append(state["time"])
                assert process.poll() is None, "the agent did not start unattended"
                time.sleep(min(0.1, max(0, end - time.monotonic())) if kill else 0.1)
            process.kill()
        # The agent had closed the step before each of these times; only one commit interval may be missing.
        owed |= {moment - 1 for moment in states[1:] if moment < states[-1] - 1}
        seen |= uploaded(directory, max(seen, default=0))
        if states and seen:
            worst = max(worst, states[-1] - 1 - seen[max(seen)][0])
    stored = {when for when, rows in audit(directory, seen).values() if MEASURED in rows[SOURCE::WIDTH]}
    assert owed <= stored, f"steps older than a commit interval are missing: {sorted(owed - stored)}"
    print(f"service: {kills} kills, {len(stored)} measured steps stored, none twice or renumbered")
    print(f"         most closed steps lost by one kill: {worst:.0f} (commit interval: 1 step)")


def race(directory: Path, stop: int) -> Iterator[int]:
    """Go on from wherever the store stops. The readings depend only on the step's number."""
    recorder.CHECKPOINT_STEPS = 40
    with Store(directory, create=True) as store:
        first = (store.get("position", [START - 60])[0] - START) // 60 + 1
    clock = ManualClock(START + first * 60)
    text = "".join(f'[[sensor]]\nname = "{name}"\n' for name in NAMES)
    with Agent(directory, settings.parse(text), clock) as agent:
        for step in range(first, stop):
            rng = random.Random(step)
            for place, name in enumerate(NAMES):
                if step // 50 % 7 != place:
                    local = 3 if step // 700 % 2 and place == 0 else 1
                    agent.accept(
                        Reading(name, (10 + abs(step % 180 - 90)) * local * rng.uniform(0.9, 1.1), {})
                    )
            clock.advance(60)
            agent.turn()
            yield step


def racing(directory: Path, kills: int, rng: random.Random) -> None:
    seen: Steps = {}
    worst = reached = 0
    for _ in range(kills):
        command = [sys.executable, __file__, "--race", str(directory / "killed")]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout
            first = process.stdout.readline()
            assert first, "the agent did not start unattended"
            time.sleep(rng.uniform(0, 0.1))
            process.kill()
            reached = int((first + process.stdout.read()).split()[-1]) + 1
        seen |= uploaded(directory / "killed", max(seen, default=0))
        worst = max(worst, reached - len(seen))
    assert worst <= 5, f"{worst} steps were lost by one kill"
    exports = []
    for name in ("killed", "unbroken"):
        list(race(directory / name, reached + 50))
        exports.append(subprocess.check_output([*AGENT, "export", "--dir", directory / name]))
    steps = audit(directory / "killed", seen)
    assert exports[0] == exports[1], "the export differs from that of an unbroken run"
    print(f"racing:  {kills} kills, {len(steps)} steps; the export equals an unbroken run's")
    print(f"         most closed steps lost by one kill: {worst} (commit interval: 5 steps)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--race", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.race:
        for step in race(args.race, sys.maxsize):
            os.write(1, b"%d\n" % step)
    for trial in (racing, service):
        with tempfile.TemporaryDirectory() as folder:
            trial(Path(folder), args.kills, random.Random(args.seed))


if __name__ == "__main__":
    main()
