"""Choosing rows of a table of samples: by their attributes, or at random."""

from itertools import groupby
from math import ceil

import numpy as np
import pandas as pd
from natsort import natsorted

from graslab.errors import UserError, suggest
from graslab.evaluation.protocol import Draw, Selection, Strangers
from graslab.formats.text import plain_name

Unit = tuple[str, str]  # a class, and one of the things that are drawn whole from it


def column(table: pd.DataFrame, attribute: str) -> pd.Series:
    if attribute not in table:
        hint = suggest(attribute, table.columns)
        raise UserError(f"the samples have no attribute '{attribute}'. {hint}")
    return table[attribute]


def select(table: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    keep = np.ones(len(table), bool)
    for attribute, condition in selection.items():
        values = column(table, attribute).astype(str)
        if condition.among is not None:
            keep &= _is_among(values, condition.among, attribute)
        if condition.outside:
            keep &= ~_is_among(values, condition.outside, attribute)
    return table[keep]


def _is_among(values: pd.Series, wanted: list[str], attribute: str) -> np.ndarray:
    def folded(text: str) -> str:
        return plain_name(text.lower() if attribute == "split" else text)

    return values.map(folded).isin(map(folded, wanted)).to_numpy()


def stranger_classes(table: pd.DataFrame, strangers: Strangers | None) -> frozenset[str]:
    if strangers and strangers.every:
        classes = natsorted(sorted(set(table["label"])))
        return frozenset(classes[strangers.every - 1 :: strangers.every])
    return frozenset(select(table, strangers.where or {})["label"] if strangers else ())


def draw(
    gallery: pd.DataFrame, probes: pd.DataFrame, sizes: Draw, by: str, random: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Disjoint draws from each class. One too small for both keeps half for its probes."""
    known, asked = (list(zip(t["label"], column(t, by), strict=True)) for t in (gallery, probes))
    may_be_probes = set(asked)
    drawn: set[Unit] = set()
    for pool in _shuffled_classes(known, random):
        count = sizes.gallery
        if may_be_probes.issuperset(pool) and len(pool) < sizes.gallery + (sizes.probes or 1):
            count = min(count, ceil(len(pool) / 2))
        drawn.update(pool[:count])
    rest = _shuffled_classes([unit for unit in asked if unit not in drawn], random)
    tested = {unit for pool in rest for unit in pool[: sizes.probes]}
    return gallery.loc[[u in drawn for u in known]], probes.loc[[u in tested for u in asked]]


def _shuffled_classes(units: list[Unit], random: np.random.Generator) -> list[list[Unit]]:
    classes = [list(pool) for _, pool in groupby(sorted(set(units)), key=lambda unit: unit[0])]
    return [[pool[k] for k in random.permutation(len(pool))] for pool in classes]
