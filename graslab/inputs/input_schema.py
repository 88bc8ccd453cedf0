"""What a gallery's samples are like, and the one way to make other samples like them."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from typing import Any, Self

import numpy as np

from graslab import limits
from graslab.arrays import Size, spread_over
from graslab.errors import UserError, error_context, listing, notice, some
from graslab.imaging.shapes import COLOURS, PICTURE_AXES
from graslab.inputs import cropping
from graslab.inputs.faces import Faces
from graslab.inputs.indexers.roles import columns_like
from graslab.inputs.reader_options import Columns, ReaderOptions, are_positions
from graslab.inputs.recordings import varying_columns
from graslab.inputs.samples import UNUSABLE, Sample, plural
from graslab.inputs.sources import Source
from graslab.steps.decoded import Kind

MEASURED = 15  # files, from which the usual size and length are taken
SHORT_PERCENTILE = 10
FAR = 3  # the factor beyond which a query's values are out of the gallery's range
PICTURE_MAGNITUDES = [[30.0], [255.0]]  # of the darkest and the brightest usual picture
SHORT = 0.5  # of the gallery's shorter samples, below which a query is announced
RATE_TOLERANCE = 1.1  # the factor within which two clocks keep one pace
MOST_STRETCH = 20  # a series that is sampled more slowly than this would be mostly interpolation


@dataclass(frozen=True)
class InputSchema:
    """The shape, channels and sampling rate that every sample must have.

    An alias is the name under which saved models hold an attribute.

    Attributes:
        has_eyes: Whether the gallery's faces came with eye coordinates.
        landmarks: Of its crops, where their data set knows them.
        width: The channels of a series, or the length of a set's vectors.
        columns: Their names, where a header gave them.
        flat_columns: Those that were ignored, and never change within a recording.
        non_constant: The channels that change within every series of the gallery.
        sampling_interval: That of most series. Any others are resampled to it.
        length: Of a usual clip or series, in frames.
        seconds: The same, where the files have a clock.
        short_share: The share of that length that the shorter ones have.
        options: How the gallery's files were read.
        is_own: Whether it is a user's data, in which graslab looks for neighbours.
        whole_labels: Whether its labels were given as whole numbers.
        size: The usual width and height of its pictures, if they have one.
        crop: If those are cropped faces: where the eyes are, as fractions.
        magnitudes: The least and the greatest of the samples' `Outline.magnitudes`.
    """

    kind: Kind
    has_eyes: bool = False
    landmarks: list[list[float]] | None = None
    width: int | None = None
    columns: tuple[str, ...] = ()
    flat_columns: tuple[str, ...] = ()
    non_constant: tuple[int, ...] = field(default=(), metadata={"alias": "lively"})
    sampling_interval: float | None = field(default=None, metadata={"alias": "pace"})
    length: int | None = None
    seconds: float | None = None
    short_share: float = 1
    options: ReaderOptions = field(default_factory=ReaderOptions, metadata={"alias": "reading"})
    is_own: bool = False
    whole_labels: bool = False
    size: Size | None = None
    crop: list[list[float]] | None = None
    magnitudes: list[list[float]] | None = None

    @classmethod
    def of(
        cls, gallery: Sequence[Sample], options: ReaderOptions, faces: Faces, **facts: Any
    ) -> Self:
        every = [source for sample in gallery for source in sample.sources]
        first, readable = every[0], []
        for k in spread_over(len(every), MEASURED):
            with suppress(UserError):  # conforming will report it, together with any others
                readable += [every[k]] if every[k].picture_size or every[k].shape else []
        columns = options.of_a_sample.columns
        tables = [source.table() for source in readable if source.has_columns and columns.ignore]
        varying = set().union(*(varying_columns(table, columns.ignore) for table in tables))
        widths = Counter(source.width for source in readable)
        has_eyes = first.eyes is not None or first.expects_eyes
        schema = cls(
            kind=gallery[0].kind,
            has_eyes=has_eyes,
            landmarks=None if first.landmarks is None else first.landmarks.tolist(),
            width=widths.most_common(1)[0][0] if widths else None,
            columns=() if are_positions(columns.channels or []) else tuple(columns.channels or ()),
            flat_columns=tuple(name for name in columns.ignore if name not in varying),
            options=options,
            size=None if has_eyes or faces.need_detecting else _usual_size(readable, faces),
            crop=faces.crop,
            **facts,
        )
        if schema.is_own and readable and schema.kind != "series":
            schema = replace(schema, magnitudes=_magnitudes(readable))
        return schema.remeasured(gallery)

    def remeasured(self, gallery: Sequence[Sample]) -> Self:
        """Measure the sampling rate, the lengths and the channels of a changed gallery."""
        if self.kind not in ("clip", "series"):
            return self
        schema = self
        if self.kind == "series" and self.is_own:
            sources = [
                _without_resampling(source) for sample in gallery for source in sample.sources
            ]
            schema = replace(self, **_of_all_series(sources, self.width))
        extents = []
        for sample in (gallery[k] for k in spread_over(len(gallery), MEASURED)):
            with suppress(UserError):  # conforming will report it, together with any others
                if sample.fingerprint and self.kind == "clip":
                    extents.append((sample.fingerprint.shape[0], sample.fingerprint.seconds))
                elif sample.sources:
                    outline = schema.resample(sample.sources[0]).outline
                    extents.append((outline.shape[0], outline.seconds))
                else:
                    return schema  # a model of an earlier release has not kept this
        return replace(schema, **_lengths(extents))

    @cached_property
    def _options_of_a_sample(self) -> ReaderOptions:
        return self.options.of_a_sample.updated(kind=self.kind)

    @property
    def seconds_a_step(self) -> float | None:
        return self.seconds / (self.length - 1) if self.seconds and self.length else None

    def is_one_sample(self, shape: tuple[int, ...]) -> bool:
        """Tell whether an array of this shape is one sample, and not a stack of them."""
        if self.options.shape:  # flat pictures
            return len(shape) == 1
        if self.kind == "series":
            columns = len(self.options.columns.all_names) or self.width
            fewest_axes = 1 if columns == 1 else 2
            return len(shape) <= fewest_axes or prod(shape[1:]) == columns
        if self.width:  # sets of vectors
            return len(shape) <= 2
        is_in_colour = shape[-1] in COLOURS and not (self.size and self.size[0] == shape[-1])
        return len(shape) <= PICTURE_AXES[self.kind] + is_in_colour

    def validate(
        self,
        samples: Sequence[Sample],
        stated: Columns | None = None,
        problems: list[str] | None = None,
    ) -> tuple[Sample, ...]:
        """The samples, to be read as the gallery's are. Whatever that changes is announced.

        Args:
            samples: The gallery's own, probes, queries or additions.
            stated: For samples from outside the gallery's own index: what the user says of their
                columns, such as the unit of their clock.
            problems: If it is given, it gets a line for each file that cannot conform, and that
                sample is left out. Otherwise such files are an error.
        """
        done: dict[Source, Source] = {}
        faults = []
        for source in dict.fromkeys(source for sample in samples for source in sample.sources):
            try:
                done[source] = self._validated(source, stated)
            except UserError as error:
                faults.append(str(error))
        if problems is not None:
            problems += faults
        elif faults:
            raise listing(UNUSABLE, faults)
        self._announce(done)
        return tuple(
            replace(
                sample, kind=self.kind, sources=tuple(done[source] for source in sample.sources)
            )
            for sample in samples
            if all(source in done for source in sample.sources)
        )

    def _validated(self, source: Source, stated: Columns | None) -> Source:
        """The very same source, where nothing needs to change."""
        if source.kind != self.kind and (source.kind, self.kind) != ("image", "set"):
            kinds = plural(self.kind)
            raise UserError(f"{source}: the gallery holds {kinds}, so these must be {kinds} too.")
        if source.has_columns and self.width:
            options, table = source.options or ReaderOptions(), source.table()
            with error_context(source):
                columns = columns_like(
                    table, self._options_of_a_sample, stated, self.seconds_a_step
                )
            if columns != options.columns:
                source = replace(source, options=options.updated(columns=columns))
        if source.width != self.width:
            own, usual = (f"{n} columns" if n else "pictures" for n in (source.width, self.width))
            raise UserError(
                f"{source}: has {own}, where the others have {usual}. Give all the same."
            )
        if source.kind != "image":
            return self.resample(source)
        if self.size and self.crop:
            source = cropping.cropped(source, self.size, self.crop)
        if source.eyes is None and self.has_eyes and not source.expects_eyes:
            return replace(source, expects_eyes=True)
        if source.eyes is None and self.landmarks and source.landmarks is None:
            return replace(source, landmarks=np.array(self.landmarks))
        return source

    def resample(self, source: Source) -> Source:
        """Resample a series to the gallery's rate, if both clocks or neither have known units."""
        source = _without_resampling(source)
        if not (self.sampling_interval and source.kind == "series"):
            return source
        has_unit = not np.isnan(source.outline.seconds)
        are_comparable = has_unit == bool(self.options.columns.clock_unit)
        stretch = (
            source.outline.sampling_interval / self.sampling_interval
        )  # the factor by which its rows would multiply
        if not (are_comparable and abs(np.log(stretch)) > np.log(RATE_TOLERANCE)):
            return source
        if stretch > MOST_STRETCH or stretch * (source.shape[0] - 1) < 1:
            unit = "Hz" if self.options.columns.clock_unit else "rows a unit of its clock"
            own_rate, usual_rate = 1 / source.outline.sampling_interval, 1 / self.sampling_interval
            raise UserError(
                f"{source}: is sampled at {own_rate:.3g} {unit}, and the gallery at "
                f"{usual_rate:.3g}. Those are too far apart to resample. If its clock counts in "
                "another unit, name that with --set columns.clock_unit=UNIT."
            )
        limits.check_values(source, round(stretch * prod(source.shape)))
        return replace(source, sampling_interval=self.sampling_interval)

    def _announce(self, done: dict[Source, Source]) -> None:
        gaps = {str(s): s.outline.filled for s in done.values() if s.has_columns}
        if count := sum(gaps.values()):
            with_gaps = some([name for name in gaps if gaps[name]], 3)
            notice(f"Filled in {count:,} empty cells along time, in: {with_gaps}.")
        self._announce_resampling(
            [given for given in done if done[given].sampling_interval], len(done)
        )
        self._announce_outliers(list(done.values()))
        for source in done.values() if self.non_constant else ():
            if dead := [k for k in source.outline.flat if k in self.non_constant]:
                names = some([self.columns[k] if self.columns else str(k + 1) for k in dead])
                notice(f"{source}: its channel {names} never changes, unlike any in the gallery.")
        with_numbers = [s for s in done.values() if s.options and (s.width or s.picture_size)]
        if unused := [(part, source) for source in with_numbers for part in source.outline.unused]:
            examples = some([f"'{part[:60]}'" for part in dict(unused)], 3)
            notice(
                f"Left out {len(unused):,} lines or arrays that hold no measurements, in "
                f"{unused[0][1]} and the like: {examples}."
            )
        if count := sum(given.origin is not source.origin for given, source in done.items()):
            notice(f"Cropped {count} of {len(done)} pictures as the gallery's faces are cropped.")
        elif self.size and self.crop is None:
            sizes = filter(None, (source.picture_size for source in done))
            if count := sum(cropping.differs_in_shape(size, self.size) for size in sizes):
                notice(f"{count} pictures differ in shape from the gallery's. Crop them alike.")

    def _announce_resampling(self, resampled: Sequence[Source], total: int) -> None:
        if not (resampled and self.sampling_interval):
            return
        unit = "Hz" if self.options.columns.clock_unit else "rows a unit of their clock"
        intervals = (source.outline.sampling_interval for source in resampled)
        rates = dict.fromkeys(
            f"{1 / sampling_interval:.3g}"
            for sampling_interval in intervals
            if sampling_interval > 0
        )
        own_rates = some(list(rates), 3) or "their rate"
        notice(
            f"Resampled {len(resampled)} of {total} series from {own_rates} "
            f"to the gallery's {1 / self.sampling_interval:.3g} {unit}: "
            f"{some(list(map(str, resampled)), 5)}."
        )

    def _announce_outliers(self, sources: Sequence[Source]) -> None:
        """Name the arrays whose values or lengths are far from any in the gallery."""
        if not self.magnitudes:
            return
        least, greatest = np.array(self.magnitudes)
        too_few = SHORT * self.short_share * (self.length or 0)
        out_of_range, too_short = [], []
        for source in (source for source in sources if not source.is_media_file):
            with suppress(UserError):  # reading will report it, together with any others
                own = source.outline.magnitudes
                if ((own > FAR * greatest) | ((own > 0) & (FAR * own < least))).any():
                    out_of_range.append(str(source))
                if source.shape[0] < too_few:
                    too_short.append(str(source))
        if out_of_range:
            notice(
                f"The values of {len(out_of_range)} of {len(sources)} samples are over {FAR} times "
                "as large or as small as the gallery's, so their answers may be wrong. Give them "
                f"in the gallery's units: {some(out_of_range, 3)}."
            )
        if too_short:
            notice(
                f"{len(too_short)} of {len(sources)} samples are far shorter than the gallery's "
                f"usual {self.length} time steps, so their answers may be wrong: "
                f"{some(too_short, 3)}."
            )


def _without_resampling(source: Source) -> Source:
    return replace(source, sampling_interval=None) if source.sampling_interval else source


def _magnitudes(sources: Sequence[Source]) -> list[list[float]]:
    if sources[0].is_media_file:
        return PICTURE_MAGNITUDES
    found = np.array([source.outline.magnitudes for source in sources], float)
    return [found.min(axis=0).tolist(), found.max(axis=0).tolist()]


def _usual_size(sources: Sequence[Source], faces: Faces) -> Size | None:
    """Pictures of many shapes have none, unless they are crops of faces."""
    if not (sizes := [source.picture_size for source in sources if source.picture_size]):
        return None
    width, height = np.median(sizes, axis=0).astype(int).tolist()
    are_alike = not any(cropping.differs_in_shape(size, (width, height)) for size in sizes)
    return (width, height) if are_alike or faces.crop else None


def _of_all_series(sources: Sequence[Source], width: int | None) -> dict[str, Any]:
    """Measure every series. The rate of most of them wins, and of two halves the slower."""
    non_constant, intervals, usable = set(range(width or 0)), [], []
    for source in sources:
        with suppress(UserError):
            non_constant -= set(source.outline.flat)
            intervals += (
                [source.outline.sampling_interval] if source.outline.sampling_interval > 0 else []
            )
            usable += [source] if source.width == width else []
    return {
        "non_constant": tuple(sorted(non_constant)),
        "sampling_interval": float(np.percentile(intervals, 50, method="higher"))
        if intervals
        else None,
        "magnitudes": _magnitudes(usable) if usable else None,
    }


def _lengths(extents: Sequence[tuple[int, float]]) -> dict[str, Any]:
    """Summarise the frames and the seconds of some clips or series."""
    if not extents:
        return {}
    frames, seconds = np.transpose(extents)
    short, usual = np.percentile(frames, [SHORT_PERCENTILE, 50])
    usual_seconds = float(np.median(seconds))
    return {
        "length": int(usual),
        "seconds": usual_seconds if usual_seconds > 0 else None,
        "short_share": round(short / usual, 2),
    }
