"""The fuzzer's targets on quick seeded input, so that they keep working."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ROOT


@pytest.fixture(scope="module")
def targets():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "tools")
        from fuzz import targets
    return targets


@pytest.mark.parametrize("name", ["decoders", "files"])
@given(data=st.data())
def test_damaged_seeds_are_read_or_refused(targets, name, data):
    target = targets.TARGETS[name]
    seed = data.draw(st.sampled_from(target.seeds()))
    at = data.draw(st.integers(0, len(seed)))
    target.run(seed[:at] + data.draw(st.binary(max_size=4)) + seed[at + data.draw(st.integers(0, 8)) :])
