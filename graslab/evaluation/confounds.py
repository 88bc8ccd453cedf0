"""A control that sees nothing of a sample's content, and so should score no better than chance."""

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

MOST_PROBES, MOST_KNOWN, VOTERS = 300, 1000, 5
SIGNIFICANCE, LEAST_LEAD = 0.001, 0.1  # over always naming the commonest class
LISTED = 3


def remarks(
    trial: Trial, table: pd.DataFrame, prints: Mapping[Source, Fingerprint]
) -> Iterator[str]:
    """A sentence that names whatever alone gives the class away, if anything does."""
    from scipy.special import bdtrc

    probes = [trial.probes[k] for k in spread_over(len(trial.probes), MOST_PROBES)]
    known = [trial.gallery[k] for k in spread_over(len(trial.gallery), MOST_KNOWN)]
    both = [*probes, *known]
    cues = pd.DataFrame([_cues_of(sample, prints[sample.sources[0]]) for sample in both])
    by_name = table.drop_duplicates("sample").set_index("sample")
    for column in table.columns[table.columns.str.startswith(IGNORED)]:
        texts = by_name[column].reindex([sample.name for sample in both])
        cues[f"the ignored column '{column.removeprefix(IGNORED)}'"] = texts.to_numpy()
    labels, mask = pd.factorize(np.array([s.label for s in both]))[0], allowed(probes, known)
    truth, known_labels = labels[: len(probes)], labels[len(probes) :]
    chance, rates = max(Counter(truth).values()) / len(truth), {}
    for name in cues.columns[cues.nunique() > 1]:
        right = int(np.sum(_votes(cues[name], known_labels, mask) == truth))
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


def _cues_of(sample: Sample, fingerprint: Fingerprint) -> dict[str, object]:
    source, shape = sample.sources[0], fingerprint.shape
    cues: dict[str, object] = {}
    if isinstance(source.origin, Path):
        cues["its file type"] = suffix(source.origin)
    if sample.kind in ("series", "clip"):
        cues |= {"its length": shape[0], "its padding": fingerprint.padding}
    if sample.kind == "series" and source.outline.sampling_interval > 0:
        cues["its sampling rate"] = float(f"{1 / source.outline.sampling_interval:.2g}")
    if sample.kind == "set":
        cues["its number of members"] = sample.members
    if source.kind == "image" or len(shape) > 2:
        cues["its picture size"] = shape[-2] * (shape[-1] + 0.5)  # which tells 2x3 from 3x2
    if source.options and source.has_columns and source.options.columns.all_names:
        columns, table = source.options.columns, source.table()
        roles = dict.fromkeys(columns.ignore, "the ignored column") | {
            columns.clock: "the start of"
        }
        for name, role in roles.items():
            own = name and find_column(name, [*table.numbers, *table.words])
            if own and own != UNNAMED:
                cues[f"{role} '{name}'"] = table.texts(own, slice(1))[0]
    return cues


def _votes(cue: pd.Series, known_labels: Array, mask: Array) -> Array:
    """For each probe, the commonest class of the gallery samples that are nearest by this cue."""
    values = pd.to_numeric(cue, errors="coerce").to_numpy(float)
    is_text = np.isnan(values).any()
    values = pd.factorize(cue)[0] if is_text else values
    gaps = np.abs(np.subtract.outer(values[: len(mask)], values[len(mask) :]))
    gaps = np.where(mask, gaps > 0 if is_text else gaps, np.inf)
    voters = int(np.clip(np.median(np.bincount(known_labels)) // 2, 1, VOTERS))
    votes = gaps <= np.partition(gaps, voters - 1, axis=1)[:, [voters - 1]]
    return (votes @ np.eye(known_labels.max() + 1)[known_labels]).argmax(axis=1)
