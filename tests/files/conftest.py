import csv
import io
from typing import NamedTuple

import pytest

from agent.cli import main


class Outcome(NamedTuple):
    code: int
    said: str
    text: str

    @property
    def rows(self):
        assert self.code == 0, self.said
        return list(csv.DictReader(io.StringIO(self.text)))

    @property
    def measured(self):
        return {(r["time"], r["sensor"]): float(r["pm25"]) for r in self.rows if r["source"] == "measured"}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else "".join(line + "\n" for line in content)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write


@pytest.fixture
def replay(tmp_path, capsys):
    """Run the command, and give its exit code, what it printed and the file it wrote."""

    def replay(*arguments):
        output = tmp_path / "filled.csv"
        output.unlink(missing_ok=True)
        code = main(["replay", "--output", str(output), *map(str, arguments)])
        said = "".join(capsys.readouterr())
        assert output.exists() == (code == 0)
        return Outcome(code, said, output.read_text() if code == 0 else "")

    return replay
