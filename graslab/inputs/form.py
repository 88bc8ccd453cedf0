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
from graslab.errors import UserError, blaming, listing, notice, some
from graslab.inputs import cropping
from graslab.inputs.faces import Faces
from graslab.inputs.indexers.roles import columns_like
from graslab.inputs.reading import Columns, Kind, Reading, are_positions
from graslab.inputs.recordings import varying_columns
from graslab.inputs.samples import UNUSABLE, Sample, Source, plural

MEASURED = 15  # files, from which the usual size and length are taken
SHORT_PERCENTILE, SLOW_PERCENTILE = 10, 90
PACE_LEEWAY = 1.1  # the factor within which two clocks keep one pace
MOST_STRETCH = 20  # a series that is sampled more slowly than this would be mostly interpolation


@dataclass(frozen=True)
class Form:
    """It is measured once, and a model keeps it.

    Attributes:
        has_eyes: Whether the gallery's faces came with eye coordinates.
        landmarks: Of its crops, where their data set knows them.
        width: The channels of a series, or the length of a set's vectors.
        columns: Their names, where a header gave them.
        flat_columns: Those that were ignored, and never change within a recording.
        lively: The channels that change within every series of the gallery.
        pace: The step of the slower clocks, to which all series are brought.
        length: Of a usual clip or series, in frames.
        seconds: The same, where the files have a clock.
        short_share: The share of that length that the shorter ones have.
        reading: How the gallery's files were read.
        is_own: Whether it is a user's data, in which graslab looks for neighbours.
        whole_labels: Whether its labels were given as whole numbers.
        size: The usual width and height of its pictures, if they have one.
        crop: If those are cropped faces: where the eyes are, as fractions.
    """

    kind: Kind
    has_eyes: bool = False
    landmarks: list[list[float]] | None = None
    width: int | None = None
    columns: tuple[str, ...] = ()
    flat_columns: tuple[str, ...] = ()
    lively: tuple[int, ...] = ()
    pace: float | None = None
    length: int | None = None
    seconds: float | None = None
    short_share: float = 1
    reading: Reading = field(default_factory=Reading)
    is_own: bool = False
    whole_labels: bool = False
    size: Size | None = None
    crop: list[list[float]] | None = None

    @classmethod
    def of(cls, gallery: Sequence[Sample], reading: Reading, faces: Faces, **facts: Any) -> Self:
        every = [source for sample in gallery for source in sample.sources]
        first, readable = every[0], []
        for k in spread_over(len(every), MEASURED):
            with suppress(UserError):  # conforming will report it, together with any others
                readable += [every[k]] if every[k].picture_size or every[k].shape else []
        columns = reading.of_a_sample.columns
        tables = [source.table() for source in readable if source.has_columns and columns.ignore]
        varying = set().union(*(varying_columns(table, columns.ignore) for table in tables))
        widths = Counter(source.width for source in readable)
        has_eyes = first.eyes is not None or first.expects_eyes
        form = cls(
            kind=gallery[0].kind,
            has_eyes=has_eyes,
            landmarks=None if first.landmarks is None else first.landmarks.tolist(),
            width=widths.most_common(1)[0][0] if widths else None,
            columns=() if are_positions(columns.channels or []) else tuple(columns.channels or ()),
            flat_columns=tuple(name for name in columns.ignore if name not in varying),
            reading=reading,
            size=None if has_eyes or faces.need_detecting else _usual_size(readable, faces),
            crop=faces.crop,
            **facts,
        )
        if form.kind == "series" and form.is_own:
            form = replace(form, **_of_all_series(every, form.width))
        moving = [form._at_its_pace(s) for s in readable if s.kind in ("clip", "series")]
        return replace(form, **_lengths(moving))

    @cached_property
    def _reading_of_a_sample(self) -> Reading:
        return self.reading.of_a_sample.settled(kind=self.kind)

    @property
    def seconds_a_step(self) -> float | None:
        return self.seconds / (self.length - 1) if self.seconds and self.length else None

    def conform(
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
                done[source] = self._conformed(source, stated)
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

    def _conformed(self, source: Source, stated: Columns | None) -> Source:
        """The very same source, where nothing needs to change."""
        if source.kind != self.kind and (source.kind, self.kind) != ("image", "set"):
            kinds = plural(self.kind)
            raise UserError(f"{source}: the gallery holds {kinds}, so these must be {kinds} too.")
        if source.has_columns and self.width:
            reading, table = source.reading or Reading(), source.table()
            with blaming(source):
                columns = columns_like(
                    table, self._reading_of_a_sample, stated, self.seconds_a_step
                )
            if columns != reading.columns:
                source = replace(source, reading=reading.settled(columns=columns))
        if source.width != self.width:
            own, usual = (f"{n} columns" if n else "pictures" for n in (source.width, self.width))
            raise UserError(
                f"{source}: has {own}, where the others have {usual}. Give all the same."
            )
        if source.kind != "image":
            return self._at_its_pace(source)
        if self.size and self.crop:
            source = cropping.cropped(source, self.size, self.crop)
        if source.eyes is None and self.has_eyes and not source.expects_eyes:
            return replace(source, expects_eyes=True)
        if source.eyes is None and self.landmarks and source.landmarks is None:
            return replace(source, landmarks=np.array(self.landmarks))
        return source

    def _at_its_pace(self, source: Source) -> Source:
        """Clocks can be compared if the units of both are known, or if neither is."""
        if not (self.pace and source.reading and source.has_columns):
            return source
        are_comparable = bool(source.reading.columns.clock_unit) == bool(
            self.reading.columns.clock_unit
        )
        stretch = source.outline.pace / self.pace  # the factor by which its rows would multiply
        if not (are_comparable and abs(np.log(stretch)) > np.log(PACE_LEEWAY)):
            return source
        if stretch > MOST_STRETCH or stretch * (source.shape[0] - 1) < 1:
            unit = "Hz" if self.reading.columns.clock_unit else "rows a unit of its clock"
            raise UserError(
                f"{source}: is sampled at {1 / source.outline.pace:.3g} {unit}, and the gallery at "
                f"{1 / self.pace:.3g}. Those are too far apart to resample. If its clock counts in "
                "another unit, name that with --set columns.clock_unit=UNIT."
            )
        limits.check_values(source, round(stretch * prod(source.shape)))
        return replace(source, pace=self.pace)

    def _announce(self, done: dict[Source, Source]) -> None:
        gaps = {str(s): s.outline.filled for s in done.values() if s.has_columns}
        if count := sum(gaps.values()):
            with_gaps = some([name for name in gaps if gaps[name]], 3)
            notice(f"Filled in {count:,} empty cells along time, in: {with_gaps}.")
        if count := sum(given.pace != source.pace for given, source in done.items()):
            notice(
                f"Resampled {count} of {len(done)} series, by their clocks, to the gallery's rate."
            )
        for source in done.values() if self.lively else ():
            if dead := [k for k in source.outline.flat if k in self.lively]:
                names = some([self.columns[k] if self.columns else str(k + 1) for k in dead])
                notice(f"{source}: its channel {names} never changes, unlike any in the gallery.")
        with_numbers = [s for s in done.values() if s.reading and (s.width or s.picture_size)]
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


def _usual_size(sources: Sequence[Source], faces: Faces) -> Size | None:
    """Pictures of many shapes have none, unless they are crops of faces."""
    if not (sizes := [source.picture_size for source in sources if source.picture_size]):
        return None
    width, height = np.median(sizes, axis=0).astype(int).tolist()
    are_alike = not any(cropping.differs_in_shape(size, (width, height)) for size in sizes)
    return (width, height) if are_alike or faces.crop else None


def _of_all_series(sources: Sequence[Source], width: int | None) -> dict[str, Any]:
    """Series are brought to the slower ones' rate, as rows that are filled in would be smoother."""
    lively, paces = set(range(width or 0)), []
    for source in sources:
        with suppress(UserError):
            lively -= set(source.outline.flat)
            paces += [source.outline.pace] if source.outline.pace > 0 else []
    pace = float(np.percentile(paces, SLOW_PERCENTILE, method="higher")) if paces else None
    return {"lively": tuple(sorted(lively)), "pace": pace}


def _lengths(sources: Sequence[Source]) -> dict[str, Any]:
    if not sources:
        return {}
    frames = [source.shape[0] for source in sources]
    short, usual = np.percentile(frames, [SHORT_PERCENTILE, 50])
    seconds = float(np.median([source.outline.seconds for source in sources]))
    return {
        "length": int(usual),
        "seconds": seconds if seconds > 0 else None,
        "short_share": round(short / usual, 2),
    }
