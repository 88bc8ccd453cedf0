"""The candidates of an embedding that names its own blends of descriptions."""

from collections import defaultdict
from collections.abc import Sequence

from graslab.steps.abilities import Blend
from graslab.steps.factors import Choice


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
                weights = tuple(kept.values()) if len(set(kept.values())) > 1 else ()
                choices.append(Choice(descriptions=tuple(kept), weights=weights))
    return list(dict.fromkeys(choices))
