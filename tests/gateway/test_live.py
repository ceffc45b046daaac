"""The loop: the same rows as `replay`, restarts, and changes to the settings."""

import csv
import io
import random

import pytest

from agent import settings
from agent.errors import UserError
from agent.store import CLOCK, NO_ROW, ROW_FLAGS, Store, changes, rank
from agent.store.history import MODEL_SPAN
from firmware_bridge.reading import Reading
from firmware_bridge.town import Failure
from gateway.rig import NAMES, START, Rig, command, export, iso, kinds, minutes, sensors

FAILURES = (Failure(0, 400, 600), Failure(1, 700, 1100, "runaway"), Failure(2, 1200, 1700, "stuck"))
NAMED = "".join(f'[[sensor]]\nname = "{name}"\nid = "unit-{name}"\n' for name in NAMES)


def test_live_and_replay_give_the_same_rows_and_history(tmp_path):
    text = "levels = [5, 10, 20, 40, 80]\n" + sensors(*NAMES) + "slope = 0.52\noffset = -1.5\n"
    rig, rng, lines = Rig(tmp_path, text), random.Random(1), ["time,sensor,pm25"]
    for minute, row in enumerate(minutes(3000, FAILURES)):
        for second in (0, 20, 40):
            for name, value in zip(NAMES, row, strict=True):
                if value is not None and not (1800 <= minute < 2000 or 2100 <= minute < 2110):
                    value = rng.choices([value + second / 100, 16973, -999, -3], [97, 1, 1, 1])[0]
                    value = value * 3 if name == "a" and 2200 < minute < 2600 and 0 < value < 999 else value
                    rig.agent.accept(Reading(name, value, {}))
                    lines.append(f"{iso(START + minute * 60 + second)},{name},{value}")
            rig.clock.advance(20)
            rig.agent.turn()
    rig.clock.advance(60)
    rig.agent.turn()
    live = rig.finish()
    (tmp_path / "in.csv").write_text("\n".join(lines) + "\n")
    (tmp_path / settings.SETTINGS_FILE).write_text(text)
    options = ("--dir", tmp_path, "--step", 60, "--history", tmp_path / "history.csv")
    code, replayed = command("replay", tmp_path / "in.csv", "--output", "-", *options)
    assert code == 0
    assert live == list(csv.DictReader(io.StringIO(replayed)))
    assert {row["source"] for row in live} >= {"measured", "inferred"}
    history = [entry for entry in export(tmp_path, "--history") if entry["kind"] != "added"]
    assert history == list(csv.DictReader(io.StringIO((tmp_path / "history.csv").read_text())))


def test_restarts_and_power_cuts_change_nothing(tmp_path):
    data, rng = minutes(2000, FAILURES), random.Random(2)
    whole, broken = Rig(tmp_path / "whole"), Rig(tmp_path / "broken")
    whole.play(data)
    done = 0
    while done < len(data):
        part = data[done : done + rng.randrange(1, 300)]
        broken.play(part)
        done += len(part)
        if rng.random() < 0.5 or done == len(data):
            broken.restart()
            continue
        stored = (broken.agent.recorder.store.get("position", [START - 60])[0] - START) // 60 + 1
        assert done - stored <= 5  # one commit interval
        broken.agent.abandon()
        done, broken.clock.wall = stored, START + stored * 60
        broken.start()
    assert broken.agent.learner.net.save() == whole.agent.learner.net.save()
    assert broken.finish() == whole.finish()
    assert export(tmp_path / "broken", "--history") == export(tmp_path / "whole", "--history")


def test_the_open_step_survives_a_stop(tmp_path):
    rig = Rig(tmp_path, sensors("a"))
    rig.play([[10]], seconds=10)
    rig.restart()
    rig.play([[21]])
    assert [row["pm25"] for row in rig.finish()] == ["15.5"]


def test_a_long_stop_costs_only_patience_rows(tmp_path):
    rig = Rig(tmp_path)
    rig.play(minutes()[:10])
    rig.agent.close()
    rig.clock.advance(90 * 86400)
    rig.start()
    rig.agent.turn()
    rig.play(minutes()[:10])
    assert len(rig.finish("--sensor", "a")) == 10 + 120 + 10


def learned(rig, name):
    return {
        key: rig.agent.learner.net.describe(name)[key] for key in ("model", "models", "error", "coverage")
    }


def test_sensors_come_go_and_are_renamed_without_forgetting(tmp_path):
    rig = Rig(tmp_path, NAMED)
    rig.play(minutes()[:900], [f"unit-{name}" for name in NAMES])
    before = {name: learned(rig, name) for name in "abc"}
    assert before["a"]["error"] is not None
    rig.restart(NAMED.replace('"a"', '"roof"').replace('"d"', '"e"').replace("unit-d", "unit-e"))
    assert [learned(rig, name) for name in ("roof", "b", "c")] == list(before.values())
    rig.play(minutes()[900:910], ["unit-a", "unit-b", "unit-c", "unit-e"])
    rig.restart()
    rows = rig.finish("--since", iso(START + 900 * 60))
    assert {(row["sensor"], row["source"]) for row in rows} == {(n, "measured") for n in ("roof", *"bce")}
    assert {"renamed", "removed"} <= set(kinds(tmp_path))
    assert not {"recovered", "reset"} & set(kinds(tmp_path))


@pytest.mark.parametrize(
    ("change", "afresh"),
    [("step = 120\n", True), ("[learner]\nmodels = 3\n", True), ('levels = "epa2012"\n', False)],
)
def test_changed_settings_lose_no_rows_and_reuse_no_ids(tmp_path, change, afresh):
    rig = Rig(tmp_path)
    rig.play(minutes()[:100])
    before = rig.finish()
    rig.start(change + rig.text)
    rig.play([[10, 10, 10, 10]] * 10)
    after = rig.finish()
    assert after[: len(before)] == before
    assert {int(row["model"]) // MODEL_SPAN for row in after[len(before) :]} == {afresh}
    assert after[-1]["level"] == ("1" if afresh else "0")


def test_a_sensor_that_returns_gets_new_model_ids(tmp_path):
    rig = Rig(tmp_path)
    rig.play(minutes()[:5])
    rig.restart(sensors(*"abc"))
    rig.restart(sensors(*NAMES))
    rig.play(minutes()[5:10])
    models = [row["model"] for row in rig.finish("--sensor", "d")]
    assert not set(models[:5]) & set(models[5:])


def test_units_join_as_they_are_heard_but_a_garbled_id_does_not(tmp_path):
    rig = Rig(tmp_path, '[[sensor]]\nname = "x"\nignore = true\n')
    rig.play([[1, 3, 5, 5, 9]], ["ODIN-1", "ODIN-1", "x", "x", "ODIN-?"])
    rig.restart('[[sensor]]\nname = "school"\nid = "ODIN-1"\n')
    rig.play([[4]], ["ODIN-1"])
    assert [(row["sensor"], row["pm25"]) for row in rig.finish()] == [("ODIN-1", "2.0"), ("school", "4.0")]
    assert kinds(tmp_path).count("renamed") == 1


def test_set_aside_readings_are_flagged_and_kept(tmp_path):
    rig = Rig(tmp_path, sensors("a", "b"))
    odd = [16973, 20000, float("inf"), float("nan"), -999, None, 0]
    rig.play([[value, 8] for value in [8, *odd]])
    rig.agent.accept(Reading("a", 50, {}, flag="warmup"))
    rig.play([[None, 8]])
    rows = rig.finish("--sensor", "a")
    assert [row["flag"] for row in rows] == ["", "corrupt", "range", "range", "", "", "", "", "warmup"]
    assert [row["source"] for row in rows] == ["measured", *["inferred"] * 6, "measured", "inferred"]
    raw = [float(row["raw"]) for row in export(tmp_path, "--readings", "--sensor", "a")]
    assert raw == [8, 16973, 20000, 1e8, 0, 50]


def test_failed_sensors_are_set_aside_and_trusted_again_and_a_plume_is_kept(tmp_path):
    data = [list(row) for row in minutes(2400, FAILURES)]
    for minute, extra in enumerate([60, 150, 260, 300, 240, 170, 90, 40], 2000):
        data[minute][3] += extra
    rig = Rig(tmp_path)
    rig.play(data)
    rows = rig.finish()
    b, c, d = (rows[place::4] for place in (1, 2, 3))
    assert (b[1090]["flag"], b[1090]["source"], b[1400]["source"]) == ("runaway", "inferred", "measured")
    assert float(b[1090]["pm25"]) < 500
    assert (c[1690]["flag"], c[1900]["source"]) == ("stuck", "measured")
    assert {row["source"] for row in d} == {"measured"}


def test_one_agent_to_a_directory(tmp_path):
    rig = Rig(tmp_path)
    with pytest.raises(UserError, match="another agent is running"):
        Rig(tmp_path)
    rig.agent.close()


def test_the_changes_alone_reproduce_the_export(tmp_path):
    """What a hub does: take pages in any order, keep the best row for each key, then apply history."""
    rig, pages = Rig(tmp_path), []

    def upload():
        with Store(tmp_path) as store:
            while (page := changes(store, pages[-1].upto if pages else 0, 77)).upto > page.after:
                pages.append(page)

    data = minutes(2000, FAILURES)
    for first in range(0, 2000, 250):
        rig.play(data[first : first + 250])
        upload()
    rig.clock.wall += 86400
    rig.play(data[:10])
    rig.agent.close()
    card = "".join(f"{iso(START + minute * 60)},{minute % 37}\n" for minute in range(300, 700))
    (tmp_path / "card.csv").write_text("time,a\n" + card)
    assert command("import", tmp_path / "card.csv", "--dir", tmp_path)[0] == 0
    upload()
    random.Random(0).shuffle(pages)
    best = {}
    for block in (block for page in pages for block in page.blocks):
        cells = (
            (time, seq, name)
            for time, seq in zip(block.times, block.seqs, strict=True)
            for name in block.names
        )
        for index, (time, seq, name) in enumerate(cells):
            row = block.results[index * 7 : index * 7 + 7].tolist()
            if row[2] != NO_ROW:
                candidate = (rank(row[2], row[6]), seq, block.learner, row)
                best[time, name] = max(best.get((time, name), candidate), candidate)
    for entry in sorted((entry for page in pages for entry in page.history), key=lambda entry: entry.seq):
        for (time, name), (_, seq, learner, row) in best.items():
            if learner == entry.learner and seq < entry.seq and entry.since <= time <= entry.time:
                if entry.kind == "clock":
                    row[6] = row[6] or CLOCK
                elif entry.kind in ("new", "switch", "repair") and name == entry.sensor:
                    row[5] = entry.model
    hub = [(iso(t), name, row[0], row[5], ROW_FLAGS[row[6]]) for (t, name), (*_, row) in sorted(best.items())]
    assert hub == [
        (row["time"], row["sensor"], round(float(row["pm25"]) * 10), int(row["model"]), row["flag"])
        for row in export(tmp_path)
    ]
