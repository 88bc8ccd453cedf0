"""From a protocol and tables of samples to galleries and probes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.datasets.text import plain_name
from graslab.errors import UserError, listing, suggest
from graslab.evaluation.protocol import Draw, Protocol, Selection, Split


class Unit(NamedTuple):
    """One image, clip or image set."""

    name: str
    label: str
    group: str | None  # units of one group never meet
    rows: tuple[int, ...]  # in the sample table


@dataclass(frozen=True, eq=False)
class Trial:
    split: str
    repeat: int
    train: tuple[int, ...]
    gallery: tuple[Unit, ...]
    probes: tuple[Unit, ...]


@dataclass(frozen=True)
class Design:
    trials: list[Trial]
    kind: str
    counts: dict[str, dict[str, int]]  # by split, then role
    shortfalls: dict[str, str]  # by split, for a partial copy


def allowed(probes: tuple[Unit, ...], gallery: tuple[Unit, ...]) -> Array:
    """(probes, gallery): which pairs may be compared."""
    codes = pd.factorize(np.array([unit.group for unit in (*probes, *gallery)], object))[0]
    mine, theirs = codes[: len(probes), None], codes[len(probes) :]
    return (mine != theirs) | (mine < 0)


def design(protocol: Protocol, tables: Mapping[str, pd.DataFrame], seed: int) -> Design:
    """Every trial of a protocol. `tables` holds each data set that it names, on distinct rows."""
    samples = tables[protocol.dataset]
    trials, counts, shortfalls, kinds = [], {}, {}, set()
    for name, split in _splits(protocol, samples).items():
        pools = {"gallery": select(samples, split.gallery), "probes": select(samples, split.probes)}
        if split.train:
            source = split.train.dataset or protocol.dataset
            pools["train"] = select(tables[source], split.train.where)
            if source == protocol.dataset:
                _check_generic(name, pools["train"], pools["probes"])
        counts[name] = {role: len(pool) for role, pool in pools.items()}
        short = [f"{n} of {full} {role}" for role, n in counts[name].items()
                 if n < (full := getattr(split.expect, role))]  # fmt: skip
        if short:
            shortfalls[name] = ", ".join(short)
        sets = split.sets or ("set" if "set" in samples else None)
        kinds |= {"set" if sets and kind == "image" else kind for kind in samples["kind"]}
        train = tuple(pools["train"].index) if split.train else ()
        for repeat in range(split.repeats):
            gallery, probes = pools["gallery"], pools["probes"]
            if split.draw:
                unit = split.draw.unit or (sets if sets and sets != "label" else "sample")
                random = np.random.default_rng([seed, repeat])
                gallery, probes = _draw(gallery, probes, split.draw, unit, random)
            _check_split(name, split, gallery, probes, counts[name])
            sides = (units(part, sets, split.leave_out) for part in (gallery, probes))
            trials.append(Trial(name, repeat, train, *sides))
    if len(kinds) > 1:
        raise UserError(f"the samples mix {' and '.join(sorted(kinds))}s. Keep to one kind.")
    return Design(trials, kinds.pop(), counts, shortfalls)


def select(samples: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    keep = np.ones(len(samples), bool)
    for attribute, condition in selection.items():
        values = _column(samples, attribute).astype(str).map(_folding(attribute))
        if condition.among is not None:
            keep &= values.isin(map(_folding(attribute), condition.among)).to_numpy()
        keep &= ~values.isin(map(_folding(attribute), condition.outside)).to_numpy()
    return samples[keep]


def _folding(attribute: str) -> Callable[[str], str]:
    return lambda text: plain_name(text.lower() if attribute == "split" else text)


def _column(samples: pd.DataFrame, attribute: str) -> pd.Series:
    if attribute not in samples:
        hint = suggest(attribute, samples.columns)
        raise UserError(f"the samples have no attribute '{attribute}'. {hint}")
    return samples[attribute]


def _splits(protocol: Protocol, samples: pd.DataFrame) -> dict[str, Split]:
    by = protocol.splits_by
    if by is None:
        return {name: protocol.split(name) for name in protocol.splits or ["test"]}
    taken = set(_column(select(samples, protocol.gallery), by))
    if protocol.train and protocol.train.dataset in (None, protocol.dataset):
        taken |= set(select(samples, protocol.train.where)[by])
    splits = {name: protocol.split(name) for name in samples[by].unique() if name not in taken}
    if not splits:
        raise UserError(f"there are no probes: every sample's '{by}' is the gallery's.")
    return splits


def _draw(
    gallery: pd.DataFrame, probes: pd.DataFrame, draw: Draw, unit: str, random: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A class too small for both draws keeps half of what it shares for its probes."""
    keys = [list(zip(p["label"], _column(p, unit), strict=True)) for p in (gallery, probes)]
    wanted = set(keys[1])
    first: set[tuple[str, str]] = set()
    for pool in _shuffled_classes(keys[0], random):
        short = wanted.issuperset(pool) and len(pool) < draw.gallery + (draw.probes or 1)
        first.update(pool[: min(draw.gallery, -(-len(pool) // 2)) if short else draw.gallery])
    rest = _shuffled_classes([key for key in keys[1] if key not in first], random)
    second = {key for pool in rest for key in pool[: draw.probes]}
    return gallery.loc[[k in first for k in keys[0]]], probes.loc[[k in second for k in keys[1]]]


def _shuffled_classes(
    keys: list[tuple[str, str]], random: np.random.Generator
) -> list[list[tuple[str, str]]]:
    classes = [list(pool) for _, pool in groupby(sorted(set(keys)), key=lambda key: key[0])]
    return [[pool[k] for k in random.permutation(len(pool))] for pool in classes]


def units(samples: pd.DataFrame, sets: str | None, leave_out: str | None) -> tuple[Unit, ...]:
    names = _column(samples, sets or "sample")
    if sets and names.nunique() < len(set(zip(names, samples["label"], strict=True))):
        names = samples["label"] + "/" + names  # several classes use one name
    groups = names if leave_out in (None, "sample") else _column(samples, leave_out)
    members: dict[tuple[str, str], list[int]] = {}
    for row, name, label in zip(samples.index, names, samples["label"], strict=True):
        members.setdefault((name, label), []).append(row)
    group = groups.to_dict() if leave_out else {}
    return tuple(Unit(*key, group.get(rows[0]), tuple(rows)) for key, rows in members.items())


def _check_split(
    name: str, split: Split, gallery: pd.DataFrame, probes: pd.DataFrame, counts: dict[str, int]
) -> None:
    sizes = counts | {"gallery": len(gallery), "probes": len(probes)}
    if empty := [role for role, size in sizes.items() if not size]:
        raise UserError(
            f"the split '{name}' has no {empty[0]} samples. Check its '{empty[0]}' selection "
            "against the data; 'graslab data check' counts a known data set."
        )
    if not split.leave_out and len(both := probes[probes["sample"].isin(gallery["sample"])]):
        headline = f"In the split '{name}', these are both gallery and probe. Keep each in one:"
        raise listing(headline, [*both["sample"][:20], *["and more"] * (len(both) > 20)])
    if split.leave_out:
        mine, theirs = (set(_column(part, split.leave_out)) for part in (probes, gallery))
        if len(theirs) == 1 and theirs <= mine:
            raise UserError(
                f"the split '{name}' has no gallery left once one '{split.leave_out}' is left out."
            )


def _check_generic(name: str, train: pd.DataFrame, probes: pd.DataFrame) -> None:
    if both := sorted(set(train["label"]) & set(probes["label"])):
        raise UserError(
            f"the split '{name}' trains on people who are among its probes: {', '.join(both)}. "
            "Select other people under 'train'."
        )
