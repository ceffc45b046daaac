"""Coverage-guided fuzzing with Atheris.

    python tools/fuzz/run.py TARGET [--seconds N] [--corpus FOLDER]

An input that crashes or hangs a target is saved in the corpus folder's parent, and the run fails.
"""

import argparse
import importlib.machinery
import sys
import tempfile
import warnings
from pathlib import Path

import atheris  # type: ignore[import-untyped]

ROOT = Path(__file__).resolve().parents[2]


def prefer_source() -> None:
    """Import the project's .py files even where they are compiled: coverage sees only interpreted code."""
    loader = (importlib.machinery.SourceFileLoader, importlib.machinery.SOURCE_SUFFIXES)
    for package in ("agent", "firmware_bridge"):
        for folder in {str(path.parent) for path in (ROOT / package).rglob("*.py")}:
            sys.path_importer_cache[folder] = importlib.machinery.FileFinder(folder, loader)


def main() -> None:
    sys.path[:0] = [str(ROOT), str(ROOT / "tools")]
    prefer_source()
    with atheris.instrument_imports(include=["agent", "firmware_bridge"]):
        from fuzz.targets import TARGETS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=180)
    parser.add_argument("--corpus", type=Path, help="keeps what was found, for the next run to go on from")
    args = parser.parse_args()
    target = TARGETS[args.target]
    corpus = args.corpus or Path(tempfile.mkdtemp(prefix="odin-fuzz-"), args.target)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    warnings.simplefilter("error", RuntimeWarning)  # numpy's word for an overflow
    flags = [f"-max_total_time={args.seconds}", "-timeout=20", f"-artifact_prefix={corpus}-"]
    flags += ["-max_len=64"] * (args.target == "checkpoints")  # more changes than that never load
    atheris.Setup([sys.argv[0], str(corpus), *flags], target.run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
