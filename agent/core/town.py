"""One step of the whole network: every sensor's log, and the median of the others."""

from agent.core.fixed import ints
from agent.core.scales import ABSENT


class Town:
    def __init__(self, sensors: int) -> None:
        self.size = sensors
        self.logs = ints(sensors, ABSENT)
        self.order = ints(sensors)  # the sensors that have a log, lowest first
        self.count = 0

    def sort(self) -> None:
        """Shell's sort, in place."""
        for sensor in range(self.size):
            self.order[sensor] = sensor
        self.count = self.size
        self.drop_absent()
        gap = 1
        while gap < self.count // 3:
            gap = 3 * gap + 1
        while gap:
            for i in range(gap, self.count):
                sensor = self.order[i]
                at = i
                while at >= gap and self.logs[self.order[at - gap]] > self.logs[sensor]:
                    self.order[at] = self.order[at - gap]
                    at -= gap
                self.order[at] = sensor
            gap //= 3

    def drop_absent(self) -> None:
        kept = 0
        for i in range(self.count):
            if self.logs[self.order[i]] != ABSENT:
                self.order[kept] = self.order[i]
                kept += 1
        self.count = kept

    def others(self, sensor: int) -> int:
        return self.count - (0 if self.logs[sensor] == ABSENT else 1)

    def _ranked(self, sensor: int, rank: int) -> int:
        """The log of that rank among the others."""
        log = self.logs[self.order[rank]]
        own = self.logs[sensor]
        return log if own == ABSENT or log < own else self.logs[self.order[rank + 1]]

    def lower_median(self, sensor: int) -> int:
        others = self.others(sensor)
        return self._ranked(sensor, (others - 1) >> 1) if others else ABSENT

    def median(self, sensor: int) -> int:
        others = self.others(sensor)
        return (self.lower_median(sensor) + self._ranked(sensor, others >> 1)) >> 1 if others else ABSENT
