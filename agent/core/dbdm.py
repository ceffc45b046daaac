"""DBDM, the drift detector of Sun et al. (2018): Bernstein's bound at each boundary between blocks."""

from agent.core.checkpoint import Transfer
from agent.core.detector import Detector
from agent.core.fixed import ints, ln, log2
from agent.core.scales import FULL_LOSS

BLOCKS = 64


def _log_odds(thousandths: int) -> int:
    """log2(4/a), where a = −ln(1 − δ). Šidák's level for each of n tests, 1 − (1 − δ)^(1/n), is a/n."""
    squared = thousandths * thousandths
    return log2(4000 * 16) - log2(16 * thousandths + squared // 125 + squared * thousandths // 187_500)


class Dbdm(Detector):
    """`warning_delta` and `drift_delta` are δ, in thousandths. `warning` says that the first was passed.

    >>> dbdm = Dbdm()
    >>> [i for i in range(2000) if dbdm.update(255 if i >= 1000 else 0)]
    [1049]
    """

    def __init__(self, block: int = 50, warning_delta: int = 100, drift_delta: int = 10) -> None:
        if not 2 <= block <= 250 or not 1 <= drift_delta <= warning_delta <= 500:
            raise ValueError("DBDM needs 2 <= block <= 250 and 1 <= drift_delta <= warning_delta <= 500")
        self.block = block
        self.warning_odds = _log_odds(warning_delta)
        self.drift_odds = _log_odds(drift_delta)
        self.sums = ints(BLOCKS)  # a ring; `head` is the block being filled
        self.squares = ints(BLOCKS)
        self.head = 0
        self.full = 0  # blocks before it
        self.filled = 0
        self.warning = False

    def reset(self) -> None:
        self.full = self.filled = self.sums[self.head] = self.squares[self.head] = 0
        self.warning = False

    def update(self, loss: int) -> bool:
        self.sums[self.head] += loss
        self.squares[self.head] += loss * loss
        self.filled += 1
        if self.filled < self.block:
            return False
        self.full += 1
        drifted = self._check()
        self.full = min(self.full, BLOCKS - 1)
        self.head = (self.head + 1) % BLOCKS
        self.filled = self.sums[self.head] = self.squares[self.head] = 0
        return drifted

    def _check(self) -> bool:
        """With e the newer side's distance from the overall mean, Bernstein's inequality rejects "no change"
        when n·e² > p·(2·variance + 2·e·range/3), for p = ln(4/δ). A change drops the older side."""
        total = squares = 0
        for back in range(self.full):
            total += self.sums[(self.head - back) % BLOCKS]
            squares += self.squares[(self.head - back) % BLOCKS]
        mean = total * 16 // (self.full * self.block)
        variance = max(squares // (self.full * self.block) + 1 - (mean * mean >> 8), 0)
        tests = log2(max(self.full - 1, 1))
        warning_level = ln(self.warning_odds + tests)
        drift_level = ln(self.drift_odds + tests)
        self.warning = False
        newer = 0
        for blocks in range(1, self.full):
            newer += self.sums[(self.head + 1 - blocks) % BLOCKS]
            rise = newer * 16 // (blocks * self.block) - mean
            room = 16 * (2 * variance + abs(rise) * FULL_LOSS // 24)
            if rise * rise > drift_level * room // (blocks * self.block):
                self.full = blocks
                self.warning = False
                return rise > 0
            if rise > 0 and rise * rise > warning_level * room // (blocks * self.block):
                self.warning = True
        return False

    def transfer(self, io: Transfer) -> None:
        io.ints(self.sums, 0, FULL_LOSS * self.block)
        io.ints(self.squares, 0, FULL_LOSS * FULL_LOSS * self.block)
        self.head = io.number(self.head, 0, BLOCKS - 1)
        self.full = io.number(self.full, 0, BLOCKS - 1)
        self.filled = io.number(self.filled, 0, self.block - 1)
        self.warning = io.flag(self.warning)
