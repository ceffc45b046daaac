"""The core's classifier as a River estimator."""

from collections import deque
from collections.abc import Hashable
from numbers import Real
from typing import Any

from river import base

from agent.core import MAX_CLASSES, MAX_FEATURES, Classifier, Event, Options
from odin_lab import detectors

REMEMBERED = 4096  # rows from which a larger core is trained, when features or classes outgrow the one in use
EVENTS_KEPT = 10_000
COLLECTED = 8  # rows; the core holds the events of more than that
PLAIN = frozenset({float, int, bool, str})  # need no converting. Not None, as anything may follow it
SPARE = None  # stands for a feature that has not come yet


class AiRStreamClassifier(base.Classifier):
    """AiRStream (Halstead et al., 2022): Hoeffding trees for recurring concepts, with repair.

    Numbers of any scale and categories need no preparation, and may be missing. The core's size is fixed,
    so it is built with room to spare for features and classes. When more come than fit, a larger one takes
    over, and learns from the last 4,096 rows.

    Parameters
    ----------
    models
        How many trees are stored.
    leaves
        Of each tree, at most.
    window
        The recent rows on which stored trees compete at a drift.
    repair
        Whether stored trees go on being tested against the active one.
    detector
        "adwin", "dbdm", "ddm", "eddm", "hddm-a", "hddm-w" or "none".

    Examples
    --------
    >>> from river import datasets, evaluate, metrics
    >>> model = AiRStreamClassifier()
    >>> evaluate.progressive_val_score(datasets.Phishing(), model, metrics.Accuracy()).get() > 0.8
    True
    """

    def __init__(
        self,
        models: int | None = None,
        leaves: int | None = None,
        window: int | None = None,
        repair: bool = True,
        detector: str | None = None,
    ) -> None:
        self.models = models
        self.leaves = leaves
        self.window = window
        self.repair = repair
        self.detector = detector
        self._features: set[Hashable] = set()
        self._slots: list[Hashable] = []  # the features in the core's order, then SPARE
        self._plain = True  # as far as each feature's first value shows
        self._codes: dict[Any, int] = {}
        self._labels: list[Any] = []
        self._recent: deque[tuple[list[Any], int]] = deque(maxlen=REMEMBERED)
        self._events: deque[Event] = deque(maxlen=EVENTS_KEPT)
        self._rows = self._origin = 0  # rows learned, and how many of them came before this core's first
        self._build(1, 2)

    @property
    def _multiclass(self) -> bool:
        return True

    @property
    def active_model(self) -> int:
        """The id of the tree that answers now."""
        return self._core.model

    def take_events(self) -> list[Event]:
        """Drifts, switches and repairs since the last call. Steps count the rows learned, from 0."""
        self._collect_events()
        events = list(self._events)
        self._events.clear()
        return events

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        if y not in self._codes or not self._features.issuperset(x):
            self._admit(x, y)
        row, label = self._row(x), self._codes[y]
        self._core.learn_one(row, label)
        self._recent.append((row, label))
        self._rows += 1
        if not self._rows % COLLECTED:
            self._collect_events()

    def _collect_events(self) -> None:
        for event in self._core.take_events():
            event.step += self._origin
            event.since += self._origin
            self._events.append(event)

    def predict_one(self, x: dict[Any, Any], **kwargs: Any) -> Any:
        return self._labels[self._core.predict_one(self._row(x))] if self._labels else None

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        shares = self._core.predict_proba_one(self._row(x))[: len(self._labels)]
        total = sum(shares)
        return {
            label: share / total if total else 1 / len(shares)
            for label, share in zip(self._labels, shares, strict=True)
        }

    def _row(self, x: dict[Any, Any]) -> list[Any]:
        row = list(map(x.get, self._slots))
        if self._plain:
            return row
        return [
            value if value is None else float(value) if isinstance(value, Real) else str(value)
            for value in row
        ]

    def _admit(self, x: dict[Any, Any], y: Any) -> None:
        new = sorted(x.keys() - self._features, key=repr)  # the order of a dict must not matter
        features, classes = len(self._features) + len(new), len(self._labels) + (y not in self._codes)
        if features > MAX_FEATURES or classes > MAX_CLASSES:
            raise ValueError(f"AiRStream takes at most {MAX_FEATURES} features and {MAX_CLASSES} classes")
        if features > self._core.features or classes > self._core.classes:
            self._collect_events()
            self._build(
                max(self._core.features, min(features + 2 + features // 4, MAX_FEATURES)),
                max(self._core.classes, min(classes + 2 + classes // 2, MAX_CLASSES)),
            )
        self._slots[len(self._features) : features] = new
        self._features.update(new)
        self._plain &= PLAIN.issuperset(map(type, x.values()))
        if y not in self._codes:
            self._codes[y] = len(self._labels)
            self._labels.append(y)

    def _build(self, features: int, classes: int) -> None:
        options = Options(leaves=self.leaves, window=self.window, repair=self.repair)
        options = options if self.models is None else options.replace(models=self.models)
        options, make = detectors.choose(self.detector, options)
        detector = make() if make else None
        self._core, self._detector = Classifier(features, classes, options, detector=detector), detector
        self._slots += [SPARE] * (features - len(self._slots))
        self._origin = self._rows - len(self._recent)
        for row, label in self._recent:
            self._core.learn_one(row + [None] * (features - len(row)), label)
        self._core.take_events()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_core": self._core.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._core = Classifier.load(state["_core"], self._detector)
