import csv
import doctest

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge import frames, odin, town
from firmware_bridge.decoder import Decoder
from firmware_bridge.plantower import encode

LENGTHS = (20, 28, 36)


def frame(pm25, length=28):
    return encode([1, pm25, 3, 1, pm25, 3], length)


@pytest.mark.parametrize("module", [frames, odin, town])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


@pytest.mark.parametrize("size", [1, 2, 7, 31, 32, 33, 1000])
def test_junk_byte_first_and_any_chunk_size(bench, size):
    wire, port = bench.pair()
    data = b"\x42" + b"".join(frame(value, LENGTHS[value % 3]) for value in range(9))
    values = [
        value for at in range(0, len(data), size) for value in bench.send(wire, port, data[at : at + size])
    ]
    assert values == list(range(9))
    assert port.damaged == 0


def test_checksum_ending_in_42(bench):
    tricky = next(data for pm in range(256) if (data := encode([0, 0, 0, 0, pm]))[-1] == 0x42)
    assert b"\x42\x42\x4d" in tricky * 2
    wire, port = bench.pair()
    assert bench.send(wire, port, tricky * 3) == [tricky[13]] * 3
    assert port.damaged == 0


def test_every_flipped_bit_is_counted_and_costs_one_frame(bench):
    wire, port = bench.pair()
    bench.send(wire, port, frame(1))
    for bit in range(32 * 8):
        flipped = (int.from_bytes(frame(2)) ^ 1 << bit).to_bytes(32)
        assert bench.send(wire, port, flipped + frame(3)) == [3]
        assert port.damaged == bit + 1


@pytest.mark.parametrize("cut_length", LENGTHS)
@pytest.mark.parametrize("next_length", LENGTHS)
def test_frame_after_a_cut_one_is_read_at_once(bench, cut_length, next_length):
    wire, port = bench.pair()
    bench.send(wire, port, frame(1))
    for kept in range(1, cut_length + 4):
        assert bench.send(wire, port, frame(2, cut_length)[:kept] + frame(3, next_length)) == [3]
        assert port.damaged == kept


def test_command_reply_is_no_error(bench):
    wire, port = bench.pair()
    assert bench.send(wire, port, (bytes.fromhex("424D0004E4000177") + frame(5)) * 2) == [5, 5]
    assert port.damaged == 0


def test_atmospheric_value_is_pm25_and_cf1_is_kept(bench):
    assert bench.send(*bench.pair(), encode([90, 129, 144, 60, 85, 96])) == [85]
    assert bench.readings[0].values == {
        "pm1": 60,
        "pm10": 96,
        "pm1_cf1": 90,
        "pm25_cf1": 129,
        "pm10_cf1": 144,
    }


def test_zero_is_a_reading(bench):
    assert bench.send(*bench.pair(), encode([])) == [0]
    assert bench.readings[0].flag == ""


def test_queued_frames_are_drained_in_one_read(bench):
    wire, _port = bench.pair()
    wire.send(frame(1) * 100 + frame(77))
    bench.until(lambda: bench.readings)
    assert [reading.pm25 for reading in bench.readings] == [1] * 100 + [77]


def test_frost_on_a_pms5003st():
    (reading,) = Decoder().feed(encode([0] * 13 + [-35 & 0xFFFF, 912], 36))
    assert (reading.values["temperature"], reading.values["humidity"]) == (-3.5, 91.2)


def test_real_captures(field):
    with (field / "raw/plantower-captures.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 30
    for row in rows:
        data = bytes.fromhex(row["hex"])
        (reading,) = Decoder().feed(data)
        assert reading.pm25 == int.from_bytes(data[12:14])
        assert (21 < reading.values.get("temperature", 0) < 22) == (row["sensor"] == "PMS5003T")


words = st.lists(st.sampled_from([0x424D, 4, 20, 28, 36]) | st.integers(0, 65535), min_size=9, max_size=9)
junk = st.lists(st.sampled_from([b"B", b"BM", b"BM\0\x1c", b"BM\0\x24", b"\n"]) | st.binary(max_size=9)).map(
    b"".join
)


@given(st.lists(st.tuples(junk, words, st.sampled_from(LENGTHS))), st.integers(1, 99))
def test_every_whole_frame_is_found_among_junk(parts, size):
    data = b"".join(before + encode(content, length) for before, content, length in parts)
    decoder = Decoder()
    found = [r.pm25 for at in range(0, len(data), size) for r in decoder.feed(data[at : at + size])]
    assert found == [content[4] for _, content, _ in parts]
