"""A `Sample` is what gets recognised. It lies in one or more `Source`s, which decode to arrays."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from math import isnan, nan
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from graslab import digests, limits
from graslab.arrays import Array, Arrays, Size
from graslab.errors import UserError, blaming
from graslab.formats.array_files import VARIABLE_FILES, read_array, read_columns
from graslab.formats.clips import CLIP_SIDE, frame_files, read_clip, shrunk
from graslab.formats.files import is_array_file, suffix, users_files
from graslab.formats.matlab import read_faces
from graslab.formats.pictures import read_image, size_of
from graslab.formats.shapes import shaped
from graslab.formats.tables import Table
from graslab.inputs.parsed import Parsed
from graslab.inputs.reading import KINDS as KINDS
from graslab.inputs.reading import Kind as Kind
from graslab.inputs.reading import Reading
from graslab.inputs.recordings import Recording, as_series, at_pace, recording

EYES = ["eye1_x", "eye1_y", "eye2_x", "eye2_y"]
TRACKS = ["hand", "boxes"]
UNUSABLE = "These files cannot be used. Mend them, or take them out of the data and its lists:"


def plural(kind: str) -> str:
    return kind if kind == "series" else f"{kind}s"


@dataclass(frozen=True, eq=False)
class Decoded:
    """What a method's first step gets: no path, and no label.

    Attributes:
        kind: What `values` holds: an image (height, width), a clip (frames, height, width), a
            series (time steps, channels), or a set, with its members along the first axis.
        values: Pictures go from 0 to 255. In colour they have a last axis of 3.
        eyes: (2, 2) pixels, the left of the picture first.
        landmarks: Of a cropped face: its eyes and mouth, as (3, 2) fractions.
        tracks: Alignments from files, by name.
        times: Of a clip's frames or a series' time steps, in seconds.
        filled, unused, pace: As for a `Recording`.
        expects_eyes: Whether the other faces that it will meet are registered by their eyes.
    """

    kind: Kind
    values: Array
    eyes: Array | None = None
    landmarks: Array | None = None
    tracks: Arrays = field(default_factory=dict)
    times: Array | None = None
    filled: int = 0
    unused: Sequence[str] = ()
    pace: float = nan
    expects_eyes: bool = False


class Fingerprint(NamedTuple):
    """What the audit of a run needs of a decoded file."""

    digest: str  # of its values, whatever file holds them; empty if they are all equal
    shape: tuple[int, ...]
    padding: int  # the rows at its two ends that only repeat the row beside them

    @classmethod
    def of(cls, decoded: Decoded) -> Self:
        values = np.ascontiguousarray(decoded.values)
        are_bytes = values.dtype == np.uint8 or np.array_equal(values, np.rint(values.clip(0, 255)))
        values = values.astype(np.uint8 if are_bytes else np.float32, copy=False)
        text = digests.digest(values.shape, digests.of_bytes(values.data))
        moves = np.flatnonzero((values[1:] != values[:-1]).any(axis=tuple(range(1, values.ndim))))
        padding = len(values) - 2 - int(np.ptp(moves)) if len(moves) else len(values)
        return cls(text if values.min() < values.max() else "", values.shape, padding)


class Outline(NamedTuple):
    """What is worth remembering of a decoded file."""

    shape: tuple[int, ...]
    filled: int  # empty cells
    unused: Sequence[str]
    seconds: float  # from its first time step to its last; NaN without a clock
    pace: float
    flat: tuple[int, ...]  # the channels of a series that never change


@dataclass(frozen=True, eq=False)
class Source:
    """One file, folder, array or table, and what its data set says about its geometry."""

    origin: Path | Array | Table
    kind: Kind = "image"
    title: str = ""  # for messages about an array
    row: int | None = None  # within a matrix of faces
    eyes: Array | None = None
    landmarks: Array | None = None
    tracks: Arrays = field(default_factory=dict)
    expects_eyes: bool = False
    ends_early: bool = False  # a known defect of the file as distributed
    decoder: Callable[[Path], Array] | None = None  # for a format of its data set's own
    reading: Reading | None = None  # of a user's arrays and tables
    span: tuple[int, int] | None = None  # the frames that it takes of a longer clip
    pace: float | None = None  # of its gallery's clocks, where its own differs
    parsed: Parsed = field(default_factory=Parsed, repr=False)  # shared with its copies

    @classmethod
    def of(cls, record: Mapping[str, Any], reading: Reading | None = None) -> Self:
        """From a row of an indexer's table. Pictures and videos need no `reading`."""
        eyes = None
        if not any(isnan(record.get(name, nan)) for name in EYES):
            eyes = np.array([record[name] for name in EYES], float).reshape(2, 2)
        landmarks = record.get("landmarks")
        has_numbers = "_values" in record or record["kind"] == "series"
        if reading and not (has_numbers or is_array_file(record["path"])):
            reading = None
        origin = record["_values"] if "_values" in record else record["path"].absolute()
        if (span := record.get("_span")) and isinstance(origin, Table):
            origin, span = origin.take(slice(*span)), None
        return cls(
            origin=origin,
            span=span,
            title=record.get("_title", ""),
            reading=reading,
            kind=record["kind"],
            row=record.get("row"),
            eyes=None if eyes is None else eyes[np.argsort(eyes[:, 0], kind="stable")],
            landmarks=None if landmarks is None else np.array(landmarks),
            tracks={k: record[k] for k in TRACKS if isinstance(record.get(k), np.ndarray)},
            ends_early=record.get("ends_early") is True,
            expects_eyes=record.get("expects_eyes") is True,
            decoder=record.get("decoder"),
        )

    def __str__(self) -> str:
        if isinstance(self.origin, Path) and not self.span:
            return str(self.origin) if self.row is None else f"{self.origin}, row {self.row + 1}"
        return self.title

    @cached_property
    def content(self) -> str:
        """The digest of what it held when first asked."""
        return self._current_content()

    @cached_property
    def geometry(self) -> str:
        """The digest of everything else that decides what a method sees."""
        points = [None if p is None else p.tolist() for p in (self.eyes, self.landmarks)]
        tracks = {name: track.tolist() for name, track in self.tracks.items()}
        reading = self.reading and self.reading.model_dump(exclude_defaults=True)
        return digests.digest(
            self.kind,
            self.row,
            points,
            tracks,
            bool(self.decoder),
            self.expects_eyes,
            reading,
            self.span,
            self.pace,
        )

    @cached_property
    def key(self) -> str:
        return digests.digest(self.content, self.geometry)

    @cached_property
    def outline(self) -> Outline:
        decoded = self.decode()
        seconds = nan if decoded.times is None else float(np.ptp(decoded.times))
        values, flat = decoded.values, []
        if self.kind == "series":
            flat = np.flatnonzero((values == values[0]).all(axis=0)).tolist()
        return Outline(
            values.shape, decoded.filled, decoded.unused, seconds, decoded.pace, (*flat,)
        )

    @property
    def has_columns(self) -> bool:
        """Whether it is read as a table, whose columns each have a role."""
        if isinstance(self.origin, np.ndarray):
            return self.kind == "series" and self.reading is not None
        if isinstance(self.origin, Table):
            return True
        is_text = is_array_file(self.origin) and suffix(self.origin) not in VARIABLE_FILES
        return not self.decoder and (self.kind == "series" or (self.kind == "set" and is_text))

    def table(self) -> Table:
        """All the columns of a series, or of a set that `has_columns`."""
        if isinstance(self.origin, Table):
            return self.origin
        reading = self.reading or Reading()
        if isinstance(self.origin, np.ndarray):
            with blaming(self):
                return Table.of_array(shaped(reading.arranged(self.origin), "series"))
        read = partial(read_columns, self.origin, reading.variable, reading.dialect)
        table = self.parsed.table((self.content, reading.variable, reading.dialect), read)
        with blaming(self):
            return as_series(table, reading) if self.kind == "series" else table

    @property
    def shape(self) -> tuple[int, ...]:
        return self.outline.shape

    @cached_property
    def picture_size(self) -> Size | None:
        """The width and height of an image. None for anything else, and for a damaged file."""
        if self.kind != "image":
            return None
        if isinstance(self.origin, Path) and not is_array_file(self.origin):
            return size_of(self.origin)
        with suppress(UserError):
            return (self.shape[1], self.shape[0]) if len(self.shape) == 2 else None
        return None

    @property
    def width(self) -> int | None:
        """The channels of a series, or the length of a set's vectors. Pictures are resized."""
        return self.shape[1] if self.kind in ("set", "series") and len(self.shape) == 2 else None

    def check_unchanged(self) -> None:
        if self._current_content() != self.content:
            raise UserError(f"{self}: changed during the run, or differs between machines")

    def decode(self, colour: bool = False) -> Decoded:
        if self.span:
            whole, frames = _whole_clip(self, colour), slice(*self.span)
            times = None if whole.times is None else whole.times[frames] - whole.times[frames][0]
            return replace(whole, values=whole.values[frames], times=times, tracks={})
        decoded = self._decoded(colour)
        values = decoded.values
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise UserError(f"{self}: holds NaN or infinity. Fill in those values, or cut them.")
        if self.eyes is not None and self.kind == "image":
            self._check_eyes(self.eyes, *values.shape[:2])
        return decoded

    def _decoded(self, colour: bool) -> Decoded:
        marks = self.eyes, self.landmarks, self.tracks
        bare = Decoded(self.kind, np.empty(0), *marks, expects_eyes=self.expects_eyes)
        path, reading = self.origin, self.reading or Reading()
        if self.has_columns:
            table = self.table()
            with blaming(self):
                numbers = recording(table, reading.columns, is_series=self.kind == "series")
            numbers = at_pace(numbers, self.pace) if self.pace else numbers
        elif not isinstance(path, Path):
            numbers = Recording(np.asarray(path))
        elif self.row is not None:
            numbers = Recording(read_faces(path)[0][self.row].astype(np.float32))
        elif self.decoder:
            numbers = Recording(self.decoder(path))
        elif is_array_file(path):
            stored = read_array(path, reading.variable, reading.dialect)
            times = next(iter(stored.vectors.values()), None)
            numbers = Recording(stored.values, times, unused=stored.unused)
        elif self.kind == "clip":
            clip = read_clip(path, colour, self.ends_early)
            scales = [1, clip.scale, clip.scale, clip.scale, clip.scale]  # a frame, then its box
            tracks = {name: track * scales for name, track in self.tracks.items()}
            return replace(bare, values=clip.frames, tracks=tracks, times=clip.times)
        else:
            return replace(bare, values=read_image(path, colour))
        with blaming(self):
            values = numbers.values if self.has_columns else reading.arranged(numbers.values)
            values = shaped(values, self.kind, colour)
        if self.kind == "clip":
            limits.check_frames(self, len(values))
            if max(values.shape[1:3], default=0) > CLIP_SIDE:  # as a video's frames are shrunk
                values = np.stack(list(map(shrunk, values)))
        fields: dict[str, Any] = vars(numbers) | {"values": values}
        return replace(bare, **fields)

    def _check_eyes(self, eyes: Array, height: int, width: int) -> None:
        if (eyes < 0).any() or (eyes > [width, height]).any():
            raise UserError(f"{self}: its eyes lie outside the {width}x{height} image")
        if np.linalg.norm(eyes[1] - eyes[0]) < 2:
            raise UserError(f"{self}: its eyes coincide; give them in pixels")

    def _current_content(self) -> str:
        if isinstance(self.origin, Table):
            return digests.digest({name: _of_array(a) for name, a in self.origin.numbers.items()})
        if not isinstance(self.origin, Path):
            return _of_array(self.origin)
        if self.origin.is_dir() and self.kind == "series":
            return digests.digest({f.name: digests.of_file(f) for f in users_files(self.origin)})
        if self.origin.is_dir():
            return digests.digest(*map(digests.of_file, frame_files(self.origin)))
        if self.row is not None or self.span:
            return _shared_content(self.origin, self.origin.stat().st_ctime_ns)
        return digests.of_file(self.origin)


_last_clip: dict[tuple[str, bool], Decoded] = {}  # the events of one recording come in turn


def _whole_clip(source: Source, colour: bool) -> Decoded:
    if (key := (source.content, colour)) not in _last_clip:
        _last_clip.clear()
        _last_clip[key] = replace(source, span=None).decode(colour)
    return _last_clip[key]


def _of_array(array: Array) -> str:
    return digests.digest(array.shape, array.dtype.str, digests.of_bytes(array.tobytes()))


@lru_cache(maxsize=1)
def _shared_content(path: Path, _changed_at: int) -> str:
    return digests.of_file(path)


@dataclass(frozen=True, eq=False)
class Sample:
    """One image, image set, clip or series.

    Attributes:
        name: Its path below the data's folder, or the name of its set.
        label: Its class; empty for a query.
        kind: `set` also where its sources are single images.
        groups: Samples that share a group never meet in a trial.
        people: Who is in it, where the data says.
        attributes: Of a training sample: its other columns.
        recording: Shared by the samples that were cut from one. They are too alike to compare.
        near: Samples that share one of these were found to be neighbours, and never meet.
        point: Its embedding, where a saved model holds that and no longer has its sources.
    """

    name: str
    label: str
    kind: Kind
    sources: tuple[Source, ...]
    groups: frozenset[str] = frozenset()
    people: frozenset[str] = frozenset()
    attributes: Mapping[str, str] = field(default_factory=dict)
    recording: str = ""
    near: frozenset[str] = frozenset()
    point: dict[Any, Array] | None = None

    @classmethod
    def of_array(cls, values: Any, kind: Kind, name: str, label: str = "") -> Self:
        """From values that are arranged as its kind has them, and are taken as they are."""
        return cls(name, label, kind, (Source(np.asarray(values), kind, name),))

    @cached_property
    def key(self) -> str:
        """The digest of all that a method sees of it."""
        return digests.digest(self.kind, [source.key for source in self.sources])

    @property
    def ties(self) -> frozenset[str]:
        """It never meets a sample that shares one."""
        return self.groups | self.near

    @property
    def identity(self) -> tuple[str, str, str]:
        """What tells it from any other sample, even one with the same content."""
        return self.name, self.label, self.key

    def load(self, colour: bool = False) -> Array | list[Array]:
        """Its decoded values, before any method reads them. A set is a list of its members."""
        parts = [source.decode(colour) for source in self.sources]
        if self.kind != "set":
            return parts[0].values
        return [m for part in parts for m in (part.values if part.kind == "set" else [part.values])]

    @property
    def members(self) -> int:
        """The size of a set."""
        return sum(source.shape[0] if source.kind == "set" else 1 for source in self.sources)


def fixed_window(start: int, frames: int, x: float, y: float, width: float, height: float) -> Array:
    """The track of one box held over some frames; `start` counts from 0."""
    box = np.tile([x, y, x + width, y + height], (frames, 1))
    return np.column_stack([start + np.arange(frames), box])
