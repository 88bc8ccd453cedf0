"""Features of the shape and motion in a clip, and the standardisation of a series."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat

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
MIRROR_MATRICES = {  # how mirroring a clip transforms each channel's components
    "flow": np.diag([-1, 1]),
    "change": np.eye(2),
    "edges": np.eye(4)[[0, 1, 3, 2]],
}
CELL = 4  # the side, in pixels, of the cells over which a field is pooled
LEAST_SIDE = 2 * CELL
FRAMES_AXES = 3
FIELD_AXES = 4
SIMILAR_SPREAD_RATIO = 1.5  # between channels' spreads this close, the scaling hardly matters


class Motion(Features):
    """A step that turns a clip into coarse fields of its motion and shape.

    The fields are robust to changes of lighting and clothing. A series passes through unchanged.

    Attributes:
        channels: The fields to compute: optical `flow`, the `change` from frame to frame, and the
            strength of `edges`.
        mirror: Whether cross-validation may let each gallery clip stand for its mirror image too.
            Left and right are alike in walking, but are different gestures.
    """

    takes = ("clip", "series")
    channels: tuple[Channel, ...] = Field(("flow", "change", "edges"), min_length=1)
    mirror: bool = True

    def transform(self, array: Array, learnt: Arrays) -> Output:
        if array.ndim == FIELD_AXES:  # the reader made a field already, such as the camera's drift
            given = {Factor("field"): array}
            if self.mirror:
                given[Factor("field", mirrored=True)] = array[..., ::-1]
            return given
        if array.ndim != FRAMES_AXES:
            return array
        if len(array) < 2 or min(array.shape[1:]) < LEAST_SIDE:
            raise UserError(
                "the step 'motion' needs at least 2 'frames', and a 'size' of at least "
                f"{LEAST_SIDE}x{LEAST_SIDE}"
            )
        found = {}
        for name in self.channels:
            field = fields.pooled(CHANNELS[name](array), CELL)
            found[Factor(name)] = field
            if self.mirror:
                flipped = np.einsum("ij,tjyx->tiyx", MIRROR_MATRICES[name], field[..., ::-1])
                found[Factor(name, mirrored=True)] = flipped
        return found


class Scale(Features):
    """A step that standardises each channel of a series, so that its units do not matter.

    It subtracts a centre from each channel, and divides by a spread.

    Attributes:
        scaling: With `own`, each channel is divided by its own spread, as channels in different
            units need. With `common`, all are divided by one spread, which does not magnify the
            noise of a channel that hardly moves. With `choose`, cross-validation selects between
            the two, unless they are nearly the same.
        centre: The value to subtract from each channel. By default, the gallery's mean.
        spread: The divisor of each channel. By default, the gallery's standard deviation.
        common_spread: The divisor of all channels under `common`. By default, the root of the
            channels' mean variance in the gallery.
    """

    takes = ("clip", "series")
    scaling: Literal["own", "common", "choose"] = "own"
    centre: tuple[float, ...] | None = None
    spread: tuple[float, ...] | None = None
    common_spread: PositiveFloat | None = None

    def adapted(self, gallery: Survey) -> Self:
        is_given = self.centre and self.spread and (self.common_spread or self.scaling != "common")
        if gallery.kind != "series" or is_given:
            return self
        statistics = [(series.mean(axis=0), series.var(axis=0)) for series in gallery.arrays]
        means, variances = zip(*statistics, strict=True)
        centre = np.mean(means, axis=0)
        spread = np.sqrt(np.mean(variances, axis=0) + np.var(means, axis=0))
        is_constant = spread <= 1e-12 * abs(centre)
        varying_spreads = spread[~is_constant] if not is_constant.all() else np.ones(1)
        spreads_differ = varying_spreads.max() > SIMILAR_SPREAD_RATIO * varying_spreads.min()
        needs_common = self.scaling == "common" or (self.scaling == "choose" and spreads_differ)
        common_spread = float(np.sqrt(np.mean(varying_spreads**2))) if needs_common else None
        return self.with_parameters(
            centre=self.centre or centre.tolist(),
            spread=self.spread or np.where(is_constant, 1, spread).tolist(),
            common_spread=self.common_spread or common_spread,
        )

    def transform(self, array: Array, learnt: Arrays) -> Output:
        if not (self.centre and self.spread):
            return array
        centred = array - self.centre
        if self.scaling == "own" or not self.common_spread:
            return centred / self.spread
        if self.scaling == "common":
            return centred / self.common_spread
        return {
            Factor(): centred / self.spread,
            Factor(description="common"): centred / self.common_spread,
        }
