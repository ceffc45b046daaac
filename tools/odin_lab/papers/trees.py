"""The core's parts, for methods that steer them in their own way."""

from agent.core import Classifier, Options
from agent.errors import UserError
from odin_lab.streams.model import Stream

BARE = Options(models=1, detector="none", repair=False, old_data=False, self_training=False, window=16)


def classifier_for(stream: Stream, options: Options = BARE) -> Classifier:
    """By default one Hoeffding tree and nothing else. It takes the stream's categories as their codes."""
    try:
        classifier = Classifier(len(stream.features), len(stream.classes), options)
    except ValueError as error:
        raise UserError(str(error)) from None
    for feature in stream.categorical:
        classifier.encoder.categorical[feature] = 1
    return classifier
