"""The samples that one file holds."""

from dataclasses import dataclass, field

import numpy as np

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.formats.tables import Table
from graslab.inputs.reading import Reading


@dataclass
class Collection:
    """Samples, with how they were read.

    Attributes:
        values: Of each sample, with the axes of its kind.
        attributes: For each sample: its `label`, and perhaps its `name`, `split` and `person`.
    """

    values: list[Array] | list[Table]
    reading: Reading
    attributes: dict[str, list[str]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def as_labels(values: Array) -> list[str]:
    """Labels are text. A whole number has no decimals, and a one-hot row is its position."""
    if values.ndim == 2 and values.shape[1] > 1 and values.dtype.kind in "biuf":
        values = values.argmax(axis=1)
    items = (
        item.item() if isinstance(item, np.ndarray) else item for item in values.ravel().tolist()
    )
    labels = [_as_label(item) for item in items]
    if "" in labels:
        raise UserError(f"sample {labels.index('') + 1} has no label. Give it one, or remove it.")
    return labels


def _as_label(item: object) -> str:
    if isinstance(item, float):
        return "" if np.isnan(item) else str(int(item) if item.is_integer() else item)
    text = item.decode(errors="replace") if isinstance(item, bytes) else str(item)
    return "" if item is None or text == "<NA>" else " ".join(text.split())
