"""Setting a gateway up, and the real `run` uploading by itself."""

import random
import signal
import threading
from contextlib import closing

import pytest

from agent import settings
from agent.commands import init
from agent.errors import UserError
from agent.install import checks
from agent.live.clock import ManualClock
from agent.live.control import ask
from agent.upstream.keys import KEY_FILE, load_key, new_key, write_key
from agent.upstream.schedule import WORK_SECONDS, Outcome, Schedule, Uploader
from benchmarks.servers import Hub
from benchmarks.wire import Gateway, a_day, metered
from firmware_bridge.emulator import EmulatedSensor
from gateway.rig import command, running, wait_for
from support import need
from upstream.uplink import answer, forward


def upstream(lines):
    return settings.parse(f"[upstream]\n{lines}").upstream


@pytest.mark.parametrize(
    "lines",
    [
        'url = "http://127.0.0.1:8000"',
        'url = "http://LOCALHOST/odin/"',
        'url = "http://[::1]:8000"',
        'url = "HTTPS://hub.example.org"',
        'url = "http://hub.example.org"\nallow_plain = true',
    ],
)
def test_addresses_that_are_allowed(lines):
    assert upstream(lines).address.tls == ("HTTPS" in lines)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('url = "http://hub.example.org"', "not encrypted"),
        ('url = "http://127.0.0.1.example.org"', "not encrypted"),
        ('url = "http://192.0.2.1"', "not encrypted"),
        ('url = "hub.example.org"', "such as https://"),
        ('url = "ftp://hub.example.org:21"', "such as https://"),
        ('url = "https://hub.example.org:port"', "such as https://"),
        ('url = "https://hub.example.org/a b"', "such as https://"),
        ('url = "https://me:hunter2@hub.example.org"', "password$"),
        ("interval = 60", "url is missing"),
        ('url = "https://hub.example.org"\nintervall = 60', "did you mean interval"),
    ],
)
def test_addresses_that_are_refused(lines, message):
    with pytest.raises(UserError, match=message):
        upstream(lines)


def test_init_installs_a_key_and_replaces_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(init, "find_ports", lambda root: [])
    pi = tmp_path / "pi"
    for name in ("first", "second"):
        write_key(tmp_path / name, key := new_key("roof", "https://hub.example.org"))
        code, said = command("init", "--yes", "--key-file", tmp_path / name, "--dir", pi)
        assert code == 0 and key.secret.hex() not in said + (pi / settings.SETTINGS_FILE).read_text()
        assert (pi / KEY_FILE).stat().st_mode & 0o777 == 0o600 and load_key(pi) == key
        assert settings.load(pi).upstream.address.host == "hub.example.org"
    assert command("init", "--hub", "https://other.example.org", "--dir", pi)[0] == 2
    assert command("init", "--hub", "http://hub.example.org", "--dir", tmp_path / "plain")[0] == 2
    assert "not encrypted" in capsys.readouterr().err and not (tmp_path / "plain").exists()


def test_a_new_gateway_can_try_its_link_and_doctor_tells_of_it(site, proxy, tmp_path):
    def finding():
        return next(
            found for found in checks.examine(site.directory, tmp_path, 0) if found.subject == "upload"
        )

    proxy.faults.append(answer(401))
    assert site.run("sync") == 2 and "401" in finding().message
    assert site.run("sync") == 0 and finding().verdict == checks.OK
    (site.directory / KEY_FILE).unlink()
    assert finding().verdict == checks.FAIL


def test_retries_back_off_and_a_fleet_spreads_out():
    fleet = [Schedule(3600, 0, random.Random(seed)) for seed in range(50)]
    for longest in (60, 120, 240, 480, 960, 1920, 3600, 3600):
        for schedule in fleet:
            schedule.note(Outcome(problem="down"), 0)
        waits = sorted(schedule.due for schedule in fleet)
        assert longest / 2 <= waits[0] < 0.6 * longest and 0.9 * longest < waits[-1] <= longest


def test_a_stalled_upload_is_ended(site, proxy):
    site.record(5)
    proxy.usual = lambda handler, _: handler.rfile.read()
    uploader = Uploader(site.directory, settings.parse(site.text).upstream, clock := ManualClock(0))
    clock.advance(60)
    wait_for(lambda: uploader.poll() or proxy.bodies)
    clock.advance(2 * WORK_SECONDS + 1)
    wait_for(lambda: uploader.poll() or not uploader.worker)
    assert site.status()["store"]["upload"]["problem"] == "the upload stalled"


def test_run_reads_on_while_the_link_hangs_and_then_uploads(site, proxy, tmp_path):
    sensor, release = EmulatedSensor(tmp_path / "tty"), threading.Event()
    proxy.faults.append(lambda handler, body: release.wait() and answer(404)(handler, body))
    proxy.usual = answer(404)
    text = f'step = 1\n[upstream]\nurl = "{proxy.url}"\ninterval = 1\n'
    text += f'[[sensor]]\nname = "a"\nport = "{sensor.path}"'
    with running(site.directory, text) as process:
        wait_for(lambda: proxy.bodies)
        for count in range(1, 6):
            sensor.report(count)
            wait_for(lambda count=count: ask(site.directory, "status")["ports"][0]["readings"] == count)
        assert len(proxy.bodies) == 1
        release.set()
        wait_for(lambda: "404" in "".join(site.status()["problems"]))
        proxy.usual = forward
        wait_for(lambda: any(row["source"] == "measured" for row in site.at_hub()))
        wait_for(lambda: "404" not in "".join(site.status()["problems"]))
        process.send_signal(signal.SIGTERM)
        log = process.communicate()[1].decode()
    sensor.unplug()
    assert process.returncode == 0 and log.count("cannot upload") == 1
    assert site.run("sync") == 0
    site.assert_delivered()


def test_a_day_of_sixteen_sensors_fits_150_kb_with_tls(tmp_path):
    need("openssl")
    with closing(Hub(tmp_path, tls=True)) as hub, metered(hub, tmp_path / "metered") as (meter, lines):
        cost = a_day(Gateway(tmp_path / "metered", lines, "pms5003st", days=2, seed=11), meter)
    assert cost.bundles < cost.wire <= 150_000
