"""What graslab understood of a user's data, in a few lines that make a misreading plain."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from natsort import natsorted

from graslab.arrays import spread_over
from graslab.errors import some
from graslab.inputs.index import Index
from graslab.inputs.patterns import fields_of
from graslab.inputs.samples import Sample, plural

AXES = {
    "image": "height and width",
    "set": "members, and the shape of each",
    "clip": "frames, height and width",
    "series": "time steps and channels",
    "subspace": "ambient dimension and basis vectors",
}
DECODED_CLIPS, SHOWN_CLASSES = 5, 20
SHOWN_ROWS, SHOWN_COLUMNS = 2, 6
SHOWN_GROUPS, SHOWN_PATHS = 6, 3
GROUPS = {"split": "Splits", "person": "People", "recording": "Recordings"}


def overview(samples: Sequence[Sample], index: Index) -> str:
    """Describe a user's data in a few lines: its classes, attributes, shapes and first values."""
    kind = samples[0].kind
    counts = Counter(sample.label for sample in samples)
    measured = samples
    if kind == "clip":  # a clip must be decoded to find its shape, so only a few are measured
        measured = [samples[k] for k in spread_over(len(samples), DECODED_CLIPS)]
    shapes = [shape for shape in map(_shape_of, measured) if shape]
    ranges = []
    for sizes in zip(*shapes, strict=False):
        least, most = min(sizes), max(sizes)
        ranges.append(f"{least} to {most}" if least < most else str(least))
    of_some = f", in {len(measured)} of them" if len(measured) < len(samples) else ""
    values = np.atleast_2d(samples[0].sources[0].decode().values)
    rows = values.reshape(-1, values.shape[-1])[:SHOWN_ROWS, :SHOWN_COLUMNS]
    if values.shape[-1] == 1:
        rows = values.reshape(1, -1)[:, :SHOWN_COLUMNS]
    row_texts = []
    for row in rows:
        row_texts.append(" ".join(f"{value:g}" for value in row))
    first_values = " / ".join(row_texts)
    classes = some([f"{label} ({counts[label]})" for label in natsorted(counts)], SHOWN_CLASSES)
    spellings = Counter(label.casefold() for label in counts)
    oddities = {
        "have just one sample": [label for label in counts if counts[label] == 1],
        "differ only in case": [label for label in counts if spellings[label.casefold()] > 1],
    }
    odd = [f"\nThese classes {how}: {some(own, 5)}." for how, own in oddities.items() if own]
    attributes = "".join(f"{line}\n" for line in _attribute_lines(index))
    return (
        f"{len(samples):,} {plural(kind)} in {len(counts):,} classes: {classes}.\n"
        f"{attributes}"
        f"Their {AXES[kind]}{of_some}: {' x '.join(ranges)}.\n"
        f"{samples[0].name} begins: {first_values}{''.join(odd)}"
    )


def _attribute_lines(index: Index) -> Iterator[str]:
    """Yield lines that count the splits, people and recordings, and parse a few sample paths."""
    table = index.table
    for attribute, things in GROUPS.items():
        if attribute in table:
            one_row_each = table.drop_duplicates(index.set_attribute() or "sample")
            counts = one_row_each[attribute].value_counts()
            listed = [f"{name} ({counts[name]:,})" for name in natsorted(counts.index)]
            yield f"{things} ({len(counts):,}): {some(listed, SHOWN_GROUPS)}."
    if pattern := index.options.pattern:
        yield f"The pattern {pattern} reads:"
        fields = [name for name in dict.fromkeys(["label", *fields_of(pattern)]) if name in table]
        for row in table.iloc[spread_over(len(table), SHOWN_PATHS)].to_dict("records"):
            yield f"  {row['sample']} as {', '.join(f'{name} {row[name]}' for name in fields)}"


def _shape_of(sample: Sample) -> tuple[int, ...]:
    """Return a sample's shape, which for a set starts with its number of members."""
    source = sample.sources[0]
    is_picture = source.kind == "image"
    shape = (source.picture_size or ())[::-1] if is_picture else source.shape
    if sample.kind == "set":
        member_shape = shape if is_picture else shape[1:]
        return sample.members, *member_shape
    return shape
