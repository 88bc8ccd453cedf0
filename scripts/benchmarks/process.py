"""Running the command line, and watching all its processes."""

import json
import os
import resource
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu: float  # seconds, of all its processes. Other work on the machine changes it far less.
    memory: float  # the peak of the summed resident sizes, in GB
    cache: float  # GB
    timings: dict[str, float]  # summed over the configs

    def __str__(self) -> str:
        return (
            f"{self.cpu:.1f} CPU s, {self.seconds:.1f} s, {self.memory:.2f} GB of memory, "
            f"{self.cpu / self.seconds:.2f} cores busy, {self.cache:.2f} GB of cache"
        )


def run(folder: Path, data: Path, *arguments: str, kill_after: float | None = None) -> Usage:
    return command(folder, "run", *arguments, "--data", str(data), kill_after=kill_after)


def command(folder: Path, *arguments: str, kill_after: float | None = None) -> Usage:
    """A command of graslab, in a folder that gets its results, its cache and its `log`."""
    return python(folder, "-m", "graslab", *arguments, kill_after=kill_after)


def python(folder: Path, *arguments: str, kill_after: float | None = None) -> Usage:
    words = [sys.executable, *arguments]
    settings = os.environ | {"GRASLAB_CACHE": str(folder / "cache")}
    folder.mkdir(parents=True, exist_ok=True)
    start, cpu_before, peak = time.perf_counter(), _cpu_of_children(), 0
    with (folder / "log").open("w") as log:
        process = psutil.Popen(words, stdout=log, stderr=log, cwd=folder, env=settings)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            if kill_after and time.perf_counter() - start > kill_after:
                process.kill()
            time.sleep(min(0.5, 0.01 + (time.perf_counter() - start) / 50))
    seconds = time.perf_counter() - start
    if process.returncode and not kill_after:
        sys.exit((folder / "log").read_text())
    timings: dict[str, float] = {}
    for record in folder.glob("results/*/run.json"):
        for phase, spent in json.loads(record.read_text())["timings"].items():
            timings[phase] = round(timings.get(phase, 0) + spent, 1)
    cache = sum(path.stat().st_size for path in folder.glob("cache/**/*.graslab"))
    return Usage(seconds, _cpu_of_children() - cpu_before, peak / 1e9, cache / 1e9, timings)


def _cpu_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
