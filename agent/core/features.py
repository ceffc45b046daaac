# cython: boundscheck=False
"""What the linear models see: the neighbours' consensus about a sensor, and each one's departure from it."""

from agent.core.checkpoint import Transfer
from agent.core.fixed import clamp, ints, wave
from agent.core.neighbours import Neighbours
from agent.core.scales import ABSENT, DEPARTURES, LARGEST_INPUT, LARGEST_LOG, ONE

# A row starts with these. Trees split on the first WATCHED. Then come a departure for each of the
# neighbours' slots, and the same again, smoothed.
LEVEL = 0
SLOW_TREND = 1
SINE = 2
COSINE = 3
TREND = 4
LAST_CHANGE = 5
HALF_DAY_SINE = 6
HALF_DAY_COSINE = 7
EXTREMENESS = 8
CONSTANT = 9

LEVEL_MEMORY = 2048  # steps


class Features:
    def __init__(self, slots: int) -> None:
        self.slots = slots
        self.count = DEPARTURES + 2 * slots
        self.row = ints(self.count)
        self.votes = ints(slots)  # each neighbour's estimate, less the median's
        self.weights = ints(slots)
        self.leanings = ints(slots)  # each one's departure over the last 50 steps or so, in logs/256
        self.centre = 0
        self.recent = 0  # the centre over the last 3 steps or so, in logs/256,
        self.earlier = 0  # over the last 20,
        self.usual = 0  # and in the long run
        self.steps = 0

    def update(self, neighbours: Neighbours, minute: int) -> None:
        base = neighbours.logs[0] + (neighbours.offsets[0] >> 10)
        consensus = self._consensus(neighbours, base)
        slots = self.slots
        for slot in range(slots):
            smoothed = self.row[DEPARTURES + slots + slot]
            if not self.weights[slot]:
                departure = smoothed * 3 >> 2
            else:
                cap = min((neighbours.scatters[slot] * 5 >> 11) + 16, LARGEST_INPUT)
                departure = min(max(self.votes[slot] - consensus, -cap), cap)
                self.leanings[slot] += ((departure << 8) - self.leanings[slot]) * 5 >> 8
            self.row[DEPARTURES + slot] = departure
            self.row[DEPARTURES + slots + slot] = smoothed + ((departure - smoothed + 2) >> 2)
        self._follow(clamp(base + consensus, 0, LARGEST_LOG))
        self.row[SINE] = wave(minute)
        self.row[COSINE] = wave(minute + 360)
        self.row[HALF_DAY_SINE] = wave(2 * minute)
        self.row[HALF_DAY_COSINE] = wave(2 * minute + 360)
        self.row[CONSTANT] = ONE

    def _consensus(self, neighbours: Neighbours, base: int) -> int:
        """A robust weighted mean of the votes. A silent neighbour is taken to lean as it last did, so the
        consensus does not jump when one drops out."""
        everyone = leaning = present = total = 0
        for slot in range(self.slots):
            self.weights[slot] = 0
            weight = neighbours.weights[slot]
            if weight:
                everyone += weight
                leaning += weight * (self.leanings[slot] >> 8)
                if neighbours.logs[slot] != ABSENT:
                    vote = neighbours.logs[slot] + (neighbours.offsets[slot] >> 10) - base
                    self.votes[slot] = min(max(vote, -LARGEST_INPUT), LARGEST_INPUT)
                    self.weights[slot] = weight
                    present += weight
                    total += weight * (self.votes[slot] - (self.leanings[slot] >> 8))
        mean = total // present
        near = neighbours.least + (neighbours.least >> 2) + 16
        present = total = 0
        for slot in range(self.slots):  # one round of Huber's reweighting
            if self.weights[slot]:
                vote = self.votes[slot] - (self.leanings[slot] >> 8)
                weight = self.weights[slot] * near // max(abs(vote - mean), near) + 1
                present += weight
                total += weight * vote
        return total // present + leaning // everyone

    def _follow(self, centre: int) -> None:
        if not self.steps:
            self.centre = centre
            self.recent = self.earlier = self.usual = centre << 8
        self.steps = min(self.steps + 1, LEVEL_MEMORY)
        self.usual += ((centre << 8) - self.usual) // self.steps
        self.row[LEVEL] = clamp(centre - (self.usual >> 8), -LARGEST_INPUT, LARGEST_INPUT)
        self.row[EXTREMENESS] = abs(self.row[LEVEL]) - ONE // 2
        self.row[LAST_CHANGE] = clamp(self.centre - centre, -LARGEST_INPUT, LARGEST_INPUT)
        self.row[TREND] = clamp((self.recent >> 8) - centre, -LARGEST_INPUT, LARGEST_INPUT)
        self.row[SLOW_TREND] = clamp((self.earlier >> 8) - centre, -LARGEST_INPUT, LARGEST_INPUT)
        self.recent += ((centre << 8) - self.recent) * 5 >> 4
        self.earlier += ((centre << 8) - self.earlier) // 20
        self.centre = centre

    def forget_slot(self, slot: int) -> None:
        self.leanings[slot] = self.row[DEPARTURES + self.slots + slot] = 0

    def transfer(self, io: Transfer) -> None:
        io.ints(self.row, -LARGEST_INPUT, LARGEST_INPUT)
        io.ints(self.leanings, -LARGEST_INPUT << 8, LARGEST_INPUT << 8)
        self.centre = io.number(self.centre, 0, LARGEST_LOG)
        self.recent = io.number(self.recent, 0, LARGEST_LOG << 8)
        self.earlier = io.number(self.earlier, 0, LARGEST_LOG << 8)
        self.usual = io.number(self.usual, 0, LARGEST_LOG << 8)
        self.steps = io.number(self.steps, 0, LEVEL_MEMORY)
