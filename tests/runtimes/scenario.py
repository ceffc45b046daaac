"""Plays clips of a stream through the core. It runs unchanged on CPython and on MicroPython.

A clip is three files: NAME.json says what to build, NAME.rows holds the input, and NAME.start, if the clip
begins in mid-stream, is a checkpoint. A row is a minute and readings, or a label and features.
"""

import json
from array import array

import agent.core
from agent.core import COLUMNS, FLAGS, Network, Options

try:
    from micropython import heap_lock, heap_unlock
except ImportError:
    heap_lock = heap_unlock = int


def locked(function, first, second):
    heap_lock()
    try:
        return function(first, second)
    finally:
        heap_unlock()


def build(plan, start=None):
    kind = Network if "names" in plan else agent.core.Classifier
    if start:
        return kind.load(start)
    options = Options(**plan["options"])
    if kind is Network:
        return Network(plan["names"], options)
    return kind(plan["width"], plan["classes"], options, integers=True)


def learners(subject):
    if isinstance(subject, Network):
        return [sensor.method.learner for sensor in subject.sensors]
    return [subject.learner]


def tree_sizes(subject):
    """The leaves of each learner's active tree, by learner and model."""
    sizes = {}
    for number, learner in enumerate(learners(subject)):
        model = learner.repository.ids[learner.active]
        sizes[number, model] = learner.repository.trees[learner.active].leaves
    return sizes


def neighbours(subject):
    return [subject.describe(name)["neighbours"] for name in getattr(subject, "names", ())]


def play(subject, rows, width):
    """Every step with the heap locked. Returns the results, the events, and what was seen to happen."""
    sizes, seated = tree_sizes(subject), neighbours(subject)
    is_network = isinstance(subject, Network)
    results, events, seen = array("i"), [], set()
    for at in range(0, len(rows), width + 1):
        row = rows[at + 1 : at + 1 + width]
        if is_network:
            locked(subject.step, row, rows[at])
            results.extend(subject.results)
        else:
            results.append(locked(type(subject).predict_one, subject, row))
            results.append(locked(subject.learn_one, row, rows[at]))
        events += [
            [e.step, e.since, e.sensor, e.kind, e.model, e.previous, e.detail] for e in subject.take_events()
        ]

    for event in events:
        seen.add(event[6] if event[3] == "repair" else event[3])
    for key, leaves in tree_sizes(subject).items():
        if leaves > sizes.get(key, leaves):
            seen.add("split")
        if leaves == sizes.get(key) == learners(subject)[0].recipe.leaves:
            seen.add("full tree")
    if is_network:
        seen.update([FLAGS[results[at]] for at in range(len(COLUMNS) - 1, len(results), len(COLUMNS))])
        for before, after in zip(seated, neighbours(subject)):  # noqa: B905 (MicroPython)
            if len(before) == len(after) and before != after:
                seen.add("new neighbour")
    return results, events, seen


def read(name):
    with open(name, "rb") as file:  # noqa: PTH123 (MicroPython)
        return file.read()


def write(name, data):
    with open(name, "wb") as file:  # noqa: PTH123 (MicroPython)
        file.write(data)


def main(name):
    plan = json.loads(read(name + ".json"))
    subject = build(plan, plan["resumes"] and read(name + ".start"))
    results, events, seen = play(subject, array("i", read(name + ".rows")), plan["width"])
    report = {"compiled": agent.core.COMPILED, "events": events, "seen": sorted(seen)}
    write(name + ".results", bytes(results))
    write(name + ".report", json.dumps(report).encode())
    write(name + ".end", subject.save())
