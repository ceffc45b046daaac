"""The clocks, and the agent's own time, which survives a wrong or jumping wall clock."""

import time
from pathlib import Path
from typing import Protocol

from agent.grid import DAY

FAR = 3600  # seconds; a smaller lead is worked off instead of jumped
SYNCHRONIZED = Path("/run/systemd/timesync/synchronized")


class Clock(Protocol):
    def time(self) -> float: ...
    def monotonic(self) -> float: ...
    def synchronized(self) -> bool: ...


class SystemClock:
    def time(self) -> float:
        return time.time()

    def monotonic(self) -> float:
        return time.clock_gettime(time.CLOCK_BOOTTIME)  # it counts a suspend, which is no clock step

    def synchronized(self) -> bool:
        return SYNCHRONIZED.exists()


class ManualClock:
    """A clock that moves when told to. Change `wall` alone to step it."""

    def __init__(self, wall: float, synchronized: bool = False) -> None:
        self.wall = wall
        self.elapsed = 0.0
        self.is_synchronized = synchronized

    def advance(self, seconds: float) -> None:
        self.wall += seconds
        self.elapsed += seconds

    def time(self) -> float:
        return self.wall

    def monotonic(self) -> float:
        return self.elapsed

    def synchronized(self) -> bool:
        return self.is_synchronized


class Timeline:
    """The time that readings are stamped with: the wall clock, except that it does not run backwards.

    While the wall clock is behind, this time runs at half speed until they meet, so nothing is overwritten
    and nothing dropped. More than a day behind, the wall clock means nothing and it runs at full speed.
    It goes back only from a time that has proved to be a false future.
    """

    def __init__(self, clock: Clock, earliest: float, step: int) -> None:
        self.clock = clock
        self.tolerance = max(step / 2, 10)
        self.monotonic = clock.monotonic()
        self.now = max(earliest, clock.time())
        self.lead = self.now - clock.time()
        self._before_jump = float("inf")

    @property
    def doubtful(self) -> bool:
        return self.lead > self.tolerance

    def update(self) -> float:
        """Read the clocks. Returns the seconds by which the time has jumped: usually 0."""
        wall, monotonic = self.clock.time(), self.clock.monotonic()
        elapsed, self.monotonic = monotonic - self.monotonic, monotonic
        expected = self.now + elapsed
        self.now = max(wall, expected if self.lead > DAY else expected - elapsed / 2)
        if wall - expected > FAR:
            self._before_jump = expected
        elif self.now - wall > FAR and (wall > self._before_jump - FAR or self.clock.synchronized()):
            self.now, self._before_jump = wall, float("inf")
        self.lead = self.now - wall
        jump = self.now - expected
        return jump if jump > self.tolerance or jump < -max(FAR, elapsed) else 0
