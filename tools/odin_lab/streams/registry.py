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
    "batch-forest": Method(
        "streams.batch_forest:batch_forest", "a random forest trained once", "scikit-learn"
    ),
    "rdp": Method("papers.rdp:rdp", "RDP: DBDM, and a graph of stored models searched in order"),
    "fan": Method("streams.own:fan", "Fan's choice among old and new data at a drift"),
    "dvfdtc": Method("papers.dvfdtc:dvfdtc", "DVFDTc with SWDA, for streams with few labels"),
    "dvfdtc-real-only": Method("papers.dvfdtc:dvfdtc_real_only", "the same without self-labelled rows"),
    "aml4s": Method("papers.aml4s:aml4s", "AML4S: searches River's pipelines anew after a drift"),
    "aml4s-full": Method("papers.aml4s:aml4s_full", "the same, trying all 657 each time"),
}

# Each is "module:name" below odin_lab, of a function (seed, rows=its own length) -> Stream.
STREAMS = {
    "rbf-abrupt": "streams.generators:rbf_abrupt",
    "rbf-gradual": "streams.generators:rbf_gradual",
    "tree-abrupt": "streams.generators:tree_abrupt",
    "tree-gradual": "streams.generators:tree_gradual",
    "rbf-steady": "papers.steady:rbf_steady",
    "loan-2": "papers.loan:loan_2",
    "loan-3": "papers.loan:loan_3",
    "loan-4": "papers.loan:loan_4",
}


def built_in(name: str, seed: int = 0, rows: int | None = None) -> Stream:
    make = resolve_name(f"odin_lab.{STREAMS[name]}")
    stream: Stream = make(seed, rows) if rows else make(seed)
    return stream
