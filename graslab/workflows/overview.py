"""What graslab understood of a user's data, in a few lines that make a misreading plain."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from natsort import natsorted

from graslab.arrays import spread_over
from graslab.errors import some
from graslab.inputs.samples import Sample, plural

AXES = {
    "image": "height and width",
    "set": "members, and the shape of each",
    "clip": "frames, height and width",
    "series": "time steps and channels",
}
DECODED_CLIPS, SHOWN_CLASSES = 5, 20
SHOWN_ROWS, SHOWN_COLUMNS = 2, 6


def overview(samples: Sequence[Sample]) -> str:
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
    return (
        f"{len(samples):,} {plural(kind)} in {len(counts):,} classes: {classes}.\n"
        f"Their {AXES[kind]}{of_some}: {' x '.join(ranges)}.\n"
        f"{samples[0].name} begins: {first_values}{''.join(odd)}"
    )


def _shape_of(sample: Sample) -> tuple[int, ...]:
    source = sample.sources[0]
    own = (source.picture_size or ())[::-1] if source.kind == "image" else source.shape
    if sample.kind == "set":
        return sample.members, *(own if source.kind == "image" else own[1:])
    return own
