"""ODIN cards and their clocks, and captures."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from firmware_bridge.capture import CaptureWriter
from firmware_bridge.plantower import encode

TRUE = datetime(2024, 7, 20, 10, tzinfo=UTC)
UNSET = datetime(2000, 1, 1)
STAMP = "%Y/%m/%d;%H:%M:%S"


def card(minutes, clock=UNSET, synced=(), unit="ODINSD01"):
    """A line a minute, whose PM2.5 is the minute. The unit's clock shows `clock` on the first."""
    lines = []
    for minute in minutes:
        own = (clock + timedelta(minutes=minute - minutes[0])).strftime(STAMP)
        network = f";{(TRUE + timedelta(minutes=minute)).strftime(STAMP)};{own};" * (minute in synced)
        lines.append(f"20;1;{minute};99;1;98;99;0;29655;24;69;24.6;44.1;90549;{unit};{own}{network}")
    return lines


def truth(minutes, unit="ODINSD01"):
    return {(f"{TRUE + timedelta(minutes=minute):%FT%TZ}", unit): minute for minute in minutes}


@pytest.mark.parametrize("separator", [";", "\t", ","])
def test_network_time_corrects_every_row(write, replay, separator):
    lines = ["\xff\xfe;24;69", *card(range(30), synced=(7, 20))]
    outcome = replay(write("DATA.TXT", [line.replace(";", separator) for line in lines]))
    assert outcome.measured == truth(range(30))
    assert "corrected from network time" in outcome.said
    assert "(line 1)" in outcome.said


def test_a_damaged_serial_number_costs_one_line(write, replay):
    text = "\n".join(card(range(9), synced=(0,))).encode()
    lines = text.split(b"\n")
    lines[7], lines[8] = lines[7].replace(b"SD01", b"S\xff01"), lines[8].replace(b"SD01", b"SD0!")
    assert replay(write("DATA.TXT", b"\n".join(lines))).measured == truth(range(7))


def test_nineteen_fields(write, replay):
    lines = [";".join(line.split(";")[:19]) for line in card(range(9), synced=(4,))]
    assert replay(write("DATA.TXT", lines)).measured == truth(range(9))


def test_shuffled_and_split_over_files(write, replay):
    lines = card(range(60), synced=(50,))
    assert replay(write("b.txt", lines[:40]), write("a.txt", lines[40:])).measured == truth(range(60))
    random.Random(1).shuffle(lines)
    assert replay(write("DATA.TXT", lines)).measured == truth(range(60))


@pytest.mark.parametrize("direction", [1, -1])
def test_each_reset_gets_its_own_correction(write, replay, direction):
    lines = card(range(20), synced=(15,)) + card(range(50, 80), synced=(53,))
    assert replay(write("DATA.TXT", lines[::direction])).measured == truth([*range(20), *range(50, 80)])


def test_one_wrong_answer_from_the_network_moves_nothing(write, replay):
    lines = card(range(30), synced=range(0, 30, 5))
    lines[10] = lines[10].replace("2024", "2080")
    lines[0] = lines[0].replace("2024", "1980")
    assert replay(write("DATA.TXT", lines)).measured == truth(range(30))


def test_an_offline_unit_needs_its_start(write, replay):
    path = write("DATA.TXT", card(range(10)))
    refused = replay(path)
    assert refused.code == 2
    assert '--start "' in refused.said and '=TIME"' in refused.said
    assert replay(path, "--start", "2024-07-20T10:00").measured == truth(range(10))
    assert replay(path, "--start", "2024-07-20 22:00", "--timezone", "NZ").measured == truth(range(10))
    assert replay(path, "--start", "2024-07-20T12:00+02:00", "--timezone", "NZ").measured == truth(range(10))
    assert "year first" in replay(path, "--start", "01/02/2024").said


def test_each_unit_has_its_own_start_and_network_time_wins(write, replay):
    write("cards/1/DATA.TXT", card(range(9), clock=datetime(2018, 1, 1), unit="one"))
    write("cards/2/DATA.TXT", card(range(5, 9), unit="two"))
    folder = write("cards/DATA.TXT", card(range(2, 9), synced=(3,))).parent
    outcome = replay(folder, "--start", "2024-07-20T10:00", "--start", "two=2024-07-20T10:05")
    assert outcome.measured == truth(range(9), "one") | truth(range(5, 9), "two") | truth(range(2, 9))
    assert "names 'three'" in replay(folder, "--start", "2024-07-20", "--start", "three=2024-07-20").said


def test_after_a_reset_an_offline_unit_has_no_known_time(write, replay):
    outcome = replay(write("DATA.TXT", card(range(10)) + card(range(40, 45))), "--start", "2024-07-20T10:00")
    assert outcome.measured == truth(range(10))
    assert "5 lines skipped, the clock was reset" in outcome.said


def test_a_card_copied_twice_is_no_reset(write, replay):
    files = write("june.txt", card(range(10))), write("later.txt", card(range(30)))
    assert replay(*files, "--start", "2024-07-20T10:00").measured == truth(range(30))


def test_a_capture(tmp_path, replay):
    with (tmp_path / "port.capture").open("w") as file:
        writer = CaptureWriter(file, "roof")
        for minute in range(3):
            frame = encode([1, 129, 3, 4, minute, 6])
            writer.write(TRUE.timestamp() + 60 * minute - 0.01, b"\x00" + frame[:9])
            writer.write(TRUE.timestamp() + 60 * minute, frame[9:])
        file.write("17214 4")
    outcome = replay(tmp_path / "port.capture")
    assert outcome.measured == truth(range(3), "roof")
    assert "damaged (line 8)" in outcome.said


def test_a_capture_from_a_later_release(write, replay):
    assert "newer release" in replay(write("port.capture", "odin-capture 99 {}\n")).said
