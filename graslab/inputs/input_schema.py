"""The input schema, which is measured on a gallery and validates every other sample."""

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

MEASURED = 15  # the number of files from which the usual size and length are taken
SHORT_PERCENTILE = 10
OUTLIER_FACTOR = 3  # the factor beyond which a query's values are out of the gallery's range
PICTURE_MAGNITUDES = [[30.0], [255.0]]  # the peak values of a very dark and a very bright picture
TOO_SHORT_SHARE = 0.5  # a query below this share of the gallery's shorter samples gets a warning
RATE_TOLERANCE = 1.1  # the factor within which two sampling rates count as the same
MOST_STRETCH = 20  # a series that is upsampled by more than this would be mostly interpolation


@dataclass(frozen=True)
class InputSchema:
    """The shape, channels and sampling rate that every sample must have.

    An alias is the name under which saved models hold an attribute.

    Attributes:
        has_eyes: Whether the gallery's faces came with eye coordinates.
        landmarks: The eyes and mouth in the gallery's face crops, where their data set knows them.
        width: The number of channels of a series, or the length of a set's or a subspace's vectors.
        columns: The channels' names, where a header gave them.
        flat_columns: The ignored columns that never change within a recording.
        non_constant: The channels that change within every series of the gallery.
        sampling_interval: The interval of most series. Any others are resampled to it.
        length: The median length of a clip or series, in frames.
        seconds: The median length in seconds, where the files have a clock.
        short_share: The length of the shorter samples (10th percentile), as a share of the median.
        options: How the gallery's files were read.
        is_own: Whether it is a user's data, which graslab checks for leakage.
        whole_labels: Whether its labels were given as whole numbers.
        size: The usual width and height of its pictures, if they have one.
        crop: Where the eyes are, as fractions of that size, if the pictures are cropped faces.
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
        """Measure the schema on a gallery's samples. `facts` gives any further attributes."""
        sources = [source for sample in gallery for source in sample.sources]
        first = sources[0]
        readable = []
        for k in spread_over(len(sources), MEASURED):
            with suppress(UserError):  # validation will report it, together with any others
                if sources[k].picture_size or sources[k].shape:
                    readable.append(sources[k])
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
        if schema.is_own and readable and schema.kind not in ("series", "subspace"):
            schema = replace(schema, magnitudes=_magnitudes(readable))
        return schema.remeasured(gallery)

    def remeasured(self, gallery: Sequence[Sample]) -> Self:
        """Return the schema with the rate, lengths and channels measured on a changed gallery."""
        if self.kind not in ("clip", "series"):
            return self
        schema = self
        if self.kind == "series" and self.is_own:
            sources = [
                _without_resampling(source) for sample in gallery for source in sample.sources
            ]
            schema = replace(self, **_measure_series(sources, self.width))
        extents = []
        for sample in (gallery[k] for k in spread_over(len(gallery), MEASURED)):
            with suppress(UserError):  # validation will report it, together with any others
                if sample.fingerprint and self.kind == "clip":
                    extents.append((sample.fingerprint.shape[0], sample.fingerprint.seconds))
                elif sample.sources:
                    outline = schema.resample(sample.sources[0]).outline
                    extents.append((outline.shape[0], outline.seconds))
                else:
                    return schema  # a model of an earlier release has not kept this
        return replace(schema, **_measure_lengths(extents))

    @cached_property
    def _options_of_a_sample(self) -> ReaderOptions:
        return self.options.of_a_sample.updated(kind=self.kind)

    @property
    def seconds_a_step(self) -> float | None:
        """The usual seconds between frames or time steps, or None if the gallery has no clock."""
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
        colour_axes = 1 if is_in_colour else 0
        return len(shape) <= PICTURE_AXES[self.kind] + colour_axes

    def validate(
        self,
        samples: Sequence[Sample],
        stated: Columns | None = None,
        problems: list[str] | None = None,
    ) -> tuple[Sample, ...]:
        """Check samples against the schema, and return them set up to be read as the gallery is.

        Any change, such as resampling or cropping, is announced to the user.

        Args:
            samples: The gallery's own samples, or probes, queries or additions to the gallery.
            stated: What the user says of the columns, such as the unit of the clock, for samples
                from outside the gallery's own index.
            problems: If it is given, it gets a line for each file that fails validation, and that
                sample is left out. Otherwise such files are an error.
        """
        validated: dict[Source, Source] = {}
        faults = []
        for source in dict.fromkeys(source for sample in samples for source in sample.sources):
            try:
                validated[source] = self._validated(source, stated)
            except UserError as error:
                faults.append(str(error))
        if problems is not None:
            problems += faults
        elif faults:
            raise listing(UNUSABLE, faults)
        self._announce(validated)
        valid_samples = []
        for sample in samples:
            if all(source in validated for source in sample.sources):
                sources = tuple(validated[source] for source in sample.sources)
                valid_samples.append(replace(sample, kind=self.kind, sources=sources))
        return tuple(valid_samples)

    def _validated(self, source: Source, stated: Columns | None) -> Source:
        """Check one source against the schema, and adapt its columns, rate or crop to match.

        The same object is returned if nothing needs to change.
        """
        if source.kind != self.kind and (source.kind, self.kind) != ("image", "set"):
            kinds = plural(self.kind)
            raise UserError(f"{source}: the gallery holds {kinds}, so these must be {kinds} too.")
        if source.has_columns and self.width:
            options = source.options or ReaderOptions()
            table = source.table()
            with error_context(source):
                columns = columns_like(
                    table, self._options_of_a_sample, stated, self.seconds_a_step
                )
            if columns != options.columns:
                source = replace(source, options=options.updated(columns=columns))
        if source.width != self.width:
            axis = "rows" if self.kind == "subspace" else "columns"
            own, usual = (f"{n} {axis}" if n else "pictures" for n in (source.width, self.width))
            raise UserError(
                f"{source}: has {own}, where the others have {usual}. All samples must have the "
                "same form."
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
        """Return a series' source, set to decode at the gallery's sampling rate if its own differs.

        The rates are compared only if both clocks have known units, or neither has. Rates that are
        too far apart are an error.
        """
        source = _without_resampling(source)
        if not (self.sampling_interval and source.kind == "series"):
            return source
        has_unit = not np.isnan(source.outline.seconds)
        are_comparable = has_unit == bool(self.options.columns.clock_unit)
        # Resampling would multiply the number of rows by this factor.
        stretch = source.outline.sampling_interval / self.sampling_interval
        if not (are_comparable and abs(np.log(stretch)) > np.log(RATE_TOLERANCE)):
            return source
        if stretch > MOST_STRETCH or stretch * (source.shape[0] - 1) < 1:
            unit = "Hz" if self.options.columns.clock_unit else "rows per unit of its clock"
            own_rate = 1 / source.outline.sampling_interval
            usual_rate = 1 / self.sampling_interval
            raise UserError(
                f"{source}: is sampled at {own_rate:.3g} {unit}, and the gallery at "
                f"{usual_rate:.3g}. Those are too far apart to resample. If its clock counts in "
                "another unit, name that with --set columns.clock_unit=UNIT."
            )
        limits.check_values(source, round(stretch * prod(source.shape)))
        return replace(source, sampling_interval=self.sampling_interval)

    def _announce(self, validated: dict[Source, Source]) -> None:
        """Tell the user what validation changed, and which samples are unlike the gallery's.

        `validated` maps each source as it was given to its validated version.
        """
        gaps = {str(s): s.outline.filled for s in validated.values() if s.has_columns}
        if count := sum(gaps.values()):
            with_gaps = some([name for name in gaps if gaps[name]], 3)
            notice(f"Filled in {count:,} empty cells along time, in: {with_gaps}.")
        resampled = [given for given in validated if validated[given].sampling_interval]
        self._announce_resampling(resampled, len(validated))
        self._announce_outliers(list(validated.values()))
        if self.non_constant:
            self._announce_constant_channels(list(validated.values()))
        unused: list[tuple[str, Source]] = []
        for source in validated.values():
            if source.options and (source.width or source.picture_size):
                unused.extend((part, source) for part in source.outline.unused)
        if unused:
            examples = some([f"'{part[:60]}'" for part in dict(unused)], 3)
            notice(
                f"Left out {len(unused):,} lines or arrays that hold no measurements, in "
                f"{unused[0][1]} and other files: {examples}."
            )
        if count := sum(given.origin is not source.origin for given, source in validated.items()):
            notice(
                f"Cropped {count} of {len(validated)} pictures to their faces, to match the "
                "gallery's cropped faces."
            )
        elif self.size and self.crop is None:
            sizes = filter(None, (source.picture_size for source in validated))
            if count := sum(cropping.differs_in_shape(size, self.size) for size in sizes):
                notice(
                    f"{count} pictures have another aspect ratio than the gallery's, so their "
                    "answers may be wrong. Crop them as the gallery's are cropped."
                )

    def _announce_constant_channels(self, sources: Sequence[Source]) -> None:
        for source in sources:
            if constant := [k for k in source.outline.flat if k in self.non_constant]:
                names = some([self.columns[k] if self.columns else str(k + 1) for k in constant])
                notice(f"{source}: its channel {names} never changes, unlike any in the gallery.")

    def _announce_resampling(self, resampled: Sequence[Source], total: int) -> None:
        if not (resampled and self.sampling_interval):
            return
        unit = "Hz" if self.options.columns.clock_unit else "rows per unit of their clock"
        intervals = (source.outline.sampling_interval for source in resampled)
        rates = dict.fromkeys(f"{1 / interval:.3g}" for interval in intervals if interval > 0)
        own_rates = some(list(rates), 3) or "their rate"
        notice(
            f"Resampled {len(resampled)} of {total} series from {own_rates} "
            f"to the gallery's {1 / self.sampling_interval:.3g} {unit}: "
            f"{some(list(map(str, resampled)), 5)}."
        )

    def _announce_outliers(self, sources: Sequence[Source]) -> None:
        """Warn of the arrays whose values or lengths are far from any in the gallery."""
        if not self.magnitudes:
            return
        least, greatest = np.array(self.magnitudes)
        too_few = TOO_SHORT_SHARE * self.short_share * (self.length or 0)
        out_of_range, too_short = [], []
        for source in sources:
            if source.is_media_file:
                continue
            with suppress(UserError):  # reading will report it, together with any others
                peaks = source.outline.magnitudes
                is_too_large = peaks > OUTLIER_FACTOR * greatest
                is_too_small = (peaks > 0) & (OUTLIER_FACTOR * peaks < least)
                if (is_too_large | is_too_small).any():
                    out_of_range.append(str(source))
                if source.shape[0] < too_few:
                    too_short.append(str(source))
        if out_of_range:
            notice(
                f"The values of {len(out_of_range)} of {len(sources)} samples are over "
                f"{OUTLIER_FACTOR} times as large or as small as the gallery's, so their answers "
                f"may be wrong. Give them in the gallery's units: {some(out_of_range, 3)}."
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
    """Return the least and the greatest of the sources' peak absolute values."""
    if sources[0].is_media_file:
        return PICTURE_MAGNITUDES
    found = np.array([source.outline.magnitudes for source in sources], float)
    return [found.min(axis=0).tolist(), found.max(axis=0).tolist()]


def _usual_size(sources: Sequence[Source], faces: Faces) -> Size | None:
    """Return the pictures' median width and height.

    The result is None if there are no pictures, or if their shapes vary and they are not face
    crops.
    """
    sizes = [source.picture_size for source in sources if source.picture_size]
    if not sizes:
        return None
    width, height = np.median(sizes, axis=0).astype(int).tolist()
    are_alike = not any(cropping.differs_in_shape(size, (width, height)) for size in sizes)
    return (width, height) if are_alike or faces.crop else None


def _measure_series(sources: Sequence[Source], width: int | None) -> dict[str, Any]:
    """Measure the non-constant channels, sampling interval and magnitudes over all the series.

    The interval is the median, so the rate of most series wins, and in a tie the slower one.
    """
    non_constant = set(range(width or 0))
    intervals, usable = [], []
    for source in sources:
        with suppress(UserError):
            non_constant -= set(source.outline.flat)
            if source.outline.sampling_interval > 0:
                intervals.append(source.outline.sampling_interval)
            if source.width == width:
                usable.append(source)
    interval = float(np.percentile(intervals, 50, method="higher")) if intervals else None
    return {
        "non_constant": tuple(sorted(non_constant)),
        "sampling_interval": interval,
        "magnitudes": _magnitudes(usable) if usable else None,
    }


def _measure_lengths(extents: Sequence[tuple[int, float]]) -> dict[str, Any]:
    """Compute `length`, `seconds` and `short_share` from each sample's frames and seconds."""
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
