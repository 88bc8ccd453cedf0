"""The shape and motion in a clip."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.imaging.fields import flow, orientations, pooled
from graslab.steps.base import Features
from graslab.steps.factors import DESCRIPTION, MIRRORED

CHANNELS: dict[str, Callable[[Array], Array]] = {  # each gives (time, components, height, width)
    "flow": lambda clip: pooled(flow(clip), 2),
    "edges": lambda clip: pooled(orientations(clip), 4),
}


class Motion(Features):
    """Channels that a gallery may choose among.

    Attributes:
        channels: Optical `flow`, and the strength of `edges` in four directions.
        mirror: Whether a gallery may let a clip stand for its mirror image too.
    """

    takes = ("clip",)
    channels: tuple[Literal["flow", "edges"], ...] = Field(("flow", "edges"), min_length=1)
    mirror: bool = True

    def transform(self, array: Array, learnt: Arrays) -> Arrays:
        sides = {"": array, MIRRORED: array[..., ::-1]} if self.mirror else {"": array}
        return {
            name + DESCRIPTION + side: CHANNELS[name](clip)
            for name in self.channels
            for side, clip in sides.items()
        }
