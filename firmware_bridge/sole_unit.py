"""Keeps a port that is set up as one sensor to one unit, so that two places are never averaged as one."""

TAKEOVER = 3  # readings from a new id, with none from the old one among them
REMEMBERED = 1000
FORGOTTEN = 1000  # of our unit's readings, after which another id no longer counts


class SoleUnit:
    """Follows the first id heard. A swapped unit, or a first id that was garbled, soon gives way."""

    def __init__(self) -> None:
        self.unit = ""
        self.rival = ""  # an id that takes turns with ours, which shows that this is a receiver
        self._accepted = 0
        self._rival_at = 0  # _accepted when the rival was last heard
        self._others: dict[str, tuple[int, int]] = {}  # id -> (_accepted when last heard, times in a row)

    def accepts(self, unit: str) -> bool:
        if self.unit and unit != self.unit:
            if len(self._others) >= REMEMBERED:
                self._others.clear()
            last, heard = self._others.get(unit, (self._accepted, 0))
            heard = heard + 1 if last == self._accepted else 1
            self._others[unit] = self._accepted, heard
            if 0 < self._accepted - last < FORGOTTEN:
                self.rival, self._rival_at = unit, self._accepted
            if self.rival or heard < TAKEOVER:
                return False
            del self._others[unit]
        self.unit = unit
        self._accepted += 1
        if self._accepted - self._rival_at >= FORGOTTEN:  # it was the same garbling twice
            self.rival = ""
        return True
