"""What goes wrong between a gateway and the real hub."""

import email.utils
import logging
import random
import shutil
import time
from contextlib import closing

import pytest

from agent import settings
from agent.store import Store, space
from agent.upstream import client, folder, online
from agent.upstream.envelope import Kind, unseal
from agent.upstream.keys import KEY_FILE, Key, install_key
from agent.upstream.messages import read_cover
from agent.upstream.schedule import Schedule
from agent.upstream.worker import attempt
from benchmarks.servers import Relay, certificate, free_port
from gateway.rig import START, command, export
from support import need
from upstream.uplink import Site, answer, at_most, cut_reply, drop_reply, drop_request, forward, hub_command


def problem(site):
    return site.status()["store"]["upload"]["problem"]


@pytest.mark.parametrize("fault", [drop_reply, cut_reply])
def test_a_commit_whose_reply_is_lost_leaves_one_copy(site, proxy, fault):
    site.record(60)
    proxy.faults.append(fault)
    assert site.run("sync") == 2
    assert site.acknowledged == 0 and len(site.at_hub()) == 240
    site.record(30)
    assert site.run("sync") == 0
    site.assert_delivered()


def echo(handler, body):
    handler.reply(200, body)


def endless(handler, body):
    handler.reply(200, b"", {"Content-Length": 10**12})
    while True:
        handler.wfile.write(bytes(65536))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (answer(400, b'{"detail": "no good\\u001b[2J"}'), r"400 Bad Request; no good\x1b[2J"),
        (answer(401), "key may be revoked"),
        (answer(404, b"<html>"), "404 Not Found; check upstream.url"),
        (answer(500), "500"),
        (answer(200, b"<html>Welcome to the cafe</html>"), "login page"),
        (answer(200), "answered 200, but"),
        (answer(204), "204"),
        (echo, "not a receipt"),
        (endless, "not a receipt"),
        (answer(307, Location="/elsewhere"), "redirects are not followed"),
        (drop_request, "failed"),
    ],
)
def test_only_a_receipt_frees_data_and_status_says_why(site, proxy, fault, reason):
    site.record(20)
    proxy.usual = fault
    assert site.run("sync") == 2
    assert len(proxy.bodies) == 1
    assert reason in command("status", "--dir", site.directory)[1]
    with Store(site.directory) as store:
        store.fold()
        assert not space.make_room(store, 1, limit=0, sacrifice=False)
    assert len(export(site.directory)) == 80
    proxy.usual = forward
    assert site.run("sync") == 0
    assert problem(site) is None
    site.assert_delivered()
    with Store(site.directory) as store:
        space.make_room(store, 1, limit=0, sacrifice=False)
    assert export(site.directory) == []


def test_an_earlier_receipt_frees_nothing(site, proxy):
    site.record(5)
    site.run("sync")
    first, before = proxy.bodies[0], site.acknowledged
    site.record(5)
    proxy.usual = lambda handler, _: forward(handler, first)
    assert site.run("sync") == 2
    assert site.acknowledged == before and "another bundle" in problem(site)


def test_the_hubs_own_refusals_and_a_new_key(site, proxy, tmp_path, capsys):
    site.record(5)
    site.configure(proxy.url + "/wrong")
    assert site.run("sync") == 2
    site.configure(proxy.url)
    good = site.key
    for key in (Key(site.name, bytes(32)), good):
        install_key(site.directory, key)
        assert site.run("sync") == 2 and "401" in problem(site) and "may be" not in problem(site)
        hub_command(site.hub, "revoke", site.name)
    assert site.acknowledged == 0
    hub_command(site.hub, "rotate", site.name, "--output", tmp_path / "new.key")
    shutil.copy(tmp_path / "new.key", site.directory / KEY_FILE)
    assert site.run("sync") == 0
    site.assert_delivered()
    assert good.secret.hex() not in "".join(capsys.readouterr())


def test_413_gives_smaller_bundles(site, proxy):
    site.record(1500)
    proxy.usual = at_most(1500)
    assert site.run("sync") == 2
    assert "copy of the models" in problem(site) and "413" in problem(site)
    assert len(proxy.bodies) > 4
    site.assert_delivered()
    site.record(5)
    assert site.run("sync") == 0  # the models are not tried at every sync
    proxy.usual = forward
    assert site.run("sync", "--models") == 0 and problem(site) is None


def test_413_to_everything_ends_and_loses_nothing(site, proxy):
    site.record(100)
    proxy.usual = at_most(1)
    assert site.run("sync") == 2 and site.acknowledged == 0
    proxy.usual = forward
    assert site.run("sync") == 0
    site.assert_delivered()
    assert len(proxy.bodies) == 2  # the rows, whole again, and the models


def test_a_link_that_breaks_under_large_bundles_gets_smaller_ones(site, proxy):
    site.record(3000)
    proxy.usual = lambda handler, body: (drop_request if len(body) > 6000 else forward)(handler, body)
    site.run("sync")
    site.assert_delivered()


@pytest.mark.parametrize("status", [429, 503])
def test_sync_waits_as_long_as_it_is_asked(site, proxy, status, monkeypatch):
    site.record(5)
    waits = []
    monkeypatch.setattr("agent.commands.sync.time.sleep", waits.append)
    proxy.faults += [answer(status, Retry_After="7"), answer(status, Retry_After="30")]
    assert site.run("sync") == 0 and waits == [7, 30]
    proxy.usual = answer(status, Retry_After="3600")
    assert site.run("sync") == 2 and waits == [7, 30]


def test_the_service_waits_as_long_as_it_is_asked(site, proxy):
    site.record(5)
    date = email.utils.formatdate(time.time() + 7200, usegmt=True)
    for asked, least, most in [
        ("7200", 7200, 8640),
        (date, 7000, 8640),
        ("soon", 30, 60),
        ("9" * 999, 86400, 103680),
    ]:
        proxy.faults.append(answer(503, Retry_After=asked))
        schedule = Schedule(3600, 0, random.Random(1))
        schedule.note(attempt(site.directory), 0)
        assert least <= schedule.due <= most


def test_weeks_offline_cost_few_attempts_and_lines_then_all_arrives(site, proxy, caplog, monkeypatch):
    site.record(3000)
    site.configure(f"http://127.0.0.1:{free_port()}")
    failure, schedule = attempt(site.directory), Schedule(3600, 0, random.Random(1))
    assert "cannot reach" in failure.problem
    with caplog.at_level(logging.INFO):
        while schedule.due < 28 * 86400:
            schedule.note(failure, schedule.due)
    assert 28 * 24 < schedule.failures < 28 * 48 and len(caplog.records) <= 28
    site.configure(proxy.url)
    monkeypatch.setattr(online, "BUNDLE_ROWS", 1000)
    schedule.note(attempt(site.directory), 0)
    assert schedule.failures == 0 and 3240 <= schedule.due <= 3960
    assert len(proxy.bodies) > 12
    site.assert_delivered()


def test_a_hub_that_never_answers(site, proxy, monkeypatch):
    site.record(5)
    monkeypatch.setattr(client, "TIMEOUT", 0.2)
    proxy.faults.append(lambda handler, _: handler.rfile.read())
    assert site.run("sync") == 2 and "no answer" in problem(site)


def test_a_connection_closed_between_bundles_is_opened_again(site, proxy, monkeypatch):
    site.record(100)
    monkeypatch.setattr(online, "BUNDLE_ROWS", 100)
    proxy.usual = lambda handler, body: (forward(handler, body), handler.hang_up())
    assert site.run("sync") == 0
    site.assert_delivered()


def test_bundles_twice_reversed_and_overlapping_with_http(site, proxy, stick, monkeypatch):
    monkeypatch.setattr("agent.upstream.stick.BUNDLE_ROWS", 700)
    site.record(2000)
    site.run("bundle", "write", stick)
    site.record(1000)
    monkeypatch.setattr(online, "BUNDLE_ROWS", 1100)
    proxy.faults += [forward] * 3 + [drop_request] * 2
    assert site.run("sync") == 2
    site.run("bundle", "write", stick, "--all")
    bundles = [folder.read(path) for path in folder.files(stick, Kind.BUNDLE)]
    bundles.sort(key=lambda data: read_cover(unseal(data, Kind.BUNDLE, site.key)).after, reverse=True)
    with closing(client.Client(settings.parse(site.text).upstream.address, site.directory)) as link:
        for data in bundles * 2:
            link.post("/v1/bundles", data, 1000)
    assert site.at_hub() == export(site.directory)
    assert site.run("sync") == 0
    site.assert_delivered()


@pytest.mark.parametrize("image", ["blank", "older"])
def test_a_reimaged_gateway_does_not_collide_with_its_past(site, proxy, tmp_path, image):
    site.record(10)
    shutil.copytree(site.directory, tmp_path / "image")
    site.record(90)
    site.run("sync")
    rows, history = export(site.directory), export(site.directory, "--history")
    again = Site(site.hub, tmp_path / "again", proxy.url, site.name, START + 86400)
    shutil.copytree(tmp_path / "image", again.directory, dirs_exist_ok=True)
    if image == "blank":
        (again.directory / "store.sqlite").unlink()
    again.record(50)
    assert again.run("sync") == 0
    assert site.at_hub() == rows + [row for row in export(again.directory) if row["time"] > rows[-1]["time"]]
    assert all(event in site.at_hub("--history") for event in history + export(again.directory, "--history"))


def test_all_fills_a_hub_again(site, proxy):
    site.record(50)
    site.run("sync")
    proxy.bodies.clear()
    assert "200 rows" in command("sync", "--all", "--dir", site.directory)[1]
    site.assert_delivered()


@pytest.mark.parametrize(
    ("issued_to", "trusted", "reason"),
    [
        ("IP:127.0.0.1", True, None),
        ("IP:127.0.0.1", False, "not trusted"),
        ("DNS:hub.invalid", True, "mismatch"),
    ],
)
def test_certificates_are_verified(site, proxy, issued_to, trusted, reason):
    need("openssl")
    site.record(20)
    with closing(Relay(proxy.server_port, certificate(site.directory, issued_to))) as front:
        site.configure(f"https://127.0.0.1:{front.port}", 'ca_file = "hub-ca.pem"' * trusted)
        code = site.run("sync")
    if reason:
        assert code == 2 and reason in problem(site) and not proxy.bodies
    else:
        site.assert_delivered()


def test_tls_mistakes_are_named(site, proxy):
    site.record(1)
    site.configure(proxy.url.replace("http", "https"))
    assert site.run("sync") == 2 and "TLS error" in problem(site)
    site.configure(proxy.url.replace("http", "https"), 'ca_file = "missing.pem"')
    assert site.run("sync") == 2 and "missing.pem" in problem(site)
