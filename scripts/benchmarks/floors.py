"""What no implementation could avoid, in CPU seconds: imports, decoding and plain arithmetic."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from graslab.arrays import Array
from graslab.evaluation import cluster_analysis
from graslab.steps.factors import Point
from scripts.benchmarks.process import python

IMPORTS = "import numpy, scipy.linalg, pandas, cv2"  # scipy alone imports next to nothing
LIBRARY_CALLS = [
    (np.linalg, "eigh"),
    (np.linalg, "svd"),
    (np.linalg, "cholesky"),
    (cv2, "calcOpticalFlowFarneback"),
    (cv2, "calcOpticalFlowPyrLK"),
]
SIDE = 1500  # of the square matrices that show the machine's rates


def cpu_seconds(work: Callable[[], object]) -> float:
    """On one thread, and of that thread alone: BLAS leaves its idle threads spinning."""
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        start = time.thread_time()
        work()
        return time.thread_time() - start


def imports(folder: Path) -> float:
    return python(folder, "-c", IMPORTS).cpu


def decoding(folder: Path, decode: Callable[[Path], object]) -> float:
    files = [path for path in folder.rglob("*") if path.is_file()]

    def decode_each() -> None:
        for path in files:
            decode(path)

    return cpu_seconds(decode_each)


def within_libraries(work: Callable[[], object]) -> float:
    """The time that some work spends inside LAPACK's decompositions and OpenCV's optical flow."""
    spent = []

    def timed(function: Callable) -> Callable:
        def call(*arguments: object, **options: object) -> object:
            start = time.thread_time()
            result = function(*arguments, **options)
            spent.append(time.thread_time() - start)
            return result

        return call

    with ExitStack() as patches:
        for module, name in LIBRARY_CALLS:
            patches.enter_context(patch.object(module, name, timed(getattr(module, name))))
        cpu_seconds(work)
    return sum(spent)


def products(point: Point, pairs: float) -> float:
    """Of so many pairs of points like this one, at the rate of one large float32 product."""
    left, right = np.ones((2, SIDE, SIDE), np.float32)
    seconds_a_multiplication = cpu_seconds(lambda: left @ right) / SIDE**3
    multiplications = sum(
        array.size * (array.shape[-1] if factor.geometry == "subspaces" else 1)
        for factor, array in point.items()
    )
    return pairs * multiplications * seconds_a_multiplication


def inverse(samples: int) -> float:
    kernel = np.ones((samples, samples)) + samples * np.eye(samples)
    return cpu_seconds(lambda: np.linalg.inv(kernel))


def plane_map(distances: Array) -> float:
    """Of scikit-learn's t-SNE alone."""
    return cpu_seconds(lambda: cluster_analysis.plane_map(distances))
