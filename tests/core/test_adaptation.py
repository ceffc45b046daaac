"""Drift, reuse, eviction and repair."""

import pytest

from agent.core import Classifier, Detector, Options
from agent.core.checkpoint import Writer
from concepts import amended, stream, teach


class Manual(Detector):
    """Signals a drift when told to, so that a test can stage each kind of mistake."""

    fire = False

    def update(self, loss):
        fired, self.fire = self.fire, False
        return fired


def tree_of(classifier, model):
    repository = classifier.learner.repository
    return repository.tree(list(repository.ids).index(model))


def state(tree):
    """What a tree has learned, without what lies unused in its buffers."""
    blank = Classifier(3, 2, Options(method="paper", leaves=64)).learner.repository.tree(0)
    blank.copy_from(tree)
    writer = Writer(b"")
    blank.transfer(writer)
    return writer.finish()


def accuracy(classifier, model, rule):
    """Of a stored model, which is made active for a moment."""
    learner, active = classifier.learner, classifier.learner.active
    learner.active = list(learner.repository.ids).index(model)
    hits = [classifier.predict_one(x) == y for x, y in stream((rule, 500), seed=99)]
    learner.active = active
    return sum(hits) / len(hits)


def knowing(*rules, **options):
    """A classifier with one model for each rule, numbered in order. The last is active."""
    detector = Manual()
    classifier = Classifier(3, 2, Options(**options), detector=detector)
    for seed, rule in enumerate(rules):
        teach(classifier, (rule, 60), seed=seed)
        detector.fire = seed > 0
        teach(classifier, (rule, 1500), seed=10 + seed)
    assert classifier.model == len(rules) - 1
    classifier.take_events()
    return classifier, detector


def until_repair(classifier, rule, rows=2500):
    for x, y in stream((rule, rows), seed=50):
        classifier.learn_one(x, y)
        for event in classifier.take_events():
            if event.kind == "repair":
                return event
    pytest.fail("no repair")


def test_a_recurring_concept_gets_its_old_model_back_and_history_says_from_when():
    classifier = Classifier(3, 2)
    teach(classifier, ("a", 2000), ("b", 2000), ("a", 2000), ("b", 2000), noise=0.05)
    events = classifier.take_events()
    assert [e.kind for e in events] == ["new", "drift", "new", "drift", "switch", "drift", "switch"]
    truth = [step // 2000 % 2 for step in range(8000)]
    assert sum(a != b for a, b in zip(amended(events, 8000), truth, strict=True)) < 60


def test_a_false_negative_is_repaired():
    classifier, _ = knowing("a", "b")
    changed = classifier.clock
    repair = until_repair(classifier, "a")  # the detector stays silent
    assert (repair.detail, repair.model, repair.previous) == ("false_negative", 0, 1)
    assert abs(repair.since - changed) < 15 and classifier.model == 0
    teach(classifier, ("a", 100))
    assert accuracy(classifier, 1, "b") > 0.97


def test_a_false_positive_is_repaired_and_its_training_undone():
    classifier, detector = knowing("a", "b", "c")
    teach(classifier, ("a", 30))  # a burst that looks like "a" misleads the selection
    before = state(tree_of(classifier, 0))
    detector.fire = True
    teach(classifier, ("a", 8), seed=1)
    switch = classifier.take_events()[-1]
    assert (switch.kind, switch.model) == ("switch", 0)
    teach(classifier, ("b", 20))
    assert state(tree_of(classifier, 0)) != before
    repair = until_repair(classifier, "b")
    assert (repair.detail, repair.model, repair.previous) == ("false_positive", 1, 0)
    assert repair.since == switch.since
    teach(classifier, ("b", 100))
    assert state(tree_of(classifier, 0)) == before


def test_the_papers_repair_reverts_to_the_restore_point_and_amends_from_there():
    classifier, _ = knowing("a", "not a", method="paper")
    while classifier.learner.repair.rows:
        teach(classifier, ("not a", 1), seed=classifier.clock)
    start, saved = classifier.clock, state(tree_of(classifier, 1))
    repair = until_repair(classifier, "a")
    assert (repair.detail, repair.since) == ("false_negative", start)
    assert state(tree_of(classifier, 1)) == saved


@pytest.mark.parametrize(("calm_rows", "by_adwin"), [(0, False), (350, True)])
def test_each_of_the_two_tests_can_trigger_a_repair(calm_rows, by_adwin):
    classifier, _ = knowing("a", "b")
    classifier.learner.recipe.resting = False  # as in a network
    while classifier.learner.repair.rows != calm_rows:
        teach(classifier, ("b", 1), seed=classifier.clock)
    trial = classifier.learner.repair.trials[0]
    for x, y in stream(("a", 150)):
        risen, mean_p = trial.risen, trial.p_values / max(trial.tests, 1)
        classifier.learn_one(x, y)
        if classifier.model == 0:
            break
    assert classifier.model == 0
    assert mean_p > 500 if by_adwin else not risen


@pytest.mark.parametrize("calm_rows", range(30, 400, 40))
def test_a_resting_model_wakes_and_is_repaired_to_from_where_the_change_was(calm_rows):
    classifier, _ = knowing("a", "b")
    while classifier.learner.repair.rows != calm_rows:
        teach(classifier, ("b", 1), seed=classifier.clock)
    assert classifier.learner.repair.trials[0].rows < 40 + calm_rows // 4
    changed = classifier.clock
    repair = until_repair(classifier, "a", rows=200)
    assert repair.model == 0 and abs(repair.since - changed) < 15


def test_a_drift_has_resting_models_scored_on_the_rows_they_skipped():
    def choice(resting):
        classifier, detector = knowing("a", "b", "c", repair=False)
        classifier.learner.recipe.resting = resting
        teach(classifier, ("b", 200))
        detector.fire = True
        teach(classifier, ("b", 40), seed=1)
        window = classifier.learner.window
        losses = [window.loss(age, slot) for age in range(20, 200) for slot in range(3)]
        return classifier.model, classifier.take_events(), losses

    assert choice(True) == choice(False) and choice(True)[0] == 1


def test_a_needless_new_model_is_dropped():
    classifier, detector = knowing("a")
    teach(classifier, ("not a", 30))
    detector.fire = True
    teach(classifier, ("not a", 4), seed=1)
    assert classifier.model == 1
    classifier.take_events()
    teach(classifier, ("a", 200), seed=2)
    assert [(e.kind, e.model) for e in classifier.take_events()] == [("repair", 0), ("evict", 1)]


def test_without_repair_the_mistake_stands():
    classifier, _ = knowing("a", "b", repair=False)
    teach(classifier, ("a", 2500))
    assert classifier.model == 1 and accuracy(classifier, 1, "b") < 0.9


@pytest.mark.parametrize("method", ["linear", "paper"])
@pytest.mark.parametrize("noise", [0.0, 0.2])
def test_a_stationary_stream_causes_almost_no_switches(method, noise):
    classifier = Classifier(3, 2, Options(method=method))
    teach(classifier, ("b", 1500), ("a", 1500), noise=noise)
    classifier.take_events()
    teach(classifier, ("a", 30_000), noise=noise, seed=1)
    assert len([e for e in classifier.take_events() if e.kind != "drift"]) <= 1


@pytest.mark.parametrize("graph", [False, True])
def test_eviction_keeps_what_recurs_and_ids_are_never_reused(graph):
    classifier = Classifier(3, 2, Options(models=3, graph=graph))
    events = []
    for seed, rule in enumerate(["a", "b", "a", "b", "c", "a", "not a", "a", "not b", "a"]):
        teach(classifier, (rule, 1000), seed=seed)
        events += classifier.take_events()
        assert sum(model >= 0 for model in classifier.learner.repository.ids) <= 3
    assert [e.model for e in events if e.kind == "new"] == [0, 1, 2, 3, 4]
    assert [e.model for e in events if e.kind == "evict"] == [2, 3]
    assert classifier.model == 0


def test_events_that_nobody_takes_are_counted():
    classifier = Classifier(3, 2, Options(models=1))
    teach(classifier, *[("a", 200), ("not a", 200)] * 10)
    assert len(classifier.take_events()) == 32 and classifier.learner.history.lost > 10


def test_old_rows_that_agree_help_the_new_model():
    def rows_learned(old_data):
        classifier = Classifier(3, 2, Options(old_data=old_data, leaves=1))
        teach(classifier, ("a", 1000), ("b", 300))
        return tree_of(classifier, 1).histograms.rows[0], classifier.learner.old_data

    plain, _ = rows_learned(False)
    enriched, choice = rows_learned(True)
    assert plain < 320
    assert choice.enriched.histograms.rows[0] > 250  # about half of the 512 older rows agree
    assert (enriched > plain + 100) == (choice.enriched_lead > 0)


def test_self_training_stands_unless_real_labels_contradict_it():
    def after(sabotage):
        classifier = Classifier(3, 2, Options(self_training=True, leaves=1, detector="none"))
        teach(classifier, ("a", 100))
        for x, _ in stream(("a", 1000), seed=1):
            classifier.learn_one(x, -1)
        tree = tree_of(classifier, 0)
        assert tree.histograms.rows[0] > 1000
        if sabotage:  # as if it had taught itself the opposite
            wrong = Classifier(3, 2, Options(leaves=1))
            teach(wrong, ("not a", 1100))
            tree.copy_from(tree_of(wrong, 0))
        teach(classifier, ("a", 32), seed=2)
        return tree.histograms.rows[0]

    assert after(sabotage=False) > 1000
    assert after(sabotage=True) == 132
