"""The examples in docstrings. They run interpreted, because a compiled module hides its constants."""

import shutil
import subprocess
import sys

import pytest

from support import ROOT

MODULES = [
    ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__")
    for top, pattern in (
        (ROOT, "agent/**/*.py"),
        (ROOT, "firmware_bridge/*.py"),
        (ROOT / "tools", "odin_*/**/*.py"),
    )
    for path in sorted(top.glob(pattern))
    if ">>> " in path.read_text()
]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    for name in ("agent", "firmware_bridge"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.so"))
    return folder


@pytest.mark.parametrize("module", MODULES)
def test_the_examples_hold(module, sources):
    program = f"import doctest, {module} as it; print(doctest.testmod(it).attempted > 0)"
    folder = ROOT / "tools" if module.startswith("odin_") else sources
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True)
    assert done.stdout == "True\n", done.stdout + done.stderr
