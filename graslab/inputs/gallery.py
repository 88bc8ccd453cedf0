"""A gallery: labelled samples, and the form that every other sample must take."""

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
    """All that a method is fitted to.

    Attributes:
        training: Other people, for a method that must first learn from some.
        finds_copies, finds_runs: Whether to search it for copies, and for runs of like samples.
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
        """From some rows of an index's table, or all. The arguments are as for `Index.samples`."""
        samples = index.samples(rows, sets, leave_out, unit)
        schema = InputSchema.of(
            samples,
            index.options,
            index.faces,
            is_own=index.is_own,
            whole_labels=index.whole_labels,
        )
        samples = schema.validate(samples) if index.is_own else samples
        return cls(
            samples,
            schema,
            finds_copies=index.is_own,
            finds_runs=index.is_own,
            unit=unit or leave_out,
        )

    def with_samples(self, samples: Sequence[Sample]) -> Self:
        """Make the gallery of other samples of this kind, which a model holds already."""
        schema = self.schema.remeasured(samples)
        if schema.kind == "series":
            samples = [replace(s, sources=tuple(map(schema.resample, s.sources))) for s in samples]
        return replace(self, samples=tuple(samples), schema=schema)
