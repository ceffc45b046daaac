"""The core's parts, for methods that steer them in their own way."""

from agent.core import Classifier, Options
from odin_lab.streams.model import Stream
from odin_lab.streams.own import new_classifier

BARE = Options(models=1, detector="none", repair=False, old_data=False, self_training=False, window=16)


def classifier_for(stream: Stream, options: Options = BARE, detector: str | None = None) -> Classifier:
    """By default one Hoeffding tree and nothing else. It takes the stream's categories as their codes."""
    classifier = new_classifier(stream, options, detector)
    for feature in stream.categorical:
        classifier.encoder.categorical[feature] = 1
    return classifier
