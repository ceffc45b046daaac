"""The closing summary of `replay` and `import`."""

from collections import Counter

import numpy as np

from agent.batch.fill import Filled
from agent.core import FLAGS, SOURCES
from agent.files import Report
from agent.store.block import FLAG, NO_ROW, SOURCE
from agent.words import iso_time, plural, printable

SHOWN = 20  # lines of each kind; a folder may hold thousands of files


class Tally:
    def __init__(self, step: int) -> None:
        self.step = step
        self._sources = np.zeros(len(SOURCES) - NO_ROW, np.int64)
        self._flags = np.zeros(len(FLAGS), np.int64)
        self.events: Counter[str] = Counter()
        self._ends: list[int] = []

    def add(self, chunk: Filled) -> None:
        results = chunk.results
        sources = results[..., SOURCE].ravel()
        self._sources += np.bincount(sources - NO_ROW, minlength=len(self._sources))
        self._flags += np.bincount(results[..., FLAG].ravel(), minlength=len(FLAGS))
        self.events.update(event.kind for event in chunk.events)
        self._ends = [*(self._ends[:1] or chunk.steps.numbers[:1]), chunk.steps.numbers[-1]]

    def lines(self, report: Report, sensors: int) -> list[str]:
        readings, files = plural(report.readings, "reading"), plural(report.files, "file")
        lines = [f"Read {readings} of {plural(sensors, 'sensor')} from {files}."]
        lines += _some(list(report.notes)) + _some(report.skipped_lines())
        lines += _some([f"Passed over {text}" for text in report.passed_over])
        if self._ends:
            first, last = (iso_time(number * self.step) for number in self._ends)
            lines.append(f"{first} to {last}, in steps of {self.step} s.")
        none, measured, inferred = self._sources[-NO_ROW:].tolist()
        lines.append(f"Rows: {measured:,} measured, {inferred:,} inferred, {none:,} with no value.")
        if aside := [
            f"{n:,} {flag}" for flag, n in zip(FLAGS, self._flags.tolist(), strict=True) if flag and n
        ]:
            lines.append(f"Set aside: {', '.join(aside)}.")
        if self.events:
            lines.append(
                f"Model history: {', '.join(f'{n:,} {kind}' for kind, n in sorted(self.events.items()))}."
            )
        return [printable(line) for line in lines]


def _some(lines: list[str]) -> list[str]:
    return lines[:SHOWN] + [f"... and {len(lines) - SHOWN:,} more."] * (len(lines) > SHOWN)
