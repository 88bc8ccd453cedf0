"""Choosing the default protocol for a user's data: how it is split into gallery and probes."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd

from graslab.downloads.pretrained import face_detector
from graslab.errors import UserError, error_context, notice, some
from graslab.inputs.faces import count_faces
from graslab.inputs.index import Index
from graslab.inputs.split_names import has_one_of, names_a_gallery
from graslab.steps.read.detecting import GIVE_EYES


def split_keys(source: Path, index: Index, detects_faces: bool) -> dict[str, Any]:
    """Choose the protocol keys that split a user's data into gallery and probes.

    The data's own splits are used if it has several. Otherwise each person, recording or sample is
    left out in turn. If faces are to be detected, photos without one are excluded.
    """
    table = index.table
    if table["label"].nunique() < 2:
        label = table["label"].iloc[0]
        raise UserError(f"{source} holds just one class, '{label}'. Recognition needs two or more.")
    faceless = _without_a_face(index) if detects_faces else []
    usable: dict[str, Any] = {"sample": {"not": faceless}} if faceless else {}
    splits = list(table["split"].unique()) if "split" in table else []
    keys: dict[str, Any] = {"gallery": usable, "probes": usable}
    if len(splits) < 2:
        keys["leave_out"] = _unit_to_leave_out(table)
    elif galleries := list(filter(names_a_gallery, splits)):
        # Beside a gallery, a training split is of other people, for the methods that need them.
        enrolled = [name for name in galleries if has_one_of(name, ["gallery"])] or galleries
        keys |= {"gallery": {"split": enrolled} | usable, "splits_by": "split"}
        if training := [name for name in galleries if name not in enrolled]:
            keys["train"] = {"where": {"split": training} | usable}
    else:
        raise UserError(f"{source}: no split is named 'gallery' or 'train'; found {some(splits)}.")
    return {key: value for key, value in keys.items() if value}


def _unit_to_leave_out(table: pd.DataFrame) -> str:
    """Choose what cross-validation leaves out in turn: a person, a recording or a sample."""
    if "person" in table and table.groupby("label")["person"].nunique().max() > 1:
        return "person"
    if "recording" in table and 1 < table["recording"].nunique() < len(table):
        return "recording"
    return "sample"


def _without_a_face(index: Index) -> list[str]:
    """List the photos in which no face is detected, and warn of those and of any with several."""
    table = index.table
    sources = dict(zip(table["sample"], index.sources(table), strict=True))
    lacking = [name for name, source in sources.items() if source.eyes is None]
    if not lacking:
        return []
    with error_context(
        f"{lacking[0]} has no eye coordinates, so {GIVE_EYES}. They cannot be detected, as"
    ):
        face_detector()
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        counts = list(threads.map(count_faces, [sources[name] for name in lacking]))
    faceless = [name for name, count in zip(lacking, counts, strict=True) if count == 0]
    crowded = [name for name, count in zip(lacking, counts, strict=True) if count > 1]
    total = len(table)
    if faceless:
        notice(
            f"Left out {len(faceless)} of {total} photos, as no face was found: {some(faceless)}."
        )
    if crowded:
        notice(
            f"{len(crowded)} of {total} photos have a second face of like size, and the one "
            f"nearest the centre is used: {some(crowded)}. To choose another, {GIVE_EYES}."
        )
    return faceless
