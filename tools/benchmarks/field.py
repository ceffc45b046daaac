"""Where the real measurements are. They are not in this repository."""

from pathlib import Path

FIELD = Path(__file__).resolve().parents[3] / "shared" / "field"
