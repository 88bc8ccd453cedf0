"""Against a real Dask scheduler and two worker processes on loopback."""

import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

import graslab as package
from graslab.compute import workers
from graslab.errors import UserError
from tests.test_reliability import stored, wait_for


@pytest.fixture
def cluster(tmp_path):
    options = {"n_workers": 2, "threads_per_worker": 1, "local_directory": str(tmp_path)}
    with LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as started:
        yield started


@pytest.mark.parametrize("config", ["muct", "yaleb_protocol3"])
def test_a_cluster_gives_the_local_result_though_a_worker_dies(cluster, generated, config):
    package.run(config, generated, "local", jobs=1, cache="local-cache")
    with Client(cluster) as client, ThreadPoolExecutor(1) as thread:
        victim = psutil.Process(min(client.run(lambda: psutil.Process().pid).values()))
        running = thread.submit(package.run, config, generated, scheduler=cluster.scheduler_address)
        wait_for(lambda: len(list(Path("cache").rglob("*.graslab"))) > 80)
        assert not running.done()
        victim.kill()
        running.result()
    assert stored(f"results/{config}") == stored(f"local/{config}")


def test_a_worker_that_cannot_see_the_data(cluster, tmp_path):
    with workers.start(None, cluster.scheduler_address) as started:
        started.check(tmp_path)
        with pytest.raises(UserError, match=r"worker tcp://127.0.0.1:\d+ cannot see .*elsewhere"):
            started.check(tmp_path / "elsewhere")


def test_an_unreachable_scheduler(graslab, generated, monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE", 1)
    with socket.socket() as own:  # bound, but not listening
        own.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        outcome = graslab("run", "muct", "--data", generated, "--scheduler", address, code=2)
    assert f"No Dask scheduler answers at {address}" in outcome.err
