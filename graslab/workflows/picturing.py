"""Picturing a method's geometry: what it makes of one sample, and the angles between two."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from graslab.arrays import Array, spread_over
from graslab.errors import UserError
from graslab.evaluation.trials import Trial
from graslab.geometry import canonical_vectors, principal_angles
from graslab.inputs.samples import Sample
from graslab.methods.encoded import points_in_memory
from graslab.methods.encoder import Encoder
from graslab.methods.members import members_of
from graslab.report import geometry_figures
from graslab.report.geometry_figures import Comparison, Row
from graslab.steps import Factor, OrderedSet
from graslab.steps.abilities import Draws, DrawsVectors, NamesImages
from graslab.workflows.showing import grey

if TYPE_CHECKING:
    from graslab.compute.study import Study

SHOWN_IMAGES, SHOWN_PAIRS, SHOWN_CURVES = 10, 8, 3
LEAST_SIDE = 3  # of an array that is worth drawing as a picture


def named_sample(study: "Study", name: str | None) -> tuple[Trial, Sample]:
    """Find the sample of this name, or else the first whose name contains it, with its trial.

    By default it is the first probe.
    """
    text = (name or "").replace("\\", "/")
    found = []
    for trial in study.trials:
        for sample in (*trial.probes, *trial.gallery):
            if text in sample.name or text.endswith(f"/{sample.name}"):
                found.append((trial, sample))
    if not found:
        example = study.trials[0].probes[0].name
        raise UserError(
            f"{study.config.name} has no sample named '{name}'. Names look like {example}."
        )
    return max(found, key=lambda pair: pair[1].name == text)


def stages(title: str, encoder: Encoder, sample: Sample) -> Figure:
    """Draw one sample after each of a method's steps. This needs `style.styled()`."""
    recipe = encoder.recipe
    sample = _one_to_draw(encoder, sample)
    (arrays,) = encoder.arrays([sample], features=0)
    rows = [Row(f"as read {key}", grey(array, recipe.read.colour)) for key, array in arrays.items()]
    if recipe.features:
        last = recipe.features[-1]
        learnt = encoder.learnt.get(len(recipe.features) - 1, {})
        names = last.image_names(learnt) if isinstance(last, NamesImages) else []
        (arrays,) = encoder.arrays([sample])
        rows += [Row(f"features {key}", a, names) for key, a in arrays.items() if not key.mirrored]
    if isinstance(recipe.embed, Draws):
        pictures = recipe.embed.pictures(next(iter(arrays.values())))
        rows += [Row(name, images) for name, images in pictures.items()]

    if sample.kind == "subspace":
        rows = [row._replace(values=row.values.T) for row in rows]
    elif sample.kind != "series":
        rows = [row._replace(values=_some_images(row.values)) for row in filter(_has_images, rows)]
    if not rows:
        raise UserError(f"{sample.name} has too few values to draw.")
    return geometry_figures.rows(title, rows)


def comparisons(encoder: Encoder, pair: Sequence[Sample], method: str) -> list[Comparison]:
    """Find the principal angles and first canonical vectors between two samples' subspaces.

    There is one result for each array of subspaces that the embedding gives. Where an array holds
    many, such as one for each region, the middle one stands for them all.
    """
    embedding = encoder.recipe.embed
    first, second = points_in_memory(encoder, pair).store.expanded([0, 1])
    (arrays,) = encoder.arrays([_one_to_draw(encoder, pair[0])])
    array = next(iter(arrays.values()))
    found = []
    for factor, a in first.items():
        is_a_frame = isinstance(embedding, OrderedSet) and a.ndim == 2
        if factor.mirrored or not (factor.geometry == "subspaces" or is_a_frame):
            continue
        b = second[factor]
        if a.ndim == 3:
            a, b = a[len(a) // 2], b[len(b) // 2]
        if a.any() and b.any():
            u, v = (_drawable(w, encoder, factor, array) for w in canonical_vectors(a, b))
            name = embedding.name_of(factor) if isinstance(embedding, DrawsVectors) else str(factor)
            found.append(Comparison(name, np.degrees(principal_angles(a, b)), (u, v)))
    if not found:
        raise UserError(
            f"'{method}' makes no subspace of these samples, so there are no angles to draw. "
            "Choose a method of subspaces, such as chordal, gpm or grm-holistic."
        )
    return found


def _one_to_draw(encoder: Encoder, sample: Sample) -> Sample:
    """Return the sample, or its first member if the method embeds a set's images one by one."""
    if encoder.recipe.takes_apart(sample.kind):
        return members_of(sample, encoder.recipe.read.colour)[0]
    return sample


def _drawable(vectors: Array, encoder: Encoder, factor: Factor, array: Array) -> Array:
    """Shape the first few columns of `vectors`, (n, count), to draw as pictures or as curves."""
    embedding = encoder.recipe.embed
    rows = vectors.T[:SHOWN_PAIRS]
    if isinstance(embedding, DrawsVectors):
        return embedding.as_pictures(rows, factor, array)
    if array.ndim == 3 and array[0].size == len(vectors):
        return rows.reshape(len(rows), *array.shape[1:])
    return vectors[:, :SHOWN_CURVES]


def _has_images(row: Row) -> bool:
    return row.values.ndim > 1 and min(row.values.shape[-2:]) >= LEAST_SIDE


def _some_images(array: Array) -> Array:
    """Pick evenly spaced images of an array. A field over time gives its first component."""
    stack = (array[:, 0] if array.ndim == 4 else array).reshape(-1, *array.shape[-2:])
    return stack[spread_over(len(stack), SHOWN_IMAGES)]
