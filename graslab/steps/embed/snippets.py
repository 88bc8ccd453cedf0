"""Movement as spans of snippets."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry.bases import leading_bases
from graslab.steps.base import Embedding
from graslab.steps.embed.spans import as_columns
from graslab.steps.parameters import Side


class Snippets(Embedding):
    """The leading span of short snippets: the order of frames counts, but not the phase.

    Attributes:
        snippet: The frames in one.
        spacing: The step between them.
        dimension: The leading directions to keep.
    """

    takes = ("clip", "series")
    snippet: Side = 3
    spacing: Side = 3
    dimension: Side = 10

    def embed(self, array: Array) -> Arrays:
        length = (self.snippet - 1) * self.spacing + 1
        if length > len(array):
            raise UserError("a clip needs more 'frames' than a snippet spans")
        snippets = sliding_window_view(array, length, axis=0)[..., :: self.spacing]
        return {"snippets": leading_bases(as_columns(snippets), self.dimension).astype(np.float32)}
