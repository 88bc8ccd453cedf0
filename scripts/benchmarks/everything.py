"""Every command and estimator, on each kind of sample, beside a floor from the same run."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import graslab
from graslab.arrays import Array
from graslab.config import loading
from graslab.estimators import Embedder, GrassmannKernel
from graslab.methods import Model, Recipe
from graslab.methods.timelines import STEPS_A_WINDOW
from graslab.steps import Point, Points, Ridge
from scripts.benchmarks import floors
from scripts.benchmarks.inputs import CLASSES, KINDS, Kind
from scripts.benchmarks.process import command

SMALL_CLASSES = 3
TIMED_SAMPLES = 21  # from which the arithmetic for one sample is scaled
QUERY_SHARE = 10  # a batch of queries, and a timeline, hold a tenth as many samples as the gallery
ROUNDS, BRIEF = 3, 4  # the median of so many rounds is taken, of work under so many seconds
HEADER = f"{'':44}{'CPU s':>8}{'floor':>8}{'ratio':>7}{'GB':>6}  what the floor is"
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

    def floor_of_fitting(self, method: Recipe | None = None) -> Floor:
        """Scaled from a few samples. A symmetric kernel needs only half of its pairs."""
        some, labels = self.gallery[:TIMED_SAMPLES], self.labels[:TIMED_SAMPLES]
        classifier, count = self.kind.estimator(method), len(self.gallery)
        model = classifier.fit(some, labels).model_
        a_sample = floors.within_libraries(lambda: classifier.fit(some, labels)) / len(some)
        products = floors.products(first_point(model.fitted.classifier.support), count**2 / 2)
        inverse = floors.inverse(count) if isinstance(model.recipe.classify, Ridge) else 0
        return Floor(samples=count * a_sample, pairs=products + inverse)

    def floor_of_answering(self, model: Model) -> Floor:
        """In the representations that this model of the gallery chose."""
        support = model.fitted.classifier.support
        point, used = first_point(support), support.representations
        chosen = {factor: array for factor, array in point.items() if used.includes(factor)}
        return Floor(
            samples=floors.within_libraries(lambda: model.predict(self.queries)),
            pairs=floors.products(chosen, len(self.queries) * len(self.gallery)),
        )

    def floor_of_decoding(self, folder: str) -> Floor:
        return Floor(decoding=floors.decoding(self.folder / folder, self.kind.decode))


def first_point(points: Points) -> Point:
    return next(points.store.expanded([0]))


def measure(data: Path, scratch: Path) -> Iterator[str]:
    yield HEADER
    listing = partial(timed_command, folder=scratch, floor=Floor())
    yield listing("list, without data", ["list", "--data", "nowhere"])
    yield listing("list, the first time", ["list", "--data", str(data)])
    yield listing("list, again", ["list", "--data", str(data)], is_cached=True)
    for kind in KINDS:
        for count in kind.sizes:
            case = Case.of(kind, count, scratch / f"{kind.name}{count}")
            fitting = case.floor_of_fitting()
            yield from commands(case, fitting)
            yield from estimators(case, fitting)
            shutil.rmtree(case.folder)


def commands(case: Case, fitting: Floor) -> Iterator[str]:
    def line(title: str, command_line: str, floor: Floor, is_cached: bool = False) -> str:
        return timed_command(
            f"{case}: {title}", command_line.split(), case.folder, floor, is_cached
        )

    decoding, gallery = case.floor_of_decoding("gallery"), f"gallery --kind {case.kind.name}"
    yield line("init", f"init {gallery}", decoding)
    _, *controls = loading.load(case.folder / "gallery.yaml").variants
    every_method = sum((case.floor_of_fitting(control.recipe) for control in controls), fitting)
    yield line("run", "run gallery.yaml", decoding + every_method)
    yield line("table", "table gallery", Floor(), is_cached=True)
    yield line("report", "report gallery", Floor(), is_cached=True)
    yield clustering(case, decoding + fitting)
    yield line("fit", f"fit {gallery} --out model", decoding + fitting)

    answering = case.floor_of_answering(graslab.load(case.folder / "model"))
    first_query = min((case.folder / "queries").iterdir()).name
    yield line("identify one", f"identify model queries/{first_query}", Floor())
    batch = case.floor_of_decoding("queries") + answering
    yield line(f"identify {len(case.queries)}", "identify model queries", batch)
    if (case.folder / "long").exists():
        windows = sum([answering] * STEPS_A_WINDOW, case.floor_of_decoding("long"))
        frames = sum(map(len, case.queries))
        yield line(f"timeline of {frames:,}", "identify model long --timeline", windows)


def clustering(case: Case, floor: Floor) -> str:
    """Its floor has the time that scikit-learn takes to map the distances which it found."""
    arguments = ["cluster", "gallery", "--kind", case.kind.name]
    seconds, imports, memory = timed(arguments, case.folder)
    with np.load(case.folder / "results/clusters/gallery/distances.npz") as found:
        floor = imports + floor + Floor(map=floors.plane_map(found["distances"]))
    return row(f"{case}: cluster", seconds, floor, memory)


def estimators(case: Case, fitting: Floor) -> Iterator[str]:
    def line(title: str, floor: Floor, method: Callable, *arguments: object) -> str:
        return timed_call(f"{case}: {title}", partial(method, *arguments), floor)

    classifier = case.kind.estimator()
    yield line("estimator's fit", fitting, classifier.fit, case.gallery, case.labels)
    answering = case.floor_of_answering(classifier.model_)
    yield line("estimator's predict", answering, classifier.predict, case.queries)
    embedder = Embedder(classifier.model_.method, case.kind.name, "kernel")
    yield line("Embedder", fitting, embedder.fit_transform, case.gallery)
    if case.kind.name == "set":
        kernel = GrassmannKernel()
        spans = floors.within_libraries(partial(kernel.fit, case.gallery))
        products = floors.products(
            first_point(kernel.embedder_.points_), len(case.gallery) ** 2 / 2
        )
        floor = Floor(samples=spans, pairs=products)
        yield line("GrassmannKernel", floor, kernel.fit_transform, case.gallery)


def timed_command(
    title: str, arguments: list[str], folder: Path, floor: Floor, is_cached: bool = False
) -> str:
    seconds, imports, memory = timed(arguments, folder, is_cached)
    return row(title, seconds, imports + floor, memory)


def timed(arguments: list[str], folder: Path, is_cached: bool = False) -> tuple[float, Floor, str]:
    """A command's CPU seconds, those of the imports in turn with it, and its memory.

    It starts from an empty cache and with no results, unless `is_cached`.
    """
    imports, usages = [], []
    while len(usages) < ROUNDS and all(usage.cpu < BRIEF for usage in usages):
        for name in () if is_cached else ("cache", "results"):
            shutil.rmtree(folder / name, ignore_errors=True)
        imports.append(floors.imports(folder))
        usages.append(command(folder, *arguments))
    seconds = median(usage.cpu for usage in usages)
    return seconds, Floor(imports=median(imports)), f"{usages[0].memory:.2f}"


def timed_call(title: str, call: partial, floor: Floor) -> str:
    seconds = [floors.cpu_seconds(call)]
    while len(seconds) < ROUNDS and seconds[0] < BRIEF:
        seconds.append(floors.cpu_seconds(call))
    return row(title, median(seconds), floor)


def row(title: str, seconds: float, floor: Floor, memory: str = "") -> str:
    total = sum(floor.values())
    parts = ", ".join(f"{name} {part:.3f}" for name, part in floor.items())
    return f"{title:44}{seconds:8.3f}{total:8.3f}{seconds / total:7.1f}{memory:>6}  {parts}"
