"""Timing GPM's match of two videos. The time depends on their size, and so needs no real data."""

import time
from pathlib import Path

import numpy as np
import yaml
from threadpoolctl import threadpool_limits

from graslab import ownership
from graslab.geometry import product_distances, tensors
from graslab.report import speed

VIDEO_SHAPE = (32, 20, 20)
MATCHES = 200


def measure_once(out: Path) -> None:
    """Time the comparison of two random videos by the method `gpm`, and save the time in `out`.

    The time includes computing their subspaces. Nothing is done if `out` already holds a time.
    """
    if speed.Timings.read(out):
        return
    videos = np.random.default_rng(0).random((2, *VIDEO_SHAPE))
    with threadpool_limits(1):
        start = time.process_time()
        for _ in range(MATCHES):
            first, second = ([b[None] for b in tensors.modified_hosvd(video)] for video in videos)
            product_distances(first, second)
        seconds = time.process_time() - start
    timings = speed.Timings(milliseconds_a_match=round(1000 * seconds / MATCHES, 2))
    text = "# CPU time on one core, for generated samples.\n" + yaml.safe_dump(timings.model_dump())
    ownership.write(out / speed.FILE, text.encode(), kind="config")
