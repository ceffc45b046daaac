"""The learner: AiRStream (Halstead et al., 2022) in integers, for CPython, Cython and MicroPython."""

from agent.core import network as _network
from agent.core.adwin import Adwin
from agent.core.checkpoint import CheckpointError
from agent.core.detector import Detector
from agent.core.history import Event
from agent.core.network import Network
from agent.core.options import DETECTORS, METHODS, Options
from agent.core.scales import (
    AMEND_REACH,
    COLUMNS,
    FLAGS,
    LEVELS,
    MAX_CLASSES,
    MAX_FEATURES,
    MAX_READING,
    MAX_SENSORS,
    MISSING,
    SOURCES,
    set_aside,
)
from agent.core.shift import Shift

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent.core.classifier import Classifier
    from agent.core.dbdm import Dbdm
else:

    def __getattr__(name):
        """What a network does not need is loaded on first use, because a board holds code in its heap."""
        if name not in ("Classifier", "Dbdm"):
            raise AttributeError(f"module 'agent.core' has no attribute {name!r}")
        return getattr(__import__("agent.core." + name.lower(), None, None, [name]), name)


COMPILED = not getattr(_network, "__file__", ".py").endswith((".py", ".pyc", ".mpy"))

__all__ = [
    "AMEND_REACH",
    "COLUMNS",
    "COMPILED",
    "DETECTORS",
    "FLAGS",
    "LEVELS",
    "MAX_CLASSES",
    "MAX_FEATURES",
    "MAX_READING",
    "MAX_SENSORS",
    "METHODS",
    "MISSING",
    "SOURCES",
    "Adwin",
    "CheckpointError",
    "Classifier",
    "Dbdm",
    "Detector",
    "Event",
    "Network",
    "Options",
    "Shift",
    "set_aside",
]
