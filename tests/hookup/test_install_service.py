import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from agent.commands import install_service
from agent.errors import UserError
from agent.install import service
from support import agent, need

AWKWARD = ["plain", "my site", "100%h", "$HOME ${X}", 'it\'s "so"', "a\\n b:c;", "Ōtautahi"]


def analyze(folder, text, *arguments, **environment):
    (folder / "odin-agent.service").write_text(text)
    command = [need("systemd-analyze"), *arguments, folder / "odin-agent.service"]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@pytest.mark.parametrize("name", AWKWARD)
def test_systemd_accepts_the_unit_and_reads_paths_as_they_are(tmp_path, name):
    python = tmp_path / name / "venv/bin/python"
    python.parent.mkdir(parents=True)
    python.symlink_to(sys.executable)
    directory = Path("/home/pi", name)
    text = service.unit_text(directory, "pi", str(python))
    done = analyze(tmp_path, text, "verify")
    assert done.returncode == 0 and "odin-agent" not in done.stderr
    dump = analyze(tmp_path, text, "verify", SYSTEMD_LOG_LEVEL="debug").stdout
    assert f"ReadWritePaths: {directory}\n" in dump
    assert f"BindPaths: {directory}:{directory}:" in dump
    assert f"BindReadOnlyPaths: {python.parent.parent}:" in dump
    command = re.search(r"Command Line: (.*)", dump)[1]  # quoted for a shell, with $$ still to be expanded
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {command}"], text=True)
    words = words.replace("$$", "$").splitlines()
    assert words[-7:] == [str(python), "-P", "-m", "agent", "run", "--dir", str(directory)]


def test_a_newline_cannot_add_a_directive():
    with pytest.raises(UserError, match="control characters"):
        service.unit_text(Path("/srv/a\nUser=root"), "pi")


def test_unit_is_hardened_and_can_still_reach_the_ports(tmp_path):
    text = service.unit_text(Path("/var/lib/odin-agent"), "odin-agent")
    assert analyze(tmp_path, text, "security", "--offline=true", "--threshold=25").returncode == 0
    dump = analyze(tmp_path, text, "verify", SYSTEMD_LOG_LEVEL="debug").stdout
    assert "Type: notify" in dump and "PrivateDevices: no" in dump and "DeviceAllow" not in dump


def test_udev_accepts_the_rule(tmp_path):
    if "verify" not in subprocess.check_output([need("udevadm"), "--help"], text=True):
        pytest.skip("udevadm verify came with systemd 254")
    (tmp_path / service.RULE.name).write_text(service.rule_text())
    assert subprocess.run(["udevadm", "verify", tmp_path / service.RULE.name]).returncode == 0


def test_dry_run_prints_both_files_and_needs_no_settings(tmp_path):
    done = agent("install-service", "--dry-run", "--dir", tmp_path / "new")
    assert done.returncode == 0 and "WatchdogSec=" in done.stdout and "ID_MM_DEVICE_IGNORE" in done.stdout
    assert not list(tmp_path.iterdir())


@pytest.fixture
def as_root():
    if os.geteuid():
        pytest.skip("needs a folder that belongs to root")


def test_roots_folder_goes_to_a_system_user(system, as_root):
    system.settings("")
    commands = []
    assert system.run(install_service, execute=commands.append) == 0
    assert "\nUser=odin-agent\n" in (system.root / service.UNIT).read_text()
    assert (system.root / service.RULE).read_text() == service.rule_text()
    assert [command[0] for command in commands[:2]] == ["useradd", "chown"]
    assert ["systemctl", "enable", "odin-agent"] in commands


def test_a_users_folder_stays_theirs(system, as_root):
    system.settings("")
    os.chown(system.dir, 65534, 65534)
    commands = []
    system.run(install_service, execute=commands.append)
    assert "\nUser=nobody\n" in (system.root / service.UNIT).read_text()
    assert not {"useradd", "chown"} & {command[0] for command in commands}


def test_a_folder_with_other_things_is_not_given_away(system, as_root):
    system.settings("")
    (system.dir / ".ssh").mkdir()
    with pytest.raises(UserError, match="folder of its own"):
        system.run(install_service, execute=pytest.fail)
    assert not (system.root / service.UNIT).exists()


def test_nothing_is_installed_with_bad_settings(system):
    system.settings("step = 7")
    with pytest.raises(UserError, match="step"):
        system.run(install_service, execute=pytest.fail)
    assert not (system.root / service.UNIT).exists()
