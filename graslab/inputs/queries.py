"""Unlabelled samples, from the paths, arrays and DataFrames that a user hands to a model."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from graslab.errors import UserError, blaming, listing, notice, some
from graslab.formats.clips import is_clip, shrunk
from graslab.formats.files import is_array_file, is_manifest, sample_files
from graslab.formats.tables import UNNAMED, Table, table_of_frame
from graslab.inputs.form import Form as Form
from graslab.inputs.indexers.axes import arranged
from graslab.inputs.reading import Columns, Kind, Reading, are_positions
from graslab.inputs.recordings import channel_names
from graslab.inputs.samples import Sample, Source, announce_gaps, plural

if TYPE_CHECKING:
    import pandas as pd

Listed = tuple[str, str, Source]  # a file's name, the name of the set that it would be in, and it


def queries(
    given: Iterable[Any],
    form: Form,
    colour: bool = False,
    columns: Columns | None = None,
    problems: list[str] | None = None,
) -> list[Sample]:
    """A path may be a sample, a folder of samples, a manifest or a file of many samples. Anything
    else is one array or DataFrame.

    Args:
        columns: What the user says of the queries' columns, such as the unit of their clock.
        problems: If given, it gets a line for each query that is unusable and so left out.
            Otherwise those are an error.
    """
    found: list[Sample] = []
    origins: list[str] = []  # the path that each sample was found under
    for position, query in enumerate(given):
        is_path = isinstance(query, str | os.PathLike)
        try:
            samples = (
                _at(Path(query), form) if is_path else [_in_memory(query, position, form, colour)]
            )
        except UserError as error:
            if problems is None:
                raise
            problems.append(str(error))
            continue
        found += samples
        origins += [os.fspath(query) if is_path else ""] * len(samples)
    return conformed(_named_apart(found, origins), form, columns, problems)


def conformed(
    samples: Sequence[Sample],
    form: Form,
    columns: Columns | None = None,
    problems: list[str] | None = None,
) -> list[Sample]:
    """The samples, to be read as the gallery's were. The arguments are as for `queries`."""
    fitting, misfits = [], []
    for sample in samples:
        try:
            sources = tuple(_like_the_gallery(source, form, columns) for source in sample.sources)
            own = list(filter(None, (source.misfit(form.width) for source in sources)))
        except UserError as error:
            own = [str(error)]
        misfits += own
        fitting += [] if own else [replace(sample, sources=sources)]
    if problems is not None:
        problems += misfits
    elif misfits:
        raise listing("These cannot be compared with the gallery:", misfits)
    announce_gaps(source for sample in fitting for source in sample.sources if source.has_columns)
    return fitting


def of_array(values: Any, kind: Kind, name: str, label: str = "") -> Sample:
    """A DataFrame of a series or a set keeps the names of its columns."""
    if hasattr(values, "columns") and kind in ("series", "set"):
        with blaming(name):
            return Sample(name, label, kind, (Source(table_of_frame(values), kind, name),))
    if np.ma.is_masked(values):  # its masked values are missing, as NaN is
        values = np.ma.filled(values.astype(float), np.nan)
        if kind == "series":
            return Sample(name, label, kind, (Source(Table.of_array(values), kind, name),))
    try:
        array = np.asarray(values)
    except ValueError:
        raise UserError(f"{name}: its parts differ in shape") from None
    return Sample(name, label, kind, (Source(array, kind, name),))


def _in_memory(values: Any, position: int, form: Form, colour: bool) -> Sample:
    """An array may have the axes of its kind, or those of the arrays that the gallery came in."""
    sample = of_array(values, form.kind, f"sample {position}")
    (source,) = sample.sources
    if not isinstance(array := source.origin, np.ndarray):
        return sample
    if form.reading.axes and _has_the_gallerys_axes(array, form):
        with blaming(source):
            source = replace(source, origin=(array := arranged(array, form.reading)))
    if form.kind == "series" and form.reading.axes and array.ndim and array.dtype.kind in "biuf":
        source = replace(source, origin=Table.of_array(array))  # which may be padded with NaN
    elif form.kind == "series" and form.reading.columns.ignore and source.width != form.width:
        source = replace(source, origin=Table.of_array(array))
    elif form.kind == "clip" and len(source.shape) == 3:  # as a video's frames are, when decoded
        source = replace(source, origin=np.stack(list(map(shrunk, source.decode(colour).values))))
    return replace(sample, sources=(source,))


def _has_the_gallerys_axes(array: np.ndarray, form: Form) -> bool:
    axes = [axis for axis in form.reading.axes or [] if axis != "sample"]
    if form.reading.shape:
        return array.ndim == 1
    is_as_its_kind = axes == ["channel", "time"] and array.shape[-1:] == (form.width,)
    return array.ndim == len(axes) and not (is_as_its_kind and len(array) != form.width)


def _at(path: Path, form: Form) -> list[Sample]:
    members: dict[str, list[Source]] = defaultdict(list)
    listed = _listed(path, form) if is_manifest(path) else _within(path, form) or _found(path, form)
    for name, set_name, source in listed:
        if source.kind != form.kind and (source.kind, form.kind) != ("image", "set"):
            kinds = plural(form.kind)
            raise UserError(
                f"{source}: the gallery holds {kinds}, so the queries must be {kinds} too."
            )
        is_member = form.kind == "set" and (source.kind == "image" or source.shape[0] == 1)
        members[set_name if is_member else name].append(source)
    return [Sample(name, "", form.kind, tuple(sources)) for name, sources in members.items()]


def _within(path: Path, form: Form) -> list[Listed]:
    """The samples of a file that holds many."""
    if not is_array_file(path):
        return []
    from graslab.inputs.indexers import whole  # which loads pandas

    if not whole.holds_many(path, form.reading):
        return []
    collection = whole.read(path, whole.for_queries(path, form.reading, form.kind), labelled=False)
    records = whole.rows_of(collection, str(path), str(path)).to_dict("records")
    return [(record["sample"], record["sample"], Source.of(record)) for record in records]


def _found(path: Path, form: Form) -> list[Listed]:
    if not path.exists():
        raise UserError(f"{path}: no such file or folder.")
    files, others = sample_files(path) if path.is_dir() else ([path], [])
    if others:
        notice(f"Left out, as they are not samples by their names: {some(list(map(str, others)))}.")
    if is_array_file(files[0]):
        if path.is_dir() and form.columns and all("/" in name for name in form.columns):
            files = list(dict.fromkeys(file.parent for file in files))  # of a recording's sensors
        reading = Reading(variable=form.reading.variable)
        return [
            (str(file), str(file.parent), Source(file.absolute(), form.kind, reading=reading))
            for file in files
        ]
    if form.kind == "clip" and path.is_dir():  # a still is a frame of its folder
        files = list(dict.fromkeys(file if is_clip(file) else file.parent for file in files))
    return [
        (
            str(file),
            str(file.parent if path.is_dir() else path),
            Source(file.absolute(), "clip" if is_clip(file) else "image"),
        )
        for file in files
    ]


def _listed(manifest: Path, form: Form) -> list[Listed]:
    from graslab.inputs.indexers import manifests  # which loads pandas

    table = manifests.index(manifest, labelled=False, reading=Reading(kind=form.kind))
    is_shared = table.duplicated("path", keep=False)
    set_names = _set_names(manifest, table)
    reading, listed = Reading(variable=form.reading.variable), []
    for line, record in table.to_dict("index").items():
        name = f"{record['path']} (line {line})" if is_shared[line] else str(record["path"])
        source = Source.of(record | {"path": record["path"].absolute(), "_reading": reading})
        listed.append((name, set_names[line], source))
    return listed


def _set_names(manifest: Path, table: "pd.DataFrame") -> "pd.Series":
    """As in a gallery, a set lies within one class and one split, whatever its name."""
    names = table["set"] if "set" in table else table["kind"].map(lambda _: str(manifest))
    for scope in ("label", "split"):
        if scope in table and table.groupby(names)[scope].nunique().max() > 1:
            names = table[scope] + "/" + names
    return names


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


def _like_the_gallery(source: Source, form: Form, stated: Columns | None) -> Source:
    if source.has_columns and form.width:
        table = source.table()
        with blaming(source):
            columns = _columns_of(table, form, stated or Columns())
        return replace(source, reading=(source.reading or Reading()).settled(columns=columns))
    if source.eyes is not None:
        return source
    landmarks = np.array(form.landmarks) if form.landmarks else None
    return replace(source, landmarks=landmarks, expects_eyes=form.has_eyes)


def _columns_of(table: Table, form: Form, stated: Columns) -> Columns:
    """The gallery's channels, by name where both have names. A query may have its own clock."""
    from graslab.inputs.indexers import roles  # which loads pandas

    gallery = Columns() if form.reading.is_wide else form.reading.columns
    has_names = len(set(form.columns)) == form.width
    measured = [name for name in table.numbers if name != UNNAMED]
    has_the_same_positions = set(measured) == {
        *(gallery.channels or []),
        *gallery.ignore,
        gallery.clock,
    } - {None}
    if stated.channels:
        known = stated
    elif has_names and table.has_header:
        known = stated.with_roles(
            channels=channel_names(table, Columns(channels=list(form.columns)))
        )
    elif are_positions(gallery.channels or []) and has_the_same_positions:
        known = stated.with_roles(channels=gallery.channels)
    elif len(measured) <= (form.width or 0):
        known = stated.with_roles(channels=measured)
    else:
        known = stated
    starts = np.zeros(1, int)
    return roles.of_recordings(table, starts, known, form.kind == "series", form.seconds_a_step)
