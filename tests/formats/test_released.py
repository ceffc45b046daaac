"""Files as released versions wrote them. They must go on opening, whole. Never write them again:
a new format gets a new folder."""

import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from agent.core import MISSING, Classifier, Network
from gateway.rig import START, Rig, export, minutes
from support import agent

RELEASES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def old(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def hub(database, *arguments):
    command = [sys.executable, "-m", "odin_hub", *map(str, arguments), "--database", str(database)]
    subprocess.run(command, check=True, capture_output=True, cwd=Path(__file__).parents[2] / "tools")


def test_the_store_exports_what_it_did(old):
    for name, options in (("rows.csv", []), ("history.csv", ["--history"]), ("readings.csv", ["--readings"])):
        agent("export", "--dir", old / "gateway", "--output", old / "now.csv", *options, check=True)
        assert (old / "now.csv").read_text() == (old / name).read_text()


def test_the_agent_goes_on_with_its_models(old):
    before = export(old / "gateway")
    rig = Rig(old / "gateway", wall=START + 60 * 1500)
    assert rig.agent.learner.net.clock >= 1499
    rig.play(minutes()[1500:1510])
    assert len(rig.finish()) >= len(before) + 36


def test_checkpoints_load_and_still_know_what_they_learned(old):
    network = Network.load((old / "network.bin").read_bytes())
    assert network.run([[110, MISSING, 140]], [600])[7] == pytest.approx(220, rel=0.1)
    classifier = Classifier.load((old / "classifier.bin").read_bytes())
    assert [classifier.predict_one([x, "calm"]) for x in (1002.0, 1027.0)] == [0, 1]


def test_the_hubs_database_opens_and_takes_the_bundles(old):
    hub(old / "empty-hub.sqlite", "ingest", old / "stick")
    for database in ("hub.sqlite", "empty-hub.sqlite"):
        hub(old / database, "export", "--output", old / "now.csv")
        assert (old / "now.csv").read_text().replace(",library,", ",").splitlines()[1:] == (
            (old / "rows.csv").read_text().splitlines()[1:]
        )
