"""Every command and estimator, on each kind of sample, beside a floor from the same run."""

import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from graslab.arrays import Array
from graslab.config import loading
from graslab.estimators import Embedder, GrassmannKernel
from graslab.methods import Recipe
from graslab.steps import Ridge
from scripts.benchmarks import floors
from scripts.benchmarks.inputs import CLASSES, KINDS, Kind
from scripts.benchmarks.process import command

SMALL_CLASSES = 3
TIMED_SAMPLES = 21  # from which the arithmetic for one sample is scaled
QUERY_SHARE = 10  # a batch of queries, and a timeline, hold a tenth as many samples as the gallery
ROUNDS, BRIEF = 3, 4  # the median of so many rounds is taken, of work under so many seconds
HEADER = f"{'':44}{'CPU s':>7}{'floor':>7}{'ratio':>7}{'GB':>6}  what the floor is"
Floor = Counter  # seconds, by what they are spent on


@dataclass(frozen=True)
class Case:
    """A gallery and some queries: as arrays, and as files in a folder."""

    kind: Kind
    folder: Path
    gallery: list[Array]
    labels: Array
    queries: list[Array]

    @classmethod
    def of(cls, kind: Kind, count: int, folder: Path) -> "Case":
        random = np.random.default_rng(count)
        classes = SMALL_CLASSES if count == min(kind.sizes) else CLASSES
        labels = np.arange(count) % classes
        gallery = [kind.draw(random, label) for label in labels]
        queries = [kind.draw(random, label) for label in labels[: max(3, count // QUERY_SHARE)]]
        for number, (label, sample) in enumerate(zip(labels, gallery, strict=True)):
            kind.write(folder / f"gallery/class{label}/sample{number}", sample)
        for number, sample in enumerate(queries):
            kind.write(folder / f"queries/query{number}", sample)
        if kind.name in ("clip", "series"):
            kind.write(folder / "long/recording", np.concatenate(queries))
        return cls(kind, folder, gallery, labels, queries)

    def __str__(self) -> str:
        return f"{self.kind.name} x {len(self.gallery):,}"

    def arithmetic(self, method: Recipe | None = None) -> tuple[Floor, Floor]:
        """The floors of fitting the gallery, and of answering the queries with what it chose."""
        some, labels = self.gallery[:TIMED_SAMPLES], self.labels[:TIMED_SAMPLES]
        classifier, count, asked = self.kind.estimator(method), len(self.gallery), len(self.queries)
        model = classifier.fit(some, labels).model_
        a_sample = floors.within_libraries(lambda: classifier.fit(some, labels)) / len(some)
        a_query = floors.within_libraries(lambda: classifier.predict(some)) / len(some)
        point = model.gallery.pool.expanded(0)
        chosen = {f: array for f, array in point.items() if model.matcher.choice.includes(f)}
        inverse = floors.inverse(count) if isinstance(model.recipe.classify, Ridge) else 0
        fitting = Floor(
            samples=count * a_sample, pairs=floors.products(point, count**2 / 2) + inverse
        )
        answering = Floor(samples=asked * a_query, pairs=floors.products(chosen, asked * count))
        return fitting, answering


def measure(data: Path, scratch: Path) -> Iterator[str]:
    yield HEADER
    yield timed_command("list, without data", scratch, Floor(), "list", "--data", "nowhere")
    yield timed_command("list, the first time", scratch, Floor(), "list", "--data", str(data))
    yield timed_command(
        "list, again", scratch, Floor(), "list", "--data", str(data), is_cached=True
    )
    for kind in KINDS:
        for count in kind.sizes:
            case = Case.of(kind, count, scratch / f"{kind.name}{count}")
            fitting, answering = case.arithmetic()
            yield from commands(case, fitting, answering)
            yield from estimators(case, fitting, answering)
            shutil.rmtree(case.folder)


def commands(case: Case, fitting: Floor, answering: Floor) -> Iterator[str]:
    def line(title: str, floor: Floor, *arguments: str, is_cached: bool = False) -> str:
        return timed_command(
            f"{case}: {title}", case.folder, floor, *arguments, is_cached=is_cached
        )

    def decoding(folder: str) -> Floor:
        return Floor(decoding=floors.decoding(case.folder / folder, case.kind.decode))

    whole, kind = decoding("gallery") + fitting, ["--kind", case.kind.name]
    yield line(
        "init",
        decoding("gallery") if case.kind.name == "series" else Floor(),
        "init",
        "gallery",
        *kind,
    )
    _, *controls = loading.load(case.folder / "gallery.yaml").variants
    with_controls = sum((case.arithmetic(control.recipe)[0] for control in controls), whole)
    yield line("run", with_controls, "run", "gallery.yaml")
    yield line("table", Floor(), "table", "gallery", is_cached=True)
    yield line("report", Floor(), "report", "gallery", is_cached=True)
    yield line("fit", whole, "fit", "gallery", "--out", "model", *kind)
    first_query = str(min((case.folder / "queries").iterdir()))
    yield line("identify one", Floor(), "identify", "model", first_query)
    batch = f"identify {len(case.queries)}"
    yield line(batch, decoding("queries") + answering, "identify", "model", "queries")
    if (case.folder / "long").exists():
        title = f"timeline of {sum(map(len, case.queries)):,}"
        yield line(title, decoding("long") + answering, "identify", "model", "long", "--timeline")
    yield line("cluster", whole, "cluster", "gallery", *kind)


def estimators(case: Case, fitting: Floor, answering: Floor) -> Iterator[str]:
    classifier = case.kind.estimator()
    fit = partial(classifier.fit, case.gallery, case.labels)
    yield timed_call(f"{case}: estimator's fit", fit, fitting)
    yield timed_call(
        f"{case}: estimator's predict", partial(classifier.predict, case.queries), answering
    )
    embedder = Embedder(classifier.model_.method, case.kind.name, "kernel")
    yield timed_call(f"{case}: Embedder", partial(embedder.fit_transform, case.gallery), fitting)
    if case.kind.name == "set":
        kernel = GrassmannKernel()
        spans = floors.within_libraries(partial(kernel.fit, case.gallery))
        point = kernel.embedder_.points_.pool.expanded(0)
        floor = Floor(samples=spans, pairs=floors.products(point, len(case.gallery) ** 2 / 2))
        yield timed_call(
            f"{case}: GrassmannKernel", partial(kernel.fit_transform, case.gallery), floor
        )


def timed_command(
    title: str, folder: Path, floor: Floor, *arguments: str, is_cached: bool = False
) -> str:
    """From an empty cache and with no results, unless `is_cached`. Imports are timed in turn."""
    imports, usages = [], []
    while len(usages) < ROUNDS and all(usage.cpu < BRIEF for usage in usages):
        for name in () if is_cached else ("cache", "results"):
            shutil.rmtree(folder / name, ignore_errors=True)
        imports.append(floors.imports(folder))
        usages.append(command(folder, *arguments))
    seconds, memory = median(usage.cpu for usage in usages), usages[0].memory
    return row(title, seconds, Floor(imports=median(imports)) + floor, f"{memory:.2f}")


def timed_call(title: str, call: partial, floor: Floor) -> str:
    seconds = [floors.cpu_seconds(call)]
    while len(seconds) < ROUNDS and seconds[0] < BRIEF:
        seconds.append(floors.cpu_seconds(call))
    return row(title, median(seconds), floor)


def row(title: str, seconds: float, floor: Floor, memory: str = "") -> str:
    total = sum(floor.values())
    parts = ", ".join(f"{name} {part:.3g}" for name, part in floor.items())
    return f"{title:44}{seconds:7.2f}{total:7.2f}{seconds / total:7.1f}{memory:>6}  {parts}"
