import io
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.capture import CaptureError, CaptureWriter, read_capture
from firmware_bridge.decoder import Decoder
from firmware_bridge.emulator import MODELS, message
from firmware_bridge.odin import DustError, LineError, LineParser, check_columns

SD = "20;5;7;9;4;6;8;0;29655;24;69;24.64;44.10;90549;ODINSD0075;2018/11/16;13:14:59"
WHEN = datetime(2018, 11, 16, 13, 14, 59, tzinfo=UTC).timestamp()
OLD = "2018/11/16\t13:14:59\t20\t5\t7\t9\t4\t6\t8\t0\t0\t81\t24.64\t44.10"


def decode(text, **options):
    return Decoder(**options).feed(text.encode() + b"\n")


@pytest.mark.parametrize(
    "text",
    [
        SD,
        SD + ";",
        SD.replace(";", "\t"),
        SD.replace(".", ","),
        "\xff\xfe\0" + SD + "\r",
        "ODIN starting\rSD card ok\r" + SD,
        OLD,
        "Day\tTime\tRH\tTemperature\tPM10\tPM2.5\tPM1\n2018/11/16\t13:14:59\t44.1\t24.64\t9\t7\t5",
        "timestamp, pm2_5 (ug/m3), PM1.0, pm10, temp, RH (%)\n2018-11-16T13:14:59Z, 7, 5, 9, 24.64, 44.1",
        '{"PM1":5,"PM2.5":7,"PM10":9,"Temperature":24.64,"RH":44.1,"recordtime":"2018/11/16;13:14:59"}',
    ],
)
def test_layouts_give_the_same_reading(text):
    (reading,) = decode(text)
    assert (reading.pm25, reading.time) == (7, WHEN)
    assert reading.values.items() >= {"pm1": 5, "pm10": 9, "temperature": 24.64, "humidity": 44.1}.items()


@pytest.mark.parametrize("tail", ["", ";", ";2000/01/01;00:00:15"])
def test_lines_with_network_time(tail):
    line = SD.replace("2018/11/16;13:14:59", "2000/01/01;00:00:10;2018/11/16;13:14:59") + tail
    (reading,) = decode(line)
    assert (reading.sensor, reading.pm25, reading.time) == ("ODINSD0075", 7, 946684810)


def test_field_files_agree(field):
    results = [[r.pm25 for r in Decoder().feed(path.read_bytes())] for path in field.glob("raw/made-odin-*")]
    assert len(results) == 4 and len(results[0]) == 120
    assert all(result == results[0] for result in results)


@pytest.mark.parametrize("value", ["-999", "NA", "NaN", "", "inf"])
def test_missing_values(value):
    assert decode(SD.replace(";7;", f";{value};"))[0].pm25 is None


def test_a_broken_clock_or_thermometer_keeps_the_reading():
    (reading,) = decode(SD.replace("2018/11/16", "2165/165/165").replace("24.64", "ovf"))
    assert (reading.pm25, reading.time, "temperature" in reading.values) == (7, None, False)


@pytest.mark.parametrize("line", [SD, SD + ";2018/11/16;13:14:59;2018/11/16;13:14:59", OLD])
def test_a_cut_line_never_gives_a_wrong_value(line):
    for cut in range(len(line)):
        for text in (line[cut:], line[:cut], line[:cut] + line):
            assert {reading.pm25 for reading in decode(text)} <= {7}


def test_mapping_by_position_distrusts_the_first_line():
    readings = decode("2,3,99\nshed,1,12.5\nshed,1", columns={"id": 1, "pm25": 3})
    assert [(reading.sensor, reading.pm25) for reading in readings] == [("shed", 12.5)]


@pytest.mark.parametrize("text", ["PM2.5;Fine\n1;2", '{"PM2.5": 1, "fine": 2}'])
def test_mapping_by_name_wins_over_the_usual_name(text):
    assert [reading.pm25 for reading in decode(text, columns={"pm25": "Fine"})] == [2]


def test_mapping_by_name_applies_to_the_known_layouts():
    assert [reading.pm25 for reading in decode(f"{SD}\n{OLD}", columns={"pm25": "PM2.5x"})] == [6, 6]


@pytest.mark.parametrize(
    "columns", [{"pm4": 1}, {"pm25": 0}, {"pm25": True}, {"pm25": ""}, {"pm10": 2}, {"pm25": 1, "id": "a"}]
)
def test_bad_mappings(columns):
    with pytest.raises(ValueError, match=r"pm25|column"):
        check_columns(columns)


@pytest.mark.parametrize("line", ["Date\tTime\tDust\tHumidity\tTemperature\tBattery", '{"Dust": 512}'])
def test_2014_odin_is_refused(line):
    with pytest.raises(DustError, match="voltage"):
        LineParser().parse(line)


def test_a_banner_is_neither_header_nor_refusal():
    decoder = Decoder()
    assert len(decoder.feed(f"Dust\nPM2.5\n{OLD}\n".encode())) == 1
    assert not decoder.lines.refusal


@pytest.mark.parametrize("line", ["{" + '"a":{' * 2000, '{"PM2.5": [1]}', SD.replace("ODIN", "\x1b[2J")])
def test_bad_lines(line):
    with pytest.raises(LineError):
        LineParser().parse(line)


@given(st.binary(), st.sampled_from(MODELS), st.integers(0, 9999), st.integers(1, 50))
def test_protocol_is_detected_after_any_junk(junk, model, pm25, size):
    data, decoder = junk + b"\n" + message(model, pm25) * 2, Decoder()
    found = [r.pm25 for at in range(0, len(data), size) for r in decoder.feed(data[at : at + size])]
    assert found == [pm25, pm25]
    assert decoder.protocol == ("odin" if "odin" in model else "plantower")


def test_capture_round_trip_with_damage_and_a_reopening():
    file, skipped, frame = io.StringIO(), [], message("pms5003", 12)
    writer = CaptureWriter(file, "shed")
    writer.write(10, frame[:9])
    writer.write(10.5, frame[9:])
    writer.write(20, b"")
    writer.write(21, message("odin-sd", 30))
    file.write("nan 00\n22.000 424")
    found = read_capture(file.getvalue().splitlines(), skipped.append)
    assert [(time, r.sensor, r.pm25) for time, r in found] == [(10.5, "shed", 12), (21, "ODINSD0001", 30)]
    assert skipped == [6, 7]


def test_format_1_capture_still_opens():
    lines = [
        'odin-capture 1 {"sensor": "a", "protocol": "auto", "columns": {}}',
        "1800000000.250 424d0014005a00810090003c005500600000000000510350",
    ]
    assert [(time, r.pm25) for time, r in read_capture(lines, print)] == [(1800000000.25, 85)]


@pytest.mark.parametrize(
    ("header", "cause"),
    [("odin-capture 2 {}", "newer"), ("odin-capture 1 []", "damaged"), ("time,pm25", "not a capture")],
)
def test_unreadable_captures(header, cause):
    with pytest.raises(CaptureError, match=cause):
        list(read_capture([header], print))
