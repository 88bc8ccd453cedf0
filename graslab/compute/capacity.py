"""Whether a job fits in memory and on disk, judged before it starts."""

import shutil
import time
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from graslab.compute.cache import Cache
from graslab.compute.memory import free_memory
from graslab.compute.plan import Block, Comparison
from graslab.compute.study import Study
from graslab.datasets.groups import allowed, folds
from graslab.errors import UserError, notice
from graslab.methods import Model

WORKER_BYTES = 200 * 2**20  # an interpreter with its libraries
SCORE_BYTES = 8
FEW_REFITS = 5
WORKING_COPIES = 4  # of the largest matrix, while its statistics are taken


def check_results(study: Study, out: Path) -> None:
    pairs = sum(len(trial.probes) * len(trial.gallery) for trial in study.trials)
    _check_disk(out, SCORE_BYTES * pairs * len(study.config.variants), "the results", "--out")


def check_matrices(comparisons: Sequence[Comparison]) -> None:
    sizes = {c: SCORE_BYTES * len(c.probes) * len(c.gallery.samples) for c in comparisons}
    held = sum(size * len(comparison.recipes) for comparison, size in sizes.items())
    need = held + WORKING_COPIES * max(sizes.values())
    _check_memory(need, "The distance matrices need", "fewer samples or methods")


def check_model(model: Model) -> None:
    _check_memory(model.cost(1).memory + WORKER_BYTES, "it needs", "a smaller 'size' or gallery")


def check_work(blocks: Sequence[Block], store: Cache, workers: int) -> int:
    """Returns how many of the workers fit in memory at once."""
    needs = []
    points: dict[tuple[str, str], int] = {}
    for block in blocks:
        comparison = block.comparison
        for name, recipe in block.recipes:
            cost = comparison.model.with_recipe(recipe).cost(len(block.rows), comparison.leaves_out)
            needs.append((cost.memory + WORKER_BYTES, name))
        pipeline, size = comparison.gallery.pipeline, comparison.model.gallery.pool.stored_bytes
        samples = (*comparison.gallery.samples, *block.probes)
        points |= {(pipeline.keys[-1], sample.key): size for sample in samples}
    need, name = max(needs)
    _check_memory(need, f"'{name}' needs", "a smaller 'size' or gallery")
    stored = min(sum(points.values()), store.cap_gb * 1e9)
    if stored > _free_disk(store.root):  # only then is it worth counting what is already there
        stored -= sum(size for _, size, _ in store.entries())
        _check_disk(store.root, stored, "the cache", "--cache, or lower --cache-size")
    return int(max(1, min(workers, free_memory() // need)))


def announce(blocks: Sequence[Block], workers: int) -> None:
    """Say what the costly methods will take."""
    operations: Counter[str] = Counter()
    for block in blocks:
        for name, recipe in block.recipes:
            model = block.comparison.model.with_recipe(recipe)
            operations[name] += int(model.cost(len(block.rows)).operations * block.pairs)
    for name, count in (+operations).items():
        minutes = count / multiply_rate() / workers / 60
        notice(
            f"{name} costs up to {count / 1e12:,.2f} TFLOP: {minutes:,.1f} minutes at this "
            "machine's multiply rate. Ctrl-C stops it, and the same command resumes."
        )


def announce_refits(blocks: Sequence[Block]) -> None:
    """Say which methods must train once for each fold, as that can outlast all else."""
    refits: Counter[str] = Counter()
    for block in blocks:
        comparison = block.comparison
        names = [n for n, r in block.recipes if r.classify.learns() and r.classify.refits()]
        if comparison.leaves_out and names:
            count = len(folds(allowed(block.probes, comparison.gallery.samples)))
            refits.update(dict.fromkeys(names, count))
    for name, count in refits.items():
        if count > FEW_REFITS:
            notice(
                f"{name} must train {count:,} more times, once without each thing that is left "
                "out. The folds share their points and kernel. Ctrl-C stops it, and the same "
                "command resumes."
            )


@cache
def multiply_rate() -> float:
    """Float32 operations a second on one core."""
    from threadpoolctl import threadpool_limits

    a, b = np.ones((2, 1000, 1000), np.float32)
    with threadpool_limits(1):
        start = time.perf_counter()
        a @ b
        return 2e9 / (time.perf_counter() - start)


def _check_memory(need: float, subject: str, remedy: str) -> None:
    if need > (free := free_memory()):
        raise UserError(
            f"{subject} about {need / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} GB is free. "
            f"Use {remedy}, or a larger machine."
        )


def _free_disk(folder: Path) -> int:
    folder = folder.absolute()
    return shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free


def _check_disk(folder: Path, need: float, subject: str, option: str) -> None:
    if need > (free := _free_disk(folder)):
        raise UserError(
            f"{folder} has {free / 1e6:,.0f} MB free, but {subject} will take about "
            f"{need / 1e6:,.0f} MB. Make room, or name another folder with {option}."
        )
