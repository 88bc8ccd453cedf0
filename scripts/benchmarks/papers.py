"""The dissertation's claims of speed, the rival set classifiers, the report, and `reproduce`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from graslab.config import loading
from graslab.datasets.known import cambridge, feret, kth
from graslab.formats.files import find
from graslab.report.speed import Timings
from graslab.results.shelf import Shelf
from graslab.workflows import timing
from scripts.benchmarks.process import command, run
from scripts.benchmarks.runs import only


def claims(data: Path, scratch: Path) -> Iterator[str]:
    """On generated samples of the paper's sizes, as `reproduce --all` times them."""
    timing.measure_once(scratch)
    yield str(Timings.read(scratch))


def report(data: Path, scratch: Path) -> Iterator[str]:
    """Of all the stored results, against a report that draws every figure of each."""
    names = list(Shelf.open(scratch).shipped)
    usual, whole = command(scratch / "usual", "report"), command(scratch / "all", "report", *names)
    seconds, every_figure = usual.cpu, whole.cpu
    size = (scratch / "usual/results/report/index.html").stat().st_size / 1e6
    yield f"{len(names)} results: {seconds:.1f} CPU seconds, and a first page of {size:.2f} MB"
    yield f"  {seconds / every_figure:.2f} of the time with every figure (at most 0.33; 3 MB)"


def baselines(data: Path, scratch: Path) -> Iterator[str]:
    """ETH-80's 20 draws, each method from an empty cache."""
    names = [v.name for v in loading.load("eth80").variants if v.name != "gda-binet-cauchy"]
    times = {name: run(scratch / name, data, "eth80", *only(name)).seconds for name in names}
    yield f"dcc: {times['dcc']:.1f} s"
    yield ", ".join(f"{name} {seconds / times['dcc']:.2f}" for name, seconds in times.items())


def reproduce(data: Path, scratch: Path) -> Iterator[str]:
    """On generated copies at the real sizes. FERET's ends with a day of brute force."""
    random = np.random.default_rng(0)
    lists = feret.read_lists(find(data / "feret"), feret.GREY_STEM, feret.GREY_LISTS)
    makers = {
        "kth": lambda root: kth.stand_in(root, random, range(1, 26), (160, 120), 480),
        "cambridge": lambda root: cambridge.stand_in(root, random, 20, (320, 240), 71),
        "feret": lambda root: feret.grey_stand_in(root, random, lists, (256, 384)),
    }
    for name, make in makers.items():
        make(scratch / name / "data" / name)
        usage = command(scratch / name, "reproduce", "--all", "--data", "data")
        yield f"{name}, generated: {usage}; {usage.timings}"
