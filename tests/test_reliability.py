"""Nothing lost, nothing stale."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info

from graslab import digests
from graslab.compute import capacity, tasks
from graslab.compute.cache import Cache
from graslab.compute.workers import Workers
from graslab.datasets.synthetic.files import save
from graslab.formats.pictures import read_image
from graslab.imaging.perturbation import Perturbations
from graslab.inputs.faces import Faces
from graslab.inputs.sources import Source
from graslab.methods.named import METHODS
from graslab.results.folders import Result
from graslab.steps import Gradient
from graslab.workflows import showing
from tests.conftest import stored, wait_for, write_config


@pytest.fixture
def work(monkeypatch):
    """Counts the files decoded, the faces represented and the probes scored."""
    counts = Counter()

    def watch(owner, name, amount=lambda *arguments: 1):
        original = getattr(owner, name)

        def counted(*arguments):
            counts[name] += amount(*arguments)
            return original(*arguments)

        monkeypatch.setattr(owner, name, counted)

    monkeypatch.setattr(showing, "mistakes_sheet", lambda *arguments: {})  # drawn from the files
    watch(Source, "decode")
    watch(Perturbations, "nearest")
    watch(tasks, "score", lambda *arguments: sum(len(rows) for *_, rows in arguments[-2]))
    return counts


def start(data, *arguments):
    command = [sys.executable, "-m", "graslab", "run", "muct", "--data", data, *arguments]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return psutil.Popen(command, text=True, start_new_session=True, **pipes)


def test_another_order_of_methods_recomputes_nothing(graslab, faces, work):
    graslab("run", write_config(methods="[correlation, grm-plus, euclidean]"))
    work.clear()
    graslab("run", write_config(methods="[euclidean, correlation, grm-plus]"))
    assert not work


def test_a_changed_parameter_image_or_algorithm_is_recomputed(graslab, faces, work, monkeypatch):
    graslab("run", write_config())
    work.clear()
    graslab("run", "own.yaml", "--set", "size=9x9")
    assert work == {"decode": 12, "score": 12}

    work.clear()
    image, status = faces / "a/0.png", (faces / "a/0.png").stat()
    save(image, np.uint8(read_image(image)[::-1]))
    os.utime(image, ns=(status.st_atime_ns, status.st_mtime_ns))
    graslab("run", "own.yaml")
    assert work == {"decode": 1, "score": 12}

    work.clear()
    monkeypatch.setattr(digests, "of_class", lambda kind: f"edited {kind.__name__}")
    monkeypatch.setitem(METHODS, "correlation", replace(METHODS["correlation"]))
    graslab("run", "own.yaml")
    assert work == {"decode": 12, "score": 12}
    assert len(list(Path("results/own/previous").glob("*/summary.csv"))) == 3


def test_dup1_reuses_the_work_of_dup2(graslab, generated, work):
    options = ["--data", generated, "--set", "methods=[grm-holistic, grm-local]", "--set", "k=20"]
    graslab("run", "feret_dup2", *options)
    assert work == {"decode": 28, "nearest": 28, "score": 2 * 14}
    work.clear()
    graslab("run", "feret_dup1", *options)
    assert work == {"decode": 6, "nearest": 6, "score": 2 * 6}


def test_a_second_query_reuses_the_gallery(graslab, faces, work, monkeypatch):
    first, second = (shutil.move(faces / f"{name}/0.png", f"{name}.png") for name in "ab")
    graslab("identify", faces, first)
    work.clear()
    monkeypatch.setattr(Faces, "of", lambda *_: Faces())  # which decodes a few
    graslab("identify", faces, second)
    assert work == {"decode": 1}


def test_damaged_entries_are_recomputed(graslab, faces):
    graslab("run", write_config(methods="[grm-plus]"), "--out", "first")
    for k, entry in enumerate(Path("cache").rglob("*.graslab")):
        content = entry.read_bytes()
        entry.write_bytes([b"", content[:-9], content[:-9] + bytes(range(9))][k % 3])
    graslab("run", "own.yaml", "--out", "second")
    assert stored("first/own") == stored("second/own")


def test_the_cache_keeps_to_its_cap_and_clears_only_its_own(graslab, faces):
    graslab("run", write_config(methods="[grm-plus]"), "--cache-size", "0.001")
    assert 0 < sum(size for _, size, _ in Cache(Path("cache")).entries()) <= 1e6
    Path("cache/notes.txt").write_text("mine")
    graslab("cache", "clear")
    assert "0 entries" in graslab("cache", "info").out
    assert [path.name for path in Path("cache").iterdir()] == ["notes.txt"]


def test_an_earlier_result_moves_aside_whole(graslab, faces):
    graslab("run", write_config())
    earlier, name = stored("results/own"), Result(Path("results/own")).record.digest
    Path("results/own/notes.txt").write_text("mine")
    for _ in range(2):
        graslab("run", "own.yaml", "--set", "size=4x4")
    assert [path.name for path in Path("results/own/previous").iterdir()] == [name]
    assert stored(f"results/own/previous/{name}") == earlier != stored("results/own")
    assert Path("results/own/notes.txt").read_text() == "mine"


def test_a_kill_between_the_two_renames_loses_nothing(graslab, faces):
    graslab("run", write_config())
    earlier = stored("results/own")
    Path("results/own").rename("results/.own.old")
    assert "correlation" in graslab("table").out
    graslab("run", "own.yaml", "--set", "size=4x4")
    assert [stored(folder) for folder in Path("results/own/previous").iterdir()] == [earlier]


@pytest.mark.slow
@pytest.mark.parametrize("writes", [3, 13, 15, 18])
def test_a_full_disk_keeps_the_earlier_result_and_resumes(graslab, faces, monkeypatch, writes):
    graslab("run", write_config(), "--set", "size=4x4")
    graslab("run", "own.yaml", "--out", "whole", "--cache", "other")
    earlier, original, left = stored("results/own"), Path.open, iter(range(writes))

    def fill(path, mode="r", *arguments, **options):
        if "w" in mode and next(left, None) is None:
            original(path, mode).close()
            raise OSError(errno.ENOSPC, "No space left on device")
        return original(path, mode, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", fill)
        assert "No space left" in graslab("run", "own.yaml", code=2).err
    assert stored("results/own") == earlier
    graslab("run", "own.yaml")
    assert stored("results/own") == stored("whole/own")


@pytest.fixture(scope="module")
def serial(generated, tmp_path_factory):
    folder = tmp_path_factory.mktemp("serial")
    assert start(generated, "--jobs", "1", "--out", folder, "--cache", folder / "cache").wait() == 0
    return stored(folder / "muct")


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["interrupt", "kill"])
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX process groups")
def test_an_interrupted_run_resumes_to_the_serial_result(generated, serial, stop):
    process = start(generated, "--jobs", "2")
    wait_for(lambda: len(list(Path("cache").rglob("*.graslab"))) > 80)
    workers = process.children()
    os.killpg(process.pid, signal.SIGINT) if stop == "interrupt" else process.kill()
    assert process.wait() != 0
    assert "Traceback" not in process.stderr.read()
    wait_for(lambda: all(not w.is_running() or w.status() == "zombie" for w in workers))
    assert not Path("results/muct").exists()
    assert start(generated, "--jobs", "2").wait() == 0
    assert stored("results/muct") == serial


@pytest.mark.slow
def test_two_runs_at_once_both_survive(generated, serial):
    both = [start(generated, "--jobs", "1"), start(generated, "--jobs", "1", "--set", "k=20")]
    assert [process.wait() for process in both] == [0, 0]
    folders = [Path("results/muct"), *Path("results/muct/previous").iterdir()]
    assert sorted(stored(folder) == serial for folder in folders) == [False, True]


def test_each_worker_has_one_blas_thread():
    for _, libraries in Workers(2).run([threadpool_info] * 4):
        assert {library["num_threads"] for library in libraries} == {1}


def test_a_job_that_cannot_fit_says_so_first(graslab, faces, monkeypatch, work):
    with monkeypatch.context() as patch:
        patch.setattr(capacity.memory, "free_memory", lambda: 10**8)
        assert "GB of memory" in graslab("run", write_config(), code=2).err
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=100))
    assert "MB free" in graslab("run", "own.yaml", code=2).err
    assert not work["score"]


def test_recipes_that_begin_alike_share_that_work(graslab, faces, work, monkeypatch):
    graslab("run", write_config(methods="[grm-plus]"))
    work.clear()
    monkeypatch.setattr(Gradient, "transform", None)
    graslab(
        "run",
        write_config(methods="[grm-plus: {classify: gda}, other: {method: grm-plus, ridge: 1}]"),
    )
    assert work == {"score": 24}


def test_a_small_job_stays_in_this_process():
    places = dict(Workers(2, spare_seconds=600).run([os.getpid] * 5))
    assert places == dict.fromkeys(range(5), os.getpid())


@pytest.mark.slow
def test_a_job_that_proves_long_goes_to_the_workers():
    def slowly():
        time.sleep(0.1)
        return os.getpid()

    places = dict(Workers(2, spare_seconds=0.5).run([slowly] * 8))
    assert [places[k] == os.getpid() for k in range(8)] == [True] + [False] * 7
