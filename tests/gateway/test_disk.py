"""Damage, full disks and wear."""

import json
import os
import random
import shutil
import subprocess
import sys
import zlib
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pytest

from agent.errors import UserError
from agent.live import recorder
from agent.store import STORE_FILE, DamagedError, Store, acknowledge, rescue
from agent.store.history import MODEL_SPAN
from firmware_bridge.reading import Reading
from firmware_bridge.town import Town
from gateway.rig import START, Rig, command, iso, kinds, minutes, sensors
from support import ROOT, need

PAGE = 4096


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("recorded"))
    rig.play(minutes())
    return rig.directory, rig.finish()


@pytest.fixture
def copy(recorded, tmp_path):
    shutil.copy(recorded[0] / STORE_FILE, tmp_path)
    return tmp_path


def carry_on(directory):
    rig = Rig(directory, wall=START + 3000 * 60)
    rig.play(minutes()[:10])
    rows = rig.finish()
    assert [row["source"] for row in rows[-40:]] == ["measured"] * 40
    assert rows[-1]["time"] == iso(START + 3009 * 60)
    return rows


def spoil(directory, page):
    with (directory / STORE_FILE).open("r+b") as file:
        file.seek(page * PAGE)
        file.write(random.Random(page).randbytes(PAGE))


def spoil_a_block(directory):
    with Store(directory) as store:
        seq, data = store.sql("SELECT seq, data FROM blocks WHERE rows > 2000")[1]
        store.sql("UPDATE blocks SET data = ? WHERE seq = ?", data[:200] + b"?!" + data[202:], seq)


@pytest.mark.parametrize("page", range(14))
def test_recording_goes_on_whichever_page_is_damaged(recorded, copy, page):
    spoil(
        copy, page if page < 5 else random.Random(page).randrange((copy / STORE_FILE).stat().st_size // PAGE)
    )
    old = {(row["time"], row["sensor"]): row["pm25"] for row in recorded[1]}
    rows = carry_on(copy)
    assert all(
        old[row["time"], row["sensor"]] == row["pm25"] for row in rows[:-40] if row["source"] == "measured"
    )
    rescue.check(copy)


@pytest.mark.parametrize("page", [0, 1, 2, None])
def test_what_can_be_read_is_saved_under_a_new_identity(recorded, copy, page):
    """Pages 0 to 2 are the header, the counters, and the root of the tree of rows."""
    with Store(copy) as store:
        identity, seq = store.identity, store.seq
    spoil_a_block(copy) if page is None else spoil(copy, page)
    with pytest.raises(DamagedError):
        rescue.check(copy)
    rows = carry_on(copy)
    assert len(rows) - 40 == len(recorded[1]) - 4 * 720 if page is None else rows[:-40] == recorded[1]
    assert (copy / f"{STORE_FILE}.damaged-1").exists()
    assert "damage" in kinds(copy) and "reset" not in kinds(copy)
    with Store(copy) as store:
        assert store.identity != identity and store.seq > seq


def test_export_gives_the_rest_of_a_damaged_store(recorded, copy, capsys):
    spoil_a_block(copy)
    code, text = command("export", "--dir", copy)
    assert code == 1 and "damaged, and were left out" in capsys.readouterr().err
    assert len(recorded[1]) - 4 * 725 < text.count("\n") < len(recorded[1])


def test_damage_found_while_running(copy):
    rig = Rig(copy, wall=START + 3000 * 60)
    with Store(copy) as store:
        store.sql("UPDATE blocks SET data = x'00' WHERE seq = (SELECT max(seq) FROM blocks)")
    rig.play(minutes()[:800])  # the next checkpoint reads the journal
    assert len(rig.finish("--since", iso(START + 3000 * 60))) == 800 * 4
    assert "damage" in kinds(copy)


@pytest.mark.parametrize(("spoiled", "kind"), [(1, "recovered"), (2, "reset")])
def test_damaged_checkpoints(recorded, copy, spoiled, kind):
    with Store(copy) as store:
        for seq, data in store.sql("SELECT * FROM checkpoints ORDER BY seq DESC LIMIT ?", spoiled):
            store.sql("UPDATE checkpoints SET data = ? WHERE seq = ?", data[:999] + b"?!" + data[1001:], seq)
    rows = carry_on(copy)
    assert rows[:-40] == recorded[1]
    assert kind in kinds(copy) and int(rows[-1]["model"]) >= MODEL_SPAN


def test_a_checkpoint_from_a_later_release_is_left_alone(copy):
    with Store(copy) as store:
        store.save_checkpoint(later := zlib.compress(b'{"format": 2}\n'))
    with pytest.raises(UserError, match="later release"):
        Rig(copy)
    with Store(copy) as store:
        assert next(store.checkpoints()) == later


@pytest.mark.parametrize("share", [0.1, 0.35, 0.7, 0.99])
def test_a_power_cut_that_tears_the_log(tmp_path, share):
    rig = Rig(tmp_path / "pi")
    rig.play(minutes()[:100])
    (cut := tmp_path / "cut").mkdir()
    shutil.copy(rig.directory / STORE_FILE, cut)
    log = (rig.directory / f"{STORE_FILE}-wal").read_bytes()
    (cut / f"{STORE_FILE}-wal").write_bytes(log[: int(len(log) * share)] + b"\xff" * 5000)
    whole, kept = rig.finish(), Rig(cut, wall=START + 6000).finish()
    kept = [row for row in kept if row["source"] == "measured"]
    assert [row["pm25"] for row in kept] == [row["pm25"] for row in whole[: len(kept)]]
    assert len(kept) >= 400 * share - 160
    assert not {"damage", "recovered"} & set(kinds(cut))


def test_rows_wait_while_the_store_refuses_and_any_loss_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "WAITING_ROWS", 1000)
    rig = Rig(tmp_path)
    rig.play(minutes()[:100])
    store = rig.agent.recorder.store
    store.sql(f"PRAGMA max_page_count={store.scalar('PRAGMA page_count')}")
    rig.play(minutes()[100:600])
    assert "full" in rig.agent.recorder.problem
    store.sql("PRAGMA max_page_count=1000000")
    rig.play(minutes()[600:700])
    rig.restart()
    rows = rig.finish()
    state = json.loads(command("status", "--dir", tmp_path, "--json")[1])
    assert 0 < state["store"]["lost_rows"] == 700 * 4 - len(rows)
    assert "loss" in kinds(tmp_path) and "recovered" not in kinds(tmp_path)


def test_another_writer_only_delays_the_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "WAIT", 0)
    rig = Rig(tmp_path)
    with Store(tmp_path) as other, other.transaction():
        rig.play(minutes()[:20])
        assert "another program" in rig.agent.recorder.problem
    assert len(rig.finish()) == 80


def play_noise(rig, steps):
    """Readings that pack badly, so that they fill space quickly."""
    rng = random.Random(steps)
    for _ in range(steps):
        for name in "abcd":
            noise = {f"v{n}": rng.random() * 1e7 for n in range(20)}
            rig.agent.accept(Reading(name, 20 + rng.random() * 9, noise))
        rig.play([[]])


def test_the_size_limit_holds_and_the_newest_rows_stay(tmp_path):
    rig = Rig(tmp_path, "store_limit_mb = 1\ncommit_interval = 1800\n" + sensors(*"abcd"))
    play_noise(rig, 4000)
    rows = rig.finish()
    assert (tmp_path / STORE_FILE).stat().st_size < 1.1e6
    assert [row["time"] for row in rows[::4]] == [
        iso(START + 60 * n) for n in range(4000 - len(rows) // 4, 4000)
    ]
    assert "loss" in kinds(tmp_path)


def fill_the_disk(folder):
    """Runs with a small filesystem of its own at `folder`."""
    rig = Rig(folder)

    def hog():
        with suppress(OSError), (folder / "hog").open("ab", buffering=0) as file:
            while True:
                file.write(bytes(PAGE))
        assert os.statvfs(folder).f_bavail == 0

    play_noise(rig, 3000)
    store = rig.agent.recorder.store
    acknowledge(store, store.identity, 0, store.seq)
    hog()
    play_noise(rig, 1000)
    assert store.get("freed_rows") > 0 and not store.get("lost_rows")
    rig.agent.close()
    hog()
    rig.start()
    play_noise(rig, 4000)
    assert not rig.agent.recorder.problem
    rows = rig.finish()
    with Store(folder) as store:
        assert store.get("lost_rows") > 0
        assert len(rows) + store.get("freed_rows") + store.get("lost_rows") == 8000 * 4
    assert rows[-1]["time"] == iso(START + 7999 * 60)


def test_a_really_full_disk(tmp_path):
    private = [need("unshare"), "--user", "--map-root-user", "--mount"]
    mount = ["mount", "-t", "tmpfs", "-o", "size=9m", "small", tmp_path]
    if subprocess.run([*private, *mount], capture_output=True).returncode:
        pytest.skip("a private filesystem cannot be mounted here")
    script = 'mount -t tmpfs -o size=9m small "$1" && exec "$0" -m gateway.test_disk "$1"'
    done = subprocess.run([*private, "sh", "-c", script, sys.executable, tmp_path], cwd=ROOT / "tests")
    assert done.returncode == 0


def test_a_day_of_writes_stays_within_the_budget(tmp_path):
    def written():
        return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])

    names = [f"s{number}" for number in range(16)]
    rig, before = Rig(tmp_path, sensors(*names)), written()
    rig.play((minute.readings for minute in islice(Town(16), 1440)), names)
    assert written() - before < 12e6
    assert len(rig.finish()) == 16 * 1440


if __name__ == "__main__":
    fill_the_disk(Path(sys.argv[1]))
