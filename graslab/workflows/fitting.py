"""Fitting a model to a whole gallery, and changing one without the files of its gallery."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from graslab.compute import capacity
from graslab.compute.cache import Cache
from graslab.compute.engine import Engine
from graslab.compute.study import check_files, check_method, indexes_of, listed
from graslab.config import loading
from graslab.config.loading import Config
from graslab.errors import UserError, error_context, notice, some
from graslab.evaluation.trials import Trial, trial_seed, whole_gallery
from graslab.inputs import leakage
from graslab.inputs.index import Index, index
from graslab.inputs.input_schema import InputSchema
from graslab.inputs.reader_options import Columns
from graslab.inputs.recordings import varying_columns
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Source
from graslab.methods import Model, fitting, model_files
from graslab.methods.encoder import Encoder
from graslab.methods.model import load


def fit(config: Config, data: Path, engine: Engine, to_replace: Path | None = None) -> Model:
    """Fit the config's first method to the whole gallery of its first split.

    A UserError is raised before fitting if the model in the file `to_replace` has samples that the
    new one would lack.
    """
    config = listed(config)
    indexes = indexes_of(config, data)
    variant = config.variants[0]
    for dataset_index in indexes.values():
        dataset_index.announce()
    with error_context(config.name):
        gallery = whole_gallery(config.protocol, indexes, config.trains)
        samples, training = gallery.samples, gallery.training
        check_method(
            variant.name, variant.recipe, Trial("", 0, samples, (), training, form=gallery.schema)
        )
    if to_replace:
        model_files.check_nothing_is_lost(to_replace, Counter(sample.label for sample in samples))
    if cache := _cache_for([*samples, *training], engine):
        problems: dict[Source, str] = {}
        for dataset_index in indexes.values():
            problems.update(dataset_index.problems())
        check_files([*samples, *training], problems)
        encoders = [Encoder(recipe, training, cache) for recipe in variant.candidates.values()]
        jobs = [(variant.name, encoder, samples) for encoder in encoders]
        to_fingerprint = samples if gallery.finds_copies or gallery.finds_runs else ()
        fingerprints = engine.read(jobs, to_fingerprint)
        if fingerprints:
            gallery = replace(gallery, samples=leakage.with_fingerprints(samples, fingerprints))
    with error_context(variant.name):
        encoder = Encoder(variant.recipe, training, cache).fit(samples[:1])
    capacity.check_galleries([(variant.name, encoder, samples)])
    with error_context(variant.name):
        seed = trial_seed(config.seed)
        fitted = fitting.fit(
            variant.candidates, gallery, seed, variant.name, embed=engine.embed, cache=cache
        )
    if cache:
        cache.prune()
    return Model(fitted)


def _cache_for(samples: Sequence[Sample], engine: Engine) -> Cache | None:
    """Return the engine's cache if the samples are worth caching, and otherwise None.

    Only pictures, sets and clips that are decoded from files are. Samples in memory leave no copy
    on disk.
    """
    if samples[0].kind == "series":
        return None
    for sample in samples:
        if any(isinstance(source.origin, Path) for source in sample.sources):
            return engine.cache
    return None


@contextmanager
def changing(file: Path, target: Path, replace: bool = False) -> Iterator[Model]:
    """Yield the model in `file` to be changed, and save it to `target` unless the change fails."""
    if not file.is_file():
        raise UserError(f"{file}: no such file.")
    model_files.check_writable(target)
    with model_files.locked(target):
        model = load(file)
        yield model
        model.save(target, replace)


def add(
    model: Model,
    source: object,
    overrides: Sequence[str],
    engine: Engine,
    y: object = None,
    groups: object = None,
) -> None:
    """Enrol more samples in a model, from a path or from arrays. They may all be of one class."""
    stated, others = loading.reader_options_in(overrides)
    if others:
        raise UserError(
            f"--set {others[0]}: a model's settings cannot be changed when samples are added."
        )
    schema = model.schema
    more = index(source, y, stated, groups=groups, like=schema.options.updated(kind=schema.kind))
    for remark in more.remarks:
        notice(remark)
    given = more.samples(more.gallery_rows, unit=_unit_in(more, model))
    _check_constant_columns(given, schema, stated.columns)
    samples = schema.validate(given, Columns())
    if _cache_for(samples, engine):
        check_files(samples, more.problems())
    every = (*samples, *model.fitted.gallery.samples)
    capacity.check_galleries([(model.method, model.fitted.encoder, every)])
    model.enrol(samples, engine.embed)


def _unit_in(more: Index, model: Model) -> str | None:
    """Name the column that groups the model's samples, such as person, if new data has it too."""
    unit = model.fitted.gallery.unit
    return unit if unit in more.table else None


def _check_constant_columns(
    samples: Sequence[Sample], schema: InputSchema, stated: Columns
) -> None:
    """Refuse new samples that vary in a column which was constant in the model's gallery.

    A newly fitted model would use such a column as a channel, but this one has not kept it.
    """
    constant = [name for name in schema.flat_columns if name not in stated.ignore]
    if not constant:
        return
    varying: set[str] = set()
    for sample in samples:
        for source in sample.sources:
            if source.has_columns:
                varying.update(varying_columns(source.table(), constant))
    if varying:
        names = sorted(varying)
        raise UserError(
            f"the model ignores the column {some(names)}, which never changed in its gallery "
            "but changes in these samples. Fit again, on all the samples together; or go on "
            f"without it, with --set columns.ignore={','.join(names)}."
        )
