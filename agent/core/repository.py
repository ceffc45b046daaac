"""The stored models of one stream, and the record of which followed which."""

from agent.core.checkpoint import Transfer
from agent.core.fixed import ints
from agent.core.scales import FULL_LOSS, LARGEST, NOBODY
from agent.core.tree import Tree

TRANSITION = 256  # the weight that a transition adds to its edge; all edges then fade by a sixteenth
EXPERIENCED = 4096  # rows


class Repository:
    """There is one slot more than there are models, so a fresh model always has somewhere to train."""

    def __init__(self, trees: "list[Tree]", graph: bool) -> None:
        self.graph = graph  # whether the transitions guide selection and eviction
        self.trees = trees
        self.slots = len(trees)
        self.ids = ints(self.slots, NOBODY)
        self.rows = ints(self.slots)  # for which each has been active
        self.habits = ints(self.slots)  # its usual loss meanwhile, in 256ths
        self.edges = ints(self.slots * self.slots)  # from × slots + to
        self.next_id = 0

    def tree(self, slot: int) -> Tree:
        return self.trees[slot]

    def free_slot(self) -> int:
        for slot in range(self.slots):
            if self.ids[slot] == NOBODY:
                return slot
        return NOBODY

    def admit(self, slot: int) -> None:
        self.ids[slot] = self.next_id
        self.next_id = min(self.next_id + 1, LARGEST)
        self.rows[slot] = self.habits[slot] = 0

    def evict(self, slot: int) -> None:
        self.ids[slot] = NOBODY
        for other in range(self.slots):
            self.edges[slot * self.slots + other] = self.edges[other * self.slots + slot] = 0

    def least_useful(self, keep: int) -> int:
        """The model least likely to be needed again: seldom switched to of late, little trained and, with
        the graph, not a usual successor of the one to `keep`."""
        worst = NOBODY
        least = LARGEST
        for slot in range(self.slots):
            worth = self.rows[slot] * 2 * TRANSITION // EXPERIENCED
            worth += 4 * self.chance(keep, slot)
            for origin in range(self.slots):
                worth += self.edges[origin * self.slots + slot]
            if slot != keep and self.ids[slot] != NOBODY and worth < least:
                worst = slot
                least = worth
        return worst

    def chance(self, origin: int, slot: int) -> int:
        """In 256ths: how much of the weight of transitions from `origin` leads to `slot`."""
        total = TRANSITION
        for target in range(self.slots):
            total += self.edges[origin * self.slots + target]
        return 256 * self.edges[origin * self.slots + slot] // total if self.graph else 0

    def likely_next(self, origin: int) -> int:
        """The id of the model that most often followed this slot's, or NOBODY."""
        best = origin
        for slot in range(self.slots):
            if self.edges[origin * self.slots + slot] > self.edges[origin * self.slots + best]:
                best = slot
        return NOBODY if best == origin else self.ids[best]

    def record_loss(self, slot: int, loss: int, memory: int) -> None:
        self.rows[slot] = min(self.rows[slot] + 1, EXPERIENCED)
        self.habits[slot] += ((loss << 8) - self.habits[slot]) // min(self.rows[slot], memory)

    def record_transition(self, origin: int, slot: int) -> None:
        for edge in range(self.slots * self.slots):
            self.edges[edge] -= self.edges[edge] >> 4
        if origin != slot and self.ids[origin] != NOBODY:
            self.edges[origin * self.slots + slot] += TRANSITION

    def undo_transition(self, origin: int, slot: int) -> None:
        self.edges[origin * self.slots + slot] = max(self.edges[origin * self.slots + slot] - TRANSITION, 0)

    def transfer(self, io: Transfer) -> None:
        for slot in range(self.slots):
            self.tree(slot).transfer(io)
        self.next_id = io.number(self.next_id, 1, LARGEST)
        io.ints(self.ids, NOBODY, self.next_id)
        io.ints(self.rows, 0, EXPERIENCED)
        io.ints(self.habits, 0, FULL_LOSS << 8)
        io.ints(self.edges, 0, 17 * TRANSITION)
        io.require(self.free_slot() != NOBODY)
