"""The learner: AiRStream (Halstead et al., 2022) in integers, for CPython, Cython and MicroPython."""

from agent.core import network as _network
from agent.core.adwin import Adwin
from agent.core.checkpoint import CheckpointError
from agent.core.classifier import Classifier
from agent.core.detector import Detector
from agent.core.history import Event
from agent.core.network import Network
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

COMPILED = not getattr(_network, "__file__", ".py").endswith((".py", ".pyc", ".mpy"))

__all__ = [
    "AMEND_REACH",
    "COLUMNS",
    "COMPILED",
    "DETECTORS",
    "FLAGS",
    "LEVELS",
    "MAX_READING",
    "MAX_SENSORS",
    "METHODS",
    "MISSING",
    "SOURCES",
    "Adwin",
    "CheckpointError",
    "Classifier",
    "Detector",
    "Event",
    "Network",
    "Options",
    "set_aside",
]
