"""The classifier's edge: real values of any scale, and categories, become the integers that trees use."""

from array import array

from agent.core.checkpoint import Transfer
from agent.core.fixed import ints
from agent.core.scales import ABSENT, LARGEST

UNIT = 4096.0  # the first difference seen in a feature becomes this many units
MAX_CATEGORIES = 1024  # of one feature; further ones count as missing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _held(value: float) -> int:
    return LARGEST if value >= LARGEST else -LARGEST if value <= -LARGEST else int(value)


class Encoder:
    """A feature's first value is its origin, and the first different one sets its unit. That leaves room
    for differences 4,000 times finer and 100,000 times coarser. Categories are numbered as they come."""

    def __init__(self, features: int, integers: bool) -> None:
        self.integers = integers  # values are taken as they are
        self.origins = array("d", bytes(8 * features))
        self.scales = array("d", bytes(8 * features))
        self.seen = ints(features)  # distinct values, up to 2
        self.categorical = ints(features)
        self.categories: list[dict[str, int]] = [{} for _ in range(features)]

    def number(self, feature: int, value: float, learning: bool) -> int:
        if value != value:
            return ABSENT
        if self.integers:
            return _held(value)
        if self.seen[feature] < 2:
            if self.categorical[feature]:
                return self.category(feature, str(value), learning)
            if learning and value - value == 0:  # finite
                self._calibrate(feature, value)
            if self.seen[feature] < 2:
                return 0
        return _held((value - self.origins[feature]) * self.scales[feature])

    def _calibrate(self, feature: int, value: float) -> None:
        difference = abs(value - self.origins[feature])
        if not self.seen[feature]:
            self.origins[feature] = value
            self.seen[feature] = 1
        elif 1e-30 < difference < 1e30 and difference > abs(value) * 1e-13:  # not a rounding error
            self.scales[feature] = UNIT / difference
            self.seen[feature] = 2

    def category(self, feature: int, value: str, learning: bool) -> int:
        if not self.categorical[feature] and self.seen[feature]:
            raise ValueError(f"feature {feature} has held numbers so far, but is now {value!r}")
        codes = self.categories[feature]
        if learning and value not in codes and len(codes) < MAX_CATEGORIES:
            self.categorical[feature] = 1
            codes[value] = len(codes)
        return codes.get(value, ABSENT)

    def encode(self, feature: int, value: "Any", learning: bool) -> int:
        if value is None:
            return ABSENT
        if isinstance(value, str):
            return self.category(feature, value, learning)
        return self.number(feature, value, learning)

    def transfer(self, io: Transfer) -> None:
        io.buffer("d", self.origins)
        io.buffer("d", self.scales)
        io.ints(self.seen, 0, 2)
        io.ints(self.categorical, 0, 1)
        for feature in range(len(self.seen)):
            io.require(
                0 <= self.scales[feature] < 1e35 and self.origins[feature] - self.origins[feature] == 0
            )
            io.require(self.seen[feature] < 2 or self.scales[feature] > 0)
            names = [""] * io.number(len(self.categories[feature]), 0, MAX_CATEGORIES)
            for name, code in self.categories[feature].items():
                names[code] = name
            self.categories[feature] = {io.text(name): code for code, name in enumerate(names)}
