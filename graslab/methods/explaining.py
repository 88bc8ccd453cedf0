"""Explaining one answer: the nearest gallery samples, and the parts of the query that decided."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.imaging import occlusion
from graslab.imaging.registration import resize
from graslab.imaging.shapes import LUMA
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Source
from graslab.methods.encoded import points_in_memory
from graslab.methods.fitted import FittedMethod
from graslab.methods.members import members_of
from graslab.steps import Colour, Points
from graslab.steps.abilities import SpansPatches
from graslab.steps.point_store import PointStore
from graslab.steps.read.detecting import Detection

EXPLAINED_CLASSES, MATCHES_A_CLASS = 2, 3
LARGEST_SIDE = 320  # a larger picture is shrunk before its places are hidden
PICTURE_GRID, CLIP_GRID = 9, 5  # places along each side
PATCH_BLUR = 0.7  # the standard deviation, in patches, that keeps a lone patch from leading
FACE_REACH = 1.3  # from between the eyes to the edge of a face, in distances between the eyes
SERIES_STRETCHES = ((1 / 12, 36), (1 / 4, 16))  # each one's share of the length, and their number
CLIP_STRETCHES = (1 / 4, 8)


class Match(NamedTuple):
    """A gallery sample that is near the query. Only the order of the distances has a meaning."""

    name: str
    label: Any
    distance: float


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why a sample was given its class.

    Attributes:
        label: The class that it was given.
        probability: The probability of that class.
        matches: The nearest gallery samples of that class, and then those of the second class.
            Each has a `name`, a `label` and a `distance`.
        relevance: How much each part of the sample speaks for its class, from 0 to 1. A picture
            has (height, width), a clip (frames, height, width), a set (members,) and a series
            (time steps,). It is None if the method cannot give a map.
        remark: Why there is no map, or else empty.
    """

    label: Any
    probability: float
    matches: list[Match]
    relevance: Array | None
    remark: str = ""


def explain(fitted: FittedMethod, sample: Sample) -> Explanation:
    """Classify one validated sample, and find its matches and the relevance of its parts."""
    classifier = fitted.classifier
    point = points_in_memory(fitted.query_encoder, [sample])
    distances, _ = classifier.score(point).by_class(fitted.labels)
    ranked = np.argsort(distances[0], kind="stable")[:EXPLAINED_CLASSES]
    (to_support,) = classifier.to_samples(point)
    to_support = to_support - min(0, np.floor(to_support.min()))  # a kernel k becomes 1 - k
    positions = np.arange(len(to_support)) if classifier.positions is None else classifier.positions
    matches = []
    for number in ranked:
        own = np.flatnonzero(fitted.labels[positions] == number)
        for k in own[np.argsort(to_support[own], kind="stable")[:MATCHES_A_CLASS]]:
            match = fitted.gallery.samples[positions[k]]
            matches.append(Match(match.name, match.label, float(to_support[k])))

    relevance, remark = None, ""
    try:
        relevance = _Relevance(fitted, sample, ranked[0]).of_parts()
    except UserError as error:
        remark = f"There is no map of what spoke for this answer, as {error}"
    probability = float(fitted.calibration.probabilities(distances)[0, ranked[0]])
    return Explanation(fitted.classes[ranked[0]], probability, matches, relevance, remark)


@dataclass(frozen=True, eq=False)
class _Relevance:
    """The relevance of a sample's parts to one class.

    A part whose vector helps to span the sample's subspace, as a network's patch or a set's member
    does, is scored alone. Any other part is hidden, and counts by how much the class's lead falls.
    """

    fitted: FittedMethod
    sample: Sample
    class_number: int

    def of_parts(self) -> Array:
        if len(self.fitted.classes) < 2:
            raise UserError("the model has only one class.")
        match self.sample.kind:
            case "image":
                relevance = self._of_places()
            case "clip":
                relevance = self._of_places_and_times()
            case "set":
                relevance = self._of_members()
            case "series":
                values = self.sample.sources[0].decode().values
                scales = (occlusion.bridged_stretches(values, *one) for one in SERIES_STRETCHES)
                relevance = np.sum([self._falls(values, hidden) for hidden in scales], axis=0)
            case _:
                raise UserError("a subspace has no parts.")
        if not np.ptp(relevance):
            raise UserError(
                "no part of the sample changes this method's scores, so no heat map can be drawn."
            )
        return _from_0_to_1(relevance)

    def _of_members(self) -> Array:
        members = members_of(self.sample, self.fitted.encoder.recipe.read.colour)
        alone = []
        for (source,) in (member.sources for member in members):
            if self.fitted.gallery.schema.width:  # a vector
                source = Source(np.asarray(source.origin)[None], "set", str(source))
            alone.append(replace(self.sample, sources=(source,)))
        return self._leads(points_in_memory(self.fitted.query_encoder, alone))

    def _of_places(self) -> Array:
        encoder = self.fitted.query_encoder
        reader, embedding = encoder.recipe.read, encoder.recipe.embed
        decoded = self.sample.sources[0].decode(reader.colour)
        size = decoded.values.shape[1::-1]
        is_whole = isinstance(reader, Colour) and not (reader.central or encoder.recipe.features)
        if isinstance(embedding, SpansPatches) and is_whole:
            points, grid = embedding.patch_points(np.asarray(reader.read(decoded)))
            leads = self._leads(Points.of(PointStore(embedding, points)))
            smooth = cv2.GaussianBlur(leads.reshape(grid), (0, 0), PATCH_BLUR)
            return cv2.resize(smooth, size, interpolation=cv2.INTER_CUBIC)

        scale = min(1, LARGEST_SIDE / max(size))
        small_size = max(1, round(scale * size[0])), max(1, round(scale * size[1]))
        picture = resize(decoded.values, small_size)
        box = np.array([0, 0, *small_size])
        eyes = decoded.eyes
        if isinstance(reader, Detection):  # now, as a face may not be found once it is blurred
            grey = decoded.values @ LUMA if decoded.values.ndim == 3 else decoded.values
            eyes = reader.eyes_in(replace(decoded, values=grey))
        if eyes is not None:
            eyes = scale * eyes
            reach = FACE_REACH * np.linalg.norm(eyes[1] - eyes[0])
            box = np.r_[eyes.mean(axis=0) - reach, eyes.mean(axis=0) + reach]
        places = occlusion.blurred_places(picture, box, PICTURE_GRID)
        falls = self._falls(picture, places, eyes=eyes, landmarks=decoded.landmarks)
        return cv2.resize(falls, size)

    def _of_places_and_times(self) -> Array:
        decoded = self.sample.sources[0].decode(self.fitted.encoder.recipe.read.colour)
        clip = decoded.values.astype(np.float32)
        places = occlusion.frozen_places(clip, CLIP_GRID)
        stretches = occlusion.bridged_stretches(clip, *CLIP_STRETCHES)
        where = _from_0_to_1(self._falls(clip, places, tracks=decoded.tracks))
        when = _from_0_to_1(self._falls(clip, stretches, tracks=decoded.tracks))
        # Hiding a place changed only those of its pixels that move, so they take the credit.
        moving = occlusion.motion(clip, CLIP_GRID)
        return ((1 + when[:, None, None]) * where * moving).astype(np.float32)

    def _falls(self, values: Array, occluded: Iterable[occlusion.Occluded], **marks: Any) -> Array:
        """Map how much hiding each part of the sample lowers the class's margin over the others.

        Each position gets the weighted mean of that fall, over the occlusions that cover it.
        """

        def lead(changed: Array) -> float:
            source = Source(changed, self.sample.kind, self.sample.name, **marks)
            sample = replace(self.sample, sources=(source,))
            return self._leads(points_in_memory(self.fitted.query_encoder, [sample])).item()

        whole = lead(values)
        total: Any = 0
        weight: Any = 0
        for changed, mask in occluded:
            total += mask * (whole - lead(changed))
            weight += mask
        return total / np.maximum(weight, 1)

    def _leads(self, points: Points) -> Array:
        """Compute how much nearer each point is to the class than to the mean of the others."""
        distances, _ = self.fitted.classifier.score(points).by_class(self.fitted.labels)
        to_others = np.delete(distances, self.class_number, axis=1).mean(axis=1)
        return to_others - distances[:, self.class_number]


def _from_0_to_1(values: Array) -> Array:
    return (values - values.min()) / (np.ptp(values) or 1)
