"""A gallery: labelled samples, and the input schema that every other sample must match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from graslab.inputs.input_schema import InputSchema
from graslab.inputs.samples import Sample

if TYPE_CHECKING:  # workers make galleries too, and need not load pandas for it
    import pandas as pd

    from graslab.inputs.index import Index


@dataclass(frozen=True, eq=False)
class Gallery:
    """The labelled samples that a method is fitted to, with their input schema.

    Attributes:
        training: Samples of other people, for a method that must first be trained on some.
        finds_copies, finds_runs: Whether to search it for copies, and for runs of similar samples.
        unit: Any attribute that makes its samples dependent, beside people and recordings.
    """

    samples: tuple[Sample, ...]
    schema: InputSchema
    training: tuple[Sample, ...] = ()
    finds_copies: bool = False
    finds_runs: bool = False
    unit: str | None = None

    @classmethod
    def of(
        cls,
        index: "Index",
        rows: "pd.DataFrame | None" = None,
        sets: str | None = None,
        leave_out: str | None = None,
        unit: str | None = None,
    ) -> Self:
        """Build a gallery from some rows of an index's table, or from all of them.

        The arguments are as for `Index.samples`. A user's own samples are validated.
        """
        samples = index.samples(rows, sets, leave_out, unit)
        schema = InputSchema.of(
            samples,
            index.options,
            index.faces,
            is_own=index.is_own,
            whole_labels=index.whole_labels,
        )
        if index.is_own:
            samples = schema.validate(samples)
        return cls(
            samples,
            schema,
            finds_copies=index.is_own,
            finds_runs=index.is_own,
            unit=unit or leave_out,
        )

    def with_samples(self, samples: Sequence[Sample]) -> Self:
        """Return this gallery with other samples, which have been validated already.

        The schema is measured again on them, and any series are resampled to its rate.
        """
        schema = self.schema.remeasured(samples)
        if schema.kind == "series":
            samples = [replace(s, sources=tuple(map(schema.resample, s.sources))) for s in samples]
        return replace(self, samples=tuple(samples), schema=schema)
