"""A Pi has no real-time clock."""

from gateway.rig import START, Rig, export, iso, minutes, sensors

DAY = 86400


def counted(first, count):
    return [[value] for value in range(first, first + count)]


def started(tmp_path):
    rig = Rig(tmp_path, sensors("a"))
    rig.clock.is_synchronized = True
    rig.play(counted(0, 60))
    return rig


def test_a_boot_in_the_past_then_a_step_days_ahead(tmp_path):
    rig = started(tmp_path)
    before = rig.finish()
    rig.clock.wall -= 40 * 60
    rig.clock.is_synchronized = False
    rig.start()
    rig.play(counted(100, 20))
    rig.clock.wall += 3 * DAY
    rig.agent.turn()
    true_start = rig.clock.wall
    rig.play(counted(200, 10))
    rows = rig.finish()
    assert rows[:60] == before
    assert {row["source"] for row in rows} == {"measured"}  # no burst of empty steps
    early, late = rows[60:-10], rows[-10:]
    assert {(row["flag"], row["pm25"][0]) for row in early} == {("clock", "1")}
    assert [(row["time"], row["flag"]) for row in late] == [(iso(true_start + 60 * n), "") for n in range(10)]


def test_rows_stamped_before_the_clock_was_set_are_marked_afterwards(tmp_path):
    rig = Rig(tmp_path, sensors("a"))
    rig.play(counted(0, 30))
    rig.clock.wall += 3 * DAY
    rig.agent.turn()
    rig.play(counted(30, 5))
    assert [row["flag"] for row in rig.finish()] == ["clock"] * 30 + [""] * 5
    (entry,) = (entry for entry in export(tmp_path, "--history") if entry["kind"] == "clock")
    assert (entry["since"], entry["detail"]) == (iso(START), "the clock was advanced by 259200 s")


def test_a_step_back_overwrites_nothing_and_is_worked_off(tmp_path):
    rig = started(tmp_path)
    rig.clock.wall -= 20 * 60
    rig.play(counted(60, 60))
    rows = rig.finish()
    assert [(float(row["pm25"]), row["flag"]) for row in rows[:60]] == [(n, "") for n in range(60)]
    assert [row["time"] for row in rows] == [iso(START + 60 * n) for n in range(100)]
    assert (rows[65]["flag"], rows[-1]["flag"], rows[-1]["pm25"]) == ("clock", "", "119.0")


def test_a_boot_in_1970_goes_on_at_full_speed(tmp_path):
    rig = started(tmp_path)
    rig.agent.close()
    rig.clock.wall, rig.clock.is_synchronized = 0, False
    rig.start()
    rig.play(counted(60, 10))
    assert [(float(row["pm25"]), row["flag"]) for row in rig.finish()[60:]] == [
        (n, "clock") for n in range(60, 70)
    ]


def test_a_false_future_is_left_again(tmp_path):
    rig = started(tmp_path)
    rig.clock.is_synchronized = False
    for jump, first in ((3 * 3600, 60), (-3 * 3600, 70)):
        rig.clock.wall += jump
        rig.agent.turn()
        rig.play(counted(first, 10))
    rig.restart()
    rows = rig.finish()
    assert [float(row["pm25"]) for row in rows] == [*range(60), *range(70, 80), *range(60, 70)]
    assert [row["flag"] for row in rows] == [""] * 70 + ["clock"] * 10
    rig.start()
    rig.play(counted(80, 200))  # through the time of the falsely stamped rows
    assert [(float(row["pm25"]), row["flag"]) for row in rig.finish()[70:]] == [
        (n, "") for n in range(80, 280)
    ]


def test_small_corrections_leave_no_mark(tmp_path):
    rig = Rig(tmp_path)
    for correction, row in zip([2, -3, 0.1, -8, 9] * 4, minutes(), strict=False):
        rig.clock.wall += correction
        rig.play([row])
    assert [row["flag"] for row in rig.finish("--sensor", "a")] == [""] * 20
