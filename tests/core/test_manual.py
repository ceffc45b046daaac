import re

from support import ROOT


def test_the_examples_in_the_api_manual_run(capsys):
    scope = {}
    for example in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "python-api.md").read_text("utf-8"), re.S
    ):
        exec(example, scope)
    school, *_, label = capsys.readouterr().out.splitlines()
    assert 200 < int(re.search(r"'pm25': (\d+)", school)[1]) < 240 and "'source': 2" in school
    assert label == "1"
