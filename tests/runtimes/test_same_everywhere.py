"""No allocation on a 32-bit board, and the same results, events and checkpoints on every runtime.

The compiled core plays a long stream. Each stretch of it in which something happens for the first time
becomes a clip, as do its beginning and its end, where the counters have saturated. Every runtime then plays
the clips, from the compiled core's checkpoints. So the clips follow the learner however it is tuned.
"""

import json
import shutil
from array import array
from functools import partial

import numpy as np
import pytest

from agent.core import AMEND_REACH, COMPILED, FLAGS, MAX_READING
from agent.core.options import SWITCHES, Options
from runtimes import places, scenario, streams
from support import missing

CLIP = 50  # steps
ROUNDS = 10  # at most
ADAPTS = {"split", "drift", "new", "switch"}
EVERYTHING = ADAPTS | {"full tree", "evict", "false_positive", "false_negative"}
EXTREMES = {"0", "highest", "garbage", "range"}
FAULTS = set(FLAGS) | EXTREMES
LIMITS = {"+2**29", "-2**29"}
TINY = {"models": 2, "alternatives": 1, "leaves": 2, "window": 32}
FLIPPED = {name: not getattr(Options(), name) for name in SWITCHES}
EXTRAS = {"self_training": True, "old_data": True, "detector": "dbdm"}


def network(stream, steps, sensors, wanted, opening=CLIP, **options):
    names = [f"sensor {number * 7 % 100:02}" for number in range(sensors)]
    plan = {"names": names, "width": sensors, "options": options}
    return plan, lambda seed: stream(seed, steps, sensors), opening, wanted


def classifier(stream, steps, features, classes, wanted, opening=CLIP, **options):
    plan = {"classes": classes, "width": features, "options": options}
    return plan, lambda seed: stream(seed, steps, features, classes), opening, wanted


town, storm, one_rule = streams.town, streams.storm, partial(streams.labelled, regimes=1)
CASES = {
    "linear": network(town, 40_000, 4, EVERYTHING | FAULTS),
    "linear-tiny": network(
        town, 40_000, 5, EVERYTHING | FAULTS | {"new neighbour"}, 600, neighbours=2, **TINY
    ),
    "linear-extras": network(town, 30_000, 3, ADAPTS, neighbours=2, **EXTRAS),
    "linear-flipped": network(town, 20_000, 3, ADAPTS, neighbours=2, **FLIPPED),
    "linear-storm": network(storm, 40_000, 4, EXTREMES | {"drift"}, 300, neighbours=3, rate=100, window=2048),
    "linear-32-neighbours": network(storm, 1500, 34, set(), 35, neighbours=32, **TINY),
    "paper": network(town, 40_000, 3, ADAPTS, method="paper", neighbours=2),
    "paper-tiny": network(town, 40_000, 4, EVERYTHING | FAULTS, 400, method="paper", neighbours=2, **TINY),
    "paper-storm": network(storm, 30_000, 3, EXTREMES | {"drift"}, method="paper", leaves=4, **EXTRAS),
    "classifier": classifier(streams.labelled, 40_000, 4, 3, EVERYTHING - {"full tree"} | LIMITS),
    "classifier-tiny": classifier(streams.labelled, 40_000, 3, 2, EVERYTHING | LIMITS, 5000, **TINY),
    "classifier-extras": classifier(streams.labelled, 30_000, 3, 3, ADAPTS | LIMITS, window=2048, **EXTRAS),
    "classifier-flipped": classifier(streams.labelled, 30_000, 3, 3, ADAPTS | LIMITS, **FLIPPED),
    "classifier-steady": classifier(streams.steady, 50_000, 2, 40, {"counts halved"} | LIMITS, leaves=1),
    "classifier-no-detector": classifier(one_rule, 40_000, 4, 3, {"full tree"}, detector="none"),
}


def inputs_in(plan, rows):
    values = rows[:, 1:]
    if "names" in plan:
        found = {"0": values == 0, "highest": values == MAX_READING, "garbage": values < -100}
    else:
        found = {"+2**29": values == streams.FEATURE_LIMIT, "-2**29": values == -streams.FEATURE_LIMIT}
    return {name for name, where in found.items() if where.any()}


def leaf_rows(subject):
    learner = scenario.learners(subject)[0]
    return learner.repository.trees[learner.active].histograms.rows[0]


def stretches(stream, opening):
    """Rows to play, and whether they end a round. Each round has a new seed; the learner goes on."""
    for seed in range(ROUNDS):
        rows = stream(seed)
        parts = np.split(rows, range(CLIP if seed else opening, len(rows), CLIP))
        yield from ((part, part is parts[-1]) for part in parts)


def write_clip(folder, name, plan, start, rows):
    (folder / f"{name}.json").write_text(json.dumps(plan | {"resumes": name != 0}))
    (folder / f"{name}.rows").write_bytes(rows.tobytes())
    (folder / f"{name}.start").write_bytes(start)


def cut_clips(folder, plan, stream, opening, wanted):
    """Returns, for each clip, what the compiled core made of it in mid-run, and what its input holds."""
    subject = scenario.build(plan)
    clips, seen, step = {}, set(), 0
    for rows, is_end in stretches(stream, opening):
        start, counted = subject.save(), leaf_rows(subject)
        results, events, happened = scenario.play(subject, array("i", rows.tobytes()), plan["width"])
        besides = inputs_in(plan, rows)
        if counted > leaf_rows(subject) > 4000:
            besides.add("counts halved")
        is_last = is_end and wanted <= seen
        if (happened | besides) & wanted - seen or step == 0 or is_last:
            seen |= happened | besides
            write_clip(folder, step, plan, start, rows)
            clips[step] = (bytes(results), events, subject.save(), besides)
        if is_last:
            break
        step += len(rows)
    return clips


def check(runtime, folder, clips, wanted):
    places.run(runtime, folder, "import scenario", *[f"scenario.main('{start}')" for start in clips])
    seen = set()
    for start, (results, events, end, besides) in clips.items():
        report = json.loads((folder / f"{start}.report").read_text())
        where = f"{runtime}, from step {start}"
        assert report["compiled"] == (runtime in ("compiled", *places.ARM)), where
        played = np.fromfile(folder / f"{start}.results", np.int32)
        np.testing.assert_array_equal(played, np.frombuffer(results, np.int32), where)
        assert report["events"] == events, where
        assert (folder / f"{start}.end").read_bytes() == end, where
        seen |= set(report["seen"]) | besides
    assert sorted(wanted - seen) == [], "the stream no longer brings these about"


@pytest.mark.parametrize("case", CASES)
def test_every_runtime_agrees_and_micropython_allocates_nothing(case, tmp_path):
    if not COMPILED:
        missing("the compiled core")
    plan, stream, opening, wanted = CASES[case]
    (source := tmp_path / "clips").mkdir()
    clips = cut_clips(source, plan, stream, opening, wanted)
    runtimes = ["compiled", "interpreted", "micropython"] + ["board package"] * case.endswith("tiny")
    for runtime in places.ARM or runtimes:
        check(runtime, shutil.copytree(source, tmp_path / runtime), clips, wanted)


def test_the_clock_wraps_without_allocating(tmp_path):
    plan, stream, _, _ = CASES["linear-tiny"]
    subject = scenario.build(plan)
    while (left := (1 << 29) - 200 - subject.clock) > 0:
        subject.skip(min(left, AMEND_REACH))
    rows = stream(0)[:500]
    (source := tmp_path / "clips").mkdir()
    write_clip(source, 1, plan, subject.save(), rows)
    results, events, _ = scenario.play(subject, array("i", rows.tobytes()), plan["width"])
    assert subject.ticks == 300
    for runtime in places.ARM or ["interpreted", "micropython"]:
        clips = {1: (bytes(results), events, subject.save(), set())}
        check(runtime, shutil.copytree(source, tmp_path / runtime), clips, set())
