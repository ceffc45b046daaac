"""The core's and the decoders' own tests, on Debian's Python for ARM. `make test-arm` runs this."""

import subprocess

import pytest

from runtimes.places import ARM
from support import ROOT

TESTS = ["tests/core", "tests/bridge/test_plantower.py", "tests/bridge/test_odin.py"]
MACHINES = {"arm64": "aarch64 64", "armhf": "armv7l 32"}


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("architecture", ARM)
def test_the_compiled_core_and_the_decoders_pass(architecture):
    home = ROOT / "build" / architecture
    program = (
        "import os, struct, agent.core as core, firmware_bridge.frames as frames\n"
        "print(os.uname().machine, 8 * struct.calcsize('P'), core.COMPILED, frames.__file__[-3:])"
    )
    said = subprocess.check_output([home / "python", "-c", program], cwd=home, text=True)
    assert said == f"{MACHINES[architecture]} True .so\n"
    command = [
        home / "python",
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        *[ROOT / part for part in TESTS],
    ]
    done = subprocess.run(command, cwd=home, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
