"""The rivals at the sizes of FERET and KTH, on generated data: parts, timed and scaled."""

import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from graslab.arrays import Array
from graslab.baselines.tensor_cca import boosted_selection
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.heads import Head
from graslab.inputs.gallery import Gallery
from graslab.inputs.input_schema import InputSchema
from graslab.inputs.samples import Sample
from graslab.methods import Recipe, lookup
from graslab.methods.fitting import fit
from graslab.steps import Points
from graslab.steps.classifier import USUAL_BLOCK, is_pairwise
from graslab.steps.decoded import Decoded
from graslab.steps.factors import as_point
from graslab.steps.groups import Groups
from graslab.steps.point_store import PointStore

GALLERY, PROBES, TRAINING, TRAINED_PEOPLE = 1196, 2345, 736, 314  # FERET's
TRAINING_LISTS = 3  # that differ, among its four splits
CLIPS, PEOPLE, ACTIONS = 599, 25, 6  # KTH's
SCHULDT = {"fits": 4, "gallery": 191, "probes": 4 * 216}  # as if each gallery were the largest
LEAVE_OUT = {"fits": PEOPLE, "gallery": 575, "probes": CLIPS}
FEW = 24  # samples, whose time is scaled
RANDOM = np.random.default_rng(0)


class Meter:
    """Scaled CPU seconds, and the greatest memory that any one part allocates."""

    def __init__(self) -> None:
        self.seconds, self.peak = 0.0, 0

    def run(self, times: float, work: Callable[[], Any], also_held: int = 0) -> Any:
        tracemalloc.start()
        start, result = time.process_time(), work()
        self.seconds += times * (time.process_time() - start)
        self.peak = max(self.peak, tracemalloc.get_traced_memory()[1] + also_held)
        tracemalloc.stop()
        return result


def measure(data: Path, scratch: Path) -> Iterator[str]:
    with threadpool_limits(1):
        faces = [Head(RANDOM).photo(RANDOM, (128, 192), 0.5)[0] for _ in range(FEW)]
        clip = Decoded(
            "clip", np.stack(list(motions.actor(RANDOM, "walking", (160, 120), 480, False)))
        )
        yardstick = _grm(faces)
        yield f"grm-combined at FERET's size: at least {yardstick:.0f} CPU s"
        parts = {name: partial(_trained, faces) for name in ("ebgm", "epfda-lbp", "gabor-lbp-kdcv")}
        parts |= {"harmonic": partial(_trained, faces), "grm-bundle": partial(_trained, faces)}
        parts |= {name: partial(_clips, clip, SCHULDT) for name in ("bof-svm", "lf-svm")}
        for name in ("stip-nmf", "arma", "kernel-cmsm", "mmd", "chosen-members"):
            parts[name] = partial(_clips, clip, LEAVE_OUT)
        for name, part in (parts | {"tcca": partial(_tensor_cca, clip)}).items():
            part(lookup(name), meter := Meter())
            yield (
                f"{name}: {meter.seconds:.0f} s, {meter.seconds / yardstick:.2f} of that "
                f"(at most 3); {meter.peak / 1e9:.2f} GB (at most 4)"
            )


def _grm(faces: Sequence[Array]) -> float:
    """A tenth of the gallery and of the probes, with shortlists as long as in the whole, times ten.

    That leaves out most of the first stage, which grows with the number of pairs.
    """

    def some(count: int) -> list[Sample]:
        images = (_jittered(faces[k % FEW]) for k in range(count // 10))
        return [Sample.of_array(image, "image", str(k), str(k)) for k, image in enumerate(images)]

    gallery, probes, start = some(GALLERY), some(PROBES), time.process_time()
    recipe = lookup("grm-combined").with_parameters(keep=[1, 0.5])
    fit(recipe, Gallery(tuple(gallery), InputSchema("image"))).score(probes)
    return 10 * (time.process_time() - start)


def _trained(faces: Sequence[Array], recipe: Recipe, meter: Meter) -> None:
    """Each training list means training anew, and new features for the gallery."""
    lists = TRAINING_LISTS if recipe.features else 1
    each = (lists * (GALLERY + TRAINING * bool(recipe.features)) + PROBES) / FEW
    arrays = meter.run(each, lambda: [recipe.read.read(Decoded("image", x)) for x in faces])
    people = np.arange(TRAINING) % TRAINED_PEOPLE
    light = np.arange(TRAINING) // TRAINED_PEOPLE
    attributes = {"label": people, "azimuth": 30 * light, "elevation": 30 * (light % 2)}
    for step in recipe.features:
        learnt = {}
        if step.trains_on:
            training = np.array([_jittered(arrays[k % FEW]) for k in range(TRAINING)])
            train = partial(step.train, training, attributes)
            learnt = meter.run(lists, train, also_held=2 * training.nbytes)
        arrays = meter.run(each, partial(list, map(partial(step.transform, learnt=learnt), arrays)))
    _match(recipe, arrays, meter, fits=lists, gallery=GALLERY, probes=PROBES)


def _clips(clip: Decoded, sizes: dict[str, int], recipe: Recipe, meter: Meter) -> None:
    _match(recipe, [meter.run(CLIPS, partial(recipe.read.read, clip))], meter, **sizes)


def _tensor_cca(clip: Decoded, recipe: Recipe, meter: Meter) -> None:
    """The gallery's pairs are analysed once, and each fold boosts."""
    array = meter.run(CLIPS, partial(recipe.read.read, clip))
    points, pairs = _points(recipe, [array], FEW), LEAVE_OUT["gallery"] ** 2 // 2
    work = partial(recipe.classify.score, points, points, {"selected": np.arange(60)})
    meter.run(1.5 * CLIPS**2 / FEW**2, work)
    features, is_match = RANDOM.random((pairs, 60), np.float32), np.arange(pairs) % ACTIONS == 0
    boost = partial(boosted_selection, features, is_match, 100)
    meter.run(PEOPLE, boost, also_held=5 * features.nbytes)


def _match(
    recipe: Recipe, arrays: Sequence[Array], meter: Meter, fits: int, gallery: int, probes: int
) -> None:
    """A classifier that learns gets its whole gallery. A pairwise one meets it in tiles anyway."""
    step, blocks = recipe.classify, -(-probes // USUAL_BLOCK)
    count = 2 * FEW if is_pairwise(step) else gallery
    known = meter.run((gallery + probes) / count, partial(_points, recipe, arrays, count))
    asked = _points(recipe, arrays, 2 * FEW).unlabelled()
    block_bytes = 3 * min(probes, USUAL_BLOCK) * known.point_bytes
    if is_pairwise(step) and "subspaces" in recipe.embed.geometries:  # which may be rebuilt
        meter.run((blocks * gallery + probes) / count, known.factors)
        asked.factors()
    fitted = meter.run(fits, partial(step.fit, known))
    pairs = probes * gallery / (len(asked) * count)
    meter.run(pairs, partial(step.score, asked, known, fitted), block_bytes)


def _points(recipe: Recipe, arrays: Sequence[Array], count: int) -> Points:
    outputs = (recipe.embed.embed(_jittered(arrays[k % len(arrays)])) for k in range(count))
    held = [as_point(output, is_embedded=True) for output in outputs]
    points, numbers = Points.of(PointStore(recipe.embed, held)), np.arange(count)
    return points.labelled(numbers % ACTIONS, Groups(numbers // FEW))


def _jittered(array: Array) -> Array:
    return (array * (1 - 0.2 * RANDOM.random(array.shape, np.float32))).astype(array.dtype)
