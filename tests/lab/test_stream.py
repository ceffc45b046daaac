import gzip
import subprocess
import sys

import numpy as np
import pytest
from river.drift import binary

from odin_lab.detectors import RIVER_DETECTORS, RiverDetector
from odin_lab.streams import Setup, built_in, score
from odin_lab.streams.files import read_stream
from odin_lab.streams.scoring import timed

CLEAN = "size,colour,season,label\n1.5,red,dry,yes\n,blue,dry,no\n2.25,red,wet,no\n40,,wet,yes\n"
METHODS = [
    "airstream",
    "paper",
    "hoeffding-tree",
    "river-tree",
    "river-adaptive-tree",
    "river-forest",
    "dynse",
]


@pytest.mark.parametrize("name", ["rbf-abrupt", "tree-abrupt", "rbf-gradual", "tree-gradual"])
def test_built_in_streams_are_seeded_and_take_three_concepts_in_turn(name):
    stream = built_in(name, 5)
    assert stream.values.shape == (50_000, 7)
    assert stream.context[np.flatnonzero(np.diff(stream.context, prepend=-1))].tolist() == [0, 1, 2] * 3
    assert np.array_equal(stream.values, built_in(name, 5).values)
    assert not np.array_equal(stream.labels, built_in(name, 6).labels)


def test_a_gradual_change_mixes_the_concepts():
    abrupt, gradual = (score(built_in(name, 1), "airstream") for name in ("tree-abrupt", "tree-gradual"))
    assert gradual["accuracy"] < abrupt["accuracy"] - 0.03


def test_airstream_recognises_concepts_that_a_bare_tree_mixes_up(lab):
    found = lab.json("stream", "rbf-abrupt", "--method", "airstream,hoeffding-tree")["methods"]
    assert found["airstream"]["c_f1"] > 0.7 > found["hoeffding-tree"]["c_f1"]
    assert found["airstream"]["kappa_150"] > found["hoeffding-tree"]["kappa_150"]


@pytest.mark.parametrize("method", [*METHODS, "no-change", "batch-forest"])
def test_no_method_sees_a_label_before_predicting_it(method):
    stream = built_in("tree-abrupt", 2, 700)
    flipped = stream._replace(labels=np.where(np.arange(700) >= 599, 1 - stream.labels, stream.labels))
    first, second = (timed(each, method, Setup())[0].predictions[:600] for each in (stream, flipped))
    assert np.array_equal(first, second)
    assert len(set(first[-200:])) == 2


def test_hidden_labels_are_scored_but_not_learned(lab):
    none, some = (lab.json("stream", "rbf-abrupt", "--rows", 9000, "--labelled", s) for s in ("0", "50%"))
    assert none["scored"] == some["scored"] == 7200
    assert none["kappa"] == 0 < some["kappa"]


def test_a_file_needs_no_preparation_and_its_context_is_no_feature(lab, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "stream.csv"
    rows = [
        f"{huge * 1e18},{tiny * 1e-9},{colour},{row // 1500 % 2},{(huge > 0.5) == (row // 1500 % 2)}"
        for row, (huge, tiny, colour) in enumerate(
            zip(*rng.random((2, 6000)), rng.choice(list("rgb"), 6000), strict=True)
        )
    ]
    path.write_text("\n".join(["huge,tiny,colour,Concept,label", *rows]))
    found = lab.json("stream", path, "--method", "airstream", "--context", "concept")
    assert read_stream(path, "concept").features == ["huge", "tiny", "colour"]
    assert found["scored"] == 6000
    assert found["accuracy"] > 0.85
    assert found["c_f1"] > 0.7
    assert lab.json("stream", path)["c_f1"] is None


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        "\ufeffMy stream,,,\nExported,2024,,\n\n" + CLEAN.replace("no\n", "no\n,,,\n\n"),
        CLEAN.replace("\n", ",\n").replace("red", '"red"').replace("\n,blue", "\nNA, blue"),
        CLEAN.replace("2.25,red", "2.25,RED ").replace("40,,wet,yes", "40,,Wet,Yes"),
        CLEAN.replace("2.25", "size,colour,season,label\n2.25"),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (path := tmp_path / "stream.csv.gz").write_bytes(gzip.compress(text.encode()))
    stream = read_stream(path, "season")
    np.testing.assert_array_equal(stream.values, [[1.5, 0], [np.nan, 1], [2.25, 0], [40, np.nan]])
    assert (stream.categorical, stream.classes) == ((1,), ["yes", "no"])
    assert (stream.labels.tolist(), stream.context.tolist()) == ([0, 1, 1, 0], [0, 0, 1, 1])


@pytest.mark.parametrize("times", [("10", "70"), ("1970-01-01 00:00:10", "1970-01-01T00:01:10Z")])
def test_the_time_is_no_feature(tmp_path, times):
    (path := tmp_path / "stream.csv").write_text("when,a,label\n{},1,x\n{},2,y\n".format(*times))
    stream = read_stream(path, time="when")
    assert (stream.features, stream.times.tolist()) == (["a"], [10, 70])


def test_a_row_of_units_and_a_stray_word_make_no_categories(tmp_path, capsys):
    (path := tmp_path / "stream.csv").write_text("a,b,label\nm,kg,\n" + "1,2,x\n" * 30 + "#DIV/0!,3,y\n")
    stream = read_stream(path)
    assert (stream.categorical, len(stream.labels)) == ((), 31)
    assert "'#DIV/0!' on line 33" in capsys.readouterr().err


def test_a_file_without_a_header_loses_no_row(tmp_path):
    (path := tmp_path / "stream.csv").write_text("0.5,,1\n0.25,7,1.0\n3,8,0\n")
    assert read_stream(path).labels.tolist() == [0, 0, 1]


@pytest.mark.parametrize("rows", ["1.5,red,dry,yes\n2,blue,wet,no\n3,red,dry,yes\n", "a,x\na,y\nb,x\n"])
def test_a_first_row_of_categories_is_no_header(tmp_path, rows):
    (path := tmp_path / "stream.csv").write_text(rows * 10)
    assert len(read_stream(path).labels) == 30


def test_a_row_that_counts_up_is_no_repeat_of_a_header(tmp_path):
    (path := tmp_path / "stream.csv").write_text("3,1,1\n1,2,3\n" * 5)
    assert len(read_stream(path).labels) == 10


@pytest.mark.parametrize("header", ["0,1,target", "400,410,class"])
def test_features_may_be_headed_by_numbers(tmp_path, header):
    (path := tmp_path / "stream.csv").write_text(f"{header}\n" + "0.5,2,x\n0.7,3,y\n" * 15)
    stream = read_stream(path)
    assert (stream.features, stream.classes) == (header.split(",")[:2], ["x", "y"])


@pytest.mark.parametrize("gap", ["n/a", "#N/A", "NULL", "nan"])
def test_a_missing_label_is_no_class(tmp_path, gap):
    (path := tmp_path / "stream.csv").write_text(f"a,b,label\n1,none,+\n2,{gap},{gap}\n3,some,-\n")
    stream = read_stream(path)
    assert (stream.classes, stream.labels.tolist()) == (["+", "-"], [0, -1, 1])
    np.testing.assert_array_equal(stream.values[:, 1], [0, np.nan, 1])


def test_decimal_commas_change_no_number(tmp_path):
    (path := tmp_path / "stream.csv").write_text("a;label\n1,5E+18;x\n2,5E+18;y\n-999;x\n-0,5;y\n")
    assert read_stream(path).values[:, 0].tolist() == [1.5e18, 2.5e18, -999, -0.5]


def test_amounts_with_one_unit_are_numbers_not_categories(tmp_path):
    rows = "".join(f"${n % 4 / 4},{n} m/s,{n % 3}G,{n}{'ab'[n % 2]},{n % 2}\n" for n in [*range(40)] * 2)
    (path := tmp_path / "stream.csv").write_text(f"price,wind,network,flat,label\n{rows}n/a,,1G,1b,1\n")
    stream = read_stream(path)
    assert stream.categorical == (2, 3)
    np.testing.assert_array_equal(stream.values[-2:, :2], [[0.75, 39], [np.nan, np.nan]])


def test_a_column_of_ids_is_left_out(tmp_path, capsys):
    rows = "".join(f"case-{row},{row % 7},{row % 2}\n" for row in range(60))
    (path := tmp_path / "stream.csv").write_text(f"id,a,label\n{rows}")
    stream = read_stream(path)
    assert (stream.features, stream.categorical) == (["a"], ())
    assert "'id' is left out" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", [], "found no table"),
        ("a,label\n", [], "no rows"),
        (CLEAN, ["--context", "wind"], "no column 'wind'"),
        ("a,label\n1,x\n", ["--context", "a"], "needs a feature"),
        ("a,b\n" + "".join(f"1,{row}\n" for row in range(300)), [], "the label, 'b', must have"),
        ('a,label\n"1,234",x\n', [], "decimal comma"),
        (CLEAN, ["--method", "river-tree", "--detector", "ddm"], "--detector is for"),
    ],
)
def test_bad_input_names_its_cause(lab, tmp_path, text, options, message):
    (path := tmp_path / "stream.csv").write_text(text)
    assert message in lab.error("stream", path, *options)


def test_a_label_that_is_not_last_is_asked_for_and_then_scored_alike(lab, tmp_path):
    rows = [(f"{row % 7}", "abc"[row % 3], "yes" if row % 7 > 3 else "no") for row in range(300)]
    last, first = tmp_path / "last.csv", tmp_path / "first.csv"
    last.write_text("size,kind,Class\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
    first.write_text("Class,size,kind\n" + "".join(f"{c},{a},{b}\n" for a, b, c in rows))
    assert "may be 'Class' or the last column, 'kind'" in lab.error("stream", first)
    assert lab.json("stream", first, "--label", "class")["kappa"] == lab.json("stream", last)["kappa"] > 0.9
    assert read_stream(first, label="kind").features == ["Class", "size"]


def test_a_built_in_stream_has_no_columns_to_name(lab):
    assert "built in" in lab.error("stream", "rbf-abrupt", "--context", "x0")


def test_methods_may_be_listed_and_repeated_and_replace_the_default(lab):
    found = lab.json("stream", "loan-2", "--rows", 9, "--method", "Paper, no-change", "--method", "paper,fan")
    assert list(found["methods"]) == ["paper", "no-change", "fan"]


def test_the_no_change_accuracy_of_the_electricity_stream(lab, field):
    found = lab.json("stream", field / "streams/elec.csv.gz", "--method", "no-change")
    assert found["accuracy"] == pytest.approx(0.853, abs=5e-4)


@pytest.mark.parametrize("name", RIVER_DETECTORS)
def test_rivers_detectors_get_a_classifiers_errors_unchanged(name):
    errors = (np.random.default_rng(0).random(4000) < np.repeat([0.1, 0.6], 2000)).tolist()
    ours, theirs = RiverDetector(name), getattr(binary, RIVER_DETECTORS[name])()
    signals = [ours.update(255 * error) for error in errors]
    assert signals == [theirs.update(error) or theirs.drift_detected for error in errors]
    assert any(signals[2000:])


def test_the_detector_is_the_one_chosen(lab):
    run = ["stream", "rbf-abrupt", "--rows", 18000, "--method", "airstream-no-repair", "--detector"]
    assert lab.json(*run, "hddm-w")["events"]["drift"] > 0
    assert "drift" not in lab.json(*run, "none")["events"]


def test_only_other_libraries_results_are_cached(lab, tmp_path):
    run = ["stream", "rbf-abrupt", "--rows", 900, "--method", "airstream,dynse", "--cache", tmp_path]
    first = lab.json(*run)["methods"]["dynse"]
    assert lab.json(*run)["methods"]["dynse"] == first  # even the time taken
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:100])
    assert lab.json(*run)["methods"]["dynse"]["kappa"] == first["kappa"]
    lab.json(*run, "--seed", 1)
    assert len(list(tmp_path.iterdir())) == 2


def test_the_synthetic_experiment_is_the_mean_of_single_runs(lab):
    run = [
        "synthetic",
        "--stream",
        "rbf-abrupt",
        "--seed",
        4,
        "--seeds",
        2,
        "--rows",
        9000,
        "--detector",
        "ddm",
    ]
    found = lab.json(*run, "--method", "airstream,no-change")["streams"]["rbf-abrupt"]
    singles = [lab.json("stream", "rbf-abrupt", "--seed", seed, "--rows", 9000)["c_f1"] for seed in (4, 5)]
    assert found["methods"]["airstream"]["c_f1"] == pytest.approx(np.mean(singles), abs=1e-5)
    assert found["methods"]["no-change"]["kappa_150_behind"]["mean"] > 0
    fewer = lab.json(*run, "--method", "airstream,river-tree", "--peer-seeds", "rbf-abrupt=1")["streams"][
        "rbf-abrupt"
    ]
    assert [own["runs"] for own in fewer["methods"].values()] == [2, 1]
    assert "| ddm " in lab.text(*run, "--method", "no-change")


def test_without_the_extra_it_says_what_to_install():
    program = (
        "import sys; sys.modules['scipy'] = None; from odin_lab.cli import main; sys.exit(main(['evaluate']))"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 2
    assert "pip install 'odin-agent[lab]'" in result.stderr
