"""The measurements behind the claims of speed. They depend on sizes, and so need no real data."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from threadpoolctl import threadpool_limits

from graslab import ownership
from graslab.compute.study import prepare
from graslab.core.scoring import Candidate
from graslab.datasets.known import feret
from graslab.errors import notice
from graslab.geometry import product_distances, tensors
from graslab.methods import Recipe, lookup
from graslab.methods.encoded import labelled, points_in_memory
from graslab.methods.encoder import Encoder
from graslab.report import speed
from graslab.report.claims import shipped_config

GALLERY, PROBES = 1196, 194  # the sizes of FERET's gallery and of its probe set Fc
VIDEO_SHAPE = (32, 20, 20)
MATCHES = 200


def measure_once(out: Path) -> None:
    """Time video matching and face search, and save the times in `out` unless it has them."""
    if speed.Timings.read(out):
        return
    notice("Timing the claims of speed on generated samples, which takes some minutes.")
    with TemporaryDirectory() as data, threadpool_limits(1):
        with_search, without_search = _search_seconds(Path(data))
        timings = speed.Timings(
            milliseconds_a_match=round(1000 * _seconds(_match_videos) / MATCHES, 2),
            probes=PROBES,
            gallery=GALLERY,
            seconds_with_search=round(with_search, 2),
            seconds_without_search=round(without_search, 2),
        )
    text = "# CPU time on one core, for generated samples.\n" + yaml.safe_dump(timings.model_dump())
    ownership.write(out / speed.FILE, text.encode(), kind="config")


def _match_videos() -> None:
    """Match two random videos `MATCHES` times, factorising both from their pixels each time."""
    first, second = np.random.default_rng(0).random((2, *VIDEO_SHAPE))
    for _ in range(MATCHES):
        factors = []
        for video in (first, second):
            factors.append([basis[None] for basis in tensors.modified_hosvd(video)])
        product_distances(*factors)


def _search_seconds(data: Path) -> tuple[float, float]:
    """Time GRM-Combined's matching with and without its coarse-to-fine search, in CPU seconds.

    The faces are generated under `data`, and the time to embed them is not counted.
    """
    lists = {
        "gallery": [f"{person:05d}fa010_930831" for person in range(GALLERY)],
        "fc": [f"{person:05d}bk010_960521" for person in range(PROBES)],
    }
    feret.grey_stand_in(data / "feret", np.random.default_rng(0), lists)
    (trial,) = prepare(shipped_config("feret_fc"), data).trials
    recipe = lookup("grm-combined")
    encoder = Encoder(recipe).fit(trial.gallery)
    gallery = labelled(points_in_memory(encoder, trial.gallery), trial.gallery)

    def seconds(variant: Recipe) -> float:
        probes = points_in_memory(encoder, trial.probes)  # fresh, as points cache their searches
        return _seconds(lambda: Candidate(variant.classify).fit(gallery).score(probes))

    return seconds(recipe), seconds(recipe.with_parameters(coarse=[]))


def _seconds(work: Callable[[], object]) -> float:
    """Measure the CPU time of a call, as at least 0.01 s."""
    start = time.process_time()
    work()
    return max(time.process_time() - start, 0.01)  # Windows counts in coarse ticks
