"""Running configs, from reading their data to writing their result folders."""

import platform
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import graslab
from graslab import digests
from graslab.compute import answering, capacity
from graslab.compute.answering import Answer, Entry
from graslab.compute.engine import Engine
from graslab.compute.study import Study, prepare
from graslab.compute.workers import Task
from graslab.config import loading, shipped
from graslab.config.loading import Config
from graslab.errors import UserError, notice
from graslab.evaluation.dependence import shared_attributes
from graslab.evaluation.predictions import PredictionFile
from graslab.evaluation.trials import shares_people
from graslab.inputs.groups import TAKE
from graslab.methods.outside import Predictions
from graslab.networks import network_families
from graslab.networks.network import Pretrained
from graslab.results import writing
from graslab.results.folders import Result
from graslab.results.outcomes import Outcome, outcomes
from graslab.results.record import FORMAT, GIVEN_SPLIT, Data, Record, Settings, changes_among
from graslab.results.staging import check_writable, staging
from graslab.workflows import auditing, drawing, showing
from graslab.workflows.diagnosing import Diagnosis


def run_all(
    configs: Sequence[Config], data: Path, out: Path, synthetic: bool, engine: Engine
) -> Iterator[Result]:
    """Check every config and its data, and only then run them in turn."""
    if len({config.name for config in configs}) < len(configs):
        raise UserError("Two of these configs share a name, and so a result folder. Rename one.")
    if synthetic:
        out = out / "synthetic"
        check_writable(out / configs[0].name)
    with data_root(configs, data, synthetic, out) as root:
        for study in [prepare(config, root) for config in configs]:
            yield run(study, out, engine, synthetic)


@contextmanager
def data_root(
    configs: Sequence[Config], data: Path, synthetic: bool, within: Path | None = None
) -> Iterator[Path]:
    """Yield the folder of the data sets: `data`, or a temporary folder of synthetic data.

    The temporary folder is made inside `within`, which the workers must be able to see.
    """
    if not synthetic:
        yield data
        return
    from graslab.datasets.catalogue import generate

    with TemporaryDirectory(prefix=".data-", dir=within) as folder:
        names: list[str] = []
        for config in configs:
            names += config.datasets()
        for name in dict.fromkeys(names):
            generate(name, Path(folder))
        yield Path(folder)


def run(study: Study, out: Path, engine: Engine, synthetic: bool = False) -> Result:
    """Run every method of a study on its trials, and write and return the result.

    A stored result that is up to date is returned without running anything.
    """
    # Prepare: stop if the result is there already, or if a new one could not be stored.
    start = time.perf_counter()
    target = out / study.config.name
    record = _record(study, synthetic)
    if Result(target).is_whole(record.digest):
        notice(f"{record.name}: the stored result is up to date.")
        return Result(target)
    check_writable(target)
    capacity.check_results([v.recipe for v in study.config.variants], study.trials, out)
    computed = [v for v in study.config.variants if not isinstance(v.recipe.classify, Predictions)]

    # Compute: read every file, fix the groups, select each gallery's hyperparameters, and score.
    engine.timings.clear()
    jobs = answering.reading_jobs(product(computed, study.trials), engine.cache)
    fingerprints = engine.read(jobs, auditing.samples_to_audit(study))
    if fingerprints:
        study = auditing.audited(study, fingerprints)
        record = _record(study, synthetic).model_copy(update={"digest": record.digest})
    files = {}
    for variant in study.config.variants:
        classifier = variant.recipe.classify
        if isinstance(classifier, Predictions):
            files[variant] = PredictionFile.read(classifier.file, study.trials)
    answers = answering.answer(list(product(computed, study.trials)), engine)

    # Write: matrices, tables and figures go into a new folder, which then replaces the old one.
    try:
        with staging(target) as folder:
            rows = outcomes(study)
            for outcome in rows:
                if file := files.get(outcome.variant):
                    _add_predictions(outcome, file)
                else:
                    _add_scores(outcome, answers, folder)
            writing.write_tables(folder, rows, record)
            if study.config.is_own and rows[0].variant not in files:
                _diagnose(rows[0], answers, folder, engine)
            sheets = showing.contact_sheets(study, rows, engine.cache)
            sheets |= showing.mistakes_sheet(study, rows[0])
            _draw(folder, sheets | _confusion_drawings(rows, record), engine)
            writing.write_record(folder, record)  # the last figures are drawn from the record
            for name, png in drawing.result_pngs(Result(folder)).items():
                (folder / name).write_bytes(png)
            record.versions = record.versions | _network_versions(study.config)
            record.timings = engine.timings | {"total": round(time.perf_counter() - start, 2)}
            writing.write_record(folder, record)
    except OSError as error:
        raise UserError(
            f"Cannot write {target} ({error.strerror or error}). Earlier results are unharmed. "
            "Free some disk space, and run the same command to resume."
        ) from None
    engine.cache.prune()
    return Result(target)


def _add_scores(outcome: Outcome, answers: Mapping[Entry, Answer], folder: Path) -> None:
    """Add the scores of each trial of a split to its outcome, and write their distance matrices."""
    draws = [trial for trial in outcome.study.trials if trial.split == outcome.split]
    for trial in draws:
        answer = answers[outcome.variant, trial]
        scores = answer.scores()
        repeat = f"_repeat{draws.index(trial)}" if len(draws) > 1 else ""
        writing.write_matrix(folder / "distances" / f"{outcome.file}{repeat}.npz", trial, scores)
        outcome.add(trial, scores, answer.thresholds, answer.descriptions)
        outcome.representations |= answer.representations
    del scores  # free them first, as `close` needs as much memory again
    outcome.close()


def _diagnose(
    outcome: Outcome, answers: Mapping[Entry, Answer], folder: Path, engine: Engine
) -> None:
    """Write the suspect labels and the learning curve of one method, on its first trial."""
    trial = outcome.study.trials[0]
    diagnosis = Diagnosis(trial, answers[outcome.variant, trial])
    accuracy = 100 * outcome.correct.mean()
    work: list[Task] = [diagnosis.suspects, partial(diagnosis.learning_curve, accuracy)]
    tables = engine.finish("Diagnosing", work, here=True)
    for name, table in zip(("suspects", "learning"), tables, strict=True):
        writing.write_table(folder, name, table)


def _add_predictions(outcome: Outcome, file: PredictionFile) -> None:
    for trial in outcome.study.trials:
        if trial.split == outcome.split:
            outcome.add(trial, file.scores(trial))
    outcome.close()


def _record(study: Study, synthetic: bool) -> Record:
    """Build a study's record, with a digest of its settings, data and code but no files yet."""
    config, design = study.config, study.design
    settings = Settings.of(config)
    edited = False
    if config.name in shipped.names("configs") and not changes_among(config.overrides):
        original = loading.load(shipped.folder("configs") / f"{config.name}.yaml")
        edited = settings.departs_from(Settings.of(original))
    notes = {variant.name: variant.recipe.notes(design.kind) for variant in config.variants}
    across_people = [
        t for t in study.trials if config.protocol.split(t.protocol_split).within != "person"
    ]
    record = Record(
        format=FORMAT,
        name=config.name,
        title=config.title,
        digest="",
        seed=config.seed,
        overrides=config.overrides,
        edited=edited,
        synthetic=synthetic,
        partial={} if synthetic else design.shortfalls,
        substitute={} if synthetic else design.substitutes,
        clusters=shared_attributes(config.protocol, design),
        shared_people=list(dict.fromkeys(t.split for t in across_people if shares_people(t))),
        remarks=study.remarks,
        cautions=study.cautions,
        independent=_independent_unit(study) if config.is_own else "",
        positive=study.positive,
        notes={name: note for name, note in notes.items() if note},
        kind=design.kind,
        classes=study.classes,
        data=Data(digest=study.data_digest, counts=design.counts),
        config=settings,
        versions={"graslab": graslab.__version__, "python": platform.python_version()}
        | digests.versions(),
        timings={},
        files={},
    )
    recipes = []
    for variant in config.variants:
        recipes += [recipe.key for recipe in variant.candidates.values()]
    record.digest = digests.digest(record.text(), recipes, digests.of_code("**/*.py"))[:12]
    return record


def _independent_unit(study: Study) -> str:
    """Name the unit, such as a person, that the first split keeps whole and deems independent.

    It is `GIVEN_SPLIT` if the split neither leaves out nor draws anything.
    """
    split = study.config.protocol.split(next(iter(study.config.protocol.splits), ""))
    unit = split.leave_out or (split.draw and (split.draw.unit or "sample"))
    has_takes = any(sample.origins_of(TAKE) for sample in study.trials[0].gallery)
    if unit == "sample" and has_takes:
        return "recording"
    return unit or GIVEN_SPLIT


def _network_versions(config: Config) -> dict[str, str]:
    """Name the libraries and the device that ran a network, if any method has one."""
    for variant in config.variants:
        if any(isinstance(step, Pretrained) for step in variant.recipe.steps):
            return network_families.environment()
    return {}


def _confusion_drawings(rows: Sequence[Outcome], record: Record) -> dict[str, Task]:
    """Make a task that draws each outcome's confusion matrix, keyed by the file to write."""
    work: dict[str, Task] = {}
    for outcome in rows:
        swept = [f"{key} {value}" for key, value in outcome.variant.swept.items()]
        lines = [", ".join([outcome.variant.name, outcome.split, *swept])]
        lines += filter(None, [record.marks(outcome.split), record.notes.get(outcome.variant.name)])
        work[f"confusion/{outcome.file}.png"] = partial(
            drawing.confusion_png, outcome.confusion(), record.classes, "\n".join(lines)
        )
    return work


def _draw(folder: Path, work: dict[str, Task], engine: Engine) -> None:
    """Run drawing tasks on the engine, and write each PNG under its name in the folder."""
    paths = [folder / name for name in work]
    for position, png in engine.run("Drawing", list(work.values())):
        paths[position].parent.mkdir(exist_ok=True)
        paths[position].write_bytes(png)
