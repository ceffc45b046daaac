"""The offline route, and starting a replacement gateway by either route."""

import errno
import os
import shutil

import pytest

from agent.store import Store
from agent.upstream import folder
from agent.upstream.envelope import Kind
from agent.upstream.keys import KEY_FILE
from gateway.rig import NAMES, Rig, command, export, kinds, minutes
from upstream.uplink import Site, hub_command


@pytest.fixture(autouse=True)
def small_bundles(monkeypatch):
    monkeypatch.setattr("agent.upstream.stick.BUNDLE_ROWS", 200)


def round_trip(site, stick):
    assert site.run("bundle", "write", stick) == 0
    hub_command(site.hub, "ingest", stick)
    return site.run("bundle", "ack", stick)


def test_one_stick_serves_many_gateways_and_ends_empty(site, proxy, stick, tmp_path):
    sites = [site, Site(site.hub, tmp_path / "PI", proxy.url), Site(site.hub, tmp_path / "屋顶", proxy.url)]
    (stick / "notes.txt").write_text("mine")
    (stick / "._x.bundle").write_text("a Mac's")
    for count, each in enumerate(sites, 1):
        each.record(60 * count)
        assert each.run("bundle", "write", stick) == 0
        assert each.acknowledged == 0
    assert hub_command(site.hub, "ingest", stick)[0] == 0
    for each in sites:
        assert each.run("bundle", "ack", stick) == 0
        each.assert_delivered()
    assert sorted(path.name for path in stick.iterdir()) == ["._x.bundle", "notes.txt"]


def test_a_lost_stick_loses_nothing(site, stick, tmp_path):
    site.record(100)
    site.run("bundle", "write", tmp_path / "lost")
    site.record(20)
    assert round_trip(site, stick) == 0
    site.assert_delivered()


def test_a_second_visit_adds_only_what_is_new(site, stick):
    site.record(100)
    site.run("bundle", "write", stick)
    site.record(10)
    assert "Wrote 40 rows" in command("bundle", "write", stick, "--dir", site.directory)[1]
    hub_command(site.hub, "ingest", stick)
    site.record(5)
    assert "Wrote 20 rows" in command("bundle", "write", stick, "--dir", site.directory)[1]
    assert site.status()["store"]["rows_to_upload"] == 20


@pytest.mark.parametrize("kind", [Kind.BUNDLE, Kind.RECEIPT])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: bytes(len(data))])
def test_half_written_files_free_nothing_and_are_made_good(site, stick, kind, damage, capsys):
    site.record(200)
    site.run("bundle", "write", stick)
    if kind is Kind.RECEIPT:
        hub_command(site.hub, "ingest", stick)
    for path in folder.files(stick, kind)[:2]:  # at least one of them is about rows
        path.write_bytes(damage(path.read_bytes()))
    if kind is Kind.BUNDLE:
        assert hub_command(site.hub, "ingest", stick)[0] == 1
    site.run("bundle", "ack", stick)
    assert site.status()["store"]["rows_to_upload"] > 0
    assert "Traceback" not in capsys.readouterr().err
    (stick / f".{path.stem}.bundle.part").write_bytes(b"ODIN")
    assert round_trip(site, stick) == 0
    site.assert_delivered()
    assert not list(stick.iterdir())


def test_a_full_stick_keeps_what_fits(site, stick, monkeypatch, capsys):
    site.record(200)

    def fsync(descriptor):
        if len(folder.files(stick, Kind.BUNDLE)) == 2 and not os.path.isdir(descriptor):  # noqa: PTH112
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert site.run("bundle", "write", stick) == 2
    assert "No space left" in capsys.readouterr().err and len(list(stick.iterdir())) == 2
    assert round_trip(site, stick) == 0
    site.assert_delivered()


def test_a_card_from_an_older_image_cannot_use_its_successors_receipts(site, stick, tmp_path):
    site.record(10)
    shutil.copy(site.directory / "store.sqlite", tmp_path)
    site.record(30)
    site.run("bundle", "write", stick)
    hub_command(site.hub, "ingest", stick)
    shutil.copy(tmp_path / "store.sqlite", site.directory)
    site.record(100)  # other rows under the same numbers
    site.run("bundle", "ack", stick)
    assert site.acknowledged == 0


def test_a_rescued_store_goes_on_without_doubles(site, stick):
    site.record(800)
    site.run("bundle", "write", stick)
    with Store(site.directory) as store:
        store.sql("UPDATE meta SET value = x'00' WHERE key = 'status'")
    site.record(20)
    assert "damage" in kinds(site.directory)
    round_trip(site, stick)
    site.assert_delivered()


def test_mistakes_are_named(site, stick, capsys):
    site.record(1)
    assert site.run("bundle", "write", stick / "not" / "mounted") == 2
    assert site.run("restore", stick) == site.run("restore") == 2
    (site.directory / KEY_FILE).unlink()
    assert site.run("bundle", "write", stick) == 2
    errors = capsys.readouterr().err
    assert all(part in errors for part in ("mounted?", "odin-hub models", "no models from", "--key-file"))


@pytest.fixture
def spare(site, proxy, tmp_path):
    """A new card with the key of a gateway that has learned for a while."""
    site.record(1000)
    spare = Site(site.hub, tmp_path / "spare", proxy.url, site.name)
    shutil.copy(site.directory / KEY_FILE, spare.directory)
    spare.minute = site.minute
    return spare


def estimates(site):
    """What the site makes of an hour without its first sensor."""
    rig = Rig(site.directory, site.text, site.wall + 60 * site.minute)
    rig.play([None, *row[1:]] for row in minutes()[site.minute : site.minute + 60])
    return [[row[key] for key in ("time", "pm25", "source", "low", "high")] for row in rig.finish()[-240:]]


@pytest.mark.parametrize("route", ["network", "stick"])
def test_a_replacement_estimates_as_the_old_gateway_would(site, spare, stick, route):
    if route == "network":
        assert site.run("sync") == spare.run("restore") == 0
    else:
        round_trip(site, stick)
        assert hub_command(site.hub, "models", site.name, stick)[0] == 0
        assert spare.run("restore", stick) == 0
    before = export(site.directory)
    assert estimates(spare) == estimates(site)
    assert kinds(spare.directory).count("restored") == 1 and "reset" not in kinds(spare.directory)
    assert not {row["model"] for row in before} & {row["model"] for row in export(spare.directory)} - {""}
    assert spare.run("sync") == 0
    assert site.at_hub() == before + export(spare.directory)


def test_a_replacement_that_ran_first_can_still_be_restored(site, spare):
    site.run("sync")
    spare.record(10)
    spare.wall += 90 * 86400  # its clock is set, which is no time spent learning
    spare.record(20)
    assert spare.run("sync") == spare.run("restore") == 0
    spare.record(1)
    assert "recovered" not in kinds(spare.directory) and len(export(spare.directory, "--readings")) == 31 * 4
    rig = Rig(spare.directory, spare.text)
    assert rig.agent.learner.taken == 1001
    rig.agent.abandon()


def test_restore_never_loses_models_unasked(site, spare, proxy, capsys):
    site.run("sync")
    site.record(5)
    assert site.run("restore") == 2
    spare.configure(proxy.url, top="step = 120")
    assert spare.run("restore") == 2
    spare.configure(proxy.url, names=NAMES[1:])
    assert spare.run("restore") == 2
    rig = Rig(spare.directory, spare.text)
    assert spare.run("restore", "--force") == 2
    rig.agent.abandon()
    errors = capsys.readouterr().err
    assert all(part in errors for part in ("for longer", "step = 60", "lack: 'a'", "agent is running"))
    assert spare.run("restore", "--force") == 0


def test_the_models_go_now_and_then(site):
    sent = []
    for hour in range(20):
        site.record(60)
        if "models" in command("sync", "--dir", site.directory)[1]:
            sent.append(hour + 1)
    assert sent == [1, 4, 16]
