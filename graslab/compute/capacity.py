"""Whether a job fits in memory and on disk, judged before it starts."""

import shutil
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from graslab.compute.cache import Cache
from graslab.compute.memory import free_memory
from graslab.compute.plan import Block, Comparison
from graslab.compute.study import Study, score_columns
from graslab.errors import UserError, notice
from graslab.inputs.groups import allowed, folds
from graslab.methods import Model
from graslab.methods.matching import Matcher
from graslab.methods.pipeline import EMBEDDED
from graslab.steps.classifier import learns, refits

WORKER_BYTES = 200 * 2**20  # an interpreter with its libraries
SCORE_BYTES = 8
FEW_REFITS = 5
RESUMES = "Ctrl-C stops it, and the same command resumes."
SMALLER = "a smaller 'size' or gallery"
WORKING_COPIES = 4  # of the largest matrix, while its statistics are taken


def check_results(study: Study, out: Path) -> None:
    scores = sum(
        len(trial.probes) * score_columns(variant.recipe, trial.gallery, trial.is_large)
        for trial, variant in product(study.trials, study.config.variants)
    )
    _check_disk(out, SCORE_BYTES * scores, "the results", "--out")


def check_matrices(comparisons: Sequence[Comparison]) -> None:
    sizes = [
        SCORE_BYTES * len(comparison.probes) * score_columns(model.recipe, model.samples)
        for comparison in comparisons
        for model in comparison.models.values()
    ]
    need = sum(sizes) + WORKING_COPIES * max(sizes, default=0)
    _check_memory(need, "The distance matrices need", "fewer samples or methods")


def check_model(model: Model) -> None:
    """By the size of its first point, before any other is computed."""
    if model.awaits_landmarks:
        return
    pool = replace(model.pipeline.points(model.samples[:1]).pool, count=len(model.samples))
    cost = Matcher(model.recipe.classify, pool.points()).cost(1)
    _check_memory(cost.memory + WORKER_BYTES, "it needs", SMALLER)


def check_work(blocks: Sequence[Block], store: Cache, workers: int) -> int:
    """Refuse work that cannot fit, and return how many of the workers fit in memory at once."""
    needs, point_sizes = [], {}
    for block in blocks:
        comparison = block.comparison
        for key in block.keys:
            cost = comparison.matcher(key).cost(len(block.rows), comparison.leaves_out)
            needs.append((cost.memory + WORKER_BYTES, comparison.models[key].method))
        embedding = comparison.first.pipeline.keys[EMBEDDED]
        for sample in (*comparison.first.samples, *block.probes):
            point_sizes[embedding, sample.key] = comparison.points.pool.stored_bytes
    need, name = max(needs)
    _check_memory(need, f"'{name}' needs", SMALLER)
    stored = min(sum(point_sizes.values()), store.cap_gb * 1e9)
    if stored > _free_disk(store.root):  # only then is it worth counting what is already there
        stored -= sum(size for _, size, _ in store.entries())
        _check_disk(store.root, stored, "the cache", "--cache, or lower --cache-size")
    return int(max(1, min(workers, free_memory() // need)))


def announce(blocks: Sequence[Block], workers: int) -> None:
    """Say what the costly methods will take, and which must train once for each fold."""
    operations: Counter[str] = Counter()
    fits: Counter[str] = Counter()
    for block in blocks:
        comparison = block.comparison
        for key in block.keys:
            name, matcher = comparison.models[key].method, comparison.matcher(key)
            operations[name] += int(matcher.cost(1).operations * block.pairs)
            if comparison.leaves_out and learns(matcher.classifier) and refits(matcher.classifier):
                fits[name] += len(folds(allowed(block.probes, comparison.first.samples)))
    for name, count in operations.items():
        if count:
            minutes = count / multiply_rate() / workers / 60
            notice(
                f"{name} costs up to {count / 1e12:,.2f} TFLOP: {minutes:,.1f} minutes at this "
                f"machine's multiply rate. {RESUMES}"
            )
        if fits[name] > FEW_REFITS:
            notice(
                f"{name} must train {fits[name]:,} more times, once for each fold. The folds "
                f"share their points and kernel. {RESUMES}"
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
