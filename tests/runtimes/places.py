"""The places where the core must give the same answers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from agent.core import COMPILED
from board import package, wasm
from support import ROOT, missing, need

ARM = os.environ.get("ODIN_ARM", "").split()  # architectures that `make test-arm` has set up


def copy_sources(folder):
    for name, source in package.sources().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder / name)


def cpython(command, folder, statements):
    done = subprocess.run([*command, "-c", "\n".join(statements)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def micropython(folder, *statements, **options):
    need("node")
    if not wasm.is_installed():
        missing("MicroPython (`make test` fetches it)")
    return wasm.run(folder, *statements, **options)


def run(runtime, folder, *statements):
    """Run statements in a folder, where scenario.py can be imported. Returns what they print."""
    shutil.copy(Path(__file__).with_name("scenario.py"), folder)
    if runtime == "compiled":
        if not COMPILED:
            missing("the compiled core")
        return cpython([sys.executable], folder, statements)
    if runtime == "interpreted":
        copy_sources(folder)
        return cpython([sys.executable, "-S"], folder, statements)
    if runtime == "micropython":
        copy_sources(folder)
        return micropython(folder, *statements)
    if runtime == "board package":
        package.build(folder / "lib", checkpoints=True)
        return micropython(folder, *statements)
    return cpython([ROOT / "build" / runtime / "python"], folder, statements)
