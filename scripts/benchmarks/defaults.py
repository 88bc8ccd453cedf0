"""The path that a new user takes: `init`, `run`, `fit` and `identify`, with no option."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import graslab
from graslab.datasets import catalogue
from graslab.datasets.synthetic.files import save
from graslab.datasets.synthetic.heads import Head
from graslab.estimators import SeriesClassifier
from graslab.imaging.clips import resampled
from scripts.benchmarks.kernels import best
from scripts.benchmarks.process import Usage, command

REGIONS, ENTRIES = 110, 50 * 51 // 2  # of grm-plus: a face's projectors, and each one's triangle
REGIONS_AT_ONCE, BATCH = 10, 200


def plain_products_and_inverse(faces: int) -> float:
    features = np.random.default_rng(0).random((faces, REGIONS_AT_ONCE * ENTRIES), np.float32)

    def work() -> None:
        kernel = sum(features @ features.T for _ in range(REGIONS // REGIONS_AT_ONCE))
        np.linalg.inv(kernel + np.eye(faces))

    return best(work, rounds=2)[0]


def _yale_as_a_folder(data: Path, folder: Path) -> list[Path]:
    copies = []
    for face in catalogue.load("yaleb", data).samples.itertuples():
        (folder / "faces" / face.label).mkdir(parents=True, exist_ok=True)
        copies.append(shutil.copyfile(face.path, folder / "faces" / face.label / face.path.name))
    return copies


def _init_and_run(folder: Path) -> tuple[float, Usage]:
    first, usage = command(folder, "init", "faces"), command(folder, "run", "faces.yaml")
    return first.seconds + usage.seconds, usage


def faces(data: Path, scratch: Path) -> Iterator[str]:
    files = _yale_as_a_folder(data, yale := scratch / "yale")
    plain = plain_products_and_inverse(len(files))
    seconds, usage = _init_and_run(yale)
    yield f"{len(files)} faces, init and run: {seconds:.1f} s; {usage}; {usage.timings}"
    yield f"  {seconds / plain:.1f} times the plain products and inverse, {plain:.1f} s"

    shutil.rmtree(yale / "cache")
    fit = command(yale, "fit", "faces", "--out", "model")
    shutil.rmtree(yale / "cache")
    one = min(command(yale, "identify", "model", str(files[0])).seconds for _ in range(3))
    batch = command(yale, "identify", "model", *map(str, files[:BATCH])).seconds
    yield f"fit: {fit}; {(yale / 'model').stat().st_size / 1e6:.0f} MB"
    yield f"  one query: {one:.1f} s, {one / fit.seconds:.3f} of fit"
    yield f"  in a batch of {BATCH}: {1000 * batch / BATCH:.0f} ms a query"

    random, many = np.random.default_rng(0), scratch / "many"
    for person in range(5000):
        head = Head(random)
        for k, light in enumerate(random.uniform(-50, 50, 2)):
            save(many / f"faces/{person}/{k}.png", head.crop(random, (64, 72), light, 0))
    longer, usage = _init_and_run(many)
    yield f"10,000 generated faces in 5,000 classes: {usage}; {usage.timings}"
    yield f"  {longer / seconds:.1f} times as long as the {len(files)}"


def series(data: Path, scratch: Path) -> Iterator[str]:
    """From arrays in memory to predictions. MiniRocket gets them centred, and of one length."""
    try:
        from aeon.classification.convolution_based import MiniRocketClassifier
    except ImportError:
        yield "skipped: it needs the package aeon"
        return
    (trial,) = graslab.trials("msr_skeleton", data)
    known, asked = ([sample.load() for sample in side] for side in (trial.gallery, trial.probes))
    labels, truth = (np.array([s.label for s in side]) for side in (trial.gallery, trial.probes))
    people, longest = [min(s.people) for s in trial.gallery], max(map(len, known + asked))
    a, b = (
        np.stack([resampled(x - x.mean(axis=0), longest).T for x in side])
        for side in (known, asked)
    )
    works = {
        "gpm-plus": lambda: SeriesClassifier().fit(known, labels, people).predict(asked),
        "MiniRocket": lambda: MiniRocketClassifier(random_state=0).fit(a, labels).predict(b),
    }
    rates = {name: 100 * np.mean(work() == truth) for name, work in works.items()}  # it compiles
    times = dict(zip(works, best(*works.values(), rounds=5), strict=True))
    yield from (f"{name}: {rates[name]:.1f}% in {times[name]:.2f} s" for name in works)
    yield f"gpm-plus takes {times['gpm-plus'] / times['MiniRocket']:.2f} of the time"
