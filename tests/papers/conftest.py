import json

import pytest

from odin_lab.cli import main


@pytest.fixture
def lab(capsys):
    """Run `odin-lab` in this process. Returns what it printed, parsed if that is JSON."""

    def run(*arguments, status=0):
        assert main([*map(str, arguments)]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out) if "--json" in arguments else printed.out

    return run
