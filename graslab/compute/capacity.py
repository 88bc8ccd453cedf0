"""Checking that a job will fit in memory and on disk, before it starts."""

import shutil
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from graslab.compute import memory
from graslab.compute.cache import Cache
from graslab.compute.engine import Job
from graslab.compute.plan import Block, Comparison
from graslab.core import nystroem
from graslab.core.scoring import Candidate, Sparse
from graslab.errors import UserError, error_context, notice
from graslab.evaluation.trials import Trial
from graslab.inputs.groups import allowed
from graslab.inputs.samples import Sample
from graslab.methods import Recipe
from graslab.methods.encoded import gallery_of
from graslab.methods.encoder import EMBEDDED
from graslab.steps.classifier import Classifier, KernelClassifier, learns, refits
from graslab.steps.groups import folds

WORKER_BYTES = 200 * 2**20  # an interpreter with its libraries
SCORE_BYTES = 8
MANY_OPERATIONS = 10**12  # fewer take seconds, and are not announced
FEW_REFITS = 5  # more refits than this are announced
RESUME_HINT = "You can stop with Ctrl-C, and resume by running the same command."
MEMORY_REMEDY = "a smaller 'size' or gallery"
WORKING_COPIES = 4  # of the largest matrix, while its statistics are taken
KERNEL_BYTES_A_PAIR = 32  # per pair of gallery samples, for a kernel and matrices made from it


def check_counts(name: str, recipe: Recipe, trial: Trial) -> None:
    """Raise if a trial has too many samples to fit in memory, however small each one is."""
    gallery, probes = len(trial.gallery), len(trial.probes)
    classifier = recipe.classify
    columns = _score_columns(classifier, trial.gallery, trial.is_large)
    need = (1 + WORKING_COPIES) * SCORE_BYTES * probes * columns
    may_need_no_gram = (
        _has_landmarks(classifier, trial.gallery) or "coordinates" in recipe.embed.geometries
    )
    if isinstance(classifier, KernelClassifier) and not may_need_no_gram:
        need = max(need, KERNEL_BYTES_A_PAIR * gallery**2)
    matching = f"{probes:,} probes with " if probes else ""
    _check_memory(
        need, f"'{name}' on {matching}a gallery of {gallery:,} needs at least", "fewer samples"
    )


def check_results(recipes: Iterable[Recipe], trials: Sequence[Trial], out: Path) -> None:
    """Raise if the disk that holds `out` has no room for every method's scores on every trial."""
    scores = sum(
        len(trial.probes) * _score_columns(recipe.classify, trial.gallery, trial.is_large)
        for recipe in recipes
        for trial in trials
    )
    _check_disk(out, SCORE_BYTES * scores, "the results", "--out")


def check_matrices(comparisons: Sequence[Comparison]) -> None:
    """Raise if the score matrices of these comparisons do not fit in memory together."""
    sizes = []
    for comparison in comparisons:
        for key, request in comparison.candidates.items():
            columns = _score_columns(request.selected.candidate.classifier, comparison.gallery)
            sizes.append(SCORE_BYTES * len(comparison.rows[key]) * columns)
    need = sum(sizes) + WORKING_COPIES * max(sizes, default=0)
    _check_memory(need, "The distance matrices need about", "fewer samples or methods")


def check_galleries(jobs: Iterable[Job], store: Cache | None = None, workers: int = 1) -> int:
    """Raise if fitting to a gallery needs more memory, or more disk for the cache, than is free.

    Sizes are estimated from the first point of each gallery.

    Returns:
        How many of the workers fit in memory at once.
    """
    needs = [(0.0, "")]
    point_sizes: dict[tuple[str, str], int] = {}
    for name, encoder, samples in jobs:
        if not _has_landmarks(encoder.recipe.classify, samples):
            with error_context(name):
                gallery = gallery_of(encoder, samples)
                needs.append((Candidate(encoder.recipe.classify).cost(1, gallery).memory, name))
            if store:
                size = gallery.store.stored_bytes
                embedding = encoder.keys[EMBEDDED]
                point_sizes |= {(embedding, sample.key): size for sample in samples}
    return _workers_that_fit(needs, point_sizes, store, workers)


def check_blocks(blocks: Sequence[Block], store: Cache, workers: int) -> int:
    """Return how many workers can score these blocks at once, within the free memory.

    Raise if even one cannot, or if the disk has no room for the cached points.
    """
    needs = []
    point_sizes: dict[tuple[str, str], int] = {}
    for block in blocks:
        comparison = block.comparison
        requests = [comparison.candidates[key] for key in block.lacking]
        for key, request in zip(block.lacking, requests, strict=True):
            needs.append((comparison.cost(key, len(block.rows)).memory, request.name))
        if not isinstance(requests[0].selected.candidate.classifier, Sparse):
            size = comparison.points.store.stored_bytes
            embedding = comparison.encoder.keys[EMBEDDED]
            point_sizes |= {(embedding, s.key): size for s in (*comparison.gallery, *block.probes)}
    return _workers_that_fit(needs, point_sizes, store, workers)


def announce(blocks: Sequence[Block], workers: int) -> None:
    """Tell the user how long the expensive methods will take, and which refit for each fold."""
    operations: Counter[str] = Counter()
    fits: Counter[str] = Counter()
    for comparison, _, lacking in blocks:
        for key, rows in lacking.items():
            request = comparison.candidates[key]
            pairs = len(rows) * len(comparison.gallery)
            operations[request.name] += int(comparison.cost(key, 1).operations * pairs)
            classifier = request.selected.candidate.classifier
            if comparison.leaves_out and learns(classifier) and refits(classifier):
                probes = [comparison.probes[row] for row in rows]
                fits[request.name] += len(folds(allowed(probes, comparison.gallery)))
    for name, count in operations.items():
        if count >= MANY_OPERATIONS:
            minutes = count / multiply_rate() / workers / 60
            notice(
                f"{name} costs up to {count / 1e12:,.2f} TFLOP: {minutes:,.1f} minutes at this "
                f"machine's speed of matrix multiplication. {RESUME_HINT}"
            )
        if fits[name] > FEW_REFITS:
            notice(
                f"{name} must train {fits[name]:,} more times, once for each fold. The embeddings "
                f"and the kernel are computed only once. {RESUME_HINT}"
            )


@cache
def multiply_rate() -> float:
    """Measure the float32 operations per second of a matrix product on one core."""
    from threadpoolctl import threadpool_limits

    a, b = np.ones((2, 1000, 1000), np.float32)
    with threadpool_limits(1):
        start = time.perf_counter()
        a @ b
        return 2e9 / (time.perf_counter() - start)


def _score_columns(
    classifier: Classifier, gallery: Sequence[Sample], may_be_classes: bool = True
) -> int:
    """Count the columns of a score matrix: one for each class, or for each gallery sample."""
    is_by_class = classifier.scores_classes and may_be_classes
    return len({sample.label for sample in gallery}) if is_by_class else len(gallery)


def _has_landmarks(classifier: Classifier, gallery: Sequence[Sample]) -> bool:
    """Tell whether the classifier will approximate this gallery by Nystroem landmarks."""
    classes = len({sample.label for sample in gallery})
    return nystroem.landmark_count(classifier, len(gallery), classes) > 0


def _workers_that_fit(
    needs: Iterable[tuple[float, str]],
    point_sizes: Mapping[tuple[str, str], int],
    store: Cache | None,
    workers: int,
) -> int:
    """Return how many workers fit in memory. Raise if none does, or if the cache lacks disk.

    Each of `needs` is a task's memory in bytes, with its method's name. `point_sizes` holds the
    bytes of each point that will be cached.
    """
    need, name = max(needs)
    _check_memory(need + WORKER_BYTES, f"'{name}' needs about", MEMORY_REMEDY)
    if store:
        stored = min(sum(point_sizes.values()), store.cap_gb * 1e9)
        # Only if the points would not fit is it worth counting what the cache holds already.
        if stored > _free_disk(store.root):
            stored -= sum(size for _, size, _ in store.entries())
            _check_disk(store.root, stored, "the cache", "--cache, or lower --cache-size")
    return int(max(1, min(workers, memory.free_memory() // (need + WORKER_BYTES))))


def _check_memory(need: float, subject: str, remedy: str) -> None:
    free = memory.free_memory()
    if need > free:
        raise UserError(
            f"{subject} {need / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} GB is free. "
            f"Use {remedy}, or a larger machine."
        )


def _free_disk(folder: Path) -> int:
    """Return the free bytes on the disk of a folder, which need not exist yet."""
    folder = folder.absolute()
    return shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free


def _check_disk(folder: Path, need: float, subject: str, option: str) -> None:
    free = _free_disk(folder)
    if need > free:
        raise UserError(
            f"{folder} has {free / 1e6:,.0f} MB free, but {subject} will take about "
            f"{need / 1e6:,.0f} MB. Make room, or name another folder with {option}."
        )
