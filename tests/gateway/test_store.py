import sqlite3
import tempfile
from array import array
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.core import Event
from agent.errors import UserError
from agent.store import ABSENT, NO_ROW, Block, Entry, FullError, Store, acknowledge, changes, rank, space
from agent.store.block import FLAG, MODEL, PM25, SOURCE
from agent.store.history import MODEL_SPAN
from agent.store.importer import Importer
from agent.store.query import read

NONE, MEASURED, INFERRED = range(3)
LIMIT = 10**9


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, create=True) as opened:
        yield opened


def block(times, names="ab", source=MEASURED, pm25=100, flag=0, learner=1):
    row = [pm25, 1, source, -1, -1, 0, flag]
    return Block(learner, tuple(names), array("q", times), array("i", row * len(times) * len(names)))


def rows(store, **options):
    return {
        (int(time), name): sheet.results[step, place].tolist()
        for sheet in read(store, **options)
        for step, time in enumerate(sheet.times)
        for place, name in enumerate(sheet.names)
        if sheet.results[step, place, SOURCE] != NO_ROW
    }


def imported(store, source, limit=LIMIT, events=()):
    importer = Importer(store, limit)
    results = np.array(source.results).reshape(len(source.times), len(source.names), 7)
    importer.write(source.names, np.array(source.times), results, events=events, step=1)
    return importer.added, importer.replaced


@given(st.data(), st.lists(st.text(), min_size=1, max_size=3), st.integers(1, 5))
def test_a_block_survives_packing(data, names, steps):
    def numbers(code, count, bits):
        drawn = st.lists(st.integers(-(2**bits), 2**bits - 1), min_size=count, max_size=count)
        return array(code, data.draw(drawn))

    cells = steps * len(names)
    times, seqs, values = numbers("q", steps, 63), numbers("q", steps, 63), {"x": numbers("i", cells, 31)}
    packed = Block(5, tuple(names), times, numbers("i", cells * 7, 31), values, seqs)
    assert Block.unpack(packed.pack()) == packed


def test_a_block_of_format_1_can_always_be_read():
    packed = bytes.fromhex(
        "78018b8e36d789564a548ad5318ad589d635d4314081d804a06270296406908d15414c85a98c8de5b2a96064aa3ec1c0"
        "c8c8c4c8f45fe73fe37f0620dcf39f094433b030300200307421ea78018b8e562a4a2c578ad589d635d481a1d8582e06"
        "a686e9ff99fe3300008d1a0902"
    )
    results, raw = [123, 1, 1, -1, -1, 0, 0, 456, 2, 2, 300, 700, 4, 1], array("i", [ABSENT, 169730])
    expected = Block(7, ("a",), array("q", [60, 120]), array("i", results), {"raw": raw}, array("q", [1, 2]))
    assert Block.unpack(packed) == expected


WRITES = st.lists(
    st.tuples(
        st.sets(st.integers(0, 12), min_size=1).map(sorted),
        st.lists(st.sampled_from("abc"), min_size=1, unique=True),
        st.sampled_from([NO_ROW, NONE, MEASURED, INFERRED]),
        st.integers(0, 1),
    ),
    max_size=8,
)


@given(WRITES, st.integers(0, 6), st.integers(7, 13))
def test_overlapping_blocks_merge_by_rank_then_order(writes, start, stop):
    expected = {}
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder), create=True) as store:
        for number, (times, names, source, flag) in enumerate(writes):
            store.append(block(times, names, source, number, flag))
            for key in [(time, name) for time in times for name in names if start <= time < stop]:
                old = expected.get(key)
                if source != NO_ROW and (not old or rank(source, flag) >= rank(old[SOURCE], old[FLAG])):
                    expected[key] = [number, 1, source, -1, -1, 0, flag]
        assert list(rows(store, start=start, stop=stop).items()) == sorted(expected.items())


def test_other_values_follow_the_row_that_wins(store):
    first = block([0, 1], "a", INFERRED)
    first.values["raw"] = array("i", [7, 8])
    store.append(first)
    store.append(block([1], "a"))
    assert [x for sheet in read(store, values=True) for x in sheet.values["raw"].flat] == [7, ABSENT]


def test_import_replaces_estimates_only_and_twice_changes_nothing(store):
    store.append(block([0, 1], source=MEASURED, pm25=1))
    store.append(block([2, 3], source=INFERRED, pm25=2))
    card, events = block(range(6), "a", pm25=3), [Event(5, 0, "a", "new", 4, 0, "")]
    assert imported(store, card, events=events) == (2, 2)
    assert imported(store, block(range(6), "b", INFERRED, 4)) == (2, 0)
    before, seq = rows(store), store.seq
    assert [before[time, "a"][PM25] for time in range(6)] == [1, 1, 3, 3, 3, 3]
    assert [before[time, "a"][MODEL] for time in range(6)] == [0, 0, 4, 4, 4, 4]
    assert [before[time, "b"][PM25] for time in range(6)] == [1, 1, 2, 2, 4, 4]
    assert before[5, "b"][MODEL] == MODEL_SPAN
    assert imported(store, card, events=events) == (0, 0)
    assert (rows(store), store.seq) == (before, seq)


def test_an_estimate_written_later_does_not_replace_a_measurement(store):
    imported(store, block([0], pm25=3))
    store.append(block([0], source=INFERRED), journal=True)
    assert rows(store)[0, "a"][:3] == [3, 1, MEASURED]


def test_amendments_apply_in_order_to_earlier_rows_of_their_learner(store):
    store.append(block(range(4)))
    store.append(block([4], learner=2))
    store.record([Entry(5, 1, "a", "new", 1, learner=1), Entry(5, 3, "a", "repair", 2, learner=1)])
    store.record([Entry(5, 0, "a", "drift", 9, learner=1)])
    store.append(block([5]))
    assert [row[MODEL] for row in rows(store, sensors=["a"]).values()] == [0, 1, 1, 2, 0, 0]
    assert {row[MODEL] for row in rows(store, sensors=["b"]).values()} == {0}


def test_changes_come_once_each_although_the_journal_is_folded(store):
    for time in range(10):
        store.append(block([time]), journal=True)
        store.record([Entry(time, time, "a", "drift")])
    pages = [changes(store, 0, steps=5)]
    store.fold()
    store.save_checkpoint(b"models")
    while (page := changes(store, pages[-1].upto, steps=5)).upto > page.after:
        pages.append(page)
    assert [time for page in pages for part in page.blocks for time in part.times] == list(range(10))
    assert [entry.time for page in pages for entry in page.history] == list(range(10))
    assert pages[-1].upto == store.seq == 21


def test_only_this_stores_unbroken_ranges_are_acknowledged(store):
    store.append(block(range(10)))
    assert not acknowledge(store, "another", 0, 5)
    assert not acknowledge(store, store.identity, 5, 10)
    assert not acknowledge(store, store.identity, 0, 11)
    assert acknowledge(store, store.identity, 0, 5)
    assert acknowledge(store, store.identity, 0, 3)
    assert store.acknowledged == 5


def noisy(first):
    made = block(range(first, first + 1000))
    made.results[PM25::7] = array("i", np.random.default_rng(first).integers(0, 1 << 30, 2000).tolist())
    return made


def test_uploaded_rows_are_freed_first_and_other_losses_counted(store):
    for first in range(0, 10_000, 1000):
        store.append(noisy(first))
    acknowledge(store, store.identity, 0, 3000)
    limit = store.used_bytes
    assert not space.make_room(store, 50_000, limit, sacrifice=False)
    assert (store.get("freed_rows"), store.get("lost_rows"), min(rows(store))[0]) == (6000, None, 3000)
    assert space.make_room(store, 50_000, limit, sacrifice=True)
    assert 0 < store.get("lost_rows") == 14_000 - len(rows(store)) < 14_000


def test_an_import_never_pushes_out_rows_that_wait_for_upload(store):
    store.append(noisy(0))
    with pytest.raises(FullError, match="store_limit_mb"):
        imported(store, noisy(1000), limit=store.used_bytes)
    assert len(rows(store)) == 2000


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(ZeroDivisionError), store.transaction():
        store.append(block([0]))
        store.set("x", 1 / 0)
    assert (store.seq, rows(store)) == (0, {})


def test_a_later_format_is_refused_and_left_alone(tmp_path):
    Store(tmp_path, create=True).close()
    connection = sqlite3.connect(tmp_path / "store.sqlite")
    connection.execute("PRAGMA user_version=2")
    connection.close()
    before = (tmp_path / "store.sqlite").read_bytes()
    with pytest.raises(UserError, match="later release"):
        Store(tmp_path, create=True)
    assert (tmp_path / "store.sqlite").read_bytes() == before


def test_commits_reach_the_disk_before_they_can_be_uploaded(store):
    assert (store.scalar("PRAGMA journal_mode"), store.scalar("PRAGMA synchronous")) == ("wal", 2)
