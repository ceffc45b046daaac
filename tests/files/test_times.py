from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.files.times import parse_times

MOMENT = 1_542_374_040_000  # 2018-11-16 13:14 UTC
AUCKLAND = ZoneInfo("Pacific/Auckland")


@pytest.mark.parametrize(
    "text",
    [
        *("2018-11-16T13:14:00Z", "2018-11-16 13:14", " 2018/11/16;13:14:00 ", "2018/11/16T13:14:00z"),
        *("2018-11-17T02:14:00+13:00", "2018-11-16 07:44:00.000000-0530", "2018-11-16 13:14:00 UTC"),
        *("16/11/2018 1:14:00 PM", "16.11.18 13:14", "16/11/2018 1:14 p.m.", "16/11/2018, 1:14\u202fPM"),
        *(
            "16-Nov-2018 13:14",
            "16 November 2018 13:14",
            "Nov 16, 2018 1:14 PM",
            "Fri, 16 Nov 2018 13:14:00 GMT",
        ),
        *("20181116T131400Z", "201811161314", "20181116131400", "43420.551388889"),
        *("1542374040", "1542374040.0", "1542374040000", "1542374040000000000"),
    ],
)
def test_spellings(text):
    times = parse_times([text, "junk"])
    assert (times.valid.tolist(), times.time[0]) == ([True, False], MOMENT)


@pytest.mark.parametrize(
    "text",
    [
        *("", "12.5", "2019-02-29 00:00", "2018-13-01 00:00", "2018-11-16 25:00", "2018-11-16 13:60"),
        *("2018-11-16T", "2018-11-16T13:1", "2165/165/165 45:165:85", "16 Foo 2018", "2018-11-16 13:14 PM"),
        *("2018-11-16 13:14 NZDT", "0001-01-01", "9" * 100),
    ],
)
def test_what_is_no_time(text):
    assert not parse_times([text]).valid[0]


@given(st.lists(st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)), min_size=1), st.randoms())
def test_mixed_shapes_agree_with_the_standard_library(moments, random):
    moments = [moment.replace(microsecond=0, tzinfo=UTC) for moment in moments]
    shapes = ["%Y-%m-%dT%H:%M:%SZ", "%-d/%-m/%Y %-I:%M:%S %p", "%d %b %Y %H:%M:%S"]
    times = parse_times([moment.strftime(random.choice(shapes)) for moment in moments])
    assert times.valid.all()
    assert times.time.tolist() == [moment.timestamp() * 1000 for moment in moments]


def dated(write, *times, name="in.csv"):
    return write(name, ["time,a", *(f"{time},{n}" for n, time in enumerate(times))])


@pytest.mark.parametrize(
    ("times", "first"),
    [
        (["01/02/2024 10:00", "13/02/2024 10:00"], "2024-02-01"),
        (["01/02/2024 10:00", "01/13/2024 10:00"], "2024-01-02"),
        (["01/02/2024 23:00", "02/02/2024 00:00"], "2024-02-01"),
        (["01/02/2024 23:00", "01/03/2024 00:00"], "2024-01-02"),
        (["02/02/2024 10:00", "02/02/2024 11:00"], "2024-02-02"),
        (["18/11/16 23:00", "18/11/17 00:00"], "2018-11-16"),
    ],
)
def test_the_file_settles_day_and_month(write, replay, times, first):
    assert replay(dated(write, *times), "--step", "1h").rows[0]["time"].startswith(first)


def test_the_deciding_date_may_come_last_in_a_long_file(write, replay):
    outcome = replay(dated(write, *["01/02/2024 10:00"] * 40_000, "01/13/2024 10:00"))
    assert outcome.rows[0]["time"].startswith("2024-01-02")


def test_another_file_settles_day_and_month(write, replay):
    files = dated(write, "01/02/2024 10:00"), dated(write, "01/13/2024 10:00", name="later.csv")
    assert replay(*files).rows[0]["time"].startswith("2024-01-02")


@pytest.mark.parametrize("other", ["01/02/2024 11:00", "01/03/2024 10:00"])
def test_an_ambiguous_date_names_the_option(write, replay, other):
    path = dated(write, "01/02/2024 10:00", other)
    outcome = replay(path)
    assert outcome.code == 2
    assert "'01/02/2024 10:00' is ambiguous" in outcome.said
    assert "--date-order" in outcome.said
    assert replay(path, "--date-order", "mdy").rows[0]["time"].startswith("2024-01-02")


def test_dates_in_both_orders_are_refused(write, replay):
    assert "'13/02/2024' has the day first" in replay(dated(write, "13/02/2024", "02/14/2024")).said


def test_the_summary_says_which_zone_applied(write, replay):
    path = dated(write, "2024-07-01 12:00", "2024-07-01T12:00+00:00")
    assert "read as UTC" in replay(path).said
    for zone in ("Pacific/Auckland", "UTC+12", "+12:00"):
        outcome = replay(path, "--timezone", zone)
        assert outcome.measured == {("2024-07-01T00:00:00Z", "a"): 0, ("2024-07-01T12:00:00Z", "a"): 1}
        assert "read as UTC (" not in outcome.said


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Pacific", "../x"])
def test_an_unknown_zone(write, replay, zone):
    assert "unknown time zone" in replay(dated(write, "2024-07-01"), "--timezone", zone).said


def night(minutes):
    """The night on which Auckland's clocks go back, as (UTC, local clock, sensor, value)."""
    moments = [datetime(2024, 4, 6, 11, tzinfo=UTC) + timedelta(minutes=m) for m in range(0, 361, minutes)]
    return [
        (f"{moment:%FT%TZ}", f"{moment.astimezone(AUCKLAND):%F %T}", sensor, n + extra)
        for n, moment in enumerate(moments)
        for sensor, extra in (("a", 0), ("b", 50))
    ]


@pytest.mark.parametrize("minutes", [10, 60])
@pytest.mark.parametrize(
    "arrange",
    [
        list,
        lambda rows: rows[::-1],
        lambda rows: sorted(rows, key=lambda row: row[2]),
        lambda rows: sorted(rows, key=lambda row: row[1]),
    ],
    ids=["in order", "newest first", "by sensor", "by local time"],
)
def test_the_hour_that_daylight_saving_repeats(write, replay, minutes, arrange):
    rows = night(minutes)
    path = write("in.csv", ["time,sensor,pm25", *(f"{t},{s},{v}" for _, t, s, v in arrange(rows))])
    assert replay(path, "--timezone", AUCKLAND).measured == {(utc, s): v for utc, _, s, v in rows}


def test_a_sensor_that_is_there_only_the_second_time_round(write, replay):
    rows = [row for row in night(10) if row[2] == "a" or row[0] >= "2024-04-06T14"]
    path = write("in.csv", ["time,sensor,pm25", *(f"{t},{s},{v}" for _, t, s, v in rows)])
    assert replay(path, "--timezone", AUCKLAND).measured == {(utc, s): v for utc, _, s, v in rows}


def test_shuffled_rows_in_the_repeated_hour_are_not_guessed(write, replay):
    rows = sorted(night(10), key=lambda row: row[3] * 7 % 11)
    path = write("in.csv", ["time,sensor,pm25", *(f"{t},{s},{v}" for _, t, s, v in rows)])
    outcome = replay(path, "--timezone", AUCKLAND)
    assert outcome.measured == {(utc, s): v for utc, t, s, v in rows if " 02:" not in t}
    assert "24 lines skipped" in outcome.said


def test_the_hour_that_daylight_saving_leaves_out(write, replay):
    outcome = replay(dated(write, *(f"2024-09-29 0{hour}:30" for hour in "123")), "--timezone", AUCKLAND)
    assert sorted(outcome.measured.values()) == [0, 2]
    assert "leaves out" in outcome.said
    assert "(line 3)" in outcome.said


@pytest.mark.parametrize(
    ("heading", "early", "late"),
    [
        ("Hour", "9", "10"),
        ("Hour", " 9", " 10"),
        ("Zeit", "09.00", "10.00"),
        ("Time", "900", "1000"),
        ("Time", "090000", "100000"),
        ("Time", "9 AM", "10 AM"),
    ],
)
def test_a_time_of_day_without_a_colon_is_not_a_sensor(write, replay, heading, early, late):
    path = write(
        "a.csv", [f"Date;{heading};roof", f"2024-06-13;{early};5", f"2024-06-13;{late};6", "Total;49;11"]
    )
    assert replay(path).measured == {("2024-06-13T09:00:00Z", "roof"): 5, ("2024-06-13T10:00:00Z", "roof"): 6}


@pytest.mark.parametrize(
    ("heading", "early", "late"),
    [("Time", "0.375", "0.5"), ("Time", "10", "100"), ("Hour;Minute", "9;0", "9;5")],
)
def test_a_time_of_day_in_no_known_form_is_refused(write, replay, heading, early, late):
    path = write("a.csv", [f"Date;{heading};roof", f"2024-06-13;{early};5", f"2024-06-13;{late};6"])
    assert "cannot read the time of day" in replay(path).said


@pytest.mark.parametrize("zone", ["Pacific/Auckland", "America/Chicago"])
def test_daily_values_keep_their_day_in_any_zone(write, replay, zone):
    days = range(5, 10)  # New Zealand's clocks go back on the 7th
    outcome = replay(write("a.csv", ["Date,roof", *(f"2024-04-0{d},{d}" for d in days)]), "--timezone", zone)
    assert outcome.measured == {(f"2024-04-0{d}T00:00:00Z", "roof"): d for d in days}
    assert len(outcome.rows) == len(days) and "keep their day" in outcome.said


def test_midnight_written_as_a_bare_date_is_still_local(write, replay):
    path = write("a.csv", ["time,roof", "2024-06-13,5", "2024-06-13 01:00,6", "2024-06-14,7"])
    assert replay(path, "--timezone", "UTC+12").measured["2024-06-12T12:00:00Z", "roof"] == 5
