"""How a method for single images takes sets: a set's point is the mean of its members' points."""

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

HAVE_MEANS = {"vectors", "subspaces", "coordinates"}


def members_of(sample: Sample, colour: bool) -> list[Sample]:
    """A set's images, each as a sample."""
    sources = []
    for source in sample.sources:
        if source.kind == "image":
            sources.append(source)
        else:
            images = enumerate(source.decode(colour).values, 1)
            sources += [Source(image, title=f"{source}, member {k}") for k, image in images]
    return [replace(sample, kind="image", sources=(source,)) for source in sources]


def has_means(embedding: Embedding) -> bool:
    """Tangent spaces, ordered sets and a `Method`'s own arrays have none."""
    return not isinstance(embedding, Lazy) and set(embedding.geometries) <= HAVE_MEANS


def mean_point(points: Sequence[Point]) -> Point:
    stacks = {factor: np.stack([point[factor] for point in points]) for factor in points[0]}
    return {factor: _mean(stack, factor.geometry) for factor, stack in stacks.items()}


def most_central(images: Sequence[Array]) -> int:
    """The place of the one nearest to their mean; or, if their sizes differ, the middle place."""
    if len({image.shape for image in images}) > 1:
        return len(images) // 2
    rows = np.array([image.ravel() for image in images], float)
    return int(np.linalg.norm(rows - rows.mean(axis=0), axis=1).argmin())


def _mean(stack: Array, geometry: Geometry) -> Array:
    """Of subspaces, the extrinsic mean: the leading span of their mean projector."""
    if geometry == "subspaces":
        side_by_side = np.concatenate(list(stack), axis=-1)
        values, columns = side_by_side.shape[-2:]
        narrow = side_by_side @ side_by_side.mT if columns > values else side_by_side
        return leading_bases(narrow, stack.shape[-1]).astype(stack.dtype)
    mean = stack.mean(axis=0)
    return np.rint(mean).astype(stack.dtype) if geometry == "coordinates" else mean
