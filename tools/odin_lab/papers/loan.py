"""The Loan stream of the AML4S paper: loan applications while the economy changes.

A data drift moves the salaries; a concept drift changes the bank's rules.

>>> stream = loan(classes=3, seed=1)
>>> stream.values.shape, sorted(set(stream.labels.tolist()))
((20000, 8), [0, 1, 2])
"""

from functools import partial

import numpy as np

from agent.files.model import Array
from odin_lab.streams.model import Stream

FEATURES = ("salary", "commission", "age", "education", "zip_code", "house_value", "loan_years", "loan")
CRISIS, NORMAL, GROWTH = range(3)
PERIOD = 20_000  # rows, after which the schedule starts again

# The row at which each state of the economy begins.
DATA_DRIFTS = {
    0: NORMAL,
    2000: CRISIS,
    6000: GROWTH,
    8000: NORMAL,
    9000: CRISIS,
    12_000: GROWTH,
    14_000: CRISIS,
    16_000: NORMAL,
}
CONCEPT_DRIFTS = {
    0: NORMAL,
    2500: GROWTH,
    4000: CRISIS,
    6000: GROWTH,
    10_000: NORMAL,
    13_000: GROWTH,
    16_000: NORMAL,
    18_000: CRISIS,
}


def states(schedule: dict[int, int], rows: int) -> Array:
    """The state of the economy at each row."""
    spell = np.searchsorted(list(schedule), np.arange(rows) % PERIOD, side="right") - 1
    return np.array(list(schedule.values()))[spell]


def loan(classes: int = 2, seed: int = 0, rows: int = PERIOD) -> Stream:
    """The bank's answers run from 0, declined, to `classes - 1`, approved. The context is its policy."""
    rng = np.random.default_rng(seed)
    economy = states(DATA_DRIFTS, rows)
    salary = rng.uniform(np.choose(economy, (10e3, 20e3, 30e3)), np.choose(economy, (40e3, 60e3, 80e3)))
    commission = salary * rng.uniform(0, 0.1, rows)
    age, education, zip_code, years = rng.integers((20, 0, 0, 10), (81, 5, 9, 31), (rows, 4)).T
    house = (9 - zip_code) * rng.uniform(100e3, 200e3, rows)
    amount = 10e3 + house * rng.uniform(0, 0.75, rows)
    table = np.column_stack([salary, commission, age, education, zip_code, house, years, amount])
    policy = states(CONCEPT_DRIFTS, rows)
    answers = decide(table, policy, classes).astype(np.int32)
    return Stream(list(FEATURES), table, answers, list(map(str, range(classes))), context=policy)


def decide(table: Array, policy: Array, classes: int) -> Array:
    """The first rule that fits an application answers it. `policy` is the bank's state at each row."""
    salary, commission, age, _, _, house, years, amount = table.T

    def by(crisis: float, normal: float, growth: float) -> Array:
        return np.array([crisis, normal, growth], float)[policy]

    income = (salary + by(0, 0.5, 1) * commission) / 1000  # thousands, as are the thresholds below
    amount, house = amount / 1000, house / 1000
    rules = [((amount > by(10, 20, 50) * income) | (amount > by(0.5, 0.7, 0.9) * house), 0)]
    if classes == 2:
        rules += [((age < 40) & (income >= by(40, 25, 15)), 1), ((age < 60) & (income >= by(50, 30, 20)), 1)]
    elif classes == 3:
        easily_repaid = (amount / years < income / 15) & (income >= by(25, 18, 9))
        solid = (age < 50) & (income >= by(50, 30, 20))
        rules += [
            ((age > 35) & (age < 45) & easily_repaid, 1),
            ((age < 40) & (income >= by(40, 25, 15)), 2),
            (solid & (amount >= by(0.35, 0.5, 0.7) * house), 1),
            (solid, 2),
            ((age < 65) & (income > by(60, 45, 35)), 2),
            ((age < 65) & (income >= by(35, 20, 12)), 1),
        ]
    else:
        rules += [
            ((age < 40) & (income >= by(40, 25, 21)), 3),
            ((age < 40) & (income >= by(40, 25, 15)), 2),
            ((age < by(55, 50, 50)) & (income >= by(50, 25, 20)), 2),
            ((age < 60) & (income >= by(45, 27, 20)) & (income <= by(50, 36, 26)), 2),
            ((age < 65) & (income >= by(60, 45, 35)), 3),
            ((age < 63) & (income >= by(50, 36, 26)), 2),
            ((age < 47) & (income >= by(29, 20, 12)), 1),
            ((age < 65) & (income >= by(35, 28, 20)), 1),
            ((age < 30) & (income >= by(27, 17, 10)), 1),
        ]
    return np.select([fits for fits, _ in rules], [answer for _, answer in rules], 0)


loan_2, loan_3, loan_4 = (partial(loan, classes) for classes in (2, 3, 4))
