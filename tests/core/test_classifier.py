import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.core import Classifier, Options
from concepts import stream, teach

BARE = {"detector": "none", "repair": False}


def active_tree(classifier):
    return classifier.learner.repository.tree(classifier.learner.active)


@pytest.mark.parametrize("method", ["linear", "paper"])
def test_the_tree_learns_what_naive_bayes_cannot(method):
    rng, classifier, hits = random.Random(0), Classifier(3, 2, Options(method=method, **BARE)), []
    for _ in range(20_000):
        x = [rng.random() for _ in range(3)]
        y = int((x[0] > 0.4) != (x[1] > 0.4))
        hits.append(classifier.learn_one(x, y) == y)
    assert np.mean(hits[-2000:]) > 0.9


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e9), (-3, 1019.6)])
def test_features_of_any_scale_need_no_preparation(scale, shift):
    classifier = Classifier(3, 2)
    hits = [classifier.learn_one([v * scale + shift for v in x], y) == y for x, y in stream(("a", 3000))]
    assert np.mean(hits[-1000:]) > 0.97


def test_one_wild_value_does_not_blunt_a_feature():
    classifier = Classifier(3, 2)
    teach(classifier, ("a", 50))
    classifier.learn_one([1e30, -math.inf, math.inf], 1)
    assert teach(classifier, ("a", 500), seed=1) > 0.93


def test_categories_split_one_against_the_rest():
    rng, classifier = random.Random(0), Classifier(2, 2, Options(**BARE))
    for _ in range(3000):
        wind = rng.choice(["n", "e", "s", "w", "calm"])
        classifier.learn_one([wind, rng.random()], int(wind == "s"))
    assert active_tree(classifier).leaves == 2
    assert [classifier.predict_one([wind, 0.5]) for wind in ("n", "s", "never seen")] == [0, 1, 0]


def test_missing_features_leave_the_others_to_decide():
    rng, classifier = random.Random(0), Classifier(3, 2)
    for x, y in stream(("a", 3000)):
        classifier.learn_one([None if rng.random() < 0.3 else x[0], math.nan, x[2]], y)
    assert [classifier.predict_one([x, None, math.nan]) for x in (0.1, 0.9)] == [0, 1]
    assert classifier.predict_one([None] * 3) in (0, 1)


def test_an_empty_tree_constant_features_one_class_and_a_new_feature():
    classifier = Classifier(2, 3)
    assert classifier.predict_one([1.0, 2.0]) == 0
    for _ in range(40_000):  # the leaf's counters saturate twice
        classifier.learn_one([5.0, None], 2)
    assert classifier.predict_one([5.0, None]) == classifier.predict_one([-7.0, 3.0]) == 2
    assert active_tree(classifier).leaves == 1


def test_a_full_tree_keeps_learning_in_its_leaves():
    classifier = Classifier(3, 2, Options(leaves=2, **BARE))
    teach(classifier, ("a", 1000))
    assert active_tree(classifier).leaves == 2
    teach(classifier, ("not a", 20_000), seed=1)
    assert teach(classifier, ("not a", 500), seed=2) > 0.9
    assert active_tree(classifier).leaves == 2


def test_probabilities_sum_to_one_and_favour_the_guess():
    classifier = Classifier(3, 3)
    for x, y in stream(("a", 1500), noise=0.1):
        shares = classifier.predict_proba_one(x)
        assert sum(shares) == pytest.approx(1)
        assert shares[classifier.learn_one(x, y)] == pytest.approx(max(shares))


def test_batches_equal_single_rows_and_predicting_changes_nothing():
    rows, labels = zip(*stream(("a", 1500), ("b", 1500), noise=0.05), strict=True)
    single, batch = Classifier(3, 2), Classifier(3, 2)
    guesses = []
    for x, y in zip(rows, labels, strict=True):
        single.predict_one([9.0, None, -4.0])
        guesses.append(single.learn_one(x, y))
    table = np.asfortranarray(rows)
    table.flags.writeable = False
    assert list(batch.learn_many(table, np.array(labels))) == guesses
    assert batch.take_events() == single.take_events()
    assert batch.save() == single.save()
    assert list(batch.predict_many(table[:50])) == [single.predict_one(x) for x in rows[:50]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.learn_one([1.0], 0), "expected 2 features"),
        (lambda c: c.learn_one([1.0, 2.0], 2), "labels run from 0 to 1"),
        (lambda c: c.learn_one(["north", 2.0], 0), "has held numbers"),
        (lambda c: c.learn_many(np.zeros((3, 3)), [0, 0, 0]), "rows of 2 features, not of 3"),
        (lambda c: c.learn_many([[1.0], [1.0, 2.0, 3.0]], [0, 0]), "rows of 2 features"),
        (lambda c: c.learn_many(np.zeros((3, 2)), [0, 0]), "2 rows of 2 features"),
        (lambda c: Classifier(0, 2), "1 to 1024 features"),
        (lambda c: Classifier(1000, 200), "512 MB"),
        (lambda c: Options(models=0), "models must be"),
        (lambda c: Options(breakpoints=(1, 2, 2, 4, 5)), "breakpoints must be"),
    ],
)
def test_misuse_is_named(call, message):
    classifier = Classifier(2, 2)
    classifier.learn_one([0.5, 0.5], 0)
    with pytest.raises(ValueError, match=message):
        call(classifier)


values = st.one_of(st.none(), st.floats(), st.integers(-(2**40), 2**40))


@given(st.lists(st.tuples(values, values, st.integers(-1, 2)), min_size=1, max_size=40), st.booleans())
def test_any_numbers_give_a_label_in_range(rows, integers):
    classifier = Classifier(
        2, 3, Options(leaves=3, models=1, window=16, self_training=True), integers=integers
    )
    for a, b, label in rows * 12:
        assert 0 <= classifier.learn_one([a, b], label) <= 2
    assert Classifier.load(classifier.save()).save() == classifier.save()


def test_numpy_scalars_and_none_count_as_their_plain_kinds():
    plain, other = Classifier(3, 2), Classifier(3, 2)
    plain.learn_one(["calm", 0.5, 1.0], 1)
    other.learn_one([np.str_("calm"), np.float32(0.5), np.True_], 1)
    plain.learn_one([None, None, 2.0], 0)
    other.learn_many([[None, None, 2]], [0])
    assert plain.take_events() == other.take_events() and plain.save() == other.save()


def test_many_weak_features_are_left_to_naive_bayes():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=4000)
    rows = 0.3 * labels[:, None] + random.normal(size=(4000, 100))
    guesses = np.array(Classifier(100, 2).learn_many(rows, labels))
    assert (guesses == labels)[2000:].mean() > 0.85


def lamps(seed, rows=8000):
    """Ten classes, each a pattern of twelve lamps of which one in ten is wrong."""
    random = np.random.default_rng(seed)
    labels = random.integers(10, size=rows)
    return random.integers(2, size=(10, 12))[labels] ^ (random.random((rows, 12)) < 0.1), labels


@pytest.mark.parametrize("seed", range(5))
def test_a_split_does_not_pass_for_a_drift(seed):
    classifier = Classifier(12, 10)
    classifier.learn_many(*lamps(seed))
    assert [event.kind for event in classifier.take_events()] == ["new"]
    assert active_tree(classifier).leaves > 3


def test_a_few_rows_of_each_class_are_enough():
    random = np.random.default_rng(0)
    labels = random.integers(20, size=1400)
    rows = random.normal(size=(20, 30))[labels] + random.normal(scale=1.5, size=(1400, 30))
    classifier = Classifier(30, 20)
    classifier.learn_many(rows[:400], labels[:400])
    assert (np.array(classifier.predict_many(rows[400:])) == labels[400:]).mean() > 0.7


@pytest.mark.parametrize("kind", [int, str])
def test_codes_do_not_borrow_from_the_next_code(kind):
    classifier = Classifier(1, 2, integers=True)
    for code in [0, 1, 2] * 3 + [0, 2] * 40:
        classifier.learn_one([kind(code)], code % 2)
    assert classifier.predict_one([kind(1)]) == 1


@given(st.integers(0, 1000), st.sampled_from([0, 0.3, 0.9]))
def test_leaves_that_inherit_their_counts_can_be_saved(seed, missing):
    rows, labels = lamps(seed, 3000)
    classifier = Classifier(12, 10, Options(leaves=4, models=1))
    gaps = np.random.default_rng(seed).random(rows.shape) < missing
    classifier.learn_many(np.where(gaps, np.nan, rows), labels)
    assert Classifier.load(classifier.save()).save() == classifier.save()
