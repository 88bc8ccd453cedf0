"""Fitting a model to a whole gallery, and changing one without the files of its gallery."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from graslab.compute import capacity, tuning
from graslab.compute.engine import Engine
from graslab.compute.study import check_files, check_method, indexes_of, listed
from graslab.config import loading
from graslab.config.loading import Config
from graslab.config.methods import Variant
from graslab.errors import UserError, blaming, notice, some
from graslab.evaluation.trials import Trial, whole_gallery
from graslab.inputs.form import Form
from graslab.inputs.index import index
from graslab.inputs.reading import Columns
from graslab.inputs.recordings import varying_columns
from graslab.inputs.samples import Sample
from graslab.methods import Model, model_files
from graslab.methods.model import load
from graslab.steps.abilities import DescribesParts


def fit(config: Config, data: Path, engine: Engine, to_replace: Path | None = None) -> Model:
    """The config's first method, on the whole gallery of its first split.

    It stops at once if the model in the file `to_replace` has classes that this one would lack.
    """
    config = listed(config)
    indexes, variant = indexes_of(config, data), config.variants[0]
    for own in indexes.values():
        own.announce()
    with blaming(config.name):
        trial, windows = whole_gallery(config.protocol, indexes, config.seed, config.trains)
        check_method(variant.name, variant.recipe, trial)
    if to_replace:
        model_files.check_nothing_is_lost(to_replace, {sample.label for sample in trial.gallery})
    problems = {s: text for own in indexes.values() for s, text in own.problems().items()}
    check_files([*trial.gallery, *trial.training], problems)
    model = _fitted(variant, trial, engine)
    model.windows = _fitted(_for_windows(variant), windows, engine) if windows else None
    engine.cache.prune()
    return model


def _for_windows(variant: Variant) -> Variant:
    """With only the descriptions that its embedding names for the parts of a recording."""
    if not isinstance(embed := variant.recipe.embed, DescribesParts):
        return variant
    recipes = {key: own.narrowed(embed.of_parts) for key, own in variant.candidates.items()}
    return replace(variant, candidates=recipes)


def _fitted(variant: Variant, trial: Trial, engine: Engine) -> Model:
    engine.read(tuning.candidates([(variant, trial)]))
    (choice,) = tuning.choose([(variant, trial)], engine)[variant, trial]
    if choice.values:
        notice(f"The gallery chose {choice}.")
    model = engine.model(variant.name, variant.candidates[choice], trial)
    with blaming(variant.name):
        return model.finished(engine.embed_gallery)


@contextmanager
def changing(file: Path, target: Path, replace: bool = False) -> Iterator[Model]:
    """The model in a file, which is saved to `target` unless the change fails."""
    if not file.is_file():
        raise UserError(f"{file}: no such file.")
    model_files.check_writable(target)
    with model_files.locked(target):
        yield (model := load(file))
        model.save(target, replace)


def add(
    model: Model,
    source: object,
    overrides: Sequence[str],
    engine: Engine,
    y: object = None,
    groups: object = None,
) -> None:
    """Enrol the samples of a path, or of `X` and `y`. They may all be of one class."""
    stated, others = loading.reading_in(overrides)
    if others:
        raise UserError(f"--set {others[0]}: the model has its settings already.")
    form = model.form
    more = index(source, y, stated, groups=groups, like=form.reading.settled(kind=form.kind))
    for remark in more.remarks:
        notice(remark)
    given = more.samples(more.gallery_rows)
    _check_no_flat_column_moves(given, form, stated.columns)
    samples, store = form.conform(given, Columns()), model.pipeline.store
    try:
        engine.prepare(model, samples, to_enrol=True)
        model.enrol(samples, prepare=capacity.check_model)
        if model.windows and (
            windows := more.for_timelines(more.gallery_rows, model.windows.form.length)
        ):
            model.windows.enrol(
                model.windows.form.conform(windows.samples(), Columns()), aloud=False
            )
        elif model.windows:
            model.windows = None  # which would not know these samples
    finally:
        model.pipeline.store = store if model.pipeline.store else None


def _check_no_flat_column_moves(samples: Sequence[Sample], form: Form, stated: Columns) -> None:
    """A fresh model would take such a column for a channel, and this one has not kept it."""
    if flat := [name for name in form.flat_columns if name not in stated.ignore]:
        tables = (s.table() for sample in samples for s in sample.sources if s.has_columns)
        if moving := sorted({name for table in tables for name in varying_columns(table, flat)}):
            raise UserError(
                f"the model ignores the column {some(moving)}, which never changed in its gallery "
                "but changes in these samples. Fit again, on all the samples together; or go on "
                f"without it, with --set columns.ignore={','.join(moving)}."
            )
