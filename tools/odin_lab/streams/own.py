"""The core's classifier as a stream method."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from agent.core import Classifier, Event, Options
from agent.errors import UserError
from agent.files.model import Array
from agent.store.history import AMENDING
from odin_lab import detectors
from odin_lab.gaps import latest
from odin_lab.streams.model import Outcome, Setup, Stream


def new_classifier(stream: Stream, options: Options, detector: str | None = None) -> Classifier:
    options, make = detectors.choose(detector, options)
    try:
        return Classifier(
            len(stream.features), len(stream.classes), options, detector=make() if make else None
        )
    except ValueError as error:
        raise UserError(str(error)) from None


def airstream(stream: Stream, setup: Setup, **changes: object) -> Outcome:
    """`changes` are made to the core's options."""
    classifier = new_classifier(stream, Options().replace(**changes), setup.detector)
    if stream.categorical:
        predictions, events = [], []
        for row, label in zip(stream.rows(), stream.labels.tolist(), strict=True):
            predictions.append(classifier.learn_one(row, label))
            events += classifier.take_events()
    else:
        predictions = classifier.learn_many(stream.values, stream.labels).tolist()
        events = classifier.take_events()
    models = model_history(events, len(predictions))
    return Outcome(np.array(predictions, np.int32), models, len(classifier.save()), events)


no_repair = partial(airstream, repair=False)
paper = partial(airstream, method="paper")
paper_no_repair = partial(airstream, method="paper", repair=False)
bare_tree = partial(airstream, repair=False, detector="none")
# One model and no repair leave the core's learner with nothing but Fan's four-way choice at a drift.
fan = partial(airstream, models=1, repair=False, old_data=True)


def model_history(events: Iterable[Event], rows: int) -> Array:
    """The active model at each row, as amended by later events."""
    starts, models = [0], [0]
    for event in events:
        if event.kind in AMENDING:
            while starts and starts[-1] >= event.since:
                del starts[-1], models[-1]
            starts.append(max(event.since, 0))
            models.append(event.model)
    return np.repeat(np.array(models, np.int32), np.diff(np.minimum([*starts, rows], rows)))


def no_change(stream: Stream, setup: Setup) -> Outcome:
    labels = np.concatenate([[-1], stream.labels[:-1]])
    return Outcome(labels[np.maximum(latest(labels >= 0), 0)])
