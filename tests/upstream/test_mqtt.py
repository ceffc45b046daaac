"""MQTT, against mosquitto."""

import getpass
import json
import signal
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.client import CallbackAPIVersion, Client

from agent import settings
from agent.errors import UserError
from agent.live.control import ask
from agent.mqtt.intake import Intake
from agent.mqtt.link import Link
from benchmarks.servers import certificate, free_port, wait_for_port
from firmware_bridge.emulator import EmulatedSensor, message
from firmware_bridge.reading import Reading
from gateway.rig import Rig, command, export, running, sensors, wait_for
from support import need


class Broker:
    def __init__(self, folder, options="allow_anonymous true"):
        self.port, self.config = free_port(), folder / "mosquitto.conf"
        self.config.write_text(f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n{options}\n")
        self.start()

    def start(self):
        self.process = subprocess.Popen([need("mosquitto"), "-c", self.config], stderr=subprocess.DEVNULL)
        wait_for_port(self.port, self.process)

    def close(self):
        self.process.kill()
        self.process.wait()

    def settings(self, name, more="", scheme="mqtt"):
        return f'[mqtt]\nurl = "{scheme}://127.0.0.1:{self.port}"\nname = "{name}"\n{more}\n'

    @contextmanager
    def client(self):
        """It hears everything. `heard` has the latest payload of each topic."""
        client, subscribed = Client(CallbackAPIVersion.VERSION2), []
        client.heard = {}
        client.on_message = lambda _c, _d, got: client.heard.update({got.topic: got.payload.decode()})
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#")
        client.loop_start()
        try:
            wait_for(lambda: subscribed)
            yield client
        finally:
            client.disconnect()
            client.loop_stop()


@pytest.fixture
def broker(tmp_path):
    with closing(Broker(tmp_path)) as broker:
        yield broker


@contextmanager
def linked(directory, text):
    """The live loop on a manual clock, joined to the broker as `run` joins it."""
    rig, chosen = Rig(directory, text), settings.parse(text)
    with closing(Link(directory, chosen, chosen.mqtt, rig.clock)) as link:
        rig.agent.sources, rig.agent.on_step, rig.link = [link.readings], link.publish, link
        link.start()
        try:
            yield rig
        finally:
            rig.agent.close()


def online(client, name):
    """The broker takes a client's packets in order, so its subscriptions are in place by then."""
    wait_for(lambda: client.heard.get(f"odin/{name}/status") == "online")


def arrived(rig, count):
    intake = rig.link.intake
    wait_for(lambda: rig.link.received + len(intake._waiting) + len(intake._held) >= count)


def taken(payload, intake=None, now=0):
    intake = intake or Intake("me", 60)
    intake.add("t", payload, now)
    return list(intake.due(now + 15))


def test_results_are_published_and_described(broker, tmp_path):
    names = ("roof", "a/b+#{{x}}")
    with broker.client() as client:
        with linked(tmp_path / "pi", broker.settings("one") + sensors(*names)) as rig:
            online(client, "one")
            rig.play([(12.3, 20), (None, 20)], names)
            row = wait_for(
                lambda: "inferred" in (text := client.heard.get("odin/one/roof/state", "")) and text
            )
        wait_for(lambda: client.heard["odin/one/status"] == "offline")
    row, stored = json.loads(row), export(tmp_path / "pi")[-1]
    assert {key: "" if row[key] is None else str(row[key]) for key in stored} == stored
    with broker.client() as late:
        wait_for(lambda: len(late.heard) == 9)
    configs = {topic: json.loads(text) for topic, text in late.heard.items() if topic.endswith("/config")}
    assert len({config["unique_id"] for config in configs.values()}) == 8
    for topic, config in configs.items():
        prefix, component, *ids, _ = topic.split("/")
        assert (prefix, component, len(ids)) == ("homeassistant", "sensor", 2)
        assert "".join(ids).replace("-", "").replace("_", "").isalnum()
        assert json.loads(client.heard[config["state_topic"]])["sensor"] == config["device"]["name"]


def test_home_assistant_never_sees_an_estimate_as_measured(broker, tmp_path):
    template = pytest.importorskip("jinja2").Template
    with broker.client() as client, linked(tmp_path, broker.settings("one") + sensors("a", "b")) as rig:
        online(client, "one")
        rig.play([(12.3, 20), (None, 20)])
        wait_for(lambda: "00:01:00" in client.heard.get("odin/one/b/state", ""))
    shown = {}
    for entity in ("a_measured", "a_source", "b_measured", "b_pm25", "b_level"):
        config = json.loads(client.heard[f"homeassistant/sensor/odin_one/{entity}/config"])
        state = json.loads(client.heard[config["state_topic"]])
        shown[entity] = template(config["value_template"]).render(value_json=state)
    assert list(shown.values()) == ["None", "inferred", "20.0", "20.0", "1"]


def test_a_removed_sensor_leaves_home_assistant(broker, tmp_path):
    topic = "homeassistant/sensor/odin_one/b_pm25/config"
    with broker.client() as client:
        for names in ("ab", "a"):
            with linked(tmp_path, broker.settings("one") + sensors(*names)) as rig:
                wait_for(
                    lambda rig=rig, n=names: (
                        rig.play([(5, 5)], n) or bool(client.heard.get(topic)) == ("b" in n)
                    )
                )
    assert client.heard[topic] == ""


def test_two_gateways_share_measurements_but_no_estimates_and_no_echoes(broker, tmp_path):
    def text(name, *wired):
        tables = (f'[[sensor]]\nname = "{each}"\nport = "{tmp_path / name / each}"\n' for each in wired)
        return broker.settings(name, 'subscribe = ["odin/#"]') + "".join(tables)

    with (
        broker.client() as client,
        linked(tmp_path / "one", text("one", "a", "b")) as one,
        linked(tmp_path / "two", text("two", "a")) as two,
    ):
        online(client, "one")
        online(client, "two")
        for minute in range(1, 9):
            one.play([(10 + minute, 30 if minute <= 4 else None), ()], seconds=30)
            arrived(two, minute + min(minute, 4))
            two.play([(50,), ()], seconds=30)
            arrived(one, minute)
        assert (one.link.received, two.link.received, two.link.intake.unreadable) == (7, 12, 0)
    assert {row["sensor"] for row in export(tmp_path / "one")} == {"a", "b", "two/a"}
    rows = export(tmp_path / "two")
    assert {row["sensor"] for row in rows} == {"a", "one/a", "one/b"}
    assert [row["source"] for row in rows if row["sensor"] == "one/b"] == ["measured"] * 3 + ["inferred"] * 3
    assert [row["pm25"] for row in rows if row["sensor"] == "one/a"] == [f"{n}.0" for n in range(12, 18)]


def test_telemetry_is_taken_under_its_settings_name_unless_retained(broker, tmp_path):
    text = (
        broker.settings("one", 'subscribe = "town/+"')
        + '[[sensor]]\nname = "school"\nid = "town/23"\nslope = 2'
    )
    with broker.client() as client:
        client.publish("town/23", message("odin-json", 900), qos=1, retain=True).wait_for_publish()
        with linked(tmp_path, text) as rig:
            online(client, "one")
            for payload in (b'{"PM2.5": ', b"online", message("odin-json", 7)):
                client.publish("town/23", payload)
            arrived(rig, 1)
            rig.agent.turn()
            rig.play([()])
            assert rig.link.state() == {"connected": True, "problem": None, "readings": 1, "unreadable": 1}
    assert [(row["sensor"], row["pm25"]) for row in export(tmp_path)] == [("school", "14.0")]
    assert export(tmp_path, "--readings")[0]["humidity"] == "81.0"


def test_run_outlasts_a_broker_that_is_late_and_then_restarted(broker, tmp_path):
    sensor = EmulatedSensor(tmp_path / "tty")
    text = "step = 1\n" + broker.settings("one", 'subscribe = ["town/+"]')
    broker.close()
    with running(tmp_path, f'{text}[[sensor]]\nname = "a"\nport = "{sensor.path}"') as process:
        for value in (11, 22):
            wait_for(lambda: "MQTT: " in command("status", "--dir", tmp_path)[1])
            before = ask(tmp_path, "status")["ports"][0]["readings"]
            sensor.report(value)
            wait_for(lambda before=before: ask(tmp_path, "status")["ports"][0]["readings"] > before)
            broker.start()
            with broker.client() as client:

                def relayed(client=client, value=value):
                    client.publish("town/x", json.dumps({"PM2.5": value}))
                    rows = [
                        json.loads(text) for topic, text in client.heard.copy().items() if "/state" in topic
                    ]
                    return any(
                        (row["sensor"], row["pm25"], row["relayed"]) == ("town/x", value, True)
                        for row in rows
                    )

                wait_for(relayed)
                assert "libcrypto" not in Path(f"/proc/{process.pid}/maps").read_text()
                assert "homeassistant/sensor/odin_one/a_pm25/config" in client.heard
                assert "MQTT" not in command("status", "--dir", tmp_path)[1]
                if value == 22:
                    process.send_signal(signal.SIGKILL)
                    wait_for(lambda client=client: client.heard["odin/one/status"] == "offline")
            broker.close()
    sensor.unplug()


@pytest.mark.parametrize(
    ("password", "trust", "problem"),
    [
        ("sesame", 'ca_file = "hub-ca.pem"', None),
        ("wrong", 'ca_file = "hub-ca.pem"', "refused"),
        ("sesame", "", "certificate"),
    ],
)
def test_tls_and_a_password(tmp_path, password, trust, problem):
    certificate(tmp_path)
    subprocess.run([need("mosquitto_passwd"), "-b", "-c", tmp_path / "users", "pi", "sesame"], check=True)
    files = {"certfile": "hub-ca.pem", "keyfile": "hub-key.pem", "password_file": "users"}
    (tmp_path / "mqtt.password").write_text(password + "\r\n")
    login = f'username = "pi"\npassword_file = "mqtt.password"\n{trust}'
    with (
        closing(
            Broker(tmp_path, "\n".join(f"{key} {tmp_path / name}" for key, name in files.items()))
        ) as broker,
        linked(tmp_path, broker.settings("one", login, "mqtts")) as rig,
    ):
        wait_for(lambda: rig.link.problem or rig.link.state()["connected"])
        assert problem in rig.link.problem if problem else rig.link.problem is None
    assert (tmp_path / "mqtt.password").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        ('subscribe = ["a/#/b"]', "not a topic"),
        ('subscribe = ["a+"]', "not a topic"),
        ("subscribe = [1]", "not a topic"),
        ('prefix = "a/#"', "prefix must be"),
        ('username = "pi"\npassword_file = "mqtt.password"', "not encrypted"),
        ('password = "sesame"', "did you mean password_file"),
    ],
)
def test_settings_that_are_refused(lines, error):
    with pytest.raises(UserError, match=error):
        settings.parse(f'[mqtt]\nurl = "mqtt://broker.example.org"\nname = "one"\n{lines}')


@pytest.mark.parametrize(
    "fields",
    [
        {"source": "inferred"},
        {"Source": "inferred"},
        {"source": "none"},
        {"source": None},
        {"inferred": True},
        {"source": "measured", "relayed": True},
        {"source": "measured", "gateway": "me"},
    ],
)
def test_what_is_not_a_measurement_from_elsewhere(fields):
    assert taken(b'{"pm25": 5}') == [Reading("t", 5, {})]
    assert taken(json.dumps({"pm25": 5, **fields}).encode()) == []


def test_another_gateways_row_is_kept_clear_of_the_steps_edge():
    intake = Intake("me", 60)
    intake.add("t", b'{"pm25": 5, "source": "measured", "gateway": "you", "sensor": "a"}', 100)
    assert (list(intake.due(114)), list(intake.due(115))) == ([], [Reading("you/a", 5, {})])


def test_a_units_backlog_is_left_out_but_a_wrong_or_reset_clock_is_not():
    intake = Intake("me", 60)

    def fresh(now, unit_time):
        return bool(taken(message("odin-json", 5, 10**9 + unit_time), intake, now))

    assert fresh(0, 0) and fresh(60, 60)
    assert [fresh(3660, old) for old in range(120, 3661, 60)] == [False] * 54 + [True] * 6
    assert [fresh(now, now - 86400) for now in (3720, 3780, 3840)] == [False, True, True]
    assert all(fresh(now, 3840 - 86400) for now in range(3900, 9000, 600))


cells = st.none() | st.floats() | st.integers() | st.text(max_size=5) | st.lists(st.integers(), max_size=1)
keys = st.sampled_from(["PM2.5", "pm25", "RH", "Dust", "sensor", "gateway", "source", "recordtime"])


@given(
    st.binary().map(b"{".__add__)
    | st.dictionaries(keys, cells).map(lambda fields: json.dumps(fields).encode())
)
def test_no_message_stops_the_intake(payload):
    assert all(reading.sensor.isprintable() for reading in taken(payload))
