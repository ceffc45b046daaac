import http.client
import zlib

import pytest

from agent.store import Entry
from agent.upstream.envelope import MAX_BYTES, Kind, seal, unseal
from agent.upstream.keys import Key, new_key
from agent.upstream.messages import COVER, Snapshot, read_receipt
from odin_hub import queries
from odin_hub.web import bodies

LISTS = [f"/api/v1/{name}" for name in ("gateways", "sensors", "results", "history")]
PAGES = [
    "/",
    "/positions.svg",
    "/upload",
    "/api",
    "/sensors/1",
    "/sensors/1/values.svg",
]


def every(client, path, **parameters):
    items = []
    while True:
        page = client.get(path, params=parameters).json()
        assert len(page["items"]) == parameters["limit"] or page["next"] is None
        items += page["items"]
        if page["next"] is None:
            return items
        parameters["cursor"] = page["next"]


def test_a_bundle_is_answered_with_its_receipt_and_little_else(hub, client, make):
    key = hub.gateway()
    data = make.bundle(key, make.block())
    answer = client.post("/v1/bundles", content=data, headers={"Authorization": ""})
    assert data.endswith(read_receipt(answer.content, key).tag)
    assert set(answer.headers) == {"content-length", "content-type"}


def test_bad_bundles_are_refused_with_the_cause_and_leave_no_trace(hub, client, make):
    key, other = hub.gateway("north"), hub.gateway("south")
    good = make.bundle(key, make.block())
    inflating = COVER.pack(bytes(16), bytes(8), 0, 0) + zlib.compress(bytes(80 << 20), 1, -15)
    for data, status, cause in (
        (b"", 400, "cut short"),
        (good[:-1], 400, "cut short"),
        (b"<html>" * 9, 400, "not a bundle"),
        (good[:4] + b"\x7f" + good[5:], 400, "later release"),
        (good[:-40] + bytes([good[-40] ^ 1]) + good[-39:], 401, "forged"),
        (make.bundle(new_key("west")), 401, "another hub"),
        (make.bundle(Key("north", other.secret), make.block()), 401, "another hub"),
        (seal(Kind.BUNDLE, b"nonsense" * 9, key), 400, "malformed"),
        (seal(Kind.BUNDLE, inflating, key), 413, "inflates"),
        (iter([bytes(1 << 20)] * 33), 413, "larger"),
    ):
        answer = client.post("/v1/bundles", content=data)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), cause
    assert hub.sql("SELECT last_contact, sensor FROM fleet") == [(None, None)] * 2


@pytest.mark.parametrize(
    ("path", "length", "status"),
    [
        ("/v1/bundles", MAX_BYTES + 1, 413),
        ("/upload", 999, 401),
        ("/login", 10**6, 413),
        ("/v1/bundles", 99, 408),
    ],
)
def test_a_refusal_does_not_wait_for_the_body(client, monkeypatch, path, length, status):
    monkeypatch.setattr(bodies, "IDLE_SECONDS", 0.2)
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=100)
    connection.request("POST", path, headers={"Content-Length": str(length)})
    assert connection.getresponse().status == status
    connection.close()


def test_a_hub_that_holds_too_much_asks_for_patience_and_recovers(hub, client, make, monkeypatch):
    monkeypatch.setattr(bodies, "MOST_HELD", 5000)
    assert client.post("/v1/bundles", content=bytes(6000)).headers["retry-after"] == "30"
    assert client.post("/v1/bundles", content=make.bundle(hub.gateway())).status_code == 200


def test_a_gateway_gets_its_own_models_only(hub, client, make):
    key, other = hub.gateway("north"), hub.gateway("south")
    hub.take(make.bundle(key, snapshot=Snapshot(1, 1, b"learned")))
    own = seal(Kind.REQUEST, b"", key)
    assert unseal(client.post("/v1/restore", content=own).content, Kind.SNAPSHOT, key) == b"learned"
    for request, status in (
        (seal(Kind.REQUEST, b"north", other), 404),
        (seal(Kind.REQUEST, b"", Key("north", other.secret)), 401),
        (own[:-32] + bytes(32), 401),
        (make.bundle(key), 400),
    ):
        assert client.post("/v1/restore", content=request).status_code == status


def test_reading_needs_a_readers_token(hub, client, make):
    key = hub.gateway("north")
    hub.take(make.bundle(key, make.block()))
    token = hub.run("add-reader", "grafana")[1].strip()

    def statuses(credential):
        return {client.get(path, headers={"Authorization": credential}).status_code for path in LISTS + PAGES}

    assert statuses(f"Bearer {token}") == {200}
    assert token.encode() not in b"".join(digest for (digest,) in hub.sql("SELECT digest FROM readers"))
    hub.run("revoke", "--reader", "grafana")
    for credential in ("", f"Bearer {token}", f"Bearer {key.secret.hex()}"):
        assert statuses(credential) == {401}


def test_signing_in_never_leads_to_another_site(hub, client):
    for destination, expected in (
        ("/sensors/1?span=day",) * 2,
        ("//example.org", "/"),
        ("/\\example.org", "/"),
        ("https://example.org", "/"),
    ):
        answer = client.post("/login", data={"token": f" {hub.token}\n", "destination": destination})
        assert answer.headers["location"] == expected
        assert "HttpOnly" in answer.headers["set-cookie"]


def test_pages_of_any_size_hold_every_item_once(hub, client, make, monkeypatch):
    monkeypatch.setattr(queries, "BATCH", 2)
    events = [
        Entry(make.START + n, make.START, "ab"[n % 2], "drift", 0, -1, "", 1, 500 + n) for n in range(5)
    ]
    for name in ("north", "south", "west"):
        hub.take(make.bundle(hub.gateway(name), make.block(20, step=900), history=events))
    for path, count in zip(LISTS, (3, 6, 120, 15), strict=True):
        whole = every(client, path, limit=1000)
        assert len(whole) == count
        assert every(client, path, limit=2 if count < 100 else 7) == whole
    chosen = {
        "gateway": "south",
        "sensor": "b",
        "since": "2026-07-01T00:45",
        "until": "2026-07-01T03:15+02:00",
    }
    common_part = {
        "gateway": "south",
        "sensor": "b",
        "level": 1,
        "source": "measured",
        "low": None,
        "high": None,
        "model": 0,
        "flag": None,
    }
    assert every(client, "/api/v1/results", limit=1, **chosen) == [
        {"time": "2026-07-01T00:45:00Z", "pm25": 13.1, **common_part},
        {"time": "2026-07-01T01:00:00Z", "pm25": 14.1, **common_part},
    ]
    history = every(
        client, "/api/v1/history", limit=9, gateway="west", sensor="a", since="2026-07-01T00:00:01"
    )
    assert [(event["time"][-3:], event["previous"]) for event in history] == [("02Z", None), ("04Z", None)]


def test_the_answers_are_as_openapi_describes_them(hub, client, make):
    drift = Entry(make.START, make.START, "a", "drift", 0, -1, "", 1, 9)
    hub.take(make.bundle(hub.gateway(), make.block(), history=[drift], status=make.status(("a", "ok"))))
    spec = client.get("/api/v1/openapi.json").json()
    assert {*LISTS, "/v1/bundles", "/v1/restore"} <= spec["paths"].keys()
    for path, name in zip(LISTS, ("Gateway", "Sensor", "Result", "Event"), strict=True):
        assert (
            client.get(path).json()["items"][0].keys()
            == spec["components"]["schemas"][name]["properties"].keys()
        )


def test_a_row_from_a_clock_far_ahead_is_not_the_latest(hub, client, make):
    hub.take(
        make.bundle(
            hub.gateway(),
            make.block(),
            make.block(first=10**8, seq=4, row=lambda *_: (5, 0, 1, -1, -1, 0, 0)),
        )
    )
    latest = [sensor["latest"] for sensor in client.get("/api/v1/sensors").json()["items"]]
    assert [(row["time"], row["pm25"]) for row in latest] == [
        ("2026-07-01T00:02:00Z", pm25) for pm25 in (12.0, 12.1)
    ]


def test_an_old_value_shows_its_date(hub, client, make):
    hub.take(
        make.bundle(hub.gateway(), make.block(first=-365 * 1440, row=lambda *_: (5, 0, 1, -1, -1, 0, 0)))
    )
    assert ">2025-07-01</time>" in client.get("/").text


def test_bad_parameters_are_named(hub, client):
    for query in (
        "limit=0",
        "limit=10001",
        "cursor=x",
        "cursor=99999999999999999999",
        "gateway=%00",
        "since=soon",
        "since=1d&until=2d",
    ):
        answer = client.get(f"/api/v1/results?{query}")
        assert answer.status_code == 422 and any(word in answer.json()["detail"] for word in query.split("="))
    for path, status in (
        ("/sensors/7", 404),
        ("/sensors/99999999999", 422),
        ("/?gateway=none", 404),
        ("/nothing", 404),
        ("/docs", 404),
    ):
        answer = client.get(path)
        assert answer.status_code == status and "Back to the fleet" in answer.text


def test_a_sensor_without_rows_and_a_period_without_rows_have_pages(hub, client, make):
    hub.take(make.bundle(hub.gateway(), status=make.status(("a", "waiting", 0, 0))))
    for path in PAGES:
        for query in ("", "?until=0&span=year", "?until=249999999999"):
            assert client.get(path + query).status_code == 200
    assert "No rows in this period" in client.get("/sensors/1/values.svg").text


def test_a_period_with_too_many_rows_says_so(hub, client, make, monkeypatch):
    monkeypatch.setattr(queries, "MOST_ROWS", 30)
    hub.take(make.bundle(hub.gateway(), make.block(100, step=3600)))
    assert "choose a shorter one" in client.get("/sensors/1").text
    assert client.get("/sensors/1?span=day").status_code == 200
