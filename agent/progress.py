"""A progress bar that shows only on a terminal."""

import shutil
import sys
import time
from collections.abc import Callable
from typing import Self

REDRAW_SECONDS = 0.1


class Progress:
    """Use as `with Progress("reading", total) as bar: bar.advance(n)`. The bar is erased at the end."""

    def __init__(
        self, label: str, total: float, show: bool = True, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._label = label
        self._total = max(total, 1)
        self._show = show and sys.stderr.isatty()
        self._clock = clock
        self._start = self._due = clock()
        self._done = 0.0

    def __enter__(self) -> Self:
        self.advance(0)
        return self

    def __exit__(self, *_: object) -> None:
        if self._show:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def advance(self, amount: float) -> None:
        self._done += amount
        if self._show and (now := self._clock()) >= self._due:
            self._due = now + REDRAW_SECONDS
            print("\r" + self._line(now - self._start) + "\x1b[K", end="", file=sys.stderr, flush=True)

    def _line(self, elapsed: float) -> str:
        share = min(self._done / self._total, 1)
        left = f" {elapsed / share - elapsed:.0f} s left" if share and elapsed > 1 else ""
        columns = shutil.get_terminal_size().columns
        width = max(5, min(40, columns - len(self._label) - 24))
        bar = ("#" * round(share * width)).ljust(width, "-")
        return f"{self._label} [{bar}] {share:4.0%}{left}"[: columns - 1]
