"""A gallery: labelled samples, and the form that every other sample must take."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from graslab.inputs.form import Form
from graslab.inputs.samples import Sample

if TYPE_CHECKING:  # workers make galleries too, and need not load pandas for it
    import pandas as pd

    from graslab.inputs.index import Index


@dataclass(frozen=True, eq=False)
class Gallery:
    """All that a method is fitted to.

    Attributes:
        training: Other people, for a method that must first learn from some.
    """

    samples: tuple[Sample, ...]
    form: Form
    training: tuple[Sample, ...] = ()

    @classmethod
    def of(
        cls,
        index: "Index",
        rows: "pd.DataFrame | None" = None,
        sets: str | None = None,
        leave_out: str | None = None,
    ) -> Self:
        """From some rows of an index's table, or all. The arguments are as for `Index.samples`."""
        samples = index.samples(rows, sets, leave_out)
        form = Form.of(
            samples,
            index.reading,
            index.faces,
            is_own=index.is_own,
            whole_labels=index.whole_labels,
        )
        return cls(form.conform(samples) if index.is_own else samples, form)
