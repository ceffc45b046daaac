"""Near a breakpoint, choose the level by its chance and by how rare it is."""

from array import array

from agent.core.checkpoint import Transfer
from agent.core.fixed import fill, ints, log_of, reading_of

COUNT = 6
FULL = 16_000  # rehearsed steps, at which the counts are halved


def level_of(value: int, starts: "array[int]") -> int:
    """`starts` holds where each level starts, from level 0 on."""
    level = 0
    while level < COUNT - 1 and value >= starts[level + 1]:
        level += 1
    return level


class Levels:
    """An estimate is a median, so it all but never reaches a level that is rare and hard to foresee, and a
    filled record would show too little smoke. Cohen's kappa is highest if a level is named once its chance
    passes 1/2 - (1 - kappa) × (the share of the level below - its own share) / 2.
    """

    def __init__(self, breakpoints: "tuple[int, ...]") -> None:
        self.starts = ints(COUNT)  # in logs
        self.counts = ints(COUNT)  # of the true levels in rehearsals,
        self.total = 0
        self.missed = 0  # and how many of them the estimate got wrong
        self.set_breakpoints(breakpoints)

    def set_breakpoints(self, breakpoints: "tuple[int, ...]") -> None:
        for level in range(1, COUNT):
            start = log_of(breakpoints[level - 1])
            while reading_of(start) < breakpoints[level - 1]:
                start += 1
            self.starts[level] = start
        fill(self.counts, 0)
        self.total = self.missed = 0

    def learn(self, estimate: int, log: int) -> None:
        if self.total >= FULL:
            self.missed >>= 1
            self.total = 0
            for level in range(COUNT):
                self.counts[level] >>= 1
                self.total += self.counts[level]
        level = level_of(log, self.starts)
        self.counts[level] += 1
        self.total += 1
        self.missed += 1 if level != level_of(estimate, self.starts) else 0

    def lift(self, estimate: int, above: int) -> int:
        """What to add to an estimate whose interval ends `above` it: 0, or the way to the next level."""
        level = level_of(estimate, self.starts)
        if level == COUNT - 1 or not self.total:
            return 0
        by_chance = self.total + 1  # what a guess at random would have missed
        for other in range(COUNT):
            by_chance -= self.counts[other] * self.counts[other] // self.total
        hardness = min(256 * self.missed // by_chance, 256)  # 1 - kappa, in 256ths
        rarity = 256 * (self.counts[level] - self.counts[level + 1]) // self.total
        way = self.starts[level + 1] - estimate
        reach = min(5 * hardness * rarity >> 11, 128)  # in 256ths of the interval's upper half
        return way if way <= above * reach >> 8 else 0

    def transfer(self, io: Transfer) -> None:
        io.ints(self.counts, 0, FULL)
        self.total = sum(self.counts)
        self.missed = io.number(self.missed, 0, 2 * FULL)
