"""Installs as a user would: into a new environment, outside the checkout, with only the gateway's needs."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
import venv
import zipfile
from pathlib import Path

import pytest

from support import ROOT, agent, need

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
NO_COMPILER = {"CC": "/no/such/compiler"}
PLACES = {
    "agent/": "agent/",
    "firmware_bridge/": "firmware_bridge/",
    "config/": "agent/config/",
    "tools/odin_": "odin_",
}


def run(*command, cwd=None, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=inherited | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def project_files():
    names = run(need("git"), "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    return [name for name in names.split("\0") if (ROOT / name).is_file()]


def clean_copy(folder):
    for name in project_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return folder


def install(folder, *what, **variables):
    venv.create(folder)
    run(*PIP, "--python", folder / "bin/python", "install", "--no-compile", *what, **variables)
    return folder / "bin/odin-agent"


def status_while_running(program, folder):
    folder.mkdir()
    (folder / "odin-agent.toml").write_text('[[sensor]]\nname = "roof"\n')
    with subprocess.Popen(
        [program, "run", "--dir", folder], cwd=folder, stderr=subprocess.DEVNULL
    ) as service:
        try:
            deadline = time.monotonic() + 120
            while True:
                said = subprocess.run(
                    [program, "status", "--dir", folder], capture_output=True, text=True
                ).stdout
                if "core " in said or time.monotonic() > deadline or service.poll() is not None:
                    return said
        finally:
            service.terminate()


def use(program, core):
    """`demo`, `replay` and `status`, run far from the checkout. `replay` must give the checkout's answer."""
    folder = program.parent.parent / "work"
    folder.mkdir()
    story = run(program, "demo", cwd=folder)
    assert core in story and "repair" in story
    lines = [
        f"2026-07-01T{m // 60:02}:{m % 60:02}:00Z,{10 + m % 17},{'' if m > 280 else 12 + m % 17}"
        for m in range(300)
    ]
    (folder / "in.csv").write_text("\n".join(["time,a,b", *lines]))
    run(program, "replay", "in.csv", "--output", "out.csv", cwd=folder)
    agent("replay", folder / "in.csv", "--output", folder / "expected.csv", check=True)
    assert (folder / "out.csv").read_text() == (folder / "expected.csv").read_text()
    assert (folder / "out.csv").read_text().count(",inferred,") == 19
    assert f"core {core}" in status_while_running(program, folder / "gateway")


@pytest.mark.timeout(1800)
def test_from_a_git_url_and_from_a_wheel_it_runs_compiled(tmp_path):
    """One test, so that it compiles once: pip keeps the wheel that it builds from a commit."""
    need("cc")
    source = clean_copy(tmp_path / "source")
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "All", cwd=source)
    url = f"git+{source.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=source).strip()}"
    use(install(tmp_path / "from-git", url, PIP_CACHE_DIR=str(tmp_path / "cache")), "compiled")

    (wheel,) = (tmp_path / "cache").rglob("odin_agent-*.whl")
    compiled = {name.split(".")[0] for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".so")}
    declared = {name.removesuffix(".pxd") for name in project_files() if name.endswith(".pxd")}
    assert compiled == declared | {"agent/core/_cython"}
    shutil.rmtree(source)
    use(install(tmp_path / "from-wheel", wheel, **NO_COMPILER), "compiled")


def test_without_a_compiler_it_runs_interpreted_and_says_so(tmp_path):
    program = install(tmp_path / "environment", clean_copy(tmp_path / "source"), **NO_COMPILER)
    assert not list((tmp_path / "environment").rglob("agent/core/*.so"))
    use(program, "interpreted")
    listed = json.loads(run(*PIP, "--python", program.with_name("python"), "list", "--format=json"))
    assert {package["name"] for package in listed} == {"numpy", "odin-agent", "pyserial", "tomli"}


def test_the_source_archive_and_its_wheel_hold_the_whole_tree(tmp_path):
    source = clean_copy(tmp_path / "source")
    run(sys.executable, "-c", "from setuptools import build_meta; build_meta.build_sdist('..')", cwd=source)
    (archive,) = tmp_path.glob("*.tar.gz")
    run(
        *PIP,
        "wheel",
        "--no-deps",
        "--no-build-isolation",
        "--no-cache-dir",
        archive,
        cwd=tmp_path,
        **NO_COMPILER,
    )
    (wheel,) = tmp_path.glob("*.whl")

    shipped = {name for name in project_files() if name.startswith(tuple(PLACES))}
    with tarfile.open(archive) as members:
        assert shipped - {name.partition("/")[2] for name in members.getnames()} == set()
    expected = {
        name.replace(old, new, 1) for name in shipped for old, new in PLACES.items() if name.startswith(old)
    }
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


def test_a_compile_that_fails_half_way_leaves_no_compiled_module(tmp_path):
    """The real setup.py on a core of two small modules, with a compiler that fails on one of them."""
    shutil.copy(ROOT / "setup.py", tmp_path)
    (tmp_path / "tools/board").mkdir(parents=True)
    shutil.copy(ROOT / "tools/board/trimming.py", tmp_path / "tools/board")
    (core := tmp_path / "agent/core").mkdir(parents=True)
    for name in ("../__init__.py", "__init__.py", "first.py", "first.pxd", "second.py", "second.pxd"):
        (core / name).touch()
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "small"\nversion = "1"\n[tool.setuptools]\npackages = ["agent", "agent.core"]'
    )
    compiler = tmp_path / "compiler"
    compiler.write_text(f'#!/bin/sh\ncase "$*" in *"$BREAK"*) exit 1;; esac\nexec {need("cc")} "$@" -O0\n')
    compiler.chmod(0o755)

    def build(broken):
        run(
            sys.executable,
            "setup.py",
            "build_ext",
            "--inplace",
            "--force",
            cwd=tmp_path,
            CC=str(compiler),
            BREAK=broken,
        )
        return sorted(Path(path).name.split(".")[0] for path in tmp_path.rglob("*.so"))

    assert build("nothing at all") == ["_cython", "_cython", "first", "first", "second", "second"]
    assert build("second.c") == []
