"""Unlabelled samples, from the paths and arrays that a user hands to a model."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from graslab.arrays import spread_over
from graslab.datasets.samples import Kind, Sample, Source, is_array_file, plural
from graslab.errors import UserError, listing, notice, some
from graslab.formats.clips import is_clip, shrunk
from graslab.formats.files import SPREADSHEETS, sample_files, suffix
from graslab.formats.text import read_text

if TYPE_CHECKING:
    import pandas as pd

MEASURED = 15  # samples, for a usual length
SHORT_PERCENTILE = 10


@dataclass(frozen=True)
class Form:
    """What a gallery's samples are like, and so what a query must be like."""

    kind: Kind
    has_eyes: bool = False  # its faces came with eye coordinates
    landmarks: list[list[float]] | None = None  # of its crops, where their data set knows them
    width: int | None = None  # the channels of a series, or the length of a set's vectors
    columns: tuple[str, ...] = ()  # their names, where a header gave them
    length: int | None = None  # of a usual clip or series, in frames
    seconds: float | None = None  # the same, where the files have a clock
    short_share: float = 1  # of that length, which the shorter ones have

    @classmethod
    def of(cls, gallery: Iterable[Sample]) -> Self:
        first = next(iter(gallery))
        source = first.sources[0]
        landmarks = None if source.landmarks is None else source.landmarks.tolist()
        columns = source.outline[1] if source.width else ()
        has_eyes = source.eyes is not None or source.expects_eyes
        return cls(first.kind, has_eyes, landmarks, source.width, columns)

    def with_lengths(self, gallery: Sequence[Sample]) -> Self:
        """From a few of the samples, which are decoded for it."""
        if self.kind not in ("clip", "series"):
            return self
        lengths, seconds = [], []
        for k in spread_over(len(gallery), MEASURED):
            decoded = gallery[k].sources[0].decode()
            lengths.append(len(decoded.values))
            seconds.append(np.nan if decoded.times is None else np.ptp(decoded.times))
        usual = float(np.median(seconds))
        short, length = np.percentile(lengths, [SHORT_PERCENTILE, 50])
        share = round(short / length, 2)
        return replace(
            self, length=int(length), seconds=usual if usual > 0 else None, short_share=share
        )

    def mismatch(self, source: Source) -> str:
        """What keeps a sample's values from being compared with the gallery's, if anything."""
        if source.width != self.width:
            mine, theirs = (f"{n} columns" if n else "pictures" for n in (source.width, self.width))
            return f"{source}: has {mine}, where the others have {theirs}. Give all the same."
        columns = source.outline[1] if source.width else ()
        if columns != self.columns and sorted(columns) == sorted(self.columns):
            return f"{source}: its columns must come in the order {', '.join(self.columns)}."
        return ""


def queries(given: Iterable[Any], form: Form, colour: bool = False) -> list[Sample]:
    """A path may be a sample, a folder of samples or a manifest. Anything else is one array."""
    found: list[Sample] = []
    origins: list[str] = []  # the path that each sample was found under
    for position, query in enumerate(given):
        if isinstance(query, str | os.PathLike):
            found += (samples := _at(Path(query), form))
            origins += [os.fspath(query)] * len(samples)
            continue
        origins.append("")
        sample = of_array(query, form.kind, f"sample {position}")
        (source,) = sample.sources
        if form.kind == "clip" and len(source.shape) == 3:  # as a video's frames are, when decoded
            frames = source.decode(colour).values
            source = replace(source, origin=np.stack(list(map(shrunk, frames))))
        found.append(replace(sample, sources=(_like_the_gallery(source, form),)))
    sources = (source for sample in found for source in sample.sources)
    if problems := [problem for source in sources if (problem := form.mismatch(source))]:
        raise listing("These cannot be compared with the gallery:", problems)
    return _named_apart(found, origins)


def _named_apart(samples: Sequence[Sample], origins: Sequence[str]) -> list[Sample]:
    """Two manifests may give one name to different sets. Those names then include the manifest."""
    contents = defaultdict(set)
    for sample in samples:
        contents[sample.name].add(tuple(map(str, sample.sources)))
    return [
        replace(sample, name=f"{origin}: {sample.name}")
        if len(contents[sample.name]) > 1
        else sample
        for sample, origin in zip(samples, origins, strict=True)
    ]


def of_array(values: Any, kind: Kind, name: str, label: str = "") -> Sample:
    try:
        array = np.asarray(values)
    except ValueError:
        raise UserError(f"{name}: its parts differ in shape") from None
    return Sample(name, label, kind, (Source(array, kind, name),))


def is_manifest(path: Path) -> bool:
    """Whether a table lists samples, rather than being one."""
    if suffix(path) not in SPREADSHEETS or not path.is_file():
        return False
    return not is_array_file(path) or bool(re.search(r"\bpath\b", read_text(path)[:5000], re.I))


def _at(path: Path, form: Form) -> list[Sample]:
    members: dict[str, list[Source]] = defaultdict(list)
    listed = _listed(path, form.kind) if is_manifest(path) else _found(path, form.kind)
    for name, set_name, source in listed:
        if source.kind != form.kind and (source.kind, form.kind) != ("image", "set"):
            kinds = plural(form.kind)
            raise UserError(
                f"{source}: the gallery holds {kinds}, so the queries must be {kinds} too."
            )
        is_member = form.kind == "set" and (source.kind == "image" or source.shape[0] == 1)
        members[set_name if is_member else name].append(_like_the_gallery(source, form))
    return [Sample(name, "", form.kind, tuple(sources)) for name, sources in members.items()]


def _found(path: Path, kind: Kind) -> list[tuple[str, str, Source]]:
    """Each file's name, the name of the set that it would be in, and its source."""
    if not path.exists():
        raise UserError(f"{path}: no such file or folder.")
    files, others = sample_files(path) if path.is_dir() else ([path], [])
    if others:
        notice(f"Left out, as they are not samples by their names: {some(list(map(str, others)))}.")
    if is_array_file(files[0]):
        return [(str(file), str(file.parent), Source(file.absolute(), kind)) for file in files]
    if kind == "clip" and path.is_dir():  # a still is a frame of its folder
        files = list(dict.fromkeys(file if is_clip(file) else file.parent for file in files))
    return [
        (
            str(file),
            str(file.parent if path.is_dir() else path),
            Source(file.absolute(), "clip" if is_clip(file) else "image"),
        )
        for file in files
    ]


def _listed(manifest: Path, kind: Kind) -> list[tuple[str, str, Source]]:
    from graslab.datasets.own import manifests  # which loads pandas

    table = manifests.index(manifest, labelled=False, kind=kind)
    is_shared = table.duplicated("path", keep=False)
    set_names = _set_names(manifest, table)
    listed = []
    for line, record in table.to_dict("index").items():
        name = f"{record['path']} (line {line})" if is_shared[line] else str(record["path"])
        source = Source.of(record | {"path": record["path"].absolute()})
        listed.append((name, set_names[line], source))
    return listed


def _set_names(manifest: Path, table: "pd.DataFrame") -> "pd.Series":
    """As in a gallery, a set lies within one class and one split, whatever its name."""
    names = table["set"] if "set" in table else table["kind"].map(lambda _: str(manifest))
    for scope in ("label", "split"):
        if scope in table and table.groupby(names)[scope].nunique().max() > 1:
            names = table[scope] + "/" + names
    return names


def _like_the_gallery(source: Source, form: Form) -> Source:
    if source.eyes is not None:
        return source
    landmarks = np.array(form.landmarks) if form.landmarks else None
    return replace(source, landmarks=landmarks, expects_eyes=form.has_eyes)
