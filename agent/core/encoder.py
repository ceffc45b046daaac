# cython: boundscheck=False
"""The classifier's edge: real values of any scale, and categories, become the integers that trees use."""

from array import array

from agent.core.checkpoint import Transfer
from agent.core.fixed import ints
from agent.core.scales import ABSENT, LARGEST
from agent.core.tables import check_width, flat_floats
from agent.core.window import Window

UNIT = 4096.0  # the first difference seen in a feature becomes this many units
MAX_CATEGORIES = 1024  # of one feature; further ones count as missing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Table:
    """A batch of rows of numbers. Compiled, an object is much quicker to pass than its buffer."""

    def __init__(self, rows: "Any", width: int) -> None:
        check_width(rows, width, "features")
        self.values: array[float] = flat_floats(rows)


class Encoder:
    """A feature's first value is its origin, and the first different one sets its unit. That leaves room
    for differences 4,000 times finer and 100,000 times coarser. Categories are numbered as they come."""

    def __init__(self, features: int, integers: bool) -> None:
        self.integers = integers  # values are taken as they are
        self.origins = array("d", bytes(8 * features))
        self.scales = array("d", bytes(8 * features))
        self.seen = ints(features)  # 1 once it has an origin
        self.categorical = ints(features)
        self.categories: list[dict[str, int]] = [{} for _ in range(features)]

    def encode_row(self, row: "Any", window: Window, learning: bool) -> None:
        """Fill the window's newest row from a sequence."""
        for feature in range(len(self.seen)):
            value: Any = row[feature]
            if type(value) is float:
                code = self._number(feature, value, learning)
            elif value is None:
                code = ABSENT
            elif isinstance(value, str):
                code = self._category(feature, value, learning)
            else:
                code = self._number(feature, value if self.integers else float(value), learning)
            window.values[window.at + feature] = code

    def encode_numbers(self, table: Table, at: int, window: Window, learning: bool) -> None:
        start = window.at
        for feature in range(len(self.seen)):
            scaled = (table.values[at + feature] - self.origins[feature]) * self.scales[feature]
            if abs(scaled) < 5e8 and self.scales[feature] > 0:  # most values need no more, and no call
                window.values[start + feature] = int(scaled)
            else:
                window.values[start + feature] = self._number(feature, table.values[at + feature], learning)

    def _number(self, feature: int, value: float, learning: bool) -> int:
        if not self.integers and self.scales[feature]:  # on a board, even reading a float allocates
            value = (value - self.origins[feature]) * self.scales[feature]
        elif not self.integers and value == value:
            return self._unsettled(feature, value, learning)
        if abs(value) < LARGEST:
            return int(value)
        return LARGEST if value > 0 else -LARGEST if value < 0 else ABSENT

    def _unsettled(self, feature: int, value: float, learning: bool) -> int:
        """A number in a feature that has no unit yet."""
        if self.categorical[feature]:
            return self._category(feature, str(value), learning)
        if learning and value - value == 0:  # finite
            if not self.seen[feature]:
                self.origins[feature] = value
                self.seen[feature] = 1
            difference = abs(value - self.origins[feature])
            if 1e-30 < difference < 1e30 and difference > abs(value) * 1e-13:  # not a rounding error
                self.scales[feature] = UNIT / difference
                return self._number(feature, value, learning)
        return 0

    def _category(self, feature: int, value: str, learning: bool) -> int:
        if not self.categorical[feature] and self.seen[feature]:
            raise ValueError(f"feature {feature} has held numbers so far, but is now {value!r}")
        codes = self.categories[feature]
        if learning and value not in codes and len(codes) < MAX_CATEGORIES:
            self.categorical[feature] = 1
            codes[value] = len(codes)
        return codes.get(value, ABSENT)

    def transfer(self, io: Transfer) -> None:
        io.buffer("d", self.origins)
        io.buffer("d", self.scales)
        io.ints(self.seen, 0, 1)
        io.ints(self.categorical, 0, 1)
        for feature in range(len(self.seen)):
            io.require(
                0 <= self.scales[feature] < 1e35 and self.origins[feature] - self.origins[feature] == 0
            )
            names = [""] * io.number(len(self.categories[feature]), 0, MAX_CATEGORIES)
            for name, code in self.categories[feature].items():
                names[code] = name
            self.categories[feature] = {io.text(name): code for code, name in enumerate(names)}
