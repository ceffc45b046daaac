"""One sensor as a target: it learns while it reports, and is estimated while it does not."""

from array import array

from agent.core.checkpoint import Transfer
from agent.core.fixed import clamp, isqrt, log_of
from agent.core.health import Health
from agent.core.interval import Interval
from agent.core.levels import Levels
from agent.core.linear_method import LinearMethod
from agent.core.method import Method
from agent.core.neighbours import Neighbours
from agent.core.options import Options
from agent.core.scales import ABOVE, ABSENT, BELOW, FLAGS, GOOD, LARGEST, LARGEST_LOG, ONE
from agent.core.town import Town

_REHEARSALS = array("i", [8, 64, 8, 64, 8, 256])  # their lengths, in turn


class Sensor:
    def __init__(self, options: Options) -> None:
        self.patience = options.patience
        self.health = Health()
        self.neighbours = Neighbours(options.neighbours)
        if options.method == "paper":
            from agent.core.paper_method import PaperMethod  # only now, to spare a board's heap

            self.method: Method = PaperMethod(options)
        else:
            self.method = LinearMethod(options)
        self.interval = Interval()
        self.levels = Levels(options.breakpoints)
        self.lifts = options.method != "paper"  # which chooses levels itself
        self.verdict = GOOD  # on this step's reading
        self.known = False  # has it ever given a good reading?
        self.age = 0  # steps since the last one
        self.blind = 0  # steps since then, or since anyone else reported if that is later
        self.rehearsal = 0  # which one is on,
        self.rehearsed = 0  # and its age; 0 between rehearsals
        self.jitter = ONE << 6  # the mean change from one step to the next, in logs/256
        self.log = ABSENT  # the last reading or estimate,
        self.below = 0  # and the estimate's interval
        self.above = 0

    def step(self, town: Town, own: int, minute: int, step: int) -> None:
        log = town.logs[own]
        self.age = min(self.age + 1, LARGEST)
        self.blind = min(self.blind + 1, LARGEST)
        if town.others(own):
            self.blind = 0
            self.neighbours.look(town, own)
            if self.neighbours.shared[0]:
                self.method.observe(self.neighbours, log, minute, step)
            if log == ABSENT:
                self._estimate()
            else:
                self._learn(town, own, log)
        if log == ABSENT or self.blind:
            self.rehearsed = 0
        if log != ABSENT:
            if self.known and self.age == 1:
                self.jitter += ((abs(log - self.log) << 8) - self.jitter) >> 6
            self.known = True
            self.log = log
            self.age = self.blind = self.below = self.above = 0

    def _estimate(self) -> None:
        if self.neighbours.shared[0]:
            self.log = clamp(self.method.estimate(self.age), 0, LARGEST_LOG)
            self.below = self.interval.width(BELOW, self.age)
            self.above = self.interval.width(ABOVE, self.age)
            lift = self.levels.lift(self.log, self.above) if self.lifts else 0
            self.log += lift
            self.below += lift  # the interval stays where it was
            self.above -= lift
        else:  # nothing is known of this place but that it is in the town
            self.log = self.neighbours.logs[0]
            self.below = self.above = ONE
        if self.health.is_untried():
            self.above += max(self.log - log_of(0), 0)
            self.log = log_of(0)

    def _learn(self, town: Town, own: int, log: int) -> None:
        if self.neighbours.shared[0]:
            if self.rehearsed and (self.rehearsed < 8 or self.rehearsed % 4 == 0):  # older ones change slowly
                estimate = self.method.rehearse(self.rehearsed, log)
                self.interval.learn(self.rehearsed, log - estimate)
                self.levels.learn(estimate, log)
            self.method.learn(log)
            if self.rehearsed == 0 or self.rehearsed >= _REHEARSALS[self.rehearsal]:
                self.rehearsal = (self.rehearsal + 1) % len(_REHEARSALS)
                self.rehearsed = 0
                self.method.freeze()
                self.interval.freeze()
            self.rehearsed += 1
        slot = self.neighbours.learn(town, own)
        if slot:
            self.method.forget_slot(slot)

    def has_estimate(self) -> bool:
        return self.log != ABSENT and self.blind <= self.patience

    def drift(self) -> int:
        """How far the air may have moved while nobody reported. Air wanders less than a random walk."""
        return (self.jitter >> 8) * (3 + isqrt(4 * min(self.blind, 4096))) >> 1 if self.blind else 0

    def skip(self, steps: int) -> None:
        self.age = min(self.age + steps, LARGEST)
        self.blind = min(self.blind + steps, LARGEST)
        self.rehearsed = 0

    def transfer(self, io: Transfer, sensors: int) -> None:
        self.health.transfer(io)
        self.neighbours.transfer(io, sensors)
        self.method.transfer(io)
        self.interval.transfer(io)
        self.levels.transfer(io)
        self.verdict = io.number(self.verdict, -1, len(FLAGS) - 1)
        self.known = io.flag(self.known)
        self.age = io.number(self.age, 0, LARGEST)
        self.blind = io.number(self.blind, 0, LARGEST)
        self.rehearsal = io.number(self.rehearsal, 0, len(_REHEARSALS) - 1)
        self.rehearsed = io.number(self.rehearsed, 0, max(_REHEARSALS))
        self.jitter = io.number(self.jitter, 0, LARGEST_LOG << 8)
        self.log = io.number(self.log, ABSENT, LARGEST_LOG)
        self.below = io.number(self.below, 0, 1 << 20)
        self.above = io.number(self.above, 0, 1 << 20)
