"""Detecting confounds: metadata, such as file type or picture size, that predicts the class.

A nearest-neighbour classifier that sees none of a sample's content should score at chance.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from graslab.arrays import Array, spread_over
from graslab.evaluation.trials import Trial
from graslab.formats.files import suffix
from graslab.formats.tables import UNNAMED
from graslab.inputs.fingerprints import Fingerprint
from graslab.inputs.groups import allowed
from graslab.inputs.reader_options import IGNORED, find_column
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Source

MOST_PROBES, MOST_GALLERY_SAMPLES = 300, 1000  # larger probe sets and galleries are subsampled
MOST_NEIGHBOURS = 5  # the largest k of the nearest-neighbour vote
SIGNIFICANCE = 0.001
LEAST_LEAD = 0.1  # in accuracy, over always predicting the commonest class
LISTED = 3  # the most confounds that a warning names


def remarks(
    trial: Trial, table: pd.DataFrame, prints: Mapping[Source, Fingerprint]
) -> Iterator[str]:
    """Yield one warning if any item of metadata alone predicts the class well above chance."""
    from scipy.special import bdtrc

    probes = [trial.probes[k] for k in spread_over(len(trial.probes), MOST_PROBES)]
    gallery = [trial.gallery[k] for k in spread_over(len(trial.gallery), MOST_GALLERY_SAMPLES)]
    both = [*probes, *gallery]
    metadata = pd.DataFrame([_metadata_of(sample, prints[sample.sources[0]]) for sample in both])
    by_name = table.drop_duplicates("sample").set_index("sample")
    for column in table.columns[table.columns.str.startswith(IGNORED)]:
        texts = by_name[column].reindex([sample.name for sample in both])
        metadata[f"the ignored column '{column.removeprefix(IGNORED)}'"] = texts.to_numpy()
    labels = pd.factorize(np.array([s.label for s in both]))[0]
    mask = allowed(probes, gallery)
    truth, gallery_labels = labels[: len(probes)], labels[len(probes) :]
    chance = max(Counter(truth).values()) / len(truth)
    rates = {}
    for name in metadata.columns[metadata.nunique() > 1]:
        right = int(np.sum(_predict_by_neighbours(metadata[name], gallery_labels, mask) == truth))
        is_significant = bdtrc(right - 1, len(truth), chance) < SIGNIFICANCE
        if is_significant and right / len(truth) >= chance + LEAST_LEAD:
            rates[name] = right / len(truth)
    if rates:
        (first, rate), *others = Counter(rates).most_common(LISTED)
        also = "".join(f" So does {name}, in {own:.0%}." for name, own in others)
        yield (
            f"In '{trial.split}', a method may be using something other than a sample's content: "
            f"{first} alone predicts the class in {rate:.0%} of cases "
            f"(chance is {chance:.0%}).{also}"
        )


def _metadata_of(sample: Sample, fingerprint: Fingerprint) -> dict[str, object]:
    """Collect a sample's possible confounds, keyed by the phrase that names each in a warning."""
    source = sample.sources[0]
    shape = fingerprint.shape
    metadata: dict[str, object] = {}
    if isinstance(source.origin, Path):
        metadata["its file type"] = suffix(source.origin)
    if sample.kind in ("series", "clip"):
        metadata |= {"its length": shape[0], "its padding": fingerprint.padding}
    if sample.kind == "series" and source.outline.sampling_interval > 0:
        metadata["its sampling rate"] = float(f"{1 / source.outline.sampling_interval:.2g}")
    if sample.kind == "set":
        metadata["its number of members"] = sample.members
    if source.kind == "image" or len(shape) > 2:
        metadata["its picture size"] = shape[-2] * (shape[-1] + 0.5)  # 0.5 tells 2x3 from 3x2
    if source.options and source.has_columns and source.options.columns.all_names:
        columns = source.options.columns
        table = source.table()
        ignored = dict.fromkeys(columns.ignore, "the ignored column")
        roles = ignored | {columns.clock: "the start of"}
        for name, role in roles.items():
            header = name and find_column(name, [*table.numbers, *table.words])
            if header and header != UNNAMED:
                metadata[f"{role} '{name}'"] = table.texts(header, slice(1))[0]
    return metadata


def _predict_by_neighbours(feature: pd.Series, gallery_labels: Array, mask: Array) -> Array:
    """Predict each probe's class by a vote of the gallery samples nearest in one feature.

    `feature` has the probes' values and then the gallery's. `mask`, (probes, gallery), marks the
    pairs that may be compared. Text values are either equal or different.
    """
    values = pd.to_numeric(feature, errors="coerce").to_numpy(float)
    is_text = np.isnan(values).any()
    if is_text:
        values = pd.factorize(feature)[0]
    gaps = np.abs(np.subtract.outer(values[: len(mask)], values[len(mask) :]))
    gaps = np.where(mask, gaps > 0 if is_text else gaps, np.inf)
    neighbours = int(np.clip(np.median(np.bincount(gallery_labels)) // 2, 1, MOST_NEIGHBOURS))
    votes = gaps <= np.partition(gaps, neighbours - 1, axis=1)[:, [neighbours - 1]]
    return (votes @ np.eye(gallery_labels.max() + 1)[gallery_labels]).argmax(axis=1)
