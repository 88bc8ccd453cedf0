"""Limits and habits of the systems that graslab runs on, imitated where we cannot run there."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from graslab.compute import memory
from graslab.datasets.synthetic.files import write
from graslab.errors import shell_word
from graslab.results.staging import staging
from tests.conftest import CHECKOUT, write_config

MIB = 2**20
UNLIMITED = str(2**63 - 4096)


@pytest.fixture
def control_groups(monkeypatch):
    def lay_out(memberships, files):
        write(Path("own"), memberships)
        for name, content in files.items():
            write(Path("groups", name), str(content))
        monkeypatch.setattr(memory, "OWN_GROUPS", Path("own"))
        monkeypatch.setattr(memory, "GROUPS_ROOT", Path("groups"))

    return lay_out


def test_the_limit_of_a_version_1_group_above_ours_is_respected(control_groups):
    files = {
        "memory/job/step/memory.limit_in_bytes": UNLIMITED,
        "memory/job/memory.limit_in_bytes": 100 * MIB,
        "memory/job/memory.usage_in_bytes": 70 * MIB,
        "memory/job/memory.stat": f"cache 5\ntotal_inactive_file {30 * MIB}\n",
    }
    control_groups("5:cpu,cpuacct:/job\n4:memory:/job/step\n", files)
    assert memory.free_memory() == 60 * MIB


def test_the_limit_of_a_version_2_group_is_respected(control_groups):
    files = {"job/task/memory.max": "max", "job/memory.max": 90 * MIB, "job/memory.current": MIB}
    control_groups("0::/job/task\n", files)
    assert memory.free_memory() == 89 * MIB


@pytest.mark.parametrize(
    ("membership", "limit", "usage", "prefix"),
    [
        ("0::/", "memory.max", "memory.current", ""),
        ("4:memory:/", "memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "total_"),
    ],
)
def test_cached_files_count_as_free_but_shared_memory_does_not(
    control_groups, membership, limit, usage, prefix
):
    held = {"active_file": 60, "inactive_file": 5, "shmem": 20, "file": 85, "cache": 85}
    statistics = "".join(f"{prefix}{name} {size * MIB}\n" for name, size in held.items())
    files = {limit: 100 * MIB, usage: 99 * MIB, Path(limit).with_name("memory.stat"): statistics}
    control_groups(membership, files)
    assert memory.free_memory() == 66 * MIB


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="needs limits on the address space")
def test_what_is_mapped_already_counts_against_ulimit(monkeypatch):
    limit = psutil.Process().memory_info().vms + 100 * MIB
    monkeypatch.setattr(psutil.Process, "rlimit", lambda *_: (limit, limit))
    assert memory.free_memory() == pytest.approx(100 * MIB, abs=20 * MIB)


def test_a_container_sees_its_own_group_at_the_root(control_groups):
    control_groups("4:memory:/docker/abc\n", {"memory/memory.limit_in_bytes": 50 * MIB})
    assert memory.free_memory() == 50 * MIB


@pytest.mark.parametrize(
    "granted",
    [{"SLURM_MEM_PER_NODE": "300"}, {"SLURM_MEM_PER_CPU": "100", "SLURM_CPUS_ON_NODE": "3"}],
)
def test_the_memory_of_a_slurm_job_is_respected(monkeypatch, granted):
    for name, value in granted.items():
        monkeypatch.setenv(name, value)
    assert memory.free_memory() < 300 * MIB


def test_a_worker_ends_with_its_parent_even_where_orphans_keep_their_parents_number():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        program = (
            "import os, time; from graslab.compute import workers; "
            f"os.getppid = lambda: {parent.pid}; workers._follow({parent.pid}); "
            "print(flush=True); time.sleep(30)"
        )
        with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as worker:
            worker.stdout.readline()
            parent.kill()
            assert worker.wait() == 1


def test_a_config_on_another_drive_names_its_data_in_full(graslab, faces, monkeypatch):
    def across_drives(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", across_drives)
        graslab("init", "faces")
    assert faces.as_posix() in Path("faces.yaml").read_text()


def test_redirected_output_is_utf8_whatever_the_local_code_page(faces):
    (faces / "a").rename(faces / "李")
    command = ["identify", "faces", "faces/李/0.png", "--method", "euclidean", "--format", "csv"]
    in_a_code_page = os.environ | {"PYTHONIOENCODING": "cp1252"}
    out = subprocess.check_output([sys.executable, "-m", "graslab", *command], env=in_a_code_page)
    assert ",1,李," in out.decode("utf-8")


def refuse_to_move(monkeypatch, method, is_open):
    """Windows neither replaces an open file nor moves the folder that it is in."""
    move = getattr(Path, method)

    def refusing(source, target):
        if is_open(source, target):
            raise PermissionError(13, "Access is denied")
        return move(source, target)

    monkeypatch.setattr(Path, method, refusing)


def test_a_result_with_an_open_file_stays_whole(graslab, faces, monkeypatch):
    graslab("run", write_config())
    before = Path("results/own/summary.csv").read_bytes()
    refuse_to_move(monkeypatch, "rename", lambda source, _: source.name == "own")
    assert "Close it" in graslab("run", "own.yaml", "--set", "size=4x4", code=2).err
    assert Path("results/own/summary.csv").read_bytes() == before


@pytest.fixture
def folders_move_as_on_windows(monkeypatch):
    """A folder replaces no other, and keeps the access rights of the one that it was made in."""
    rename, mask = Path.rename, os.umask(0o022)

    def moving(source, target):
        if target.exists():
            raise FileExistsError(17, "Cannot create a file when that file already exists")
        source.chmod(source.parent.stat().st_mode)
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", moving)
    yield
    os.umask(mask)


def test_a_result_has_the_access_rights_of_its_parent(folders_move_as_on_windows):
    with staging(Path("results/own")):
        pass
    assert Path("results/own").stat().st_mode == Path("results").stat().st_mode


def test_a_result_that_a_killed_run_set_aside_joins_the_history(folders_move_as_on_windows):
    earlier = CHECKOUT / "tests/stored/results-3/own"
    shutil.copytree(earlier, "results/own")
    for count in (1, 2):
        shutil.copytree(earlier, "results/.own.old")
        with staging(Path("results/own")) as new:
            shutil.copytree(earlier, new, dirs_exist_ok=True)
        assert len(list(Path("results/own/previous").glob("recovered*/run.json"))) == count


def test_an_open_model_stays_whole(graslab, faces, monkeypatch):
    graslab("fit", faces, "--method", "euclidean", "--out", "model")
    before = Path("model").read_bytes()
    refuse_to_move(monkeypatch, "replace", lambda _, target: Path(target).name == "model")
    assert "has it open" in graslab("fit", faces, "--method", "lbp", "--out", "model", code=2).err
    assert Path("model").read_bytes() == before


@pytest.mark.parametrize(
    "command", [["init", "all.npz"], ["run", "own.yaml"], ["fit", "own.yaml", "--out", "m"]]
)
def test_too_many_series_are_refused_before_any_is_embedded(graslab, monkeypatch, command, random):
    monkeypatch.setattr(memory, "free_memory", lambda: 100 * MIB)
    np.savez("all.npz", X=random.normal(size=(2000, 10)), y=np.arange(2000) % 5)
    protocol = "{dataset: file, path: all.npz, kind: series, leave_out: sample}"
    write_config(methods="[gpm-plus]", protocol=protocol)
    assert "gallery of 2,000 needs at least" in graslab(*command, code=2).err


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"C:\data\my.yaml", r"C:\data\my.yaml"),
        ("my photos", '"my photos"'),
        ("my photos\\", r'"my photos\\"'),
        ('label_pattern="^(a|b)"', '"label_pattern=""^(a|b)"""'),
    ],
)
def test_a_suggested_command_has_the_quotes_of_cmd_exe_on_windows(word, typed, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    assert shell_word(word) == typed
