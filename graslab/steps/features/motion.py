"""The shape and motion in a clip, and the units of a series."""

from typing import Literal, Self

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.imaging import fields
from graslab.steps.base import Features, Survey
from graslab.steps.factors import Factor, Output

Channel = Literal["flow", "change", "edges"]
CHANNELS = {  # each gives (time, components, height, width)
    "flow": fields.flow,
    "change": fields.brightening_and_darkening,
    "edges": fields.orientations,
}
IN_A_MIRROR = {  # what becomes of each channel's components
    "flow": np.diag([-1, 1]),
    "change": np.eye(2),
    "edges": np.eye(4)[[0, 1, 3, 2]],
}
CELL = 4  # pixels a side, over which a field is pooled
LEAST_SIDE = 2 * CELL
FRAMES_AXES, FIELD_AXES = 3, 4


class Motion(Features):
    """Coarse fields of a clip's shape and motion, which outlast changes of light and clothing.

    A series passes through unchanged.

    Attributes:
        channels: Optical `flow`; the `change` from frame to frame; the strength of `edges`.
        mirror: Whether a gallery may let a clip stand for its mirror image too. Left and right
            are alike in walking, but are different gestures.
    """

    takes = ("clip", "series")
    channels: tuple[Channel, ...] = Field(("flow", "change", "edges"), min_length=1)
    mirror: bool = True

    def transform(self, array: Array, learnt: Arrays) -> Output:
        if array.ndim == FIELD_AXES:  # the reader made a field already, as of the camera's drift
            mirrored = {Factor("field", mirrored=True): array[..., ::-1]} if self.mirror else {}
            return {Factor("field"): array} | mirrored
        if array.ndim != FRAMES_AXES:
            return array
        if len(array) < 2 or min(array.shape[1:]) < LEAST_SIDE:
            raise UserError(f"motion needs 2 'frames', and a 'size' of {LEAST_SIDE}x{LEAST_SIDE}")
        found = {}
        for name in self.channels:
            found[Factor(name)] = field = fields.pooled(CHANNELS[name](array), CELL)
            if self.mirror:
                flipped = np.einsum("ij,tjyx->tiyx", IN_A_MIRROR[name], field[..., ::-1])
                found[Factor(name, mirrored=True)] = flipped
        return found


class Scale(Features):
    """Each channel of a series less its mean, over its spread, so that units do not count.

    Attributes:
        centre, spread: One for each channel. By default, the gallery's mean and deviation.
    """

    takes = ("clip", "series")
    centre: tuple[float, ...] | None = None
    spread: tuple[float, ...] | None = None

    def adapted(self, gallery: Survey) -> Self:
        if gallery.kind != "series" or (self.centre and self.spread):
            return self
        statistics = [(series.mean(axis=0), series.var(axis=0)) for series in gallery.arrays]
        means, variances = zip(*statistics, strict=True)
        centre = np.mean(means, axis=0)
        spread = np.sqrt(np.mean(variances, axis=0) + np.var(means, axis=0))
        is_constant = spread <= 1e-12 * abs(centre)
        return self.with_parameters(
            centre=self.centre or centre.tolist(),
            spread=self.spread or np.where(is_constant, 1, spread).tolist(),
        )

    def transform(self, array: Array, learnt: Arrays) -> Array:
        return (array - self.centre) / self.spread if self.centre and self.spread else array
