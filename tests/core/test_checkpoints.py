import tracemalloc
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.core import CheckpointError, Classifier, Network, Options
from agent.core.checkpoint import Writer
from concepts import hide, network, stream, town

EVERYTHING = {"graph": True, "self_training": True, "old_data": True, "detector": "dbdm"}
TINY = {"models": 2, "leaves": 2, "window": 16, "neighbours": 2}
CHOICES = [{}, {"method": "paper"}, EVERYTHING, TINY, {"repair": False}]


@pytest.mark.parametrize("choices", CHOICES, ids=str)
def test_a_network_goes_on_as_if_it_had_never_stopped(choices):
    rows, _ = town(4, 5000, regime_hours=(4, 8))
    hide(rows, 1, 2000, 2900)
    table, options = np.array(rows), Options(**choices)
    unbroken, broken = network(4, options), network(4, options)
    for start in range(0, 5000, 125):
        part = table[start : start + 125], range(start, start + 125)
        assert broken.run(*part) == unbroken.run(*part)
        assert broken.take_events() == unbroken.take_events()
        broken = Network.load(broken.save())
    assert broken.save() == unbroken.save() and broken.options == options


@pytest.mark.parametrize("choices", CHOICES, ids=str)
def test_a_classifier_goes_on_as_if_it_had_never_stopped(choices):
    unbroken, broken = (Classifier(4, 2, Options(**choices)) for _ in range(2))
    for i, (x, y) in enumerate(stream(*[("a", 600), ("not a", 600), ("b", 300)] * 2, noise=0.05)):
        row, label = [*x, "calm" if x[0] > 0.7 else "gusty ☂"], -1 if i % 500 > 450 else y
        assert broken.learn_one(row, label) == unbroken.learn_one(row, label)
        if i % 61 == 0:
            broken = Classifier.load(broken.save())
    assert broken.take_events() == unbroken.take_events()
    assert broken.save() == unbroken.save()


def sealed(body):
    return bytes(body) + zlib.crc32(body).to_bytes(4, "little")


SAVED = network(2, Options(**TINY)).save()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a checkpoint"),
        (Classifier(1, 2).save(), "not a checkpoint"),
        (SAVED[:-9], "checksum"),
        (SAVED[:99] + bytes([SAVED[99] ^ 1]) + SAVED[100:], "checksum"),
        (sealed(SAVED[:-8]), "ends too soon"),
        (sealed(SAVED), "longer than"),
    ],
    ids=range(6),
)
def test_a_damaged_checkpoint_is_refused(data, message):
    with pytest.raises(CheckpointError, match=message) as caught:
        Network.load(data)
    assert not caught.value.newer


def test_a_later_format_is_told_from_damage():
    with pytest.raises(CheckpointError, match="later release") as caught:
        Network.load(sealed(SAVED[:4] + (2).to_bytes(4, "little") + SAVED[8:-4]))
    assert caught.value.newer


@given(st.integers(8, len(SAVED) - 8), st.binary(min_size=4, max_size=4))
def test_any_word_changed_is_refused_or_runs(place, word):
    try:
        net = Network.load(sealed(SAVED[:place] + word + SAVED[place + 4 : -4]))
    except CheckpointError:
        return
    assert len(net.run([[100, 120]] * 50, range(50))) == 50 * 2 * 7


@pytest.mark.parametrize(
    ("part", "values"),
    [("totals", [16_000]), ("totals", [24, 26]), ("cells", [27])],
    ids=["more of a class than rows", "more in the bins than of the class", "cells beyond all values"],
)
def test_histograms_that_contradict_themselves_are_refused(part, values, monkeypatch):
    classifier = Classifier(1, 2, Options(**TINY), integers=True)
    for i in range(50):
        classifier.learn_one([1_000_000 + i % 2], i % 2)
    for at, value in enumerate(values):
        getattr(classifier.learner.repository.tree(0).histograms, part)[at] = value
    monkeypatch.setattr(Writer, "require", lambda *_: None)
    saved = classifier.save()
    with pytest.raises(CheckpointError, match="impossible"):
        Classifier.load(saved)


def test_levels_missed_in_no_rehearsal_divide_nothing_by_zero():
    net = network(2, Options(**TINY))
    net.step([100, 120], 0)
    net.sensors[0].levels.missed = 1
    assert Network.load(net.save()).run([[-1, 120]], [1])[0] > 0


def test_saving_again_and_again_holds_no_memory():
    net = network(3)
    tracemalloc.start()
    for _ in range(20):
        net.save()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 20_000
