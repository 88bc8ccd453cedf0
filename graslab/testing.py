"""A conformance check that any step or `Method` can be put through."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.typing import ArrayLike

from graslab import steps
from graslab.arrays import Array
from graslab.compute.cache import Cache
from graslab.core import selection
from graslab.core.scoring import Candidate
from graslab.errors import UserError
from graslab.inputs.gallery import Gallery
from graslab.inputs.input_schema import InputSchema
from graslab.inputs.samples import Sample
from graslab.methods import Method, Model, Recipe, lookup
from graslab.methods.encoded import gallery_of
from graslab.methods.encoder import Encoder
from graslab.methods.fitted import FittedMethod
from graslab.methods.fitting import fit
from graslab.methods.keys import cache_key
from graslab.methods.model import load
from graslab.methods.named import STEPS, name_of, steps_for
from graslab.methods.recipe import ROLES
from graslab.steps.decoded import Kind
from graslab.steps.groups import Groups
from graslab.steps.kernels import each_basis

KINDS: list[Kind] = [
    "set",
    "image",
    "clip",
    "series",
    "subspace",
]  # a classifier gets the first that fits
SHAPES = {"set": (6, 16, 16), "image": (48, 40), "clip": (12, 24, 24), "series": (40, 3)}
SHAPES["subspace"] = (24, 3)
CLASSES = 3
GALLERY, PROBES, TRAINING = 9, 3, 30  # the number of samples in each
TOLERANCE = 1e-3  # relative to the largest score; it allows for float32 sums in another order


def check_step(
    step: Any, kind: Kind | None = None, samples: Iterable[ArrayLike] | None = None
) -> None:
    """Test a step for conformance. Raise an `AssertionError` that names the first rule it breaks.

    The step runs in a recipe of graslab's own steps. Its points must have the shapes that their
    geometry promises. Its scores must be repeatable, depend on no other probe and on no label of
    a probe, and come back unchanged from the cache and from a saved model.

    Args:
        step: A step or a `Method`, or its class; or a whole `Recipe`.
        kind: The kind of sample. By default, each kind that the step takes is tried, or just one
            for a classifier.
        samples: Twelve arrays of that `kind`, (12, ...), where generated noise will not do.

    Examples:
        >>> check_step(steps.Span(dimension=2), "set")
    """
    step = step() if isinstance(step, type) else step
    kinds = [kind] if kind else [own for own in KINDS if own in step.takes]
    recipes: dict[Kind, Recipe] = {}
    for own_kind in kinds:
        if fitting_recipe := _recipe_around(step, own_kind):
            recipes[own_kind] = fitting_recipe
    _require(
        recipes,
        "None of graslab's steps can be combined with this one. Pass a whole Recipe, or another "
        "kind.",
    )
    is_only_classifier = isinstance(step, steps.Classifier) and not isinstance(step, Method)
    cases = list(recipes.items())
    if is_only_classifier:
        cases = cases[:1]
    for own_kind, recipe in cases:
        arrays = list(_generated(own_kind, GALLERY + PROBES) if samples is None else samples)
        if len(arrays) != GALLERY + PROBES or (samples is not None and kind is None):
            raise ValueError(f"give {GALLERY + PROBES} samples, and their kind")
        labelled = [
            Sample.of_array(a, own_kind, str(k), str(k % CLASSES)) for k, a in enumerate(arrays)
        ]
        _check_recipe(recipe, labelled[:GALLERY], labelled[GALLERY:])


def _check_recipe(recipe: Recipe, gallery: list[Sample], probes: list[Sample]) -> None:
    """Check a recipe's shapes, determinism, independence, leaving out, caching and saving."""
    # Training samples have three people under ten conditions, in whatever attributes are asked for.
    names: list[str] = []
    for feature_step in recipe.features:
        names += feature_step.trains_on
    training = []
    for k, array in enumerate(_generated(gallery[0].kind, TRAINING if names else 0)):
        attributes = {name: str(k % CLASSES if name == "label" else k // CLASSES) for name in names}
        sample = Sample.of_array(array, gallery[0].kind, str(k))
        training.append(replace(sample, attributes=attributes))

    schema = InputSchema(gallery[0].kind, width=gallery[0].sources[0].width)

    def fitted(cache: Cache | None = None) -> FittedMethod:
        return fit(recipe, Gallery(tuple(gallery), schema, tuple(training)), cache=cache)

    def scores(model: FittedMethod, queries: Sequence[Sample] = probes) -> Array:
        return model.score(queries).distances

    keys = list(map(cache_key, recipe.steps))
    encoder = Encoder(recipe, training).fit(gallery)
    points = gallery_of(encoder, gallery)
    _check_shapes(points)
    model = fitted()
    try:
        expected = scores(model)
    except AttributeError as error:
        _require(
            "probes have no labels" not in str(error),
            "Labels: the step reads the probes' labels, which it must not see.",
        )
        raise
    _require_same(scores(fitted()), expected, "Determinism: a second fit gives other scores.")
    alone = np.vstack([scores(model, [probe]) for probe in probes])
    _require_same(alone, expected, "Independence: a probe's scores depend on the other probes.")
    _check_leaving_out(recipe.classify, points)

    for step, key in zip(recipe.steps, keys, strict=True):
        hidden = {*type(step).model_fields, *step.__private_attributes__} - {*step.model_dump()}
        _require(
            not hidden,
            f"Cache key: the step's key lacks the attributes {sorted(hidden)}. Use plain "
            "annotated fields.",
        )
        _require(
            cache_key(step) == key,
            "Cache key: the step's attributes change as it runs. A step must keep no state.",
        )
    as_if_installed = {name_of(type(step)): type(step) for step in recipe.steps}
    with TemporaryDirectory() as folder, patch.dict(STEPS, as_if_installed):
        for state in ("cold", "warm"):
            cached = scores(fitted(Cache(Path(folder, "cache"))))
            _require_same(cached, expected, f"Cache key: a {state} cache gives other scores.")
        path = Path(folder, "model")
        Model(model).save(path)
        reloaded = scores(load(path).fitted)
        _require_same(reloaded, expected, "Saving: the saved model gives other scores.")


def _check_shapes(gallery: steps.Points) -> None:
    """Check that all points have the same factors, finite values and orthonormal bases."""
    for point in gallery.store.expanded(gallery.indices):
        _require(
            point.keys() == gallery.store.layout.keys(),
            "Shapes: the step must return arrays of the same names for every sample.",
        )
        for factor, array in point.items():
            is_real = array.dtype.kind in "biuf" and np.isfinite(array).all()
            _require(is_real, f"Shapes: '{factor}' must hold finite real numbers.")
            if factor.geometry == "subspaces" and "subspaces" in gallery.embedding.geometries:
                bases = np.concatenate(each_basis({factor: array[None]}))
                is_column = bases.any(axis=1, keepdims=True)  # as zero columns may pad a basis
                identity = np.eye(array.shape[-1]) * is_column
                is_basis = np.allclose(bases.mT @ bases, identity, atol=TOLERANCE)
                _require(is_basis, f"Shapes: '{factor}' is not an orthonormal basis.")


def _check_leaving_out(classifier: steps.Classifier, points: steps.Points) -> None:
    """Check that leaving samples out ignores their labels, and equals refitting without them.

    The first person is left out, who has one sample of each class.
    """
    people = np.arange(GALLERY) // CLASSES
    probes = points.take(people == 0).unlabelled()
    allowed = np.tile(people != 0, (CLASSES, 1))

    def left_out(labels: Array) -> tuple[steps.Scores, Candidate]:
        gallery = points.labelled(labels, Groups(people))
        ((_, candidate),) = selection.select(classifier, gallery, allowed)
        return candidate.leave_out(probes, gallery, allowed), candidate

    scores, candidate = left_out(points.labels)
    altered_labels = np.where(people == 0, 0, points.labels)
    again = left_out(altered_labels)[0].distances
    _require_same(again, scores.distances, "Labels: a left-out probe's label changes its scores.")
    refitted = candidate.refitted(probes, points.regrouped(people), allowed)
    message = "Leaving out: `pairwise` or `leave_out` gives other scores than a smaller gallery."
    _require_same(scores.distances, refitted.distances, message)


def _recipe_around(step: Any, kind: Kind) -> Recipe | None:
    """Build the first valid recipe that contains a step and takes this kind of sample.

    Return None if there is none. A `Recipe` or a `Method` is complete already.
    """
    if isinstance(step, Recipe | Method):
        return lookup(step) if kind in step.takes else None
    embeddings: list[Any] = [steps.Mean, steps.Span, steps.Vector, *steps_for("embed").values()]
    classifiers: list[Any] = [steps.Nearest, *steps_for("classify").values()]
    options: dict[str, Any] = {
        "embed": [e() for e in embeddings],
        "classify": [c() for c in classifiers],
    }
    options |= {role: [step] for role, base in ROLES.items() if isinstance(step, base)}
    for chosen in product(*options.values()):
        with suppress(UserError):
            recipe = Recipe(**dict(zip(options, chosen, strict=True)))
            if kind in recipe.takes:
                return recipe
    return None


def _generated(kind: Kind, count: int) -> Array:
    """Generate samples of smooth noise from 0 to 255. Half of each is shared by its class."""
    from scipy.ndimage import gaussian_filter

    noise = np.random.default_rng(count).random((CLASSES + count, *SHAPES[kind]))
    smooth = gaussian_filter(noise, sigma=0.7, axes=range(1, noise.ndim))
    return 127 * (smooth[np.arange(count) % CLASSES] + smooth[CLASSES:])


def _require_same(found: Array, expected: Array, message: str) -> None:
    largest = abs(expected[np.isfinite(expected)]).max()
    _require(np.allclose(found, expected, rtol=0, atol=TOLERANCE * largest), message)


def _require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)
