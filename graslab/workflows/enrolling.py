"""Changing a fitted model, without the files of its gallery."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from graslab.compute.engine import Engine
from graslab.config import loading
from graslab.errors import UserError, notice, some
from graslab.evaluation.protocol import Split
from graslab.evaluation.trials import Sources, set_attribute
from graslab.inputs.index import Index, load_own, own_data_at
from graslab.inputs.indexers.folders import GALLERY_WORDS, names_one_of
from graslab.inputs.queries import conformed
from graslab.inputs.reading import Reading
from graslab.inputs.samples import plural
from graslab.methods import Model
from graslab.methods.model import load


@contextmanager
def changing(file: Path, target: Path) -> Iterator[Model]:
    """The model in a file, which is saved to `target` unless the change fails.

    Two changes take turns, so that neither is lost.
    """
    if not file.is_file():
        raise UserError(f"{file}: no such file.")
    lock = target.with_name(f".{target.name}.lock")
    with FileLock(lock):
        yield (model := load(file))
        model.save(target, "--out")
    with suppress(OSError):
        lock.unlink()


def add(model: Model, more: Path | Index, overrides: Sequence[str], engine: Engine) -> None:
    """Enrol the samples of a folder, a manifest or a file. They may all be of one class."""
    index = more if isinstance(more, Index) else _index(model, more, overrides)
    for remark in index.remarks:
        notice(remark)
    table = index.samples
    if "split" in table and table["split"].nunique() > 1:
        table = table[table["split"].map(lambda name: names_one_of(name, GALLERY_WORDS))]
    samples = Sources(table).samples(table, set_attribute(Split(), table), leave_out="sample")
    if not samples or any(sample.kind != model.form.kind for sample in samples):
        raise UserError(f"the model holds {plural(model.form.kind)}, so it can enrol only those.")
    samples = tuple(model.cropped(conformed(samples, model.form)))
    store = model.pipeline.store
    try:
        engine.prepare(model, samples, to_enrol=True)
        new_classes = sorted({sample.label for sample in samples} - set(model.classes))
        model.enrol(samples)
    finally:
        model.pipeline.store = store
    notice(f"New classes: {some(new_classes)}." if new_classes else "There is no new class.")


def _index(model: Model, more: Path, overrides: Sequence[str]) -> Index:
    """Read as the gallery was, wherever the two have the same form."""
    stated, others = loading.reading_in(overrides, model.form.kind)
    if others:
        raise UserError(f"--set {others[0]}: the model has its settings already.")
    dataset, path = own_data_at(more)
    gallery = model.form.reading
    came_in_one_file = bool(gallery.axes or gallery.columns.label)
    if dataset == "file":
        inherited = gallery if came_in_one_file else Reading()
    else:
        variable = None if came_in_one_file else gallery.variable
        inherited = Reading(variable=variable, label_pattern=gallery.label_pattern)
    reading = Reading(**(inherited.keys_given() | stated.keys_given()))
    return load_own(dataset, path, reading, may_be_one_class=True)
