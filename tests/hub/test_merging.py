"""Whatever arrives in whatever order, the export, the views and the API give the rows that the rule does."""

from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent.core import MAX_READING, SOURCES
from agent.store import AMENDING, CLOCK, NO_ROW, ROW_FLAGS, Entry, rank
from agent.upstream.envelope import TooLargeError
from agent.upstream.messages import Snapshot, read_receipt
from odin_hub import derive

NAMES = ("a", "b", "é, 'c'")
ROWS = (
    (0, 0, 1, -1, -1, 0, 0),
    (MAX_READING, 5, 1, -1, -1, 2**31 - 1, 0),
    (77, 0, 1, -1, -1, 3, CLOCK),
    (356, 2, 2, 255, MAX_READING, 100_001, 0),
    (90, 0, 2, 0, 120, 1, 4),
    (-1, -1, 0, -1, -1, -1, 0),
    (-1,) * 7,
)
LEARNERS = st.sampled_from([5, 2**48 - 1])


@st.composite
def logs(draw, make):
    """Overlapping blocks and events of two learners, which use the same sequence numbers."""
    parts = []
    for number in range(draw(st.integers(1, 7))):
        for learner in draw(st.sets(LEARNERS, min_size=1)):
            seq = 10 * number + 1
            if draw(st.integers(0, 2)):
                names = draw(st.lists(st.sampled_from(NAMES), min_size=1, unique=True))
                shape = (
                    draw(st.integers(1, 9)),
                    names,
                    draw(st.integers(0, 8)),
                    draw(st.sampled_from([600, 900, 5400])),
                )
                parts.append(make.block(*shape, seq, learner, lambda *_: draw(st.sampled_from(ROWS))))
            else:
                since, time = sorted(make.START + 300 * draw(st.integers(0, 50)) for _ in range(2))
                kind = draw(st.sampled_from([*AMENDING, "clock", "drift"]))
                parts.append(
                    Entry(time, since, draw(st.sampled_from(NAMES)), kind, 50 + number, 0, "", learner, seq)
                )
    return parts


def by_the_rule(parts):
    """The rule of docs/bundle-format.md, one row at a time."""
    kept = {}
    for block in (part for part in parts if not isinstance(part, Entry)):
        cells = iter(block.results)
        for time, seq in zip(block.times, block.seqs, strict=True):
            for name in block.names:
                row = [next(cells) for _ in range(7)]
                if row[2] != NO_ROW:
                    kept[time, name] = max(
                        kept.get((time, name), ()), (rank(row[2], row[6]), seq, block.learner, row)
                    )
    for event in sorted((part for part in parts if isinstance(part, Entry)), key=lambda event: event.seq):
        for (time, name), (_, seq, learner, row) in kept.items():
            if learner == event.learner and seq < event.seq and event.since <= time <= event.time:
                if event.kind == "clock":
                    row[6] = row[6] or CLOCK
                elif event.kind in AMENDING and name == event.sensor and row[5] >= 0:
                    row[5] = event.model
    return [(time, name, *plain(*row)) for (time, name), (*_, row) in sorted(kept.items())]


def plain(pm25, level, source, low, high, model, flag):
    pm25, low, high = (None if tenths < 0 else tenths / 10 for tenths in (pm25, low, high))
    level, model = (None if number < 0 else number for number in (level, model))
    return pm25, level, SOURCES[source], low, high, model, ROW_FLAGS[flag] or None


def seconds(time):
    time = datetime.fromisoformat(time) if isinstance(time, str) else time
    return time if isinstance(time, int) else int(time.timestamp())


def exported(hub, key):
    kinds = (seconds, str, float, int, str, float, float, int, str)
    rows = ([time, *rest] for time, _, *rest in hub.export("--gateway", key.gateway))
    return [
        tuple(kind(cell) if cell else None for kind, cell in zip(kinds, row, strict=True)) for row in rows
    ]


def viewed(hub, key):
    rows = hub.sql("SELECT * FROM results WHERE gateway = :name", name=key.gateway)
    return sorted((seconds(time), *rest) for time, _, *rest in rows)


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_any_order_and_any_repeats_give_the_rows_of_the_rule(hub, client, make, data):
    parts, key = data.draw(logs(make)), hub.gateway()
    for part in data.draw(st.permutations([*parts, *parts[::3]])):
        hub.take(make.bundle(key, history=[part]) if isinstance(part, Entry) else make.bundle(key, part))
    expected = by_the_rule(parts)
    assert exported(hub, key) == expected
    assert viewed(hub, key) == expected
    items = client.get("/api/v1/results", params={"gateway": key.gateway}).json()["items"]
    assert sorted((seconds(time), *rest) for time, _, *rest in map(dict.values, items)) == expected
    assert len(hub.export("--gateway", key.gateway, "--history")) == sum(isinstance(p, Entry) for p in parts)


def test_overlapping_bundles_are_stored_once_and_small_ones_are_joined(hub, make):
    key = hub.gateway()
    counts = [hub.take(make.bundle(key, make.block(10, first=n, seq=n + 1))).rows for n in (0, 0, 5, 15, 2)]
    assert counts == [20, 0, 10, 20, 0]
    assert hub.sql("SELECT row_count FROM blocks") == [(50,)]
    assert exported(hub, key) == viewed(hub, key) == by_the_rule([make.block(25)])


def test_a_card_restored_from_a_backup_may_use_its_numbers_again(hub, make):
    key, before, after = hub.gateway(), make.block(5), make.block(5, first=3, row=lambda *_: ROWS[0])
    hub.take(make.bundle(key, before), make.bundle(key, after))
    assert exported(hub, key) == by_the_rule([before, after])
    assert len(exported(hub, key)) == 16


def test_gateways_with_the_same_sensors_and_numbers_stay_apart(hub, make):
    one, other = hub.gateway(), hub.gateway()
    repair = Entry(make.START + 120, make.START, "a", "repair", 9, 0, "false_positive", 1, 4)
    hub.take(make.bundle(one, make.block(), history=[repair]), make.bundle(other, make.block()))
    assert viewed(hub, one) == by_the_rule([make.block(), repair])
    assert viewed(hub, other) == by_the_rule([make.block()]) != viewed(hub, one)
    ((time, gateway, since, *rest),) = hub.sql("SELECT * FROM history")
    assert (seconds(time) - seconds(since), gateway, rest) == (
        120,
        one.gateway,
        ["a", "repair", 9, 0, "false_positive"],
    )


@pytest.mark.parametrize("first", [-1_782_864_000 // 60 - 90, 10**9])
def test_rows_before_1970_and_after_2038_are_kept(hub, make, first):
    key, block = hub.gateway(), make.block(100, first=first, row=lambda *_: ROWS[0])
    hub.take(make.bundle(key, block))
    assert exported(hub, key) == viewed(hub, key) == by_the_rule([block])


def test_a_failure_half_way_stores_nothing(hub, make, monkeypatch):
    key = hub.gateway()
    data = make.bundle(key, make.block(), status=make.status(("a", "ok")))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(derive, "_add_ticks", lambda *_: 1 / 0)
        hub.take(data)
    assert hub.sql("SELECT last_contact, sensor FROM fleet") == [(None, None)]
    assert data.endswith(read_receipt(hub.take(data).receipt, key).tag)
    assert viewed(hub, key) == by_the_rule([make.block()])


def test_a_late_stick_does_not_undo_newer_health_or_models(hub, make):
    key = hub.gateway()
    old = make.bundle(
        key, upto=5, status=make.status(("a", "ok"), ("b", "ok")), snapshot=Snapshot(5, 5000, b"old")
    )
    new = make.bundle(
        key,
        upto=9,
        status=make.status(("a", "stuck", -43.3, 172.6), time=60),
        snapshot=Snapshot(9, 9000, b"new"),
    )
    hub.take(old, new, old, make.bundle(key, store=b"t", snapshot=Snapshot(99, 3, b"blank card")))
    found = hub.sql("SELECT sensor, health, latitude FROM fleet ORDER BY sensor")
    assert found == [("a", "stuck", -43.3), ("b", None, None)]
    assert hub.sql("SELECT data FROM snapshots") == [(b"new",)]


def test_a_small_bundle_cannot_take_up_gigabytes(hub, make):
    with pytest.raises(TooLargeError, match="spread over"):
        hub.take(make.bundle(hub.gateway(), make.block(5000, step=3601)))


def test_a_step_at_which_a_sensor_has_no_row_is_not_counted_as_one(hub, make):
    block = make.block(row=lambda number, place: (-1,) * 7 if number < place else (100, 1, 1, -1, -1, 0, 0))
    assert hub.take(make.bundle(hub.gateway(), block)).rows == len(hub.export()) == 5
