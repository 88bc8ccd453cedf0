"""Sources, which are the files, arrays and tables that hold samples, and how they are decoded."""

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
    """A summary of a decoded source, which is kept so that it need not be decoded again."""

    shape: tuple[int, ...]
    filled: int  # the number of empty cells that were filled in
    unused: Sequence[str]  # the lines or arrays of its file that are no part of it
    seconds: float  # from its first time step to its last; NaN without a clock
    sampling_interval: float
    flat: tuple[int, ...]  # the channels of a series that never change
    magnitudes: Array  # the largest absolute value: of each channel of a series, or else of all


class Clock(NamedTuple):
    """The timing of a series that is held as a bare array."""

    sampling_interval: float  # the usual interval between its time steps
    seconds: float  # from the first time step to the last; NaN if the clock's unit is not known


@dataclass(frozen=True, eq=False)
class Source:
    """One file, folder, array or table, with all that is needed to decode and align it."""

    origin: Path | Array | Table
    kind: Kind = "image"
    title: str = ""  # its name in messages, if it is not a whole file
    row: int | None = None  # its row, if the file is a matrix with a face in each row
    eyes: Array | None = None
    landmarks: Array | None = None
    tracks: Arrays = field(default_factory=dict)
    expects_eyes: bool = False
    ends_early: bool = False  # a known defect of the file as distributed
    is_recording: bool = False  # whether clips are cut from it, so that it may be longer than one
    decoder: Callable[[Path], Array] | None = None  # reads a format peculiar to its data set
    options: ReaderOptions | None = None  # only for a user's arrays and tables
    span: Span | None = None  # the time steps that it takes of a longer recording
    event: Span | None = None  # the marked event that this span is, or is a window of
    clock: Clock | None = None
    sampling_interval: float | None = None  # the gallery's interval, if it must be resampled to it
    parsed: Parsed = field(default_factory=Parsed, repr=False)  # shared with its copies

    @classmethod
    def of(cls, record: Mapping[str, Any], options: ReaderOptions | None = None) -> Self:
        """Make a source from a row of an indexer's table. Pictures and videos need no `options`."""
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
        """The hash of the source's data, which is computed once and so ignores later changes."""
        return self._current_content()

    @cached_property
    def geometry(self) -> str:
        """The hash of the settings that affect decoding, such as eye positions and options."""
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
        """The cache key of the source, which is a hash of its data and of how that is decoded."""
        return digests.digest(self.content, self.geometry)

    @cached_property
    def outline(self) -> Outline:
        """A summary of the decoded values, such as their shape, timing and magnitudes."""
        decoded = self.decode()
        seconds = nan if decoded.times is None else float(np.ptp(decoded.times))
        values = decoded.values
        flat = []
        if self.kind == "series":
            flat = np.flatnonzero((values == values[0]).all(axis=0)).tolist()
        peaks = abs(values).max(axis=0 if self.kind == "series" else None)
        return Outline(
            values.shape,
            decoded.filled,
            decoded.unused,
            seconds,
            decoded.sampling_interval,
            tuple(flat),
            np.array(peaks, float, ndmin=1),
        )

    @property
    def excerpt(self) -> Path | Array | Table:
        """The array or table of just this source's time steps, if it is part of a series in memory.

        Any other source gives its whole path, array or table.
        """
        if not self.span or self.kind == "clip" or isinstance(self.origin, Path):
            return self.origin
        rows = slice(*self.span)
        return self.origin.take(rows) if isinstance(self.origin, Table) else self.origin[rows]

    @cached_property
    def whole(self) -> "Source":
        """The source without its `span`, which is the whole recording that it was cut from."""
        return replace(self, span=None, is_recording=True)

    @property
    def is_media_file(self) -> bool:
        """Whether the source is a picture or a video on disk, whose values go from 0 to 255."""
        return (
            isinstance(self.origin, Path)
            and not is_array_file(self.origin)
            and self.kind != "series"
        )

    @property
    def has_columns(self) -> bool:
        """Whether the source is read as a table, whose columns have roles such as channel."""
        if isinstance(self.origin, np.ndarray):
            return self.kind == "series" and self.options is not None
        if isinstance(self.origin, Table):
            return True
        is_text = is_array_file(self.origin) and suffix(self.origin) not in VARIABLE_FILES
        return not self.decoder and (self.kind == "series" or (self.kind == "set" and is_text))

    def table(self) -> Table:
        """Read a series, or a set that `has_columns`, as a table with all its columns."""
        excerpt = self.excerpt
        if isinstance(excerpt, Table):
            return excerpt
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
        """The width and height of an image, or None for any other kind or a damaged file."""
        if self.kind != "image":
            return None
        if isinstance(self.origin, Path) and not is_array_file(self.origin):
            return size_of(self.origin)
        with suppress(UserError):
            return (self.shape[1], self.shape[0]) if len(self.shape) == 2 else None
        return None

    @property
    def width(self) -> int | None:
        """The number of channels of a series, or the length of a set's or a subspace's vectors.

        It is None for pictures, which are resized and so need not agree in width.
        """
        if self.kind == "subspace":
            return self.shape[0]
        return self.shape[1] if self.kind in ("set", "series") and len(self.shape) == 2 else None

    def check_unchanged(self) -> None:
        """Raise an error if the source's data has changed since its digest was first computed."""
        if self._current_content() != self.content:
            raise UserError(
                f"{self}: this file changed during the run, or a worker on another machine has a "
                "different copy of it. Run the same command again."
            )

    def decode(self, colour: bool = False) -> Decoded:
        """Read the source into arrays, and check that its values are finite and its eyes valid."""
        if self.span and self.kind == "clip":
            limits.check_frames(self, self.span[1] - self.span[0])
            whole = _whole_clip(self, colour)
            frames = slice(*self.span)
            times = None if whole.times is None else whole.times[frames] - whole.times[frames][0]
            return replace(whole, values=whole.values[frames], times=times, tracks={})
        decoded = self._decoded(colour)
        values = decoded.values
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise UserError(f"{self}: holds NaN or infinity. Fill in those values, or remove them.")
        if self.eyes is not None and self.kind == "image":
            self._check_eyes(self.eyes, *values.shape[:2])
        return decoded

    def _decoded(self, colour: bool) -> Decoded:
        """Read the source with the reader that suits its origin, and arrange its axes."""
        marks = self.eyes, self.landmarks, self.tracks
        template = Decoded(
            self.kind, np.empty(0), *marks, expects_eyes=self.expects_eyes, find_eyes=find_eyes
        )
        origin = self.excerpt
        options = self.options or ReaderOptions()
        if self.has_columns:
            table = self.table()
            with error_context(self):
                numbers = recording(table, options.columns, is_series=self.kind == "series")
        elif isinstance(origin, np.ndarray) and self.kind == "series":
            numbers = self._stored_series(origin)
        elif not isinstance(origin, Path):
            numbers = Recording(np.asarray(origin))
        elif self.row is not None:
            numbers = Recording(read_faces(origin)[0][self.row].astype(np.float32))
        elif self.decoder:
            numbers = Recording(self.decoder(origin))
        elif is_array_file(origin):
            stored = read_array(origin, options.variable, options.dialect)
            times = next(iter(stored.vectors.values()), None)
            numbers = Recording(stored.values, times, unused=stored.unused)
        elif self.kind == "clip":
            clip = read_clip(origin, colour, self.ends_early, self.is_recording)
            scales = [1, clip.scale, clip.scale, clip.scale, clip.scale]  # a frame, then its box
            tracks = {name: track * scales for name, track in self.tracks.items()}
            return replace(template, values=clip.frames, tracks=tracks, times=clip.times)
        else:
            return replace(template, values=read_image(origin, colour))
        if self.sampling_interval:
            numbers = resampled_to(numbers, self.sampling_interval)
        with error_context(self):
            values = numbers.values if self.has_columns else options.arranged(numbers.values)
            values = shaped(values, self.kind, colour)
        if self.kind == "clip":
            limits.check_frames(self, len(values), self.is_recording)
            if max(values.shape[1:3], default=0) > CLIP_SIDE:  # as a video's frames are shrunk
                values = np.stack(list(map(shrunk, values)))
        fields: dict[str, Any] = vars(numbers) | {"values": values}
        return replace(template, **fields)

    def _stored_series(self, values: Array) -> Recording:
        """Decode a series that a model stores as an array, filling in any gaps within its span."""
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
            raise UserError(
                f"{self}: its eyes lie outside the {width}x{height} image. Correct their "
                "coordinates."
            )
        if np.linalg.norm(eyes[1] - eyes[0]) < 2:
            raise UserError(
                f"{self}: its two eyes are at almost the same place. Give their coordinates in "
                "pixels"
            )

    def _current_content(self) -> str:
        held = self.excerpt
        if isinstance(held, Table):
            return digests.digest({name: _array_digest(a) for name, a in held.numbers.items()})
        if not isinstance(self.origin, Path):
            return _array_digest(np.asarray(held))
        if self.origin.is_dir() and self.kind == "series":
            return digests.digest({f.name: digests.of_file(f) for f in users_files(self.origin)})
        if self.origin.is_dir():
            return digests.digest(*map(digests.of_file, frame_files(self.origin)))
        if self.row is not None or self.span:
            return _shared_content(self.origin, self.origin.stat().st_ctime_ns)
        return digests.of_file(self.origin)


_last_clip: dict[tuple[str, bool], Decoded] = {}  # one entry will do, as events come in order


def _whole_clip(source: Source, colour: bool) -> Decoded:
    """Decode the whole video that a clip is cut from. The last such video is cached."""
    key = (source.content, colour)
    if key not in _last_clip:
        _last_clip.clear()
        _last_clip[key] = source.whole.decode(colour)
    return _last_clip[key]


def _array_digest(array: Array) -> str:
    return digests.digest(array.shape, array.dtype.str, digests.of_bytes(array.tobytes()))


@lru_cache(maxsize=1)
def _shared_content(path: Path, _changed_at: int) -> str:
    """Digest a file that many sources share. `_changed_at` only invalidates the cache."""
    return digests.of_file(path)


def fixed_window(start: int, frames: int, x: float, y: float, width: float, height: float) -> Array:
    """Make the track of a box that stays still, as rows of (frame, left, top, right, bottom).

    `start` is the first frame, counted from 0.
    """
    box = np.tile([x, y, x + width, y + height], (frames, 1))
    return np.column_stack([start + np.arange(frames), box])
