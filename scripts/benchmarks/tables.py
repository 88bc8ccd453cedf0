"""Reading a long table, against pandas."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from graslab.inputs.gallery import Gallery
from graslab.inputs.index import index

STEPS = 500  # in each recording


def tables(data: Path, scratch: Path) -> Iterator[str]:
    """From the file to every sample's values, with the columns' roles inferred."""
    for rows in (250_000, 1_000_000):
        path = long_table(scratch / "long.csv", rows)
        ours, theirs = cost(every_sample, path), cost(pd.read_csv, path)
        yield (
            f"{rows:,} rows ({path.stat().st_size / 1e6:.0f} MB): {ours[0] / theirs[0]:.2f} times "
            f"read_csv's {theirs[0]:.2f} s (at most 3), and {ours[1] / theirs[1]:.1f} times its "
            f"{theirs[1] / 1e6:.0f} MB"
        )


def long_table(path: Path, rows: int) -> Path:
    recording, step = np.divmod(np.arange(rows), STEPS)
    columns = {"recording": recording, "label": np.array(["walk", "run", "sit"])[recording % 3]}
    columns |= {"subject": recording % 20, "time": step / 50}
    channels = np.random.default_rng(0).normal(size=(6, rows)).round(4)
    columns |= dict(zip(["ax", "ay", "az", "gx", "gy", "gz"], channels, strict=True))
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def every_sample(path: Path) -> None:
    Gallery.of(index(path))  # which decodes each, to conform it


def cost(read: Callable[[Path], object], path: Path) -> tuple[float, int]:
    """The least CPU seconds of three tries, and the peak of the bytes allocated."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        read(path)
        seconds.append(time.process_time() - start)
    tracemalloc.start()
    read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), peak
