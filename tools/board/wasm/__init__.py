"""Runs statements on the makers' WebAssembly build of MicroPython, which has 32 bits and ulab."""

import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent


def is_installed() -> bool:
    """`make test` fetches it, with `npm ci` in this folder."""
    return (HERE / "node_modules").is_dir()


def run(folder: Path, *statements: str, heap: int = 64 << 20) -> str:
    """Returns what was printed. `folder` is the board's file system; modules are found there and in lib/."""
    done = subprocess.run(
        ["node", HERE / "run.mjs", folder, str(heap), *statements], capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"MicroPython failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout
