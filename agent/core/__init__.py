"""The learner: AiRStream (Halstead et al., 2022) in integers, for CPython, Cython and MicroPython."""

from agent.core.checkpoint import CheckpointError
from agent.core.options import DETECTORS, METHODS, Options
from agent.core.scales import (
    AMEND_REACH,
    COLUMNS,
    FLAGS,
    LEVELS,
    MAX_READING,
    MAX_SENSORS,
    MISSING,
    SOURCES,
    set_aside,
)

__all__ = [
    "AMEND_REACH",
    "COLUMNS",
    "DETECTORS",
    "FLAGS",
    "LEVELS",
    "MAX_READING",
    "MAX_SENSORS",
    "METHODS",
    "MISSING",
    "SOURCES",
    "CheckpointError",
    "Options",
    "set_aside",
]
