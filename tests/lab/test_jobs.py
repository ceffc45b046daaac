import os
from functools import partial

import pytest
from distributed import LocalCluster

from agent.errors import UserError
from odin_lab.jobs import Workers


def test_results_keep_their_order_across_processes():
    *powers, process = Workers(2).run("test", [*(partial(pow, 2, n) for n in range(20)), os.getpid])
    assert powers == [2**n for n in range(20)]
    assert process != os.getpid()


def test_a_dask_cluster_gives_the_same_figures(lab):
    run = ["town", "--seeds", 2, "--days", 2, "--sensors", 4, "--method", "odin"]
    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", scheduler_port=0, dashboard_address=None
    ) as cluster:
        assert lab.json(*run, "--scheduler", cluster.scheduler_address) == lab.json(*run)
        assert Workers(1, cluster.scheduler_address).run("test", [os.getpid]) != [os.getpid()]


def test_an_address_that_is_none_is_named():
    with pytest.raises(UserError, match="no Dask scheduler answers at nonsense://"):
        Workers(1, "nonsense://").run("test", [os.getpid])
