"""AML4S's search space: 3 scalers × 3 feature selectors × 73 settings of River's classifiers."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from river import feature_selection, forest, linear_model, naive_bayes, neighbors, preprocessing, stats, tree

Row = dict[Any, float]

SCALERS: dict[str, Callable[[], Any] | None] = {
    "": None,
    "StandardScaler": preprocessing.StandardScaler,
    "MinMaxScaler": preprocessing.MinMaxScaler,
}
SELECTORS: dict[str, Callable[[], Any] | None] = {
    "": None,
    "VarianceThreshold": feature_selection.VarianceThreshold,
    "SelectKBest": lambda: feature_selection.SelectKBest(stats.PearsonCorr(), k=3),
}

# The first value of each parameter makes the setting that stands for its classifier in the quick search.
TREE: dict[str, tuple[float, ...]] = {"grace_period": (50, 100, 200), "delta": (1e-5, 1e-6, 1e-7)}
CLASSIFIERS: dict[str, tuple[Callable[..., Any], dict[str, tuple[float, ...]]]] = {
    "ALMA": (linear_model.ALMAClassifier, {"p": (2, 1, 3), "alpha": (0.9, 0.8)}),
    "LogisticRegression": (
        linear_model.LogisticRegression,
        {"l2": (0, 0.01, 0.05, 0.1), "intercept_init": (0, 0.1)},
    ),
    "PassiveAggressive": (linear_model.PAClassifier, {"C": (1.0, 0.5, 0.01), "mode": (1, 2)}),
    "Perceptron": (linear_model.Perceptron, {"l2": (0, 0.01, 0.05)}),
    "GaussianNB": (naive_bayes.GaussianNB, {}),
    "KNN": (neighbors.KNNClassifier, {"n_neighbors": (5, 2, 3, 4, 6, 7, 8)}),
    "ExtremelyFastTree": (tree.ExtremelyFastDecisionTreeClassifier, TREE),
    "HoeffdingTree": (tree.HoeffdingTreeClassifier, TREE),
    "HoeffdingAdaptiveTree": (partial(tree.HoeffdingAdaptiveTreeClassifier, seed=0), TREE),
    "StochasticGradientTree": (tree.SGTClassifier, TREE),
    "MondrianForest": (partial(forest.AMFClassifier, seed=0), {"n_estimators": (10, 5, 15)}),
    "AdaptiveRandomForest": (partial(forest.ARFClassifier, seed=0), {"n_models": (10, 5, 15)}),
}
BINARY = ("ALMA", "LogisticRegression", "PassiveAggressive", "Perceptron", "StochasticGradientTree")
PREPARATIONS = list(product(SCALERS, SELECTORS))


class Setting(NamedTuple):
    classifier: str
    values: tuple[float, ...]  # of its parameters, in the order of CLASSIFIERS

    def parameters(self) -> dict[str, float]:
        return dict(zip(CLASSIFIERS[self.classifier][1], self.values, strict=True))

    def build(self) -> Any:
        parameters: dict[str, Any] = self.parameters()
        if self.classifier == "KNN":  # River's default engine is unseeded, and slow past 500 rows
            parameters["engine"] = neighbors.LazySearch(window_size=450)
        return CLASSIFIERS[self.classifier][0](**parameters)


def settings(classes: int) -> dict[str, list[Setting]]:
    """Every setting of each classifier that can tell so many classes apart."""
    return {
        name: [Setting(name, values) for values in product(*grid.values())]
        for name, (_, grid) in CLASSIFIERS.items()
        if classes <= 2 or name not in BINARY
    }


class Preparation:
    """A scaler, then a selector, updated in the order in which River's own pipelines update them."""

    def __init__(self, scaler: str, selector: str) -> None:
        self.steps = [make() for make in (SCALERS[scaler], SELECTORS[selector]) if make]

    def for_test(self, row: Row) -> Row:
        for step in self.steps:
            row = step.transform_one(row)
        return row

    def for_training(self, row: Row, label: int) -> Row:
        for step in self.steps:
            if isinstance(step, feature_selection.SelectKBest):  # must not see the label it prepares for
                row, whole = step.transform_one(row), row
                step.learn_one(whole, label)
            else:
                step.learn_one(row)
                row = step.transform_one(row)
        return row


class Choice(NamedTuple):
    preparation: tuple[str, str]
    setting: Setting

    def __str__(self) -> str:
        parameters = ", ".join(f"{name}={value}" for name, value in self.setting.parameters().items())
        return " | ".join([*filter(None, self.preparation), f"{self.setting.classifier}({parameters})"])


class Pipeline:
    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        self.preparation = Preparation(*choice.preparation)
        self.classifier = choice.setting.build()

    def predict_one(self, row: Row) -> int:
        return int(self.classifier.predict_one(self.preparation.for_test(row)) or 0)

    def learn_one(self, row: Row, label: int) -> None:
        self.classifier.learn_one(self.preparation.for_training(row, label), label)

    def test_then_train(self, rows: Iterable[tuple[Row, int]]) -> list[bool]:
        hits = []
        for row, label in rows:
            hits.append(self.predict_one(row) == label)
            self.learn_one(row, label)
        return hits
