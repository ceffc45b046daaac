"""Tells what happens in the demo. All it says of the learner comes from the agent's rows and history."""

import shutil
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from agent.core import COMPILED
from agent.store import ROW_FLAGS, Block, Entry
from agent.store.block import INFERRED, MEASURED, Row
from firmware_bridge.town import DAY, REGIMES, Failure, Minute

INTRODUCTION = """\
An emulated town in winter. Its {count} PM2.5 sensors speak the Plantower and ODIN
protocols on pseudo-terminals, and the agent reads them on a fast clock. It is
never told the wind, nor what a broken sensor should have read. After each turn
of the wind, its first event of each kind is shown. Values are in ug/m3.
"""
KINDS = {"drift": "drift", "new": "new model", "switch": "model reused", "repair": "repair"}
NEEDED = ("drift", "switch", "repair")
MISTAKES = {"false_positive": "a needless switch", "false_negative": "a missed change"}
FAULTS = {"silent": "is unplugged", "runaway": "runs away: it reports about 3,330"}
GUESSES = {"odin-agent": "estimate", "the neighbours' median": "median", "the last good value": "last_value"}
LEVEL_COLOURS = (34, 178, 208, 196, 129, 88)  # near the EPA's, in a terminal's 256
ROW_EVERY = 30  # minutes
CHART = 26  # characters


class Gap(NamedTuple):
    """One estimate, beside the truth and the two obvious alternatives to it."""

    truth: float
    estimate: float
    covered: bool
    last_value: float
    median: float


class Story:
    def __init__(self, names: Sequence[str], failures: Sequence[Failure], live: bool) -> None:
        self.minute: Minute | None = None  # the truth of the step that the agent will close next
        self._names = names
        self._failures = failures
        self._live = live
        self._regime = -1
        self._counts: Counter[str] = Counter()
        self._told: dict[str, int] = {}  # kind of event -> the spell of wind in which it was last shown
        self._spell = 0
        self._last = [0.0] * len(names)
        self._gaps: list[Gap] = []
        self._chart_top = 0
        print(INTRODUCTION.format(count=len(names)), flush=True)

    def unseen(self) -> list[str]:
        return [KINDS[kind] for kind in NEEDED if kind not in self._told]

    def step(self, block: Block, entries: list[Entry]) -> None:
        if (minute := self.minute) is None:
            return
        rows = list(map(block.rows().__getitem__, self._names))
        if minute.regime != self._regime:
            self._regime, self._spell = minute.regime, self._spell + 1
            self._say("wind", REGIMES[minute.regime].name, colour=244)
        for failure in self._failures:
            self._follow(failure, minute, rows)
        for entry in entries:
            self._event(entry, minute.step)
        for place, row in enumerate(rows):
            if row.source == MEASURED:
                self._last[place] = row.pm25 / 10
        if self._live and minute.step % 15 == 0:
            self._draw_line(minute, rows)

    def _event(self, entry: Entry, step: int) -> None:
        kind, span = entry.kind, (entry.time - entry.since) // 60
        if kind not in KINDS or (kind == "new" and entry.previous < 0):
            return
        self._counts[kind] += 1
        in_a_table = any(failure.start <= step < failure.end for failure in self._failures)
        if in_a_table or self._told.get(kind) == self._spell:
            return
        self._told[kind] = self._spell
        mistake = MISTAKES.get(entry.detail, "a wrong choice")
        text = {
            "drift": "its model fits worse; others compete",
            "new": f"none fits; model {entry.model} replaces {entry.previous}",
            "switch": f"seen before; stored model {entry.model} replaces {entry.previous}",
            "repair": f"{mistake}; {span} min go to model {entry.model}",
        }[kind]
        self._say(KINDS[kind], f"{entry.sensor}: {text}", colour=37)

    def _follow(self, failure: Failure, minute: Minute, rows: list[Row]) -> None:
        name, row, age = self._names[failure.sensor], rows[failure.sensor], minute.step - failure.start
        truth = minute.readings[failure.sensor] or 0
        if age == 0:
            self._chart_top = 50 * (3 * truth // 50 + 1)
            self._say("sensor fails", f"{name} {FAULTS[failure.kind]}", colour=196)
            scale = f"0{'o estimate * truth':^{CHART - 4}}{self._chart_top:>3}"
            self._print(f"{'':13}{'estimate':>8}{'90% interval':>14}{'truth':>7}  {scale} flag")
        if minute.step == failure.end:
            self._say("sensor mended", f"{name} works again", colour=34)
        if not failure.start <= minute.step < failure.end or row.source != INFERRED:
            return
        estimate, low, high = row.pm25 / 10, row.low / 10, row.high / 10
        others = statistics.median(other.pm25 for other in rows if other.source == MEASURED) / 10
        self._gaps.append(Gap(truth, estimate, low <= truth <= high, self._last[failure.sensor], others))
        if age % ROW_EVERY == ROW_EVERY - 1:
            chart = _chart(estimate, low, high, truth, self._chart_top)
            numbers = f"{estimate:8.1f}{f'{low:.0f} to {high:.0f}':>14}{truth:7}"
            self._print(f"{_when(minute.step)} {numbers}  {chart} {ROW_FLAGS[row.flag]}".rstrip())

    def close(self, received: int) -> None:
        gaps, counts = self._gaps, self._counts
        days = (self.minute.step if self.minute else 0) / DAY
        core = "compiled" if COMPILED else "interpreted"
        print(
            f"\nSummary: {days:.1f} days, {received:,} bytes read from {len(self._names)} ports, {core} core"
        )
        print("  " + ", ".join(f"{label}: {counts[kind]}" for kind, label in KINDS.items()))
        if gaps:
            inside = statistics.fmean(gap.covered for gap in gaps)
            print(f"  {len(gaps)} minutes inferred; the hidden truth was inside the interval in {inside:.0%}")
            print("  Mean error against the hidden truth:")
            for label, field in GUESSES.items():
                error = statistics.fmean(abs(getattr(gap, field) - gap.truth) for gap in gaps)
                print(f"    {label:<24}{error:5.1f}")
        if self.unseen():
            print(f"  Not shown in this run: {', '.join(self.unseen())}. Try another --seed.")

    def _say(self, label: str, text: str, colour: int) -> None:
        label = _paint(f"{label:<14}", colour) if self._live else f"{label:<14}"
        self._print(f"{_when(self.minute.step if self.minute else 0)} {label}{text}")

    def _print(self, line: str) -> None:
        self.clear_line()
        print(line, flush=True)

    def clear_line(self) -> None:
        if self._live:
            print("\r\x1b[K", end="")

    def _draw_line(self, minute: Minute, rows: list[Row]) -> None:
        """The town now, on a line that is drawn over and over. Estimates carry a tilde."""
        fitting = max(0, shutil.get_terminal_size().columns - 14) // 6
        cells = (
            _paint(
                f"{'~' * (row.source == INFERRED) + str(row.pm25 // 10):>6}",
                LEVEL_COLOURS[row.level],
            )
            for row in rows[:fitting]
        )
        print(f"\r{_when(minute.step)}{''.join(cells)}", end="", flush=True)


def _when(step: int) -> str:
    return f"day {step // DAY + 1:<2} {step % DAY // 60:02}:{step % 60:02}"


def _paint(text: str, colour: int) -> str:
    return f"\x1b[38;5;{colour}m{text}\x1b[0m"


def _chart(estimate: float, low: float, high: float, truth: float, top: int) -> str:
    def column(value: float) -> int:
        return min(CHART - 1, round(value / top * (CHART - 1)))

    cells = ["-" if column(low) <= at <= column(high) else " " for at in range(CHART)]
    cells[column(estimate)] = "o"
    cells[column(truth)] = "*"
    return "".join(cells)
