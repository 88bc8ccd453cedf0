"""Bringing photos to the crop of a gallery of cropped faces."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.downloads.pretrained import Unavailable, face_detector
from graslab.errors import UserError, notice
from graslab.imaging.detection import face_in_crop, find_face
from graslab.imaging.registration import to_pixels, warp, with_mouth
from graslab.inputs.form import Form
from graslab.inputs.samples import Sample, Source

LOOKED_AT = 15  # of the gallery's pictures
LEAST_WITH_FACES = 0.5  # of those
LEAST_SIDE = 24  # pixels, of a crop in which a face can be found
SIZE_LEEWAY, SHAPE_LEEWAY = 1.3, 1.08  # factors, within which a picture is sized as the gallery's
LEAST_EYE_SPAN = 0.18  # of its width, between the eyes of a picture that is a crop of a face
SMALLER_FACE = 0.75  # of the gallery's share of its picture; a smaller face needs cropping


def with_crop(form: Form, gallery: Sequence[Sample]) -> Form:
    """With the size of a gallery's pictures, and where the eyes are if they are cropped faces."""
    sources = [source for sample in gallery for source in sample.sources if source.kind == "image"]
    if not sources or form.has_eyes:
        return form
    images = [sources[k].decode().values for k in spread_over(len(sources), LOOKED_AT)]
    if any(image.ndim != 2 for image in images):
        return form
    height, width = np.median([image.shape for image in images], axis=0).astype(int).tolist()
    crop = None
    if form.landmarks:
        crop = form.landmarks[:2]
    elif min(width, height) >= LEAST_SIDE:
        crop = _usual_eyes(images)
    return replace(form, size=(width, height), crop=crop)


def cropped_alike(sample: Sample, form: Form, colour: bool) -> Sample:
    """Each of its pictures that shows more than the gallery's do is cut to what they show."""
    if form.size is None:
        return sample
    return replace(sample, sources=tuple(_cropped(s, form, colour) for s in sample.sources))


def announce(given: Sequence[Sample], cropped: Sequence[Sample], form: Form) -> None:
    """Say what was cropped; or, where the gallery's crop is not known, what may need it."""
    pairs = [
        pair
        for a, b in zip(given, cropped, strict=True)
        for pair in zip(a.sources, b.sources, strict=True)
    ]
    if count := sum(before is not after for before, after in pairs):
        notice(f"Cropped {count} of {len(pairs)} pictures as the gallery's faces are cropped.")
    elif form.size and form.crop is None:
        sizes = (source.picture_size for source, _ in pairs if source.kind == "image")
        ratios = (np.divide(size, form.size) for size in sizes if size)
        if count := sum(max(own) / min(own) > SIZE_LEEWAY for own in ratios):
            notice(f"{count} pictures differ in shape from the gallery's. Crop them alike.")


def eyes_in_crops(images: Iterable[Array]) -> Array:
    """(faces, 2, 2) fractions, of the crops in which a face is found; none without a detector."""
    try:
        weights = face_detector()
    except Unavailable:
        return np.empty((0, 2, 2))
    faces = [(face_in_crop(image, weights), image.shape[::-1]) for image in images]
    return np.array([(face.eyes + 0.5) / size for face, size in faces if face])


def _usual_eyes(images: Sequence[Array]) -> list[list[float]] | None:
    places = eyes_in_crops(images)
    if len(places) < LEAST_WITH_FACES * len(images):
        return None
    eyes = np.median(places, axis=0)
    return eyes.round(4).tolist() if eyes[1, 0] - eyes[0, 0] >= LEAST_EYE_SPAN else None


def _cropped(source: Source, form: Form, colour: bool) -> Source:
    if source.kind != "image" or form.size is None or source.picture_size is None:
        return source
    ratios = np.divide(source.picture_size, form.size)
    is_shaped_alike = max(ratios) / min(ratios) < SHAPE_LEEWAY
    if source.eyes is None and is_shaped_alike and max(ratios) < SIZE_LEEWAY:
        return source
    if form.crop is None:
        return source

    image, eyes = source.decode(colour).values, source.eyes
    if eyes is None:
        try:
            face = find_face(image, face_detector())
        except Unavailable as error:
            raise UserError(
                f"{source}: must be cropped as the gallery's faces are, but {error}"
            ) from None
        if face is None:
            if is_shaped_alike or max(ratios) < 2 * SIZE_LEEWAY:  # it may be a crop already
                return source
            raise UserError(f"{source}: no face was found, to crop as the gallery's faces are")
        eyes = face.eyes
        span = np.linalg.norm(eyes[1] - eyes[0]) / max(image.shape[:2])
        usual_span = (form.crop[1][0] - form.crop[0][0]) * form.size[0] / max(form.size)
        if is_shaped_alike and span > SMALLER_FACE * usual_span:
            return source
    target = with_mouth(to_pixels(np.array(form.crop), form.size))
    crop = warp(image, with_mouth(eyes), target, form.size)
    return replace(source, origin=crop, title=str(source), eyes=None, reading=None)
