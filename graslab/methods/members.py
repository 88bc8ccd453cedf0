"""Applying a method for single images to image sets.

A set's point is the mean of its members' points. Where points have no mean, it is the point of the
set's most central member.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graslab.arrays import Array
from graslab.geometry.bases import leading_bases
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Source
from graslab.steps.abilities import Lazy
from graslab.steps.base import Embedding
from graslab.steps.factors import Geometry, Point

GEOMETRIES_WITH_MEANS = {"vectors", "subspaces", "coordinates"}


def members_of(sample: Sample, colour: bool) -> list[Sample]:
    """Split an image set into one sample for each of its images."""
    sources = []
    for source in sample.sources:
        if source.kind == "image":
            sources.append(source)
        else:
            images = enumerate(source.decode(colour).values, 1)
            sources += [Source(image, title=f"{source}, member {k}") for k, image in images]
    return [replace(sample, kind="image", sources=(source,)) for source in sources]


def has_means(embedding: Embedding) -> bool:
    """Tell whether an embedding's points can be averaged.

    Tangent spaces, ordered sets and a `Method`'s own arrays cannot.
    """
    return not isinstance(embedding, Lazy) and set(embedding.geometries) <= GEOMETRIES_WITH_MEANS


def mean_point(points: Sequence[Point]) -> Point:
    """Average several embedded samples, each of their vectors or subspaces separately.

    Subspaces get the leading eigenspace of their mean projector.
    """
    stacks = {factor: np.stack([point[factor] for point in points]) for factor in points[0]}
    return {factor: _mean(stack, factor.geometry) for factor, stack in stacks.items()}


def most_central(images: Sequence[Array]) -> int:
    """Return the index of the image nearest to the mean, or the middle index if sizes differ."""
    if len({image.shape for image in images}) > 1:
        return len(images) // 2
    rows = np.array([image.ravel() for image in images], float)
    return int(np.linalg.norm(rows - rows.mean(axis=0), axis=1).argmin())


def _mean(stack: Array, geometry: Geometry) -> Array:
    """Average a stack of arrays over its first axis.

    Subspaces get their extrinsic mean, which is the leading eigenspace of their mean projector.
    """
    if geometry == "subspaces":
        side_by_side = np.concatenate(list(stack), axis=-1)
        rows, columns = side_by_side.shape[-2:]
        narrow = side_by_side @ side_by_side.mT if columns > rows else side_by_side
        return leading_bases(narrow, stack.shape[-1]).astype(stack.dtype)
    mean = stack.mean(axis=0)
    return np.rint(mean).astype(stack.dtype) if geometry == "coordinates" else mean
