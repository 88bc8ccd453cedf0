"""A file, an array or a table, and how it decodes."""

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
from graslab.errors import UserError, error_context
from graslab.formats.array_files import VARIABLE_FILES, read_array, read_columns
from graslab.formats.clips import CLIP_SIDE, frame_files, read_clip, shrunk
from graslab.formats.files import is_array_file, suffix, users_files
from graslab.formats.matlab import read_faces
from graslab.formats.pictures import read_image, size_of
from graslab.formats.tables import Table
from graslab.imaging.shapes import shaped
from graslab.inputs.eyes import find_eyes
from graslab.inputs.parsed import Parsed
from graslab.inputs.reader_options import Columns, ReaderOptions
from graslab.inputs.recordings import Recording, as_series, recording, resampled_to
from graslab.steps.decoded import Decoded, Kind

EYES = ["eye1_x", "eye1_y", "eye2_x", "eye2_y"]


TRACKS = ["hand", "boxes"]


Span = tuple[int, int]  # the first time step, counted from 0, and the one after the last


class Outline(NamedTuple):
    """What is worth remembering of a decoded file."""

    shape: tuple[int, ...]
    filled: int  # empty cells
    unused: Sequence[str]
    seconds: float  # from its first time step to its last; NaN without a clock
    sampling_interval: float
    flat: tuple[int, ...]  # the channels of a series that never change
    magnitudes: Array  # the largest absolute value: of each channel of a series, or else of all


class Clock(NamedTuple):
    """The timing of a series that is held as a bare array."""

    sampling_interval: float  # the usual interval between its time steps
    seconds: (
        float  # from the first to the last; NaN if the unit of `sampling_interval` is not known
    )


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
    is_recording: bool = False  # whether clips are cut from it, so that it may be longer than one
    decoder: Callable[[Path], Array] | None = None  # for a format of its data set's own
    options: ReaderOptions | None = None  # of a user's arrays and tables
    span: Span | None = None  # the time steps that it takes of a longer recording
    event: Span | None = None  # the marked event that this span is, or is a window of
    clock: Clock | None = None
    sampling_interval: float | None = None  # of its gallery's clocks, where its own differs
    parsed: Parsed = field(default_factory=Parsed, repr=False)  # shared with its copies

    @classmethod
    def of(cls, record: Mapping[str, Any], options: ReaderOptions | None = None) -> Self:
        """From a row of an indexer's table. Pictures and videos need no `options`."""
        eyes = None
        if not any(isnan(record.get(name, nan)) for name in EYES):
            eyes = np.array([record[name] for name in EYES], float).reshape(2, 2)
        landmarks = record.get("landmarks")
        has_numbers = "_values" in record or record["kind"] == "series"
        if options and not (has_numbers or is_array_file(record["path"])):
            options = None
        origin = record["_values"] if "_values" in record else record["path"].absolute()
        return cls(
            origin=origin,
            span=record.get("_span"),
            event=record.get("_event", record.get("_span")),
            title=record.get("_title", ""),
            options=options,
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
        options = self.options and self.options.model_dump(exclude_defaults=True)
        return digests.digest(
            self.kind,
            self.row,
            points,
            tracks,
            bool(self.decoder),
            self.expects_eyes,
            options,
            self.span if self.kind == "clip" else None,  # a series' content is that of its span
            self.sampling_interval and (self.sampling_interval, self.clock),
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
        magnitudes = np.atleast_1d(abs(values).max(axis=0 if self.kind == "series" else None))
        return Outline(
            values.shape,
            decoded.filled,
            decoded.unused,
            seconds,
            decoded.sampling_interval,
            (*flat,),
            magnitudes,
        )

    @property
    def excerpt(self) -> Path | Array | Table:
        """Its origin, or for a series the part of that which it spans."""
        if not self.span or self.kind == "clip" or isinstance(self.origin, Path):
            return self.origin
        rows = slice(*self.span)
        return self.origin.take(rows) if isinstance(self.origin, Table) else self.origin[rows]

    @cached_property
    def whole(self) -> "Source":
        """The recording that it is a span of; or itself, taken as a recording."""
        return replace(self, span=None, is_recording=True)

    @property
    def is_media_file(self) -> bool:
        """Whether it is a picture or a video on disk, whose values go from 0 to 255."""
        return (
            isinstance(self.origin, Path)
            and not is_array_file(self.origin)
            and self.kind != "series"
        )

    @property
    def has_columns(self) -> bool:
        """Whether it is read as a table, whose columns each have a role."""
        if isinstance(self.origin, np.ndarray):
            return self.kind == "series" and self.options is not None
        if isinstance(self.origin, Table):
            return True
        is_text = is_array_file(self.origin) and suffix(self.origin) not in VARIABLE_FILES
        return not self.decoder and (self.kind == "series" or (self.kind == "set" and is_text))

    def table(self) -> Table:
        """All the columns of a series, or of a set that `has_columns`."""
        if isinstance(table := self.excerpt, Table):
            return table
        options = self.options or ReaderOptions()
        if not isinstance(self.origin, Path):
            with error_context(self):
                return Table.of_array(shaped(options.arranged(np.asarray(self.origin)), "series"))
        read = partial(read_columns, self.origin, options.variable, options.dialect)
        table = self.parsed.table((self.content, options.variable, options.dialect), read)
        with error_context(self):
            return as_series(table, options) if self.kind == "series" else table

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
        if self.span and self.kind == "clip":
            limits.check_frames(self, self.span[1] - self.span[0])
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
        bare = Decoded(
            self.kind, np.empty(0), *marks, expects_eyes=self.expects_eyes, find_eyes=find_eyes
        )
        path, options = self.excerpt, self.options or ReaderOptions()
        if self.has_columns:
            table = self.table()
            with error_context(self):
                numbers = recording(table, options.columns, is_series=self.kind == "series")
        elif isinstance(path, np.ndarray) and self.kind == "series":
            numbers = self._held_series(path)
        elif not isinstance(path, Path):
            numbers = Recording(np.asarray(path))
        elif self.row is not None:
            numbers = Recording(read_faces(path)[0][self.row].astype(np.float32))
        elif self.decoder:
            numbers = Recording(self.decoder(path))
        elif is_array_file(path):
            stored = read_array(path, options.variable, options.dialect)
            times = next(iter(stored.vectors.values()), None)
            numbers = Recording(stored.values, times, unused=stored.unused)
        elif self.kind == "clip":
            clip = read_clip(path, colour, self.ends_early, self.is_recording)
            scales = [1, clip.scale, clip.scale, clip.scale, clip.scale]  # a frame, then its box
            tracks = {name: track * scales for name, track in self.tracks.items()}
            return replace(bare, values=clip.frames, tracks=tracks, times=clip.times)
        else:
            return replace(bare, values=read_image(path, colour))
        numbers = (
            resampled_to(numbers, self.sampling_interval) if self.sampling_interval else numbers
        )
        with error_context(self):
            values = numbers.values if self.has_columns else options.arranged(numbers.values)
            values = shaped(values, self.kind, colour)
        if self.kind == "clip":
            limits.check_frames(self, len(values), self.is_recording)
            if max(values.shape[1:3], default=0) > CLIP_SIDE:  # as a video's frames are shrunk
                values = np.stack(list(map(shrunk, values)))
        fields: dict[str, Any] = vars(numbers) | {"values": values}
        return replace(bare, **fields)

    def _held_series(self, values: Array) -> Recording:
        """Decode a series that a model holds. A span of a whole recording may still have gaps."""
        numbers = Recording(values)
        if self.span and np.isnan(values).any():
            with error_context(self):
                numbers = recording(Table.of_array(values), Columns())
        if self.clock is None:
            return numbers
        sampling_interval, seconds = self.clock
        times = None if isnan(seconds) else np.linspace(0, seconds, len(numbers.values))
        return replace(numbers, sampling_interval=sampling_interval, times=times)

    def _check_eyes(self, eyes: Array, height: int, width: int) -> None:
        if (eyes < 0).any() or (eyes > [width, height]).any():
            raise UserError(f"{self}: its eyes lie outside the {width}x{height} image")
        if np.linalg.norm(eyes[1] - eyes[0]) < 2:
            raise UserError(f"{self}: its eyes coincide; give them in pixels")

    def _current_content(self) -> str:
        if isinstance(held := self.excerpt, Table):
            return digests.digest({name: _of_array(a) for name, a in held.numbers.items()})
        if not isinstance(self.origin, Path):
            return _of_array(np.asarray(held))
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
        _last_clip[key] = source.whole.decode(colour)
    return _last_clip[key]


def _of_array(array: Array) -> str:
    return digests.digest(array.shape, array.dtype.str, digests.of_bytes(array.tobytes()))


@lru_cache(maxsize=1)
def _shared_content(path: Path, _changed_at: int) -> str:
    return digests.of_file(path)


def fixed_window(start: int, frames: int, x: float, y: float, width: float, height: float) -> Array:
    """The track of one box held over some frames; `start` counts from 0."""
    box = np.tile([x, y, x + width, y + height], (frames, 1))
    return np.column_stack([start + np.arange(frames), box])
