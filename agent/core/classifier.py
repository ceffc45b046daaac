"""AiRStream as a classifier for any labelled stream."""

from array import array

from agent.core.checkpoint import Reader, Transfer, Writer
from agent.core.class_tree import ClassTree
from agent.core.detector import Detector
from agent.core.encoder import Encoder, Table
from agent.core.fixed import ints
from agent.core.history import Event
from agent.core.learner import Learner
from agent.core.options import Options
from agent.core.recipe import Recipe
from agent.core.scales import ABSENT, LARGEST, MAX_CLASSES, MAX_FEATURES, ONE
from agent.core.tables import flat_ints

MAGIC = b"ODNC"
MAX_BYTES = 1 << 29
UNLABELLED = -1

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Classifier:
    """A row is a sequence of numbers of any scale, strings for categories, and None or NaN where a value is
    missing. Labels run from 0 to `classes - 1`. With `integers`, rows hold whole numbers inside ±2**29,
    which are used as they are; `learn_one` and `predict_one` then allocate nothing.

    >>> classifier = Classifier(features=2, classes=2)
    >>> for i in range(500):
    ...     _ = classifier.learn_one([i % 10 / 10, "calm" if i % 3 else "windy"], int(i % 10 > 6))
    >>> classifier.predict_one([0.9, "calm"]), classifier.predict_one([0.1, None])
    (1, 0)
    """

    def __init__(
        self,
        features: int,
        classes: int,
        options: "Options | None" = None,
        *,
        integers: bool = False,
        detector: "Detector | None" = None,
    ) -> None:
        self.options = options or Options()
        if not 1 <= features <= MAX_FEATURES or not 1 <= classes <= MAX_CLASSES:
            raise ValueError(
                f"a classifier takes 1 to {MAX_FEATURES} features and 1 to {MAX_CLASSES} classes"
            )
        recipe = Recipe(self.options, False)
        if recipe.least_bytes(features, classes) > MAX_BYTES:
            raise ValueError("so many features and classes need over 512 MB: choose fewer leaves or models")
        self.features = features
        self.classes = classes
        self.encoder = Encoder(features, integers)
        trees = [ClassTree(recipe, features, classes, self.encoder.categorical) for _ in range(recipe.trees)]
        self.learner = Learner(recipe, list(trees), features, 0)
        if detector is not None:
            self.learner.detector = detector
        self.clock = 0
        self.taken: list[Event] = []

    @property
    def model(self) -> int:
        """The id of the active model."""
        return self.learner.model()

    def _fill(self, row: "Any", learning: bool) -> None:
        if len(row) != self.features:
            raise ValueError(f"expected {self.features} features, got {len(row)}")
        self.encoder.encode_row(row, self.learner.window, learning)

    def _learn(self, label: int) -> int:
        window = self.learner.window
        window.values[window.at + self.features] = ABSENT if label == UNLABELLED else label
        guess = self.learner.step(self.clock)
        self.clock = (self.clock + 1) & LARGEST
        return guess

    def _check(self, label: int) -> None:
        if not UNLABELLED <= label < self.classes:
            raise ValueError(f"labels run from 0 to {self.classes - 1}, not to {label}")

    def predict_one(self, row: "Any") -> int:
        self._fill(row, False)
        return self.learner.predict()

    def predict_proba_one(self, row: "Any") -> "list[float]":
        """The probability of each class, by the leaf's counts or its naive Bayes."""
        self.predict_one(row)
        tree: ClassTree = self.learner.repository.tree(self.learner.active)  # type: ignore[assignment]
        odds = [2.0 ** (tree.log_odds(label) / float(ONE)) for label in range(self.classes)]
        total = sum(odds)
        return [share / total for share in odds]

    def learn_one(self, row: "Any", label: int) -> int:
        """Returns what was predicted for the row before learning from it. A label of -1 means unknown."""
        self._check(label)
        self._fill(row, True)
        return self._learn(label)

    def predict_many(self, rows: "Any") -> "array[int]":
        """`predict_one` for each row of a numpy or ulab table of numbers."""
        table: Table = Table(rows, self.features)
        if len(table.values) != len(rows) * self.features:
            raise ValueError(f"expected rows of {self.features} features")
        guesses = ints(len(rows))
        cells: array[int] = guesses
        for row in range(len(cells)):
            self.encoder.encode_numbers(table, row * self.features, self.learner.window, False)
            cells[row] = self.learner.predict()
        return guesses

    def learn_many(self, rows: "Any", labels: "Any") -> "array[int]":
        """`learn_one` for each row of a numpy or ulab table of numbers: test, then train."""
        table: Table = Table(rows, self.features)
        guesses = flat_ints(labels)
        cells: array[int] = guesses
        if len(table.values) != len(cells) * self.features:
            raise ValueError(f"expected {len(cells)} rows of {self.features} features")
        for row in range(len(cells)):
            self._check(cells[row])
        for row in range(len(cells)):
            self.encoder.encode_numbers(table, row * self.features, self.learner.window, True)
            cells[row] = self._learn(cells[row])
            if self.learner.history.count:
                self.taken.extend(self.learner.history.take(""))
        return guesses

    def take_events(self) -> "list[Event]":
        """The events since the last call. Their steps count the rows given to `learn_one`, from 0."""
        events = self.taken + self.learner.history.take("")
        self.taken = []
        return events

    def _transfer(self, io: Transfer) -> None:
        self.clock = io.number(self.clock, 0, LARGEST)
        self.encoder.transfer(io)
        self.learner.transfer(io)

    def save(self) -> bytes:
        """The state, without events that wait to be taken. Loaded, it goes on exactly as this one does."""
        window = self.learner.window
        for feature in range(self.features):
            window.values[window.at + feature] = 0  # so that predictions leave no trace
        writer = Writer(MAGIC)
        writer.options(self.options)
        writer.number(self.features)
        writer.number(self.classes)
        writer.flag(self.encoder.integers)
        self._transfer(writer)
        return writer.finish()

    @staticmethod
    def load(data: bytes, detector: "Detector | None" = None) -> "Classifier":
        reader = Reader(MAGIC, data)
        options = reader.options(Options())
        features = reader.number(0, 1, MAX_FEATURES)
        classes = reader.number(0, 1, MAX_CLASSES)
        integers = reader.flag(False)
        reader.expect(Recipe(options, False).least_bytes(features, classes))
        classifier: Classifier = Classifier(features, classes, options, integers=integers, detector=detector)
        classifier._transfer(reader)
        reader.finish()
        return classifier
