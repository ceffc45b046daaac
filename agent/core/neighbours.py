"""The sensors that one sensor is estimated from, and how it relates to each."""

from agent.core.checkpoint import Transfer
from agent.core.fixed import fill, ints
from agent.core.scales import ABSENT, MAX_SENSORS, NOBODY, ONE
from agent.core.town import Town

SAMPLING = 4  # what changes this slowly is learned from one reading in four,
SETTLED = 64  # once there have been this many
OFFSET_MEMORY = 512  # samples; long, so that offsets outlast any one regime
SCATTER_MEMORY = 160
STRANGER = 6  # shared samples before a neighbour counts in full
FIRST_SCATTER = ONE // 4
ROUND = 24  # samples; after each round a candidate that is not clearly ahead is dropped
AUDITION = 10 * ROUND  # for which it must stay ahead, so that a passing wind does not decide
REACH = 11 * ONE  # the whole range of logs


class Neighbours:
    """Slot 0 is the median of all other sensors. The last slot holds a candidate. Those between hold the
    neighbours: at first whoever reports; then a candidate that tracks this sensor clearly better than one
    of them takes its place. Sensors are numbered by name, so the order of columns plays no part.
    """

    def __init__(self, count: int) -> None:
        self.slots = count + 1  # without the candidate's
        self.sensors = ints(count + 2, NOBODY)
        self.logs = ints(count + 2, ABSENT)  # at this step
        self.offsets = ints(count + 2)  # the mean of own log less theirs, in logs/1024
        self.scatters = ints(count + 2, FIRST_SCATTER << 10)  # the mean distance from that, in logs/1024
        self.shared = ints(count + 2)  # samples that went into both
        self.misses = ints(count + 2)  # the distances summed over this audition
        self.weights = ints(count + 1)  # in the consensus; 0 until something is known
        self.least = 0  # the smallest scatter, in logs
        self.waited = 0
        self.auditioned = 0
        self.cursor = 0  # the next sensor to consider

    def look(self, town: Town, own: int) -> None:
        self.logs[0] = town.median(own)
        for slot in range(1, self.slots + 1):
            sensor = self.sensors[slot]
            self.logs[slot] = ABSENT if sensor == NOBODY else town.logs[sensor]

    def learn(self, town: Town, own: int) -> int:
        """From the sensor's own reading. Returns the slot that changed hands, or 0."""
        self.waited += 1
        if self.waited < SAMPLING and self.shared[0] >= SETTLED:
            return 0
        self.waited = 0
        log = town.logs[own]
        if self.sensors[self.slots] != NOBODY:
            self._audition(log)
        for slot in range(self.slots + 1):
            if self.logs[slot] != ABSENT:
                shared = min(self.shared[slot] + 1, OFFSET_MEMORY)
                self.shared[slot] = shared
                miss = ((log - self.logs[slot]) << 10) - self.offsets[slot]
                if shared > 1:
                    self.scatters[slot] += (abs(miss) - self.scatters[slot]) // min(shared, SCATTER_MEMORY)
                    cap = 3 * self.scatters[slot] + 1024
                    miss = min(max(miss, -cap), cap)
                self.offsets[slot] += miss // shared
        slot = self._review(town, own)
        self.weigh()
        return slot

    def weigh(self) -> None:
        """Weights of up to 1024, which fall with the cube of the scatter."""
        least = self.scatters[0]
        for slot in range(1, self.slots):
            if self.shared[slot]:
                least = min(least, self.scatters[slot])
        self.least = least >> 10
        for slot in range(self.slots):
            ratio = min((self.least + 20) * 256 // ((self.scatters[slot] >> 10) + 20), 256)
            weight = ratio * ratio * ratio >> (17 if slot == 0 or self.shared[slot] < STRANGER else 14)
            self.weights[slot] = weight + 1 if slot == 0 or self.shared[slot] else 0

    def _audition(self, log: int) -> None:
        worst = 0
        for slot in range(self.slots + 1):
            if self.logs[slot] != ABSENT:
                miss = abs(log - self.logs[slot] - (self.offsets[slot] >> 10))
                self.misses[slot] += miss
                worst = max(worst, miss)
        for slot in range(self.slots + 1):
            if self.logs[slot] == ABSENT:
                self.misses[slot] += worst  # silence is as bad as the worst answer
        self.auditioned += 1

    def _review(self, town: Town, own: int) -> int:
        """Move the search for better neighbours on."""
        candidate = self.slots
        if self.sensors[candidate] == NOBODY:
            self._invite(town, own)
            if self.sensors[candidate] == NOBODY:
                return 0
        for slot in range(1, self.slots):
            if self.sensors[slot] == NOBODY:
                return self._seat(slot)
        if self.auditioned == 0 or self.auditioned % ROUND:
            return 0
        worst = 1
        for slot in range(2, self.slots):
            if self._demerit(slot) > self._demerit(worst):
                worst = slot
        if 3 * self.misses[candidate] >= 2 * self.misses[worst]:
            self.vacate(candidate)
        elif self.auditioned >= min(self.shared[0] >> 1, AUDITION):  # quick while there is little to lose
            return self._seat(worst)
        return 0

    def _demerit(self, slot: int) -> int:
        return self.misses[slot] + (self.scatters[slot] >> 10) * self.auditioned

    def _invite(self, town: Town, own: int) -> None:
        """The next sensor, in turn, that is reporting and is not a neighbour yet."""
        seated = 0
        for slot in range(1, self.slots):
            if self.logs[slot] != ABSENT:
                seated += 1
        if seated == town.others(own):
            return
        for _ in range(town.size):
            sensor = (own + 1 + self.cursor) % town.size
            self.cursor = (self.cursor + 1) % town.size
            if sensor != own and town.logs[sensor] != ABSENT and self.slot_of(sensor) == 0:
                self.sensors[self.slots] = sensor
                return

    def slot_of(self, sensor: int) -> int:
        for slot in range(1, self.slots + 1):
            if self.sensors[slot] == sensor:
                return slot
        return 0

    def _seat(self, slot: int) -> int:
        self.sensors[slot] = self.sensors[self.slots]
        self.offsets[slot] = self.offsets[self.slots]
        self.scatters[slot] = self.scatters[self.slots]
        self.shared[slot] = self.shared[self.slots]
        self.vacate(self.slots)
        return slot

    def vacate(self, slot: int) -> None:
        self.sensors[slot] = NOBODY
        self.offsets[slot] = self.shared[slot] = self.auditioned = 0
        self.scatters[slot] = FIRST_SCATTER << 10
        fill(self.misses, 0)

    def transfer(self, io: Transfer, sensors: int) -> None:
        io.ints(self.sensors, NOBODY, sensors - 1)
        io.ints(self.offsets, -REACH << 10, REACH << 10)
        io.ints(self.scatters, 0, REACH << 11)
        io.ints(self.shared, 0, OFFSET_MEMORY)
        io.ints(self.misses, 0, 2 * REACH * AUDITION)
        self.auditioned = io.number(self.auditioned, 0, AUDITION)
        self.cursor = io.number(self.cursor, 0, MAX_SENSORS)
        self.waited = io.number(self.waited, 0, SAMPLING)
        self.weigh()
