"""The lock that the other tests rely on, and the calls that are allowed to allocate."""

import json

import numpy as np
import pytest

from agent.core import Classifier, Network
from runtimes import places, streams


@pytest.mark.parametrize(
    ("expression", "caught"),
    [
        ("a * b", False),  # 2**30 - 2**15
        ("-a * (b + 1)", False),
        ("a * (b + 1)", True),
        ("a * (b + 1) >> 8", True),
        ("a / b", True),
        ("(a, b)", True),
    ],
)
def test_the_lock_catches_floats_tuples_and_integers_from_two_to_the_thirty(expression, caught, tmp_path):
    program = f"""
import scenario
try:
    scenario.locked(lambda a, b: {expression}, 1 << 15, (1 << 15) - 1)
except MemoryError:
    print("caught")
"""
    assert places.run("micropython", tmp_path, program) == "caught\n" * caught


def test_the_network_takes_ulab_arrays(tmp_path):
    rows = streams.town(2, 80, 3).clip(-1, 30_000)
    rows[50:60, 2] = -1
    program = f"""
from ulab import numpy as np
from agent.core import Network
rows = np.array({rows.tolist()}, dtype=np.int16)
floats = np.array(rows[:, 1:], dtype=np.float)
floats[50:60, 1] = np.nan
for table in (rows[:, 1:], floats, rows[:, 1:].tolist()):
    print(list(Network("abc").run(table, rows[:, 0])))
"""
    expected = list(Network("abc").run(rows[:, 1:], rows[:, 0]))
    assert [json.loads(line) for line in places.run("micropython", tmp_path, program).splitlines()] == [
        expected
    ] * 3


def test_the_classifier_takes_ulab_arrays_and_its_checkpoint_loads_here(tmp_path):
    random = np.random.default_rng(3)
    rows = random.integers(-512, 512, (600, 3)) / 64  # exact in a float of any width
    labels = (rows[:, 0] > rows[:, 1]).astype(int)
    program = f"""
import scenario
from ulab import numpy as np
from agent.core import Classifier
rows = np.array({(rows * 64).astype(int).tolist()}) / 64
classifier = Classifier(3, 2)
print(list(classifier.learn_many(rows, np.array({labels.tolist()}, dtype=np.uint8))))
print(list(classifier.predict_many(rows[::-7])))
print(classifier.predict_proba_one(rows[5]))
scenario.write("saved", classifier.save())
"""
    learned, predicted, chances = map(json.loads, places.run("micropython", tmp_path, program).splitlines())
    classifier = Classifier(3, 2)
    assert learned == list(classifier.learn_many(rows, labels))
    assert predicted == list(classifier.predict_many(rows[::-7]))
    assert chances == pytest.approx(classifier.predict_proba_one(rows[5]))
    assert (tmp_path / "saved").read_bytes() == classifier.save()
    assert list(Classifier.load((tmp_path / "saved").read_bytes()).predict_many(rows[::-7])) == predicted


def test_sensors_come_and_go_and_bad_input_is_refused_as_on_cpython(tmp_path):
    program = f"""
import json, scenario
from array import array
from agent.core import CheckpointError, Classifier, LEVELS, Network, Options
network = Network(["Ōtautahi", "b", "c"], Options(neighbours=2))
rows = {streams.town(4, 150, 3).tolist()}
for number, row in enumerate(rows):
    network.step(array("i", row[1:]), row[0])
    if number == 40:
        network.remove("b")
        network.add("a")
        network.rename("c", "z")
        network.set_breakpoints(LEVELS["epa2012"])
        network.skip(2**33)
print(network.clock, sorted(network.describe("z").items()))
scenario.write("saved", network.save())
print(Network.load(network.save()).names[0].encode())
words = Classifier(2, 2)
print([words.learn_one(["calm" if i % 3 else "windy", None], int(i % 3 == 0)) for i in range(30)])
print(Classifier.load(words.save()).predict_one(["windy", None]))
cut = network.save()[:-9]
for attempt in (lambda: Network.load(cut), lambda: Options(models=0), lambda: network.add("a")):
    try:
        attempt()
    except ValueError as error:
        print(isinstance(error, CheckpointError), error)
"""
    outcomes = []
    for runtime in ("compiled", "micropython"):
        (folder := tmp_path / runtime).mkdir()
        outcomes.append((places.run(runtime, folder, program), (folder / "saved").read_bytes()))
    assert outcomes[0][0] == outcomes[1][0] and outcomes[0][0].count("\n") == 7
    assert outcomes[0][1] == outcomes[1][1]


def test_the_frame_decoder_allocates_nothing_on_damaged_frames(tmp_path):
    wire = streams.damaged_frames(5, 600)
    program = """
import scenario
from firmware_bridge.frames import FrameDecoder
frames, data, at = FrameDecoder(), scenario.read("wire"), 0
scan = frames.scan
while (at := scenario.locked(scan, data, at)) >= 0:
    print(at, frames.length, frames.pm25, frames.pm25_cf1, scenario.locked(FrameDecoder.word, frames, 5))
print(frames.good, frames.damaged)
"""
    printed = set()
    for runtime in ("compiled", "interpreted", "micropython"):
        (folder := tmp_path / runtime).mkdir()
        (folder / "wire").write_bytes(wire)
        printed.add(places.run(runtime, folder, program))
    (text,) = printed
    good, damaged = map(int, text.split()[-2:])
    assert good > 400 and damaged > 50
