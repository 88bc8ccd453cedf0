"""Measuring how much more memory this process may take."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

OWN_GROUPS = Path("/proc/self/cgroup")
GROUPS_ROOT = Path("/sys/fs/cgroup")
# For each version of control groups: the file with a group's limit, the file with its usage, and
# the prefix of the lines in `memory.stat` that also count the groups below it.
CGROUP_V1 = ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
CGROUP_V2 = ("memory.max", "memory.current", "")
RECLAIMABLE = ("active_file", "inactive_file", "slab_reclaimable")  # dropped before any kill
MIB = 2**20


def free_memory() -> int:
    """Return the bytes of memory still free, within any container, SLURM or `ulimit -v` limit."""
    ceilings = [psutil.virtual_memory().available, *_room_in_control_groups(), *_room_in_slurm()]
    if hasattr(psutil, "RLIMIT_AS"):
        address_space, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
        if address_space > 0:
            ceilings.append(address_space - psutil.Process().memory_info().vms)
    return max(0, min(ceilings))


def _room_in_control_groups() -> Iterator[int]:
    """Yield the bytes left under the limit of this process's control group and each ancestor.

    Linux holds a process to all of those limits.
    """
    memberships = OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []
    for membership in memberships:
        _, controllers, name = membership.split(":", 2)
        if not controllers:
            root, files = GROUPS_ROOT, CGROUP_V2
        elif "memory" in controllers.split(","):
            root, files = GROUPS_ROOT / "memory", CGROUP_V1
        else:
            continue
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):  # a level that is hidden, or whose limit is "max"
                yield _room_in(root / level, *files)


def _room_in(group: Path, limit_file: str, usage_file: str, prefix: str) -> int:
    """Return the bytes left under one control group's limit, counting reclaimable ones as free."""
    room = int((group / limit_file).read_text())
    with suppress(OSError):
        room -= int((group / usage_file).read_text())
        statistics = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        room += sum(int(statistics.get(prefix + name, 0)) for name in RECLAIMABLE)
    return room


def _room_in_slurm() -> Iterator[int]:
    """Yield the bytes left of a SLURM job's memory, if there is such a limit.

    SLURM may enforce the limit by polling, with no control group. Its variables count in MiB.
    """
    for_the_node = _slurm_number("SLURM_MEM_PER_NODE")
    for_the_cores = _slurm_number("SLURM_MEM_PER_CPU") * (_slurm_number("SLURM_CPUS_ON_NODE") or 1)
    if granted := for_the_node or for_the_cores:
        yield granted * MIB - psutil.Process().memory_info().rss


def _slurm_number(name: str) -> int:
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else 0
