"""The numbers behind each method. Gains are in bits/ONE; margins are losses."""

from agent.core.options import Options


class Recipe:
    def __init__(self, options: Options, linear: bool) -> None:
        self.models = options.models
        self.alternatives = min(options.alternatives, options.models)
        self.repair = options.repair
        self.detector = options.detector
        self.patterns = linear  # whether a model's loss means anything without a label
        self.graph = options.graph and options.method != "paper"
        self.outage_switching = options.outage_switching and linear
        self.self_training = options.self_training
        self.old_data = options.old_data
        self.trees = self.models + 2 + self.self_training + 2 * self.old_data
        self.rate = options.rate
        # The tree.
        self.leaves = 64
        self.grace = 100  # rows between attempts to split a leaf
        self.confidence = 5  # ln(1/δ)
        self.tie = 600
        self.thin_tie = 100  # the same, where no feature stands out and none says much
        self.least_gain = 80
        self.thrifty = True  # naive Bayes makes the most of few rows: see bayes.py
        # Choosing a model at a drift.
        self.window = 512
        self.backdate = True  # look for the row at which a change began, and act from there
        self.habit = 2048  # rows over which a model's usual loss is averaged
        self.settle = 24  # rows since that onset before the choice is made
        self.margin = 5  # per row, by which a stored model must beat the active one
        self.novelty = 10  # and by which a fresh model must beat the stored ones,
        self.credit = 10  # less these sixteenths of what the best of them loses beyond its habit
        # Repair.
        self.period = 500  # rows between restore points
        self.significance = 50  # thousandths
        self.evidence = 1500  # the total lead, beyond the margin, that an alternative needs
        self.resting = True  # a stored model that is not gaining on the active one skips most rows
        if options.method == "paper":
            self._as_published()
        elif linear:
            self._for_linear_leaves()
        self.leaves = options.leaves or self.leaves
        self.window = options.window or self.window
        if self.backdate:
            self.period = min(self.period, self.window)

    def least_bytes(self, watched: int, classes: int) -> int:
        """What the trees' histograms and the window take, at least. No checkpoint is smaller."""
        return watched * (self.trees * self.leaves * 32 * classes + 4 * self.window)

    def _as_published(self) -> None:
        self.leaves = 16
        self.grace = 200
        self.confidence = 16
        self.tie = self.thin_tie = 205
        self.least_gain = 0
        self.thrifty = False
        self.window = 1500
        self.backdate = False
        self.habit = 1024
        self.settle = self.margin = self.novelty = self.credit = self.evidence = 0
        self.period = 2000
        self.significance = 200
        self.resting = False

    def _for_linear_leaves(self) -> None:
        """Air changes slowly, so successive losses are far from independent: it takes more to convince."""
        self.leaves = 6
        self.grace = 256
        self.confidence = 16
        self.tie = 400  # any division helps a little, so a leaf of some 3,400 rows takes the best there is
        self.least_gain = 0
        self.window = 96
        self.habit = 128
        self.settle = 48
        self.margin = 6
        self.novelty = 56
        self.credit = 3
        self.evidence = 750
        self.resting = False  # it would save 3% of a step, and find the regimes less well
