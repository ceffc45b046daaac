"""Builds the MicroPython packages: `make board`."""

import argparse
import json
import subprocess
from pathlib import Path

import mpy_cross  # type: ignore[import-untyped]

from agent import __version__
from board.trimming import ROOT, trimmed


def sources() -> dict[str, Path]:
    """Each module's path on the board, and its source."""
    shared = [
        ROOT / "agent/__init__.py",
        *sorted(ROOT.glob("agent/core/*.py")),
        ROOT / "firmware_bridge/__init__.py",
        ROOT / "firmware_bridge/frames.py",
    ]
    program = ROOT / "tools/board/odin_board.py"
    return {str(path.relative_to(ROOT)): path for path in shared} | {program.name: program}


def build(folder: Path, checkpoints: bool) -> Path:
    """Compile to bytecode, which suits every processor. Returns the file that `mpremote mip` installs."""
    files = []
    for name, source in sources().items():
        file = name.removesuffix(".py") + ".mpy"
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        # -O3 leaves out line numbers; a traceback still names the module and the function.
        command = [mpy_cross.mpy_cross, "-O3", "-s", source.stem, "-o", folder / file, "-"]
        subprocess.run(command, input=trimmed(source, checkpoints).encode(), check=True)
        files.append([file, file])
    manifest = folder / "package.json"
    manifest.write_text(json.dumps({"version": __version__, "urls": files}, indent=1))
    return manifest


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print(f"For a small heap:   mpremote mip install {build(folder / 'small', checkpoints=False)}")
    print(f"With save and load: mpremote mip install {build(folder / 'whole', checkpoints=True)}")
