"""Against a real Dask scheduler and two worker processes on loopback."""

import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import graslab as package
from graslab.compute import cache, workers
from graslab.errors import UserError
from graslab.inputs.fingerprints import Fingerprint
from graslab.steps import Snippets, Views
from tests.conftest import blocks, stored, wait_for, waves, write_config

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path):
    options = {"n_workers": 2, "threads_per_worker": 1, "local_directory": str(tmp_path)}
    with LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as started:
        yield started


def test_a_cluster_gives_the_local_result_though_a_worker_dies(cluster, generated):
    config = "yaleb_protocol3"
    package.run(config, generated, "local", jobs=1, cache="local-cache")
    with Client(cluster) as client, ThreadPoolExecutor(1) as thread:
        victim = psutil.Process(min(client.run(lambda: psutil.Process().pid).values()))
        running = thread.submit(package.run, config, generated, scheduler=cluster.scheduler_address)
        wait_for(lambda: len(list(Path("cache").rglob("*.graslab"))) > 80)
        assert not running.done()
        victim.kill()
        running.result()
    assert stored(f"results/{config}") == stored(f"local/{config}")


def test_new_steps_tuning_and_arrays_give_the_local_result(cluster, generated):
    tuning = {"methods": ["set-plus", "svm"], "tune.ridge": [0.05, 5], "repeats": 1}
    for config, overrides in [("virus", tuning), ("msr_skeleton", {}), ("msr_depth", {})]:
        package.run(config, generated, "local", overrides=overrides, jobs=1, cache="local-cache")
        package.run(config, generated, overrides=overrides, scheduler=cluster.scheduler_address)
        assert stored(f"results/{config}") == stored(f"local/{config}")


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_the_documented_tls_cluster_serves_only_those_with_its_key(generated):
    keys = next(block for block in blocks("docs/performance.md", "sh") if "openssl" in block)
    listed = subprocess.check_output(["sh", "-ec", f"{keys}\nenv -0"], text=True)
    secured = dict(entry.split("=", 1) for entry in listed.split("\0") if entry)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    dask = [sys.executable, "-m", "dask"]
    private = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    commands = [
        [*dask, "scheduler", "--protocol", "tls", "--port", str(port), *private],
        [*dask, "worker", f"tls://127.0.0.1:{port}", "--nthreads", "1", "--no-nanny", *private],
    ]
    servers = [subprocess.Popen(command, env=secured) for command in commands]

    def run(environment):
        command = [sys.executable, "-m", "graslab", "run", "msr_skeleton", "--data", generated]
        command += ["--scheduler", f"tls://127.0.0.1:{port}"]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    try:
        package.run("msr_skeleton", generated, "local", jobs=1, cache="local-cache")
        assert run(secured).returncode == 0
        assert stored("results/msr_skeleton") == stored("local/msr_skeleton")
        outsider = run({k: v for k, v in secured.items() if "CLIENT" not in k})
        assert outsider.returncode == 2
        assert "certificates" in outsider.stderr
    finally:
        for server in servers:
            server.kill()
            server.wait()


def test_without_a_shared_cache_the_client_computes_nothing(cluster, tmp_path, monkeypatch, random):
    def use_a_cache_apart():
        from graslab.compute import cache

        cache.user_cache_path = lambda *_, **__: tmp_path / f"cache-{os.getpid()}"

    labels = np.arange(12) % 3
    np.savez("all.npz", X=[series[:100] for series in waves(random, labels)], y=labels)
    protocol = "{dataset: file, path: all.npz, kind: series, leave_out: sample}"
    config = write_config(methods="[gpm-plus, euclidean]", protocol=protocol)
    package.run(config, out="local", jobs=1)
    with Client(cluster) as client:
        client.run(use_a_cache_apart)
    monkeypatch.delenv("GRASLAB_CACHE")
    monkeypatch.setattr(cache, "user_cache_path", lambda *_, **__: tmp_path / "client")
    for owner, work in [(Fingerprint, "of"), (Views, "read"), (Snippets, "embed_all")]:
        monkeypatch.setattr(owner, work, lambda *_: pytest.fail("The client computed an entry."))
    package.run(config, scheduler=cluster.scheduler_address)
    assert stored("results/own") == stored("local/own")


def test_a_worker_that_cannot_see_the_data(cluster, tmp_path):
    with workers.start(None, cluster.scheduler_address) as started:
        started.check(tmp_path)
        with pytest.raises(UserError, match=r"worker tcp://127.0.0.1:\d+ cannot see .*elsewhere"):
            started.check(tmp_path / "elsewhere")


def test_workers_with_other_code_are_refused_though_nothing_is_left_to_read(cluster, faces):
    def edit_the_code():
        from graslab import digests

        digests.of_code = lambda *patterns: "other"

    package.run(write_config(), out="local", jobs=1)
    with workers.start(None, cluster.scheduler_address) as started:
        started.client.run(edit_the_code)
        with pytest.raises(UserError, match="lacks this version"):
            list(started.run([int]))
    with pytest.raises(UserError, match="lacks this version"):
        package.run("own.yaml", out="local", scheduler=cluster.scheduler_address)


def test_an_unreachable_scheduler(graslab, generated, monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE", 1)
    with socket.socket() as own:  # bound, but not listening
        own.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        outcome = graslab("run", "muct", "--data", generated, "--scheduler", address, code=2)
    assert f"No Dask scheduler answers at {address}" in outcome.err
