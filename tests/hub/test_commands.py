import json
import subprocess
import sys
from array import array

import pytest

from agent.store import Entry, Store
from agent.upstream import folder
from agent.upstream.envelope import Kind, SignatureError, unseal
from agent.upstream.keys import new_key, read_key
from agent.upstream.messages import Snapshot, read_receipt
from agent.upstream.packing import Packer
from odin_hub.cli import main
from support import agent


def test_with_no_set_up_the_hub_is_a_private_file_in_the_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ODIN_HUB_DATABASE", raising=False)
    assert main(["export"]) == 2
    assert "there is no hub in odin-hub.sqlite" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
    assert main(["add-gateway", "north", "--output", "north.key", "--url", "https://hub.example.org"]) == 0
    key = read_key(tmp_path / "north.key")
    assert (key.gateway, key.url) == ("north", "https://hub.example.org")
    assert key.secret.hex() not in capsys.readouterr().out
    assert {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {
        "north.key": 0o600,
        "odin-hub.sqlite": 0o600,
    }


def test_the_database_may_come_from_the_environment(hub, monkeypatch, capsys):
    hub.gateway("north")
    monkeypatch.setenv("ODIN_HUB_DATABASE", hub.url)
    assert main(["list"]) == 0
    assert "north    valid    never" in capsys.readouterr().out


def test_a_gateway_is_added_only_together_with_its_key_file(hub, tmp_path):
    (tmp_path / "taken").write_text("precious")
    for output in ("taken", "missing/north.key"):
        assert hub.run("add-gateway", "north", "--output", tmp_path / output)[0] == 2
    assert (tmp_path / "taken").read_text() == "precious"
    assert hub.run("add-gateway", "north", "--output", tmp_path / "north.key")[0] == 0
    code, _, errors = hub.run("add-gateway", "north", "--output", tmp_path / "again.key")
    assert code == 2 and "rotate" in errors and not (tmp_path / "again.key").exists()


@pytest.mark.parametrize("address", ["https://me:hunter2@hub.example", "https://hub.example:99999", "hub"])
def test_an_address_that_the_gateway_would_refuse_goes_in_no_key(tmp_path, monkeypatch, capsys, address):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main(["add-gateway", "north", "--output", "north.key", "--url", address])
    errors = capsys.readouterr().err
    assert "url must" in errors and "hunter2" not in errors and not list(tmp_path.iterdir())


def test_the_old_key_ends_when_the_rotated_one_is_first_used(hub, make, tmp_path):
    old = hub.gateway("north")
    assert hub.run("rotate", "north", "--output", tmp_path / "new.key")[0] == 0
    new = read_key(tmp_path / "new.key")
    with pytest.raises(SignatureError):
        hub.take(make.bundle(new)[:-32] + bytes(32))
    hub.take(make.bundle(old, make.block()), make.bundle(new))
    with pytest.raises(SignatureError, match="replaced"):
        hub.take(make.bundle(old))


def test_revoking_keeps_the_data_and_rotating_lets_the_gateway_back(hub, make, tmp_path):
    key = hub.gateway("north")
    hub.take(make.bundle(key, make.block()))
    assert hub.run("revoke", "north")[0] == 0
    with pytest.raises(SignatureError, match="revoked"):
        hub.take(make.bundle(key))
    assert "revoked" in hub.run("list")[1]
    assert "revoked" in hub.run("models", "north", tmp_path)[2]
    hub.run("rotate", "north", "--output", tmp_path / "new.key")
    hub.take(make.bundle(read_key(tmp_path / "new.key"), make.block(first=3, seq=4)))
    assert len(hub.export()) == 12


def test_a_key_made_after_a_revocation_still_names_the_hub(hub, tmp_path):
    hub.run("add-gateway", "north", "--output", tmp_path / "1.key", "--url", "https://old.example.org")
    hub.run("rotate", "north", "--output", tmp_path / "2.key", "--url", "https://new.example.org")
    hub.run("revoke", "north")
    hub.run("rotate", "north", "--output", tmp_path / "3.key")
    assert read_key(tmp_path / "3.key").url == "https://new.example.org"


@pytest.mark.parametrize("command", ["revoke", "revoke --reader", "export --gateway", "export --sensor"])
def test_an_unknown_name_is_an_error(hub, command):
    code, _, errors = hub.run(*command.split(), "nobody")
    assert code == 2 and "'nobody'" in errors


def test_ingest_leaves_receipts_and_goes_on_past_bad_files(hub, make, tmp_path):
    stick, keys = tmp_path / "stick", [hub.gateway("north"), hub.gateway("south")]
    stick.mkdir()
    good = [folder.write(stick, make.bundle(key, make.block()), Kind.BUNDLE) for key in keys]
    folder.write(stick, make.bundle(new_key("north"), make.block(first=9)), Kind.BUNDLE)
    (stick / "a-cut.bundle").write_bytes(good[0].read_bytes()[:-9])
    code, out, errors = hub.run("ingest", stick)
    assert code == 1 and "north: 1 bundle, 6 new rows" in out
    assert "cut short" in errors and "another hub" in errors
    for key, bundle, receipt in zip(keys, good, folder.files(stick, Kind.RECEIPT), strict=True):
        assert bundle.read_bytes().endswith(read_receipt(receipt.read_bytes(), key).tag)
    assert "south: 1 bundle, 0 new rows" in hub.run("ingest", stick)[1]
    assert len(hub.export()) == 12


def test_models_go_on_a_stick_sealed_with_the_newest_key(hub, make, tmp_path):
    key = hub.gateway("north")
    assert "no models" in hub.run("models", "north", tmp_path)[2]
    hub.take(make.bundle(key, snapshot=Snapshot(1, 1, b"learned")))
    hub.run("rotate", "north", "--output", tmp_path / "new.key")
    assert hub.run("models", "north", tmp_path)[0] == 0
    (path,) = folder.files(tmp_path, Kind.SNAPSHOT)
    assert unseal(path.read_bytes(), Kind.SNAPSHOT, read_key(tmp_path / "new.key")) == b"learned"


@pytest.mark.parametrize(
    "kind", [[], ["--history"], ["--readings"], ["--sensor", "b", "--since", "2026-07-01T00:30"]]
)
def test_the_export_is_the_gateways_own_with_one_more_column(hub, make, tmp_path, kind):
    key = hub.gateway('=north, "upper"')
    with Store(tmp_path / "gateway", create=True) as store:
        store.append(make.block(90, values={"pm10": array("i", range(180))}))
        store.record([Entry(make.START + 4000, make.START + 900, "b", "switch", 4, 0, learner=1)])
        packer, sent = Packer(store, key, bytes(8)), 0
        while sent < packer.end:
            packed = packer.rows(sent, 50)
            sent = packed.cover.upto
            hub.take(packed.data)
    agent("export", "--dir", tmp_path / "gateway", "--output", tmp_path / "own.jsonl", *kind, check=True)
    hub.run("export", "--output", tmp_path / "hub.jsonl", *kind)
    own, hubs = (
        [json.loads(line) for line in (tmp_path / name).read_text().splitlines()]
        for name in ("own.jsonl", "hub.jsonl")
    )
    assert own and hubs == [{**row, "gateway": key.gateway} for row in own]
    assert {row[1] for row in hub.export(*kind)} == {"'" + key.gateway}  # not a formula


def test_export_does_not_overwrite_the_database(tmp_path, capsys):
    database = str(tmp_path / "hub.db")
    main(["add-reader", "me", "--database", database])
    assert main(["export", "--output", database, "--database", database]) == 2
    assert main(["list", "--database", database]) == 0
    assert "Readers: me" in capsys.readouterr().out


def test_without_the_extra_it_says_what_to_install():
    program = "import sys; sys.modules['fastapi'] = None; import odin_hub.__main__"
    result = subprocess.run([sys.executable, "-c", program, "serve"], capture_output=True, text=True)
    assert result.returncode == 2 and "pip install '.[hub]'" in result.stderr
