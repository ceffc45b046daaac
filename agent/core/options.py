"""The choices a user can make, and the recipes that fill in the rest."""

from agent.core.scales import LEVELS, MAX_READING

METHODS = ("linear", "paper")
DETECTORS = ("adwin", "dbdm", "none")
SWITCHES = ("repair", "graph", "outage_switching", "self_training", "old_data")


class Options:
    """Settings of a Network or a Classifier. A size left at None is the method's own."""

    LIMITS = {  # noqa: RUF012 (MicroPython has no typing.ClassVar)
        "neighbours": (1, 32),
        "models": (1, 32),
        "leaves": (1, 1024),
        "window": (16, 2048),
        "alternatives": (1, 32),
        "rate": (1, 100),
        "patience": (0, 100_000),
    }

    def __init__(
        self,
        *,
        method: str = "linear",
        breakpoints: "tuple[int, ...]" = LEVELS["epa2024"],
        neighbours: int = 16,
        models: int = 6,
        leaves: "int | None" = None,
        window: "int | None" = None,
        alternatives: int = 5,
        rate: int = 30,
        patience: int = 120,
        repair: bool = True,
        graph: bool = False,
        outage_switching: bool = True,
        self_training: bool = False,
        old_data: bool = False,
        detector: str = "adwin",
    ) -> None:
        self.method = method
        self.breakpoints = tuple(breakpoints)
        self.neighbours = neighbours
        self.models = models
        self.leaves = leaves
        self.window = window
        self.alternatives = alternatives
        self.rate = rate  # of the linear models' learning, in thousandths
        self.patience = patience
        self.repair = repair
        self.graph = graph
        self.outage_switching = outage_switching
        self.self_training = self_training
        self.old_data = old_data
        self.detector = detector
        self._check()

    def _check(self) -> None:
        for name, choices in (("method", METHODS), ("detector", DETECTORS)):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of: {', '.join(choices)}")
        for name, (lowest, highest) in self.LIMITS.items():
            value = getattr(self, name)
            if value is None and name in ("leaves", "window"):
                continue
            if type(value) is not int or not lowest <= value <= highest:
                raise ValueError(f"{name} must be a whole number from {lowest} to {highest}")
        for name in SWITCHES:
            if type(getattr(self, name)) is not bool:
                raise ValueError(f"{name} must be true or false")
        points = self.breakpoints
        usable = all(type(point) is int and 0 < point <= MAX_READING for point in points)
        if not usable or len(points) != 5 or list(points) != sorted(set(points)):
            raise ValueError("breakpoints must be five rising concentrations above zero")

    def as_dict(self) -> "dict[str, object]":
        return dict(self.__dict__)

    def replace(self, **changes: object) -> "Options":
        values = self.as_dict()
        values.update(changes)
        return Options(**values)  # type: ignore[arg-type]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Options) and self.as_dict() == other.as_dict()

    def __repr__(self) -> str:
        return "Options(" + ", ".join(f"{k}={v!r}" for k, v in sorted(self.as_dict().items())) + ")"
