"""Long streams that put the core through everything: recurring regimes, faults and absurd values."""

import numpy as np

from agent.core import MAX_READING, MISSING
from firmware_bridge import frames, plantower

FEATURE_LIMIT = 1 << 29
SMALL_INT = (1 << 30) - 1  # the largest that a 32-bit MicroPython can hand over without allocating
GARBAGE = [*range(-9, 0), -999, 169_730, MAX_READING + 1, SMALL_INT, -SMALL_INT]


def spells(random, steps, regimes):
    """The regime of each step. Short spells mislead the learner, and give it something to repair."""
    lengths = random.choice([40, 110, 250, 600, 1500, 3000], steps // 40 + 1)
    return np.repeat(random.integers(regimes, size=len(lengths)), lengths)[:steps]


def town(seed, steps, sensors):
    """Rows of a minute and readings."""
    random = np.random.default_rng(seed)
    regime = spells(random, steps, 12)
    time = np.arange(steps)
    smoke = np.sin(time / 229) + 0.8 * np.sin(time / 37) + 0.5 * np.sin(time / 1013)
    logs = 5.5 + smoke[:, None] + random.normal(0, 0.7, (12, sensors))[regime]
    logs += 0.5 * np.sin(time[:, None] * 2 * np.pi / 240 + np.arange(sensors)).round()  # worth a split
    logs += random.normal(0, 1, (steps, sensors)) * random.choice([0.02, 0.05, 0.3], sensors)
    readings = np.minimum(np.exp(logs), MAX_READING).astype(np.int32)
    for start in range(60, steps, 700):
        _spoil(random, readings[start : start + random.choice([5, 30, 200, 400])])
    return np.column_stack([time % 1440, readings]).astype(np.int32)


def _spoil(random, block):
    steps, sensors = block.shape
    one = random.integers(sensors)
    kind = random.integers(9)
    if kind < 4:
        block[:, one] = (MISSING, block[0, one], 0, MAX_READING)[kind]
    elif kind == 4:
        block[:] = MISSING
    elif kind == 5:
        block[:, random.random(sensors) < 0.6] = MISSING
    elif kind == 6:
        block[:, one] = random.choice(GARBAGE, steps)
    else:
        block[:] = _swings(random, steps, sensors)


def _swings(random, steps, sensors):
    """Between the ends of the range, together or apart. A little noise keeps sensors from seeming stuck."""
    hold = random.choice([1, 1, 7, 64, 500])
    shape = (steps // hold + 1, random.choice([1, sensors]))
    high = np.repeat(random.random(shape) < random.choice([0.02, 0.5, 0.98]), hold, axis=0)[:steps]
    high = high ^ (random.random(sensors) < random.choice([0, 0.3]))
    noise = random.integers(0, 2, (steps, sensors))
    return np.where(high, random.choice([10_000, MAX_READING], sensors, p=[0.3, 0.7]) - noise, noise)


def storm(seed, steps, sensors):
    """Nothing but extremes, with dead calm between them, so that every scale is as wrong as it can be."""
    random = np.random.default_rng(seed)
    blocks = []
    while sum(map(len, blocks)) < steps:
        length = random.choice([3, 40, 300, 3000])
        if random.random() < 0.6:
            block = _swings(random, length, sensors)
        else:
            block = random.choice([1, 300, MAX_READING - 1]) + np.arange(length)[:, None] % 2 + [0] * sensors
        spoilt = random.random(block.shape) < random.choice([0, 0, 0.1, 0.9])
        block[spoilt] = random.choice(GARBAGE, spoilt.sum())
        blocks.append(block)
    minutes = np.cumsum(random.choice([0, 1, 1, 1, 60, 1439], steps)) % 1440
    return np.column_stack([minutes, np.concatenate(blocks)[:steps]]).astype(np.int32)


def labelled(seed, steps, features, classes, regimes=12):
    """Rows of a label and features, on scales from 8 to the limit. Some labels are hidden."""
    random = np.random.default_rng(seed)
    values = random.uniform(-1, 1, (steps, features))
    rules = random.normal(size=(regimes, features, classes))[spells(random, steps, regimes)]
    labels = np.einsum("sf,sfc->sc", values, rules).argmax(axis=1)
    values = values * np.geomspace(FEATURE_LIMIT, 8, features)
    wild = random.random(values.shape) < 0.01
    for start in range(60, steps, 2500):
        wild[start : start + 60] = True
        labels[start + 60 : start + 160] = -1
    values[wild] = random.choice([FEATURE_LIMIT, -FEATURE_LIMIT, FEATURE_LIMIT - 1, 0], wild.sum())
    return np.column_stack([labels, values]).astype(np.int32)


def steady(seed, steps, features, classes):
    """One concept for good, with noise, so that counts and sums reach their caps."""
    random = np.random.default_rng(seed)
    values = random.choice([FEATURE_LIMIT, -FEATURE_LIMIT, 0, 1], (steps, features))
    labels = np.where(random.random(steps) < 0.9, random.integers(classes, size=steps), values[:, 0] > 0)
    return np.column_stack([labels, values]).astype(np.int32)


def damaged_frames(seed, count):
    """Plantower frames of every length with any values. One in five is cut, or has a bit flipped."""
    random = np.random.default_rng(seed)
    wire = bytearray()
    for _ in range(count):
        words = random.choice([0, 85, 0x424D, 0xFFFF], 9).tolist()
        frame = bytearray(plantower.encode(words, int(random.choice(frames.LENGTHS[1:]))))
        at, fate = random.integers(len(frame)), random.random()
        frame[at] ^= (fate < 0.1) << int(random.integers(8))
        wire += frame[:at] if fate > 0.9 else frame
    return bytes(wire)
