"""The subspaces by which `Tokens` describes a clip: those of its tokens, and of its motion."""

import numpy as np

from graslab.arrays import Array
from graslab.geometry.bases import leading_bases
from graslab.steps.abilities import Blend
from graslab.steps.embed.snippets import Snippets
from graslab.steps.factors import Factor, Point, as_point
from graslab.steps.features.motion import Motion

LOOK, MOVE = Factor("", "look", "subspaces"), Factor("", "move", "subspaces")
CROPS = ("whole", "box", "track")
# The tokens together weigh as much as the views of the motion. Each half is also tried alone.
BLENDS: tuple[Blend, ...] = (
    {"whole": 1, "box": 1, "track": 1, "look": 1.5, "move": 1.5},
    *({crop: 1, "look": 0.5, "move": 0.5} for crop in CROPS),
    {"look": 1, "move": 1},
    dict.fromkeys((*CROPS, "camera"), 1),
    *({view: 1} for view in (*CROPS, "camera")),
)


def token_spans(patches: Array, dimension: int) -> Point:
    """Span a clip's patch tokens, (frames, patches, width), as they are and as they change.

    Taking off each patch's mean over time leaves nothing of what stays still.
    """
    changes = patches - patches.mean(axis=0, dtype=float)
    return {
        LOOK: _leading_directions(patches, dimension),
        MOVE: _leading_directions(changes, dimension),
    }


def _leading_directions(tokens: Array, dimension: int) -> Array:
    """Return the leading eigenvectors of the tokens' scatter, (width, dimension).

    Columns past the tokens' rank are zero. The dimension is at most half the width.
    """
    rows = tokens.reshape(-1, tokens.shape[-1]).astype(np.float32)
    return leading_bases(rows.T @ rows, min(dimension, rows.shape[1] // 2))


def motion_spans(view: Array) -> Point:
    """Embed one grey view of a clip as `gpm-plus` does: by the delay embeddings of its motion."""
    point = {}
    for field_name, field in as_point(Motion().transform(view, {})).items():
        for factor, basis in as_point(Snippets().embed(field), is_embedded=True).items():
            point[factor.made_from(field_name)] = basis
    return point
