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
}
DECODED_CLIPS, SHOWN_CLASSES = 5, 20
SHOWN_ROWS, SHOWN_COLUMNS = 2, 6
SHOWN_GROUPS, SHOWN_PATHS = 6, 3
GROUPS = {"split": "Splits", "person": "People", "recording": "Recordings"}


def overview(samples: Sequence[Sample], index: Index) -> str:
    """Describe the classes, the shapes and the first values, and what the paths mean."""
    kind, counts = samples[0].kind, Counter(sample.label for sample in samples)
    measured = samples
    if kind == "clip":  # whose shapes take decoding
        measured = [samples[k] for k in spread_over(len(samples), DECODED_CLIPS)]
    shapes = [shape for sample in measured if (shape := _shape_of(sample))]
    ranges = [
        f"{min(n)} to {max(n)}" if min(n) < max(n) else str(n[0])
        for n in zip(*shapes, strict=False)
    ]
    of_some = f", in {len(measured)} of them" if len(measured) < len(samples) else ""
    values = np.atleast_2d(samples[0].sources[0].decode().values)
    rows = values.reshape(-1, values.shape[-1])[:SHOWN_ROWS, :SHOWN_COLUMNS]
    if values.shape[-1] == 1:
        rows = values.reshape(1, -1)[:, :SHOWN_COLUMNS]
    first_values = " / ".join(" ".join(f"{value:g}" for value in row) for row in rows)
    classes = some([f"{label} ({counts[label]})" for label in natsorted(counts)], SHOWN_CLASSES)
    spellings = Counter(label.casefold() for label in counts)
    oddities = {
        "have just one sample": [label for label in counts if counts[label] == 1],
        "differ only in case": [label for label in counts if spellings[label.casefold()] > 1],
    }
    odd = [f"\nThese classes {how}: {some(own, 5)}." for how, own in oddities.items() if own]
    attributes = "".join(f"{line}\n" for line in _on_attributes(index))
    return (
        f"{len(samples):,} {plural(kind)} in {len(counts):,} classes: {classes}.\n"
        f"{attributes}"
        f"Their {AXES[kind]}{of_some}: {' x '.join(ranges)}.\n"
        f"{samples[0].name} begins: {first_values}{''.join(odd)}"
    )


def _on_attributes(index: Index) -> Iterator[str]:
    """Count the splits and the groups, and show how the pattern reads three paths."""
    table = index.table
    for attribute, things in GROUPS.items():
        if attribute in table:
            counts = table.drop_duplicates(index.set_attribute() or "sample")[
                attribute
            ].value_counts()
            listed = [f"{name} ({counts[name]:,})" for name in natsorted(counts.index)]
            yield f"{things} ({len(counts):,}): {some(listed, SHOWN_GROUPS)}."
    if pattern := index.options.pattern:
        yield f"The pattern {pattern} reads:"
        fields = [name for name in dict.fromkeys(["label", *fields_of(pattern)]) if name in table]
        for row in table.iloc[spread_over(len(table), SHOWN_PATHS)].to_dict("records"):
            yield f"  {row['sample']} as {', '.join(f'{name} {row[name]}' for name in fields)}"


def _shape_of(sample: Sample) -> tuple[int, ...]:
    source = sample.sources[0]
    own = (source.picture_size or ())[::-1] if source.kind == "image" else source.shape
    if sample.kind == "set":
        return sample.members, *(own if source.kind == "image" else own[1:])
    return own
