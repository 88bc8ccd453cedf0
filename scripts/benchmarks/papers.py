"""The dissertation's claims of speed, the rival set classifiers, and `reproduce` at KTH's size."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import graslab
from graslab.config import loading
from graslab.datasets.known import kth
from graslab.geometry import product_distances
from graslab.geometry.tensors import modified_hosvd
from graslab.methods import Model, lookup
from graslab.methods.matching import Matcher
from graslab.methods.pipeline import Pipeline
from scripts.benchmarks.kernels import best
from scripts.benchmarks.process import command, run
from scripts.benchmarks.runs import only

PROBES, CLIPS = 16, 300


def claims(data: Path, scratch: Path) -> Iterator[str]:
    """Matching alone, on one core. Each of MUCT's faces is enrolled, for a gallery of 828."""
    trials = graslab.trials("muct", data)
    faces = [*trials[0].gallery, *(probe for trial in trials for probe in trial.probes)]
    cascade = lookup("grm-combined")
    model = Model.of(Pipeline(cascade), faces[:-PROBES])
    probes = model.pipeline.points(faces[-PROBES:])
    recipes = [cascade, cascade.with_parameters(coarse=[]), lookup("brute-force")]
    with threadpool_limits(1):
        works = [
            partial(Matcher(r.classify, model.gallery).score, probes.unlabelled()) for r in recipes
        ]
        staged, whole, brute = best(*works, rounds=1)
    yield f"GRM's cascade: {staged:.1f} s for {PROBES} probes against {len(faces) - PROBES} faces"
    yield f"  every feature against the whole gallery: {whole / staged:.1f} times as long"
    yield f"  brute force, with its exact bound: {brute / staged:.1f} times as long"

    clips = np.random.default_rng(0).random((CLIPS, 32, 20, 20))
    factors = [np.stack(own) for own in zip(*map(modified_hosvd, clips), strict=True)]
    first, second, others = ([f[part] for f in factors] for part in np.s_[:1, 1:2, ::-1])
    with threadpool_limits(1):
        embed, pair, every = best(
            partial(modified_hosvd, clips[0]),
            partial(product_distances, first, second),
            partial(product_distances, factors, others),
        )
    yield f"GPM: {1000 * pair:.2f} ms for one pair, and {1000 * embed:.1f} ms to factor a clip"
    yield f"  among {CLIPS}x{CLIPS}: {1000 * every / CLIPS**2:.3f} ms a pair"


def baselines(data: Path, scratch: Path) -> Iterator[str]:
    """ETH-80's 20 draws, each method from an empty cache."""
    names = [v.name for v in loading.load("eth80").variants if v.name != "gda-binet-cauchy"]
    times = {name: run(scratch / name, data, "eth80", *only(name)).seconds for name in names}
    yield f"dcc: {times['dcc']:.1f} s"
    yield ", ".join(f"{name} {seconds / times['dcc']:.2f}" for name, seconds in times.items())


def reproduce(data: Path, scratch: Path) -> Iterator[str]:
    kth.stand_in(scratch / "data/kth", np.random.default_rng(0), range(1, 26), (160, 120), 480)
    usage = command(scratch, "reproduce", "--data", "data")
    yield f"599 generated videos: {usage}; {usage.timings}"
    command(scratch, "table", "6.7", "6.2")
    yield f"cells not run in 6.7 and 6.2: {(scratch / 'log').read_text().count('not run')}"
