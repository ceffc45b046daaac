"""Drift detectors by name: the core's own, and River's behind the core's interface."""

from collections.abc import Callable
from functools import partial

from agent.core import DETECTORS as CORE_DETECTORS
from agent.core import Detector, Options
from agent.core.scales import FULL_LOSS

RIVER_DETECTORS = {"ddm": "DDM", "eddm": "EDDM", "hddm-a": "HDDMA", "hddm-w": "HDDMW"}
DETECTORS = (*CORE_DETECTORS, *RIVER_DETECTORS)


class RiverDetector(Detector):
    """One of River's detectors of a rising error rate. Its state is not part of a checkpoint.

    They take right or wrong, so losses add up and each full 255 counts as one error. A classifier's
    losses of 0 and 255 pass through unchanged.
    """

    _owed: int

    def __init__(self, name: str) -> None:
        from river.drift import binary

        self._name, self._make = name, getattr(binary, RIVER_DETECTORS[name])
        self.reset()

    def update(self, loss: int) -> bool:
        error, self._owed = divmod(self._owed + loss, FULL_LOSS)
        self._detector.update(bool(error))
        return bool(self._detector.drift_detected)

    def reset(self) -> None:
        self._detector = self._make()
        self._owed = 0

    def __reduce__(self) -> tuple[object, ...]:
        return RiverDetector, (self._name,), self.__dict__  # the compiled base class cannot be pickled


def choose(name: str | None, options: Options) -> tuple[Options, Callable[[], Detector] | None]:
    """The options that select this detector, and what makes it if the core does not have it."""
    if name in RIVER_DETECTORS:
        return options, partial(RiverDetector, name)
    return options.replace(detector=name or options.detector), None
