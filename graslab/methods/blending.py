"""Blends: of descriptions within one kernel, and of several candidates' answers."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from graslab.methods.choosing import Tried
from graslab.steps.abilities import Blend
from graslab.steps.factors import Choice

SHARPNESS = 14  # the power of (least loss / its loss), which is a candidate's weight
LEAST_WEIGHT, MOST_PARTS = 0.1, 8


def shared(tried: Tried) -> Choice:
    """The candidates whose losses are close to the least share the answer."""
    ranked = sorted(tried, key=lambda choice: tried[choice].loss)[:MOST_PARTS]
    losses = np.array([tried[choice].loss for choice in ranked]) + np.finfo(float).tiny
    weights = (losses[0] / losses) ** SHARPNESS
    weights = weights[weights > LEAST_WEIGHT]
    if len(weights) == 1:
        return ranked[0]
    parts = tuple(zip((weights / weights.sum()).round(3).tolist(), ranked, strict=False))
    names = dict.fromkeys(name for _, part in parts for name in part.descriptions)
    return Choice(descriptions=(*names,), mirrored=any(p.mirrored for _, p in parts), parts=parts)


def blended(blends: Sequence[Blend], descriptions: Sequence[str]) -> list[Choice]:
    """Each blend, cut down to these descriptions. None, if any description is in no blend.

    Where an earlier step gave several arrays, a description is named "array/description", and each
    array gets its own candidates.
    """
    by_array: dict[str, dict[str, str]] = defaultdict(dict)
    for description in descriptions:
        array, _, name = description.rpartition("/")
        if not any(name in blend for blend in blends):
            return []
        by_array[array][name] = description
    choices = []
    for full_names in by_array.values():
        for blend in blends:
            if kept := {full_names[name]: blend[name] for name in blend if name in full_names}:
                choices.append(Choice().weighing(kept))
    return list(dict.fromkeys(choices))
