from contextlib import closing

import pytest

from benchmarks.servers import Hub
from upstream.uplink import Proxy, Site


@pytest.fixture(scope="session")
def running_hub(tmp_path_factory):
    with closing(Hub(tmp_path_factory.mktemp("hub"))) as hub:
        yield hub


@pytest.fixture
def proxy(running_hub):
    with closing(Proxy(running_hub)) as proxy:
        yield proxy


@pytest.fixture
def site(running_hub, proxy, tmp_path):
    return Site(running_hub, tmp_path / "pi", proxy.url)


@pytest.fixture
def stick(tmp_path):
    (tmp_path / "stick").mkdir()
    return tmp_path / "stick"
