"""Keeps a port that is set up as one sensor to one unit, so that two places are never averaged as one."""

TAKEOVER = 3  # readings from a new id, with none from the old one among them
REMEMBERED = 1000


class SoleUnit:
    """Follows the first id heard. A swapped unit, or a first id that was garbled, soon gives way."""

    def __init__(self) -> None:
        self.unit = ""
        self.rival = ""  # an id that takes turns with ours, which shows that this is a receiver
        self._accepted = 0
        self._others: dict[str, tuple[int, int]] = {}  # id -> (_accepted when first heard, times heard)

    def accepts(self, unit: str) -> bool:
        if self.unit and unit != self.unit:
            if len(self._others) >= REMEMBERED:
                self._others.clear()
            first, heard = self._others.get(unit, (self._accepted, 0))
            self._others[unit] = first, heard + 1
            if first != self._accepted:
                self.rival = unit
            if self.rival or heard + 1 < TAKEOVER:
                return False
            del self._others[unit]
        self.unit = unit
        self._accepted += 1
        return True
