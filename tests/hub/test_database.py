import sqlite3
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import httpx
import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import postgres
from agent.errors import UserError
from agent.upstream.keys import read_key
from odin_hub import schema
from odin_hub.cli import main
from odin_hub.database import VERSION_TABLE, Database
from support import ROOT, need


@contextmanager
def started(folder, *arguments):
    command = [sys.executable, "-m", "odin_hub", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def address(process):
    return process.stdout.readline().split()[4].rstrip(",")


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_make_the_tables_that_the_code_expects(hub):
    with hub.database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        differences = compare_metadata(context, schema.metadata)
    assert [each for each in differences if getattr(each[1], "name", "") != "ticks_by_time"] == []
    assert ScriptDirectory(ROOT / "tools/odin_hub/migrations").get_current_head() == schema.REVISION


def test_a_database_from_a_later_release_is_refused_and_left_alone(hub):
    hub.sql(f"UPDATE {VERSION_TABLE} SET version_num = '999'")
    code, _, errors = hub.run("add-reader", "me")
    assert code == 2 and "later release" in errors
    assert hub.sql(f"SELECT version_num, (SELECT count(*) FROM readers) FROM {VERSION_TABLE}") == [("999", 0)]


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("time,pm25\n" * 100)
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE accounts (name)")
    for name, cause in (("text", "not a database"), ("other", "another program")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(UserError, match=cause):
            Database(str(tmp_path / name), create=True)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@/hub?host={}",
        "postgresql://me:hunter2@localhost:port/hub",
        "postgresql://me:x@hunter2@localhost/hub",
        "postgresql://me:hunter2@/hub?host={}&colour=red",
        "mysql://me:hunter2@localhost/hub",
        "host=localhost password=hunter2",
        "~no-such-user/hub.sqlite",
    ],
)
def test_a_bad_address_gives_one_line_without_the_password(url, tmp_path, capsys):
    assert main(["list", "--database", url.format(tmp_path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "hunter2" not in line


def test_processes_start_together_on_an_empty_database_and_share_uploads(url, tmp_path, make):
    with ExitStack() as stack:
        processes = [stack.enter_context(started(tmp_path, "serve", "--database", url)) for _ in range(3)]
        hubs = [address(process) for process in processes]
        assert all(hub.startswith("http://127.0.0.1:") for hub in hubs)
        token = (tmp_path / "odin-hub.token").read_text().strip()
        assert (tmp_path / "odin-hub.token").stat().st_mode & 0o777 == 0o600
        for process in processes:  # output that is not a terminal may be a log
            advice = process.stdout.readline()
            assert "odin-hub.token" in advice and token not in advice
        for name in "xyz":
            main(["add-gateway", name, "--output", str(tmp_path / name), "--database", url])
        keys = [read_key(tmp_path / name) for name in "xyz"]
        bundles = [
            make.bundle(key, make.block(100, first=n, seq=n + 1)) for n in range(0, 600, 50) for key in keys
        ]
        client = stack.enter_context(httpx.Client(trust_env=False, timeout=120))
        with ThreadPoolExecutor(9) as pool:
            sends = [
                pool.submit(client.post, f"{hub}/v1/bundles", content=data)
                for data in bundles
                for hub in hubs
            ]
        assert {send.result().status_code for send in sends} == {200}
        page = client.get(
            f"{hubs[0]}/api/v1/results?limit=10000", headers={"Authorization": f"Bearer {token}"}
        )
        assert [item["pm25"] for item in page.json()["items"] if item["sensor"] == "a"] == [
            10 + n for n in range(650)
        ] * 3


def test_while_the_database_is_away_gateways_are_told_to_wait(tmp_path, make):
    with postgres.server() as server:
        url = server.new_database()
        main(["add-gateway", "north", "--output", str(tmp_path / "key"), "--database", url])
        data = make.bundle(read_key(tmp_path / "key"), make.block())
        with (
            started(tmp_path, "serve", "--database", url) as process,
            httpx.Client(base_url=address(process), trust_env=False, timeout=120) as client,
        ):
            server.stop()
            refusal = client.post("/v1/bundles", content=data)
            assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "30")
            assert client.get("/v1/health").status_code == 503
            server.start()
            assert client.post("/v1/bundles", content=data).status_code == 200


def test_it_serves_https_with_a_certificate(tmp_path):
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=hub -keyout key -out chain"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([need("openssl"), *request.split()], cwd=tmp_path, check=True, capture_output=True)
    with started(tmp_path, "serve", "--certificate", "chain", "--private-key", "key") as process:
        link = f"{address(process)}/login?token={(tmp_path / 'odin-hub.token').read_text().strip()}"
        trust = ssl.create_default_context(cafile=tmp_path / "chain")
        answer = httpx.get(link, verify=trust, trust_env=False, timeout=120)
    assert link.startswith("https://") and "Secure" in answer.headers["set-cookie"]


def test_the_demo_shows_a_town_with_a_failing_sensor_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with started(tmp_path, "demo") as process, httpx.Client(trust_env=False, timeout=120) as client:
        fleet = client.get(process.stdout.readline().split()[1], follow_redirects=True)
        sensors = client.get(fleet.url.join("/api/v1/sensors")).json()["items"]
    assert "demo-town" in fleet.text and len(sensors) == 9
    assert [each["latest"]["source"] for each in sensors if each["health"] == "runaway"] == ["inferred"]
    assert process.returncode == 0 and not list(tmp_path.iterdir())


@pytest.mark.parametrize("url", ["postgresql"], indirect=True)
def test_a_role_that_is_granted_the_views_reads_rows_but_no_keys(hub, make):
    hub.take(make.bundle(hub.gateway(), make.block()))
    hub.sql("CREATE ROLE grafana LOGIN; GRANT SELECT ON results, history, fleet TO grafana")
    with psycopg.connect(hub.url, user="grafana") as grafana:
        span = "time BETWEEN '2026-07-01T00:01:00Z' AND '2026-07-01T00:01:30Z'"
        rows = grafana.execute(f"SELECT sensor, pm25 FROM results WHERE {span} ORDER BY sensor").fetchall()
        assert rows == [("a", 11.0), ("b", 11.1)]
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            grafana.execute("SELECT secret FROM gateway_keys")
