"""Small labelled streams and emulated towns for the core's tests."""

import random
from array import array
from itertools import islice

from agent.core import COLUMNS, MISSING, Network
from firmware_bridge.town import Town

RULES = {
    "a": lambda x: x[0] > 0.5,
    "b": lambda x: x[1] > 0.5,
    "c": lambda x: x[2] > 0.5,
    "not a": lambda x: x[0] <= 0.5,
    "not b": lambda x: x[1] <= 0.5,
}


def stream(*spells, seed=0, noise=0.0):
    """Rows and labels for spells such as ("a", 1000), ("b", 500)."""
    rng = random.Random(seed)
    for rule, rows in spells:
        for _ in range(rows):
            x = [rng.random() for _ in range(3)]
            yield x, int(RULES[rule](x)) ^ (rng.random() < noise)


def teach(classifier, *spells, **how):
    """Test, then train. Returns the accuracy."""
    hits = [classifier.learn_one(x, y) == y for x, y in stream(*spells, **how)]
    return sum(hits) / len(hits)


def amended(events, steps):
    """The active model at each step, after all amendments."""
    models = [0] * steps
    for event in events:
        if event.kind in ("new", "switch", "repair"):
            models[event.since :] = [event.model] * (steps - event.since)
    return models


def town(sensors, minutes, seed=0, **how):
    """Readings in tenths, a list for each minute, and the true regimes."""
    record = list(islice(Town(sensors, seed, **how), minutes))
    rows = [[MISSING if value is None else 10 * value for value in minute.readings] for minute in record]
    return rows, [minute.regime for minute in record]


def network(sensors, options=None):
    return Network([f"s{i:02}" for i in range(sensors)], options)


def play(net, rows, step_minutes=1):
    """Step through the rows. Returns, for each, a dict of COLUMNS for each sensor."""
    results = []
    for row in rows:
        net.step(array("i", row), net.clock * step_minutes % 1440)
        cells = iter(net.results)
        results.append([{column: next(cells) for column in COLUMNS} for _ in row])
    return results


def hide(rows, sensor, start, stop, value=MISSING):
    for row in rows[start:stop]:
        row[sensor] = value
