"""Fitting a model to a whole gallery."""

from dataclasses import replace
from pathlib import Path

from graslab.compute.engine import Engine
from graslab.compute.study import (
    announce,
    check_arrays,
    check_files,
    check_method,
    check_size,
    listed,
    load_tables,
)
from graslab.compute.tuning import Attempt, choose
from graslab.config.loading import Config
from graslab.errors import UserError, blaming, notice
from graslab.evaluation.selection import select, stranger_classes
from graslab.evaluation.trials import Sources, Trial, check_one_kind, set_attribute, trial_seed
from graslab.inputs.cropping import with_crop
from graslab.inputs.indexers import roles
from graslab.inputs.samples import Sample
from graslab.methods import Model


def fit(config: Config, data: Path, engine: Engine, with_lengths: bool = True) -> Model:
    """The config's first method, on the whole gallery of its first split.

    A timeline needs the samples' usual length, which takes decoding a few.
    """
    config = listed(config)
    tables, remarks = load_tables(config, data)
    for remark in remarks:
        notice(remark)
    protocol, variant = config.protocol, config.variants[0]
    sources = {name: Sources(table) for name, table in tables.items()}
    split, table = protocol.split(next(iter(protocol.splits), "")), tables[protocol.dataset]
    with blaming(config.name):
        rows = select(table, split.gallery)
        rows = rows[~rows["label"].isin(stranger_classes(table, split.strangers))]
        if rows.empty:
            raise UserError("the gallery is empty.")
        gallery = sources[protocol.dataset].samples(
            rows, set_attribute(split, table), split.leave_out
        )
        training: tuple[Sample, ...] = ()
        if split.train and any(step.trains_on for step in variant.recipe.features):
            dataset = split.train.dataset or protocol.dataset
            training = sources[dataset].training(select(tables[dataset], split.train.where))
        trial = Trial("gallery", 0, gallery, (), training, trial_seed(config.seed))
        check_one_kind(gallery)
        check_method(variant.name, variant.recipe, trial)
        check_size(variant.name, variant.recipe, trial)
        inferred = roles.of_files(gallery)
    gallery, reading = roles.read_as(gallery, inferred), inferred or protocol.reading
    trial = replace(trial, gallery=gallery)
    announce(reading)
    problems = {s: text for own in sources.values() for s, text in own.marked("problem").items()}
    check_files([*gallery, *training], problems)
    check_arrays(gallery)
    attempt = Attempt(variant, trial)
    engine.read(attempt.candidates)
    choose([attempt], engine)
    (choice,) = attempt.rows
    if choice.values:
        notice(f"The gallery chose {choice}.")
    model = engine.model(variant.name, variant.candidates[choice], trial)
    model.form = replace(model.form, reading=reading)
    if not variant.recipe.parameters.get("detect"):  # which registers every query in any case
        model.form = with_crop(model.form, gallery)
    if with_lengths:
        model.form = model.form.with_lengths(gallery)
    engine.cache.prune()
    return model
