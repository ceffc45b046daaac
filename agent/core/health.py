"""Sensor health: which readings to set aside, and which to pass on but not learn from."""

from agent.core.checkpoint import Transfer
from agent.core.fixed import log_of
from agent.core.scales import ABSENT, DOUBTED, GOOD, LARGEST_LOG, MAX_READING, ONE, RUNAWAY, STUCK, ZERO

BEYOND_RANGE = 10_000  # readings; optical sensors are rated to 1000 µg/m³
FAR_BEYOND = 20_000
ALONE = 3 * ONE  # eight times the other sensors
PROBATION = 10  # plausible readings in a row that end a runaway
CLEAN = 50  # below this reading, sound sensors often repeat themselves
SMOKY = log_of(80)  # in such air a working sensor does not read zero
MOVED = ONE // 2  # the others' change that makes two constant hours a fault; longer runs need less
FEWEST = 12  # readings in any verdict but a runaway
UNTRIED = 360  # zeros granted to a sensor that has never read anything else: it may stand in filtered air
LONGEST_WAIT = 60  # minutes; one reading does not speak for more
LONG = 1 << 16


class Health:
    def __init__(self) -> None:
        self.last = -1  # reading
        self.waited = 0  # minutes since then
        self.repeats = 0  # of it
        self.minutes = 0  # for which it has stood
        self.others = ABSENT  # their median, smoothed,
        self.lowest = 0  # and its range meanwhile
        self.highest = 0
        self.smoky = 0  # readings of zero in smoky air
        self.smoky_minutes = 0
        self.beyond = 0  # minutes beyond the range
        self.probation = 0
        self.alive = False  # has it ever read more than zero?

    def wait(self, minutes: int) -> None:
        """Call at every step, with its length."""
        self.waited = min(self.waited + minutes, LONGEST_WAIT)

    def check(self, reading: int, log: int, others: int) -> int:
        """GOOD, DOUBTED or a flag. `others` is the other sensors' median log."""
        minutes = self.waited
        self.waited = 0
        if reading != self.last or self.lowest == ABSENT:
            self.repeats = self.minutes = self.smoky = self.smoky_minutes = 0
        else:
            self.repeats = min(self.repeats + 1, LONG)
            self.minutes = min(self.minutes + minutes, LONG)
        if self.repeats < 3:  # a change that the whole town made together is no movement
            self.others = self.lowest = self.highest = self.others if others == ABSENT else others
        elif others != ABSENT:
            self.others += (others - self.others) >> 2
            self.lowest = min(self.lowest, self.others)
            self.highest = max(self.highest, self.others)
        self.last = reading
        self.alive = self.alive or reading > 0
        above = log - (SMOKY if self.others == ABSENT else max(others, self.others))
        verdict = self._runaway(reading, above, minutes)
        if verdict != GOOD:
            return verdict
        return self._stuck(reading) if reading else self._zero(others, minutes)

    def _runaway(self, reading: int, above: int, minutes: int) -> int:
        """Far beyond the rated range, and alone in it. Smoke over the whole town is no fault."""
        if reading > BEYOND_RANGE and above > ALONE:
            self.beyond = min(self.beyond + minutes, LONG)
            if reading < FAR_BEYOND and self.beyond <= 30 and not self.probation:
                return DOUBTED
            self.probation = PROBATION
            return RUNAWAY
        self.beyond = 0
        if not self.probation:
            return GOOD
        self.probation -= 1  # a failing sensor flickers through plausible values
        return RUNAWAY if above > ALONE else DOUBTED

    def _stuck(self, reading: int) -> int:
        if self.repeats < FEWEST:
            return GOOD
        moved = self.highest - self.lowest
        least = MOVED // 4 if reading >= CLEAN else MOVED
        if self.minutes >= 120 and moved >= max(MOVED * 120 // self.minutes, least):
            return STUCK
        return DOUBTED if moved >= MOVED // 8 and reading >= CLEAN else GOOD

    def _zero(self, others: int, minutes: int) -> int:
        if others >= SMOKY:
            self.smoky = min(self.smoky + 1, LONG)
            self.smoky_minutes = min(self.smoky_minutes + minutes, LONG)
        if self.is_dead():
            return ZERO
        return DOUBTED if others >= SMOKY or self.smoky > FEWEST else GOOD

    def is_frozen(self, reading: int) -> bool:
        """Whether this reading only continues a fault that has been flagged."""
        return reading == self.last and (self._stuck(reading) == STUCK if reading else self.is_dead())

    def is_untried(self) -> bool:
        """It has only ever read zero, in smoke too, and is still believed."""
        return self.smoky >= FEWEST and not self.alive and not self.is_dead()

    def is_dead(self) -> bool:
        return self.smoky >= (FEWEST if self.alive else UNTRIED) and self.smoky_minutes >= 90

    def transfer(self, io: Transfer) -> None:
        self.last = io.number(self.last, -1, MAX_READING)
        self.waited = io.number(self.waited, 0, LONGEST_WAIT)
        self.repeats = io.number(self.repeats, 0, LONG)
        self.minutes = io.number(self.minutes, 0, LONG)
        self.others = io.number(self.others, ABSENT, LARGEST_LOG)
        self.lowest = io.number(self.lowest, ABSENT, LARGEST_LOG)
        self.highest = io.number(self.highest, ABSENT, LARGEST_LOG)
        self.smoky = io.number(self.smoky, 0, LONG)
        self.smoky_minutes = io.number(self.smoky_minutes, 0, LONG)
        self.beyond = io.number(self.beyond, 0, LONG)
        self.probation = io.number(self.probation, 0, PROBATION)
        self.alive = io.flag(self.alive)
