"""The array types that every layer shares, and evenly spaced subsampling."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
Size = tuple[int, int]  # width, height


def spread_over(count: int, most: int) -> Array:
    """Pick at most `most` indices in range(count), evenly spaced from the first to the last."""
    return np.linspace(0, count - 1, min(most, count), dtype=int)
