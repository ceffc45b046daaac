"""Labelled streams, the methods that learn from them, and test-then-train scores.

>>> figures = score(built_in("rbf-abrupt", seed=1, rows=9000), "airstream")
>>> figures["kappa"] > 0.3
True
"""

from odin_lab.streams.model import Outcome, Setup, Stream
from odin_lab.streams.registry import METHODS, STREAMS, built_in
from odin_lab.streams.scoring import score

__all__ = ["METHODS", "STREAMS", "Outcome", "Setup", "Stream", "built_in", "score"]
