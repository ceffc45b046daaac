"""The interface of a way to estimate one sensor from its neighbours."""

from agent.core.checkpoint import Transfer
from agent.core.fixed import log2
from agent.core.learner import Learner
from agent.core.neighbours import Neighbours
from agent.core.scales import AGES, ONE


def age_class(age: int) -> int:
    return min(log2(age) // ONE, AGES - 1)


class Method:
    """At each step `observe` comes first. In a gap `estimate` follows; otherwise `rehearse`, then `learn`.

    A rehearsal is a pretended gap: the method estimates as if its last reading were the one at `freeze`.
    That is how the sensor knows how good estimates of each age are, before it needs them.
    """

    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    def observe(self, neighbours: Neighbours, log: int, minute: int, step: int) -> None:
        """Take in the neighbours' logs, and pass the row to the learner. `log` is ABSENT in a gap."""
        raise NotImplementedError

    def estimate(self, age: int) -> int:
        raise NotImplementedError

    def rehearse(self, age: int, log: int) -> int:
        """The estimate at this age of the pretended gap. It may learn from the truth afterwards."""
        raise NotImplementedError

    def learn(self, log: int) -> None:
        raise NotImplementedError

    def freeze(self) -> None:
        raise NotImplementedError

    def forget_slot(self, slot: int) -> None:
        """Another neighbour has taken this slot."""
        raise NotImplementedError

    def set_breakpoints(self, breakpoints: "tuple[int, ...]") -> None:
        """For a method that learns levels."""

    def transfer(self, io: Transfer) -> None:
        raise NotImplementedError
