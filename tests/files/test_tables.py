import gzip
import json

import pytest

A, B, C = (f"2024-07-20T10:0{minute}:00Z" for minute in "012")
WIDE = f"time,north,south\n{A},12.1,3\n{B},,4.5\n{C},1234.5,0\n"
MEASURED = {(A, "north"): 12.1, (A, "south"): 3, (B, "south"): 4.5, (C, "north"): 1234.5, (C, "south"): 0}


def long(header, shape):
    return "\n".join(
        [header, *(shape.format(time, sensor, value) for (time, sensor), value in MEASURED.items())]
    )


SAME = {
    "no last line break": WIDE.strip(),
    "byte-order mark and CRLF": "\ufeff" + WIDE.replace("\n", "\r\n"),
    "CR": WIDE.replace("\n", "\r"),
    "gzip": gzip.compress(WIDE.encode()),
    "tabs": WIDE.replace(",", "\t"),
    "spaces": WIDE.replace(",", " , "),
    "decimal commas": WIDE.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "quoted thousands": WIDE.replace("1234.5", '"1,234.5"'),
    "all quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in WIDE.split()),
    "titles": "Smoke survey, winter\nDate:,2024-08-01\n,,\n" + WIDE,
    "units": WIDE.replace("\n", "\n,µg/m³,µg/m³\n", 1),
    "empty rows": WIDE.replace("\n", "\n\n,,\n"),
    "trailing separators": WIDE.replace("\n", ",\n"),
    "row numbers": "\n".join(f"{n or ''},{line}" for n, line in enumerate(WIDE.split())),
    "unnamed time": WIDE.removeprefix("time"),
    "date and clock": WIDE.replace("time", "Date,Time").replace("T1", ",1").replace("Z", ""),
    "weather": WIDE.replace("\n", ",21.5\n").replace("21.5", "Temp (C)", 1),
    "remarks": WIDE.replace("\n", ',"seen, by\nAnn"\n').replace('"seen, by\nAnn"', "Visit", 1),
    "card padding": WIDE.replace("\n", "\x1a\x1a\n") + "\0" * 500,
    "joined files": f"time,north,south\n{A},12.1,3\n{B},,4.5\nsouth,time,north\n0,{C},1234.5\n",
    **{
        f"missing as {word}": WIDE.replace(",,", f",{word},")
        for word in ("-999", "-999.0", "NA", "NaN", "null")
    },
    "a sensor joins": f"time,north\n{A},12.1\ntime,south,north\n{A},3,\n{B},4.5,\n{C},0,1234.5\ntime,z\n",
    "long": long("time,sensor,pm25", "{},{},{}"),
    "long, other headings": long("PM2.5 (µg/m³);PM10;Station Name;Timestamp", "{2};99;{1};{0}"),
    "long, unknown headings": long("Wann;Wo;Wert", "{};{};{}"),
    "long, several quantities": long("time,site,parameter,value", "{0},{1},pm25,{2}\n{0},{1},no2,77"),
    "JSON Lines": long("", '{{"time": "{}", "sensor": "{}", "pm25": {}, "more": [1]}}'),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_of_a_table_gives_the_same_file(write, replay, form):
    clean = replay(write("clean.csv", WIDE))
    assert clean.measured == MEASURED
    assert replay(write("in.csv", SAME[form])).text == clean.text


def test_columns_named_by_the_user(write, replay):
    path = write("in.csv", long("t,unit,raw,corrected", "{},{},77,{}"))
    assert replay(path, "--sensor-column", "Unit", "--value-column", "corrected").measured == MEASURED
    assert "no column 'fixed' among t, unit" in replay(path, "--value-column", "fixed").said


def test_columns_by_position_without_a_header(write, replay):
    path = write("in.txt", long("", "77;{2};{1};{0}"))
    assert replay(path, "--time-column", 4, "--sensor-column", 3, "--value-column", 2).measured == MEASURED


def test_year_month_day_hour(write, replay):
    path = write("in.csv", "No,year,month,day,hour,PM2.5,TEMP,station\n1,2013,3,1,0,4,-0.7,Dongsi\n")
    assert replay(path, "--timezone", "UTC+8").measured == {("2013-02-28T16:00:00Z", "Dongsi"): 4}


@pytest.mark.parametrize(("name", "sensor"), [("Shed.v2.csv", "Shed.v2"), ("card 7/DATA.TXT", "card 7")])
def test_a_lone_sensor_takes_the_name_of_its_file(write, replay, name, sensor):
    path = write(name, f"id,time,PM2.5,PM10\n1,{A},5,9\n2,{B},6,9\n")
    assert replay(path).measured == {(A, sensor): 5, (B, sensor): 6}
    assert replay(path, "--sensor", "roof").measured == {(A, "roof"): 5, (B, "roof"): 6}


def test_sensors_with_weather_in_their_names(write, replay):
    assert len(replay(write("in.csv", f"time,Wind Hill,Temple,station,101\n{A},1,2,3.5,4\n")).measured) == 4


def test_skipped_lines_are_counted_with_their_numbers(write, replay):
    junk = ['"stray quote', *["junk,1,2"] * 6, f"{B},1,2,3", f"{C},ERR,0"]
    outcome = replay(write("in.csv", WIDE + "\n".join(junk) + "\n"))
    assert outcome.measured == MEASURED
    assert "7 lines skipped, no readable time (lines 5, 6, 7, 8, 9, ...)" in outcome.said
    assert "1 line skipped, more fields than the header (line 12)" in outcome.said
    assert "a reading is not a number (line 13)" in outcome.said


def test_readings_above_the_header_are_not_taken_for_a_title(write, replay):
    assert (
        "1 line skipped, above the header (line 2)" in replay(write("in.csv", f"Title\n{A},9,9\n{WIDE}")).said
    )


def test_a_last_line_cut_by_a_power_failure_is_not_believed(write, replay):
    outcome = replay(write("in.csv", WIDE + "2024-07-20T10:03:00Z,12"))
    assert outcome.measured == MEASURED
    assert "(line 5)" in outcome.said


def test_an_endless_line_is_one_skipped_line(write, replay):
    outcome = replay(write("in.csv", WIDE.replace(B, "x" * 2_000_000 + "\n" + B)))
    assert outcome.measured == MEASURED
    assert "(line 3)" in outcome.said


@pytest.mark.parametrize(("other", "value"), [("5,5", 1.2), ("5.5", 1234)])
def test_the_other_cells_say_what_a_comma_means(write, replay, other, value):
    assert replay(write("in.csv", f"time;a\n{A};1,234\n{B};{other}\n")).measured[A, "a"] == value


def test_another_column_says_what_a_point_means(write, replay):
    assert replay(write("in.csv", f"time;PM2.5;RH\n{A};1.234;44,1\n{B};7;44,2\n")).measured[A, "in"] == 1234


def test_names_that_differ_only_in_case_are_pointed_out(write, replay):
    outcome = replay(write("in.csv", f"time,sensor,pm25\n{A},Roof 1,1\n{B},Roof\xa01,2\n{C},ROOF 1,3\n"))
    assert "of 2 sensors" in outcome.said
    assert "'ROOF 1' and 'Roof 1'" in outcome.said


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("time,a\n", "no rows below the header"),
        (f"time,a\n{A},NA\n", "no PM2.5 readings"),
        ("time,a\nyesterday,1\n", "'yesterday' under 'time' is not a date"),
        (f"time,a,a\n{A},1,2\n", "two columns are headed 'a'"),
        (f"time;a\n{A};1,234\n", "line 2: '1,234' may have a decimal comma"),
        (f"time,sensor,raw,fixed\n{A},a,1,2\n", "--value-column"),
        (f"time,PM2.5 (mg/m3)\n{A},0.01\n", "mg/m³"),
        (f"time,temperature,humidity\n{A},1,2\n", "no column holds PM2.5"),
        ("Date\tTime\tDust\tRH\n2014/07/20\t10:00:00\t412\t50\n", "analogue voltage"),
        (f"time,Café\n{A},1\n".encode("cp1252"), "not UTF-8"),
        (json.dumps({"time": A, "sensor": "\udcff", "pm25": 1}), "not UTF-8"),
        (b"PK\x03\x04" + bytes(range(256)), "save it as CSV"),
        (json.dumps([{"time": A, "pm25": 1}]), "JSON Lines"),
        (gzip.compress(WIDE.encode())[:-12], "damaged or cut short"),
        ("time,sensor,pm25\n" + "".join(f"{A},s{n},1\n" for n in range(1001)), "more than 1000 sensors"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_the_file_and_the_cause(write, replay, content, cause):
    outcome = replay(write("in.csv", content))
    assert outcome.code == 2
    assert "in.csv" in outcome.said
    assert cause in outcome.said


def test_empty_files_among_the_named_ones_are_passed_over(write, replay):
    outcome = replay(write("1.csv", ""), write("2.csv", WIDE), write("3.csv", "time,north\n"))
    assert outcome.measured == MEASURED
    assert outcome.said.count("Passed over") == 2


def test_estimates_read_back_do_not_become_measurements(write, replay):
    first = replay(write("in.csv", WIDE))
    assert "inferred" in first.text
    assert replay(write("results.csv", first.text)).measured == MEASURED


def test_names_cannot_steer_the_terminal(write, replay):
    outcome = replay(write("in.csv", f"time,a,\x1b[2J\n{A},1,text\n"))
    assert "\\x1b[2J" in outcome.said
    assert "\x1b" not in outcome.said


def test_readings_under_no_heading_are_not_dropped_in_silence(write, replay):
    said = replay(write("a.csv", ["time,a,,b,", "2024-06-13 09:00,1,2,3,", "2024-06-13 10:00,1,2,3,"])).said
    assert "Columns not taken for sensors: number 3 (no heading)." in said


@pytest.mark.parametrize("heading", ["variable", "Type", "parameter"])
@pytest.mark.parametrize(("column", "cell"), [("site,", "roof,"), ("", "")])
def test_other_quantities_in_a_long_table_are_left_out(write, replay, heading, column, cell):
    said = (("PM10", 50), ("PM2.5", 5), ("Temperature", 20))
    rows = [f"2024-06-13 {hour}:00,{cell}{name},{value}" for hour in (10, 11) for name, value in said]
    outcome = replay(write("roof.csv", [f"time,{column}{heading},value", *rows]))
    assert outcome.measured == {(f"2024-06-13T{hour}:00:00Z", "roof"): 5 for hour in (10, 11)}


def test_a_main_pollutant_column_drops_no_rows(write, replay):
    rows = ["time,pm25,pollutant", "2024-06-13 10:00,5,O3", "2024-06-13 11:00,6,PM2.5"]
    assert list(replay(write("a.csv", rows)).measured.values()) == [5, 6]


def test_year_month_day_and_a_clock(write, replay):
    path = write("a.csv", ["Year,Month,Day,Time,a", "2024,6,13,09:00,5", "2024,6,13,09:30,6"])
    assert replay(path).measured == {("2024-06-13T09:00:00Z", "a"): 5, ("2024-06-13T09:30:00Z", "a"): 6}


def test_columns_beside_a_lone_pm25_are_listed(write, replay):
    path = write("a.csv", ["time,PM2.5,Shed,RH", "2024-06-13 09:00,5,6,70"])
    assert "Columns not taken for sensors: Shed." in replay(path).said


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["time,site,sensor,pm25", "2024-06-13 09:00,X,A,5", "2024-06-13 09:00,Y,A,50"], "both 'X' and 'Y'"),
        (["time,sensor,pm1,pm10", "2024-06-13 09:00,A,1,5"], "no one column is plainly PM2.5"),
        (["time,PM1,PM4,PM10", "2024-06-13 09:00,1,2,3"], "no column holds PM2.5"),
        (["Date,Time,a", "45456,09:00,5", "45456,10:00,6"], "format the column as dates"),
        (["Date,00:00,01:00", "2024-06-13,5,6"], "run across the table"),
        (["Date,Time,AM/PM,a", "2024-06-13,9:00,AM,5", "2024-06-13,9:00,PM,6"], "AM and PM"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(write, replay, lines, cause):
    outcome = replay(write("a.csv", lines))
    assert outcome.code == 2 and cause in outcome.said
