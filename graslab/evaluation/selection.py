"""Choosing rows of a table of samples: by their attributes, or at random."""

from itertools import groupby
from math import ceil

import numpy as np
import pandas as pd
from natsort import natsorted

from graslab.evaluation.protocol import Draw, Selection, Strangers
from graslab.formats.text import plain_name
from graslab.inputs.index import column

Unit = tuple[str, str]  # a class, and one of the things that are drawn whole from it


def select(table: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    """Return the rows of a table of samples that meet every condition of the selection."""
    keep = np.ones(len(table), bool)
    for attribute, condition in selection.items():
        values = column(table, attribute).astype(str)
        if condition.among is not None:
            keep &= _is_among(values, condition.among, attribute)
        if condition.outside:
            keep &= ~_is_among(values, condition.outside, attribute)
    return table[keep]


def _is_among(values: pd.Series, wanted: list[str], attribute: str) -> np.ndarray:
    """Mark the values that are wanted, comparing normalised text. Split names ignore case."""

    def folded(text: str) -> str:
        return plain_name(text.lower() if attribute == "split" else text)

    return values.map(folded).isin(map(folded, wanted)).to_numpy()


def stranger_classes(table: pd.DataFrame, strangers: Strangers | None) -> frozenset[str]:
    """Return the labels of the impostor classes, which are kept out of the gallery."""
    if strangers and strangers.every:
        classes = natsorted(sorted(set(table["label"])))
        return frozenset(classes[strangers.every - 1 :: strangers.every])
    if not strangers:
        return frozenset()
    return frozenset(select(table, strangers.where or {})["label"])


def draw(
    gallery: pd.DataFrame, probes: pd.DataFrame, sizes: Draw, by: str, random: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Draw a gallery and disjoint probes at random from each class, and return their rows.

    Rows of a class that share the attribute `by` are drawn together. A class that is too small for
    both sizes gives at most half, rounded up, to the gallery.
    """
    gallery_units = list(zip(gallery["label"], column(gallery, by), strict=True))
    probe_units = list(zip(probes["label"], column(probes, by), strict=True))
    may_be_probes = set(probe_units)
    wanted = sizes.gallery + (sizes.probes or 1)
    enrolled: set[Unit] = set()
    for units in _shuffled_classes(gallery_units, random):
        is_too_small = len(units) < wanted and may_be_probes.issuperset(units)
        count = min(sizes.gallery, ceil(len(units) / 2)) if is_too_small else sizes.gallery
        enrolled.update(units[:count])
    rest = _shuffled_classes([unit for unit in probe_units if unit not in enrolled], random)
    tested: set[Unit] = set()
    for units in rest:
        tested.update(units[: sizes.probes])
    is_enrolled = [unit in enrolled for unit in gallery_units]
    is_tested = [unit in tested for unit in probe_units]
    return gallery.loc[is_enrolled], probes.loc[is_tested]


def _shuffled_classes(units: list[Unit], random: np.random.Generator) -> list[list[Unit]]:
    """Group the distinct (class, value) pairs by class, and shuffle those of each class."""
    classes = [list(pool) for _, pool in groupby(sorted(set(units)), key=lambda unit: unit[0])]
    shuffled = []
    for pool in classes:
        order = random.permutation(len(pool))
        shuffled.append([pool[k] for k in order])
    return shuffled
