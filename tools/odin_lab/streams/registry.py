"""Methods and built-in streams by name. Each is imported only when used, as River takes a second to load."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from odin_lab.streams.model import Outcome, Setup, Stream


class Method(NamedTuple):
    function: str  # "module:name" below odin_lab, of a function (Stream, Setup) -> Outcome
    summary: str
    library: str = ""  # the distribution that does all its work; only such methods' results are cached

    def load(self) -> Callable[[Stream, Setup], Outcome]:
        function: Callable[[Stream, Setup], Outcome] = resolve_name(f"odin_lab.{self.function}")
        return function


METHODS = {
    "airstream": Method("streams.own:airstream", "the core's classifier"),
    "airstream-no-repair": Method("streams.own:no_repair", "the same without repair"),
    "paper": Method("streams.own:paper", "AiRStream with its published settings"),
    "paper-no-repair": Method("streams.own:paper_no_repair", "the same without repair"),
    "hoeffding-tree": Method("streams.own:bare_tree", "the core's tree alone, with no drift detection"),
    "no-change": Method("streams.own:no_change", "the last label seen"),
    "river-tree": Method("streams.peers:tree", "River's Hoeffding tree", "river"),
    "river-adaptive-tree": Method("streams.peers:adaptive_tree", "River's Hoeffding adaptive tree", "river"),
    "river-forest": Method("streams.peers:forest", "River's adaptive random forest", "river"),
    "dynse": Method("streams.dynse:dynse", "DYNSE with KNORA-Eliminate, on decision trees", "scikit-learn"),
}

# Each is "module:name" below odin_lab, of a function (seed, rows=its own length) -> Stream.
STREAMS = {
    "rbf-abrupt": "streams.generators:rbf_abrupt",
    "rbf-gradual": "streams.generators:rbf_gradual",
    "tree-abrupt": "streams.generators:tree_abrupt",
    "tree-gradual": "streams.generators:tree_gradual",
}


def built_in(name: str, seed: int = 0, rows: int | None = None) -> Stream:
    make = resolve_name(f"odin_lab.{STREAMS[name]}")
    stream: Stream = make(seed, rows) if rows else make(seed)
    return stream
