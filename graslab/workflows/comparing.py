"""Setting up a method to compare two samples, given as paths or by their names in a config."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from graslab.compute.study import Study
from graslab.config import loading
from graslab.errors import UserError
from graslab.formats.files import IMAGES, find
from graslab.inputs.gallery import Gallery
from graslab.inputs.index import Index, index
from graslab.inputs.reader_options import ReaderOptions
from graslab.inputs.samples import Sample
from graslab.methods.encoder import Encoder
from graslab.steps.decoded import Kind
from graslab.workflows import initialising, picturing

# The plainest method of subspaces for each kind of sample.
USUAL_METHODS = {"image": "grm-holistic", "clip": "gpm", "series": "gpm-plus"}
USUAL_METHODS |= {"set": "chordal", "subspace": "chordal"}


class Pair(NamedTuple):
    """Two samples, with the name and the encoder of the method that is to compare them."""

    method: str
    encoder: Encoder
    samples: Sequence[Sample]


def in_study(study: Study, names: Sequence[str]) -> Pair:
    """Find two samples of a config, and fit its first method to the first one's gallery."""
    (trial, first), (_, second) = (picturing.named_sample(study, name) for name in names)
    variant = study.config.variants[0]
    encoder = Encoder(variant.recipe, trial.training).fit(trial.gallery)
    return Pair(variant.name, encoder, [first, second])


def at_paths(
    paths: Sequence[Path], method: str | None, kind: Kind | None, overrides: Sequence[str]
) -> Pair:
    """Read two files or folders as one sample each. A folder of pictures is a set or a clip."""
    for path in paths:
        if not path.exists():
            raise UserError(
                f"{path}: no such file or folder. For a sample of a data set, add --in CONFIG."
            )
    options, overrides = loading.reader_options_in(overrides, kind)
    found = _indexed(paths, options)
    gallery = Gallery.of(found)
    variant = initialising.method_for(found, method or USUAL_METHODS[found.kind], overrides)
    variant.recipe.check(gallery, variant.name)
    return Pair(variant.name, Encoder(variant.recipe).fit(gallery.samples), gallery.samples)


def _indexed(paths: Sequence[Path], options: ReaderOptions) -> Index:
    """Index two samples. Unless they are said to be clips, folders of pictures are sets."""
    pictures = [find(path, IMAGES) if path.is_dir() else [] for path in paths]
    if not all(pictures) or options.kind not in (None, "set"):
        return index(list(paths), ["first", "second"], options)
    labels = ["first"] * len(pictures[0]) + ["second"] * len(pictures[1])
    found = index([*pictures[0], *pictures[1]], labels, options.updated(kind=None))
    names = found.table["label"].map({"first": str(paths[0]), "second": str(paths[1])})
    return replace(found, table=found.table.assign(set=names))
