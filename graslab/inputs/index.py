"""The entry point for users' data, which turns a path or arrays into an index of samples.

Everything that graslab infers about that data is inferred here, or by the indexers that this calls.
"""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from graslab.errors import UserError, error_context, notice, suggest
from graslab.formats.files import check_not_foreign, is_array_file
from graslab.inputs.faces import Faces
from graslab.inputs.groups import PERSON, RECORDING, SAMPLE, TAKE
from graslab.inputs.indexers import events, folders, in_memory, manifests, roles, whole
from graslab.inputs.indexers.inference import Inference, on_left_out
from graslab.inputs.indexers.labels import are_whole_numbers
from graslab.inputs.proposing.purposes import choose_pattern
from graslab.inputs.reader_options import ReaderOptions
from graslab.inputs.samples import Sample, plural
from graslab.inputs.sources import EYES, Source
from graslab.inputs.split_names import names_a_gallery
from graslab.steps.decoded import Kind

LAYOUTS = ("folder", "manifest", "file")  # the ways in which users keep their data
TAKE_COLUMN = "_recording"  # names the event or recording that each sample was cut from
EVENT_COLUMNS = {"_span", "start"}  # either one shows that the rows are events within recordings


@dataclass(frozen=True, eq=False)
class Index:
    """A table that lists the samples of a data set, which are decoded only when they are needed.

    Attributes:
        table: A row for each file or array, with its `sample` name, `path`, `label` and `kind`,
            and any attributes.
        remarks: Messages for the user, such as what was left out.
        options: The reader options of a user's data, both stated and inferred.
        is_own: Whether it is a user's data. A known data set is taken as it was published.
        whole_labels: Whether the labels were given as whole numbers.
    """

    table: pd.DataFrame
    remarks: list[str]
    options: ReaderOptions = field(default_factory=ReaderOptions)
    is_own: bool = False
    whole_labels: bool = False
    _made: dict[int, Source] = field(default_factory=dict, init=False)

    def sources(self, rows: pd.DataFrame) -> list[Source]:
        """Return the `Source` of each row. Each is made once, however many trials use it."""
        if not all(row in self._made for row in rows.index):
            attributes = list(rows)
            for row, cells in zip(rows.index, rows.to_numpy(object), strict=True):
                if row not in self._made:
                    record = dict(zip(attributes, cells, strict=True))
                    self._made[row] = Source.of(record, self._options_of_a_sample)
        return [self._made[row] for row in rows.index]

    def samples(
        self,
        rows: pd.DataFrame | None = None,
        sets: str | None = None,
        leave_out: str | None = None,
        unit: str | None = None,
    ) -> tuple[Sample, ...]:
        """Make the samples of the given rows of the table, or of all its rows.

        Args:
            sets: Images that share this attribute form one set. By default, it is `set`.
            leave_out: Samples that share this attribute share a group, and so are never compared.
            unit: Another attribute that makes samples dependent, beside people and recordings.
        """
        rows = self.table if rows is None else rows
        sets = self.set_attribute(sets)
        names = column(rows, sets or "sample").tolist()
        labels = rows["label"].tolist()
        if sets and len(set(names)) < len(set(zip(names, labels, strict=True))):
            names = [f"{label}/{name}" for label, name in zip(labels, names, strict=True)]
        attributes = {TAKE: TAKE_COLUMN, RECORDING: RECORDING, PERSON: PERSON}
        values = {kind: rows[name].tolist() for kind, name in attributes.items() if name in rows}
        for attribute in {leave_out, unit} - {None, SAMPLE}:
            values[str(attribute)] = column(rows, str(attribute)).astype(str).tolist()
        members: dict[object, list[int]] = defaultdict(list)
        for place, (name, label) in enumerate(zip(names, labels, strict=True)):
            key = (name, label) if sets or label else place  # queries may share a name
            members[key].append(place)
        sources = self.sources(rows)
        samples = []
        for places in members.values():
            first = places[0]
            origins: set[tuple[str, str]] = set()
            for kind, cells in values.items():
                origins.update((kind, cells[k]) for k in places if cells[k])
            groups = {origin for origin in origins if origin[0] in (leave_out, TAKE)}
            if leave_out and not groups:
                groups = {(SAMPLE, names[first])}
            samples.append(
                Sample(
                    name=names[first],
                    label=labels[first],
                    kind="set" if sets else sources[first].kind,
                    sources=tuple(sources[place] for place in places),
                    groups=frozenset(groups if leave_out else ()),
                    origins=frozenset(origins | groups),
                )
            )
        return tuple(samples)

    def training(self, rows: pd.DataFrame) -> tuple[Sample, ...]:
        """Make a training sample for each distinct name in these rows, with its text attributes."""
        rows = rows.drop_duplicates("sample")
        return tuple(
            Sample(
                name=record["sample"],
                label=record["label"],
                kind=source.kind,
                sources=(source,),
                attributes={key: text for key, text in record.items() if isinstance(text, str)},
            )
            for source, record in zip(self.sources(rows), rows.to_dict("records"), strict=True)
        )

    def set_attribute(self, stated: str | None = None) -> str | None:
        """Name the column that groups images into sets: the stated one, or else `set`.

        The result is None if there is neither, or if the data holds clips or series.
        """
        attribute = stated or ("set" if "set" in self.table else None)
        return attribute if attribute and set(self.table["kind"]) <= {"image", "set"} else None

    @property
    def kind(self) -> Kind:
        return "set" if self.set_attribute() else self.table["kind"].iloc[0]

    @property
    def gallery_rows(self) -> pd.DataFrame:
        """The rows of any split with a name such as `train` or `gallery`, or else all the rows."""
        splits = self.table["split"].unique() if "split" in self.table else []
        named = list(filter(names_a_gallery, splits))
        return self.table[self.table["split"].isin(named)] if named else self.table

    @cached_property
    def faces(self) -> Faces:
        """What is known of the faces in the gallery's images, from their eyes or the detector."""
        rows = self.gallery_rows
        pictures = rows[rows["kind"] == "image"]
        return Faces.of(self.sources(pictures), pictures["label"].tolist())

    @cached_property
    def is_uniform(self) -> bool:
        """Whether the samples are so alike that they need no validation against an input schema.

        That holds for a known data set, for clips, and for images that all have one size.
        """
        kinds = set(self.table["kind"])
        if not self.is_own or kinds == {"clip"}:
            return True
        sizes = {source.picture_size for source in self.sources(self.table)} - {None}
        return kinds == {"image"} and len(sizes) == 1

    def problems(self) -> dict[Source, str]:
        """Map each faulty source to the fault found in listing it, such as a missing image.

        Only the sources that `sources` has made so far are included.
        """
        faults = self.table.get("problem", pd.Series()).to_dict()
        return {source: faults[row] for row, source in self._made.items() if faults.get(row)}

    def announce(self, only_surprises: bool = False) -> None:
        """Tell the user what was left out, and which reader options are used.

        With `only_surprises`, the options are shown only if some column is ignored or is a clock.
        """
        is_surprising = bool(self.options.columns.ignore or self.options.columns.clock)
        sentence = self.options.described() if is_surprising or not only_surprises else ""
        for line in filter(None, [*self.remarks, sentence]):
            notice(line)

    @cached_property
    def _options_of_a_sample(self) -> ReaderOptions | None:
        return self.options.of_a_sample if self.is_own else None


def index(
    source: Any,
    y: Any = None,
    options: ReaderOptions | None = None,
    *,
    groups: Any = None,
    layout: str | None = None,
    labelled: bool = True,
    like: ReaderOptions | None = None,
) -> Index:
    """List a user's samples, and infer the reader options that `options` leaves unstated.

    Args:
        source: A path; or `X`, which is an array, a DataFrame, or a list of those or of paths.
        y: The label of each sample of `X`.
        groups: The person in each sample of `X`.
        layout: Which of the `LAYOUTS` a path has, where a protocol says so.
        labelled: Whether every sample must have a label.
        like: The reader options of the gallery that these samples are to be compared with or added
            to. Its kind, axes and column roles hold for them, and so nothing is inferred.
    """
    options = stated = options or ReaderOptions()
    if like:
        options = ReaderOptions(**(like.keys_given() | stated.keys_given()))
    inference = Inference(options, labelled, infers=like is None)
    root = None
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if not layout:
            layout, path = layout_of(path, stated, like)
        if labelled or not like:  # queries are named as they were typed
            root = path.parent if layout == "manifest" and not path.is_dir() else path
    if layout != "folder" and (stated.pattern or stated.exclude):
        raise UserError("'pattern' and 'exclude' are for a folder that has a file for each sample.")
    try:
        if layout is None:
            table = in_memory.index(source, y, groups, inference)
        elif layout == "file":
            table = whole.index(path, inference, are_queries=root is None)
        elif layout == "manifest":
            table = manifests.index(path, inference)
        else:
            folder = choose_pattern(folders.Folder.at(path), inference, bool(stated.pattern))
            table = folders.index(folder, inference)
            if "set" in table and root is None:
                table["set"] = [(path / name).as_posix() for name in table["set"]]
        listed = indexed(table, root)
        remarks = [*inference.remarks, *listed.remarks]
        found = Index(listed.table, remarks, inference.options, True, are_whole_numbers(y))
        if inference.infers:
            _check_one_kind(found)
            with error_context(source if root else "X"):
                found = _with_roles(found, inference)
        has_events = bool(EVENT_COLUMNS & {*found.table})
        if found.kind in ("series", "clip") and (inference.options.window or has_events):
            table = events.of_recordings(found.table, inference)
            found = replace(
                found,
                table=table,
                options=inference.options,
                remarks=[*inference.remarks, *listed.remarks],
            )
    except UserError:
        inference.close()  # open questions come first, as a wrong guess may have caused the error
        raise
    inference.close()
    return found


def _with_roles(found: Index, inference: Inference) -> Index:
    """Infer each column's role from the gallery's recordings, and return the updated index.

    Nothing is inferred if the roles are known, or if every table is one column without a header.
    """
    options = found.options
    is_complete = roles.is_complete(options.columns, found.kind == "series")
    if (
        found.kind not in ("series", "set")
        or is_complete
        or options.is_wide
        or inference.are_declared
    ):
        return found
    rows = found.gallery_rows
    tables = []
    for source in found.sources(rows if "_values" in rows else rows.drop_duplicates("path")):
        with suppress(UserError):  # reading will report it, together with any others
            if source.has_columns:
                tables.append(source.table())
    if not any(len(table.names) > 1 or table.has_header for table in tables):
        return found
    roles.of_tables(tables, inference)
    updated = replace(found, options=inference.options)
    for row, source in found._made.items():  # reused, as they cache their parsed tables
        updated._made[row] = replace(source, options=updated._options_of_a_sample)
    return updated


def layout_of(
    path: Path, stated: ReaderOptions, like: ReaderOptions | None = None
) -> tuple[str, Path]:
    """Tell which of the `LAYOUTS` a user's data has, and the path that a protocol gives for it."""
    if not path.exists():
        raise UserError(f"{path}: no such file or folder.")
    check_not_foreign(path)
    if not path.is_dir():
        manifests.check_has_a_header(path)
        holds_samples = is_array_file(path) and not manifests.lists_files(path)
        layout = "file" if holds_samples else "manifest"
        return layout, path
    if stated.pattern or stated.exclude:
        return "folder", path
    if manifest := manifests.manifest_in(path):
        return "manifest", manifest
    if manifests.manifests_by_split(path):
        return "manifest", path
    # A lone file is given by its own path, as other files may later be added to its folder.
    files = whole.files_at(path)
    if like and "" in files and is_one_sample(files[""], like):
        files = {}
    layout = "file" if files else "folder"
    return layout, files.get("", path)


def is_one_sample(path: Path, gallery: ReaderOptions) -> bool:
    """Tell whether a query's path is a file of one sample, and not a manifest or a data set."""
    return path.is_file() and not (manifests.lists_files(path) or whole.holds_many(path, gallery))


def indexed(table: pd.DataFrame, root: Path | None) -> Index:
    """Make an `Index` from an indexer's table, without the rows that have a `left_out` reason.

    Unnamed samples are named by their paths below `root`, so that results hold no machine's paths.
    """
    if "sample" not in table:
        paths = table["path"]
        inside = [p.relative_to(root) if root and p.is_relative_to(root) else p for p in paths]
        names = pd.Series([path.as_posix() for path in inside], table.index)
        if table.columns.isin([*EYES, "boxes"]).any():  # one file can show several people
            who = table["label"].mask(table["label"] == "", "line " + table.index.astype(str))
            shows_several = who.groupby(names).transform("nunique") > 1
            names = names.mask(shows_several, names + " (" + who + ")")
        table = table.assign(sample=names)
    if "left_out" not in table:
        return Index(table.reset_index(drop=True), [])
    reasons = table["left_out"].fillna("")
    remarks = []
    for reason, rows in table[reasons != ""].groupby("left_out", sort=False):
        thing = "sample" if "_values" in table else "file"
        remarks.append(on_left_out(list(rows["sample"].unique()), thing, str(reason)))
    return Index(table[reasons == ""].drop(columns="left_out").reset_index(drop=True), remarks)


def column(table: pd.DataFrame, attribute: str) -> pd.Series:
    """Return one attribute's column. If there is none, raise an error that suggests a name."""
    if attribute not in table:
        hint = suggest(attribute, table.columns)
        raise UserError(f"the samples have no attribute '{attribute}'. {hint}")
    return table[attribute]


def _check_one_kind(found: Index) -> None:
    examples = found.table.drop_duplicates("kind").sort_values("kind")
    if len(examples) > 1 and not found.set_attribute():
        pairs = zip(examples["kind"], examples["sample"], strict=True)
        mixed = " and ".join(f"{plural(kind)} ({name})" for kind, name in pairs)
        raise UserError(f"the samples mix {mixed}. Use only one kind of sample.")
