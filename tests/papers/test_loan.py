import numpy as np
import pytest

from odin_lab.papers.loan import CRISIS, GROWTH, NORMAL, decide, loan


def application(salary, age, amount, house=500_000, years=10):
    return [salary, 0, age, 0, 4, house, years, amount]


@pytest.mark.parametrize(
    ("row", "classes", "answers"),
    [
        (application(30_000, 30, 100_000), 2, [0, 1, 1]),
        (application(30_000, 30, 400_000), 2, [0, 0, 1]),  # four fifths of the house
        (application(80_000, 70, 20_000), 2, [0, 0, 0]),
        (application(45_000, 55, 100_000), 3, [1, 1, 2]),
        (application(60_000, 38, 20_000), 3, [1, 1, 1]),  # the first rule that fits wins
        (application(23_000, 30, 100_000), 4, [0, 1, 3]),
        (application(55_000, 62, 100_000), 4, [2, 3, 3]),
    ],
)
def test_the_bank_is_strictest_in_a_crisis(row, classes, answers):
    assert decide(np.array([row] * 3), np.array([CRISIS, NORMAL, GROWTH]), classes).tolist() == answers


def test_data_and_concept_drift_on_their_own_schedules():
    stream = loan(2, seed=3, rows=40_000)
    salary, approved = stream.values[:, 0], stream.labels
    for start, stop, low, high in [(0, 2000, 20, 60), (2000, 6000, 10, 40), (26_000, 28_000, 30, 80)]:
        assert [salary[start:stop].min(), salary[start:stop].max()] == pytest.approx(
            [low * 1000, high * 1000], abs=500
        )
    assert approved[2500:4000].mean() > 0.3
    assert not approved[4000:6000].any()  # the same salaries, under the rules of a crisis
    changes = np.flatnonzero(np.diff(stream.context[:20_000])) + 1
    assert changes.tolist() == [2500, 4000, 6000, 10_000, 13_000, 16_000, 18_000]


def test_a_plain_tree_finds_it_as_hard_as_the_paper_did(lab):
    assert lab("stream", "loan-2", "--method", "river-tree", "--json")["accuracy"] == pytest.approx(
        0.83, abs=0.03
    )
