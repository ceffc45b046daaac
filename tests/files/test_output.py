import csv
import gzip
import json
import os
import stat
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import UserError
from agent.output import tables
from agent.output.cells import BLOCK, Labels, csv_text
from agent.store.query import Sheet


def sheet(names, times, results, values=None):
    results = np.array(results)
    return Sheet(names, np.array(times), results, values or {}, results[..., -1], np.array(times))


def write_results(path, chunks, inputs=(), headings=tables.RESULTS):
    with tables.table_file(path, headings, inputs) as table:
        for columns in chunks:
            table.write(columns)
    return table.rows


MEASURED, INFERRED = [121, 1, 1, -1, -1, 0, 0], [5, 0, 2, 0, 100_000, 7_000_001, 2]
NONE, NO_ROW = [-1, -1, 0, -1, -1, -1, 0], [-1] * 7
ROWS = tables.result_columns(
    sheet(("a", "Ōtaki 2"), [0, 1_700_000_000], [[MEASURED, INFERRED], [NONE, NO_ROW]])
)
TEXT = """time,sensor,pm25,level,source,low,high,model,flag
1970-01-01T00:00:00Z,a,12.1,1,measured,,,0,
1970-01-01T00:00:00Z,Ōtaki 2,0.5,0,inferred,0.0,10000.0,7000001,corrupt
2023-11-14T22:13:20Z,a,,,none,,,,
"""


def test_csv(tmp_path):
    assert write_results(tmp_path / "out.csv", [ROWS]) == 3
    assert (tmp_path / "out.csv").read_text() == TEXT


def test_gzip(tmp_path):
    write_results(tmp_path / "OUT.CSV.GZ", [ROWS])
    assert gzip.decompress((tmp_path / "OUT.CSV.GZ").read_bytes()).decode() == TEXT


def test_json_lines_with_another_label(tmp_path):
    rows = {**ROWS, "gateway": Labels(np.zeros(3, int), ['="g"'])}
    write_results(tmp_path / "out.jsonl", [rows], headings=("time", "gateway", *tables.RESULTS[1:]))
    records = [list(json.loads(line).values()) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert records[1][1:] == ['="g"', "Ōtaki 2", 0.5, 0, "inferred", 0, 10000, 7000001, "corrupt"]
    assert records[2][3:] == [None, None, "none", None, None, None, None]


def test_a_chunk_of_several_blocks(tmp_path):
    count = 2 * BLOCK + 5
    results = [[[pm25, *MEASURED[1:]]] for pm25 in range(count)]
    write_results(tmp_path / "out.csv", [tables.result_columns(sheet(("a",), range(count), results))])
    with (tmp_path / "out.csv").open() as file:
        assert [float(row["pm25"]) for row in csv.DictReader(file)] == [n / 10 for n in range(count)]


def test_readings_may_be_below_zero(tmp_path):
    frost = sheet(("a", "b"), [0], [[MEASURED, NONE]], {"temperature": np.array([[-1, 50]])})
    write_results(tmp_path / "out.csv", [tables.reading_columns(frost)], headings=tables.READINGS)
    assert (tmp_path / "out.csv").read_text().split()[1:] == ["1970-01-01T00:00:00Z,a,,12.1,,,,,,,,,-0.1,"]


@given(st.text(st.characters(exclude_characters="\0"), min_size=1))
def test_a_name_stays_one_cell_and_is_never_a_formula(name):
    [[before, cell, after]] = csv.reader([f"a,{csv_text(name)},b"])
    assert (before, after) == ("a", "b")
    assert cell in (name, "'" + name)
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))


@pytest.mark.parametrize("name", ["ODIN-0053 (89665)", "00:00:5e:00:53:01", "22549", "St Mary's"])
def test_ordinary_names_are_unchanged(name):
    assert csv_text(name) == name


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    def chunks():
        yield ROWS
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_results(tmp_path / "out.csv", chunks())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_not_overwritten_under_another_name(write, tmp_path, link):
    source = write("in.csv", "readings")
    link(tmp_path / "out.csv", source)
    with pytest.raises(UserError, match="is an input"):
        write_results(tmp_path / "out.csv", [ROWS], [source])
    assert source.read_text() == "readings"


def test_a_loop_of_links_is_an_error_of_the_system(tmp_path):
    (tmp_path / "out.csv").symlink_to("out.csv")
    with pytest.raises(OSError, match="symbolic links"):
        write_results(tmp_path / "out.csv", [ROWS])


def test_a_private_file_stays_private(write):
    path = write("out.csv", "old")
    path.chmod(0o600)
    write_results(path, [ROWS])
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_results(tmp_path / "pipe", [ROWS])
        assert reader.read().decode() == TEXT


@pytest.mark.parametrize(
    ("name", "cause"), [("no/out.csv", "does not exist"), (".", "folder"), ("a.xlsx", "xlsx")]
)
def test_places_that_cannot_be_written(tmp_path, name, cause):
    with pytest.raises(UserError, match=cause):
        write_results(tmp_path / name, [ROWS])
