"""The dissertation's claims of speed, the rival set classifiers, the report, and `reproduce`."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from graslab.config import loading
from graslab.datasets.known import cambridge, feret, kth
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.files import film
from graslab.formats.files import find
from graslab.report.speed import Timings
from graslab.results.store import ResultsStore
from graslab.workflows import timing
from scripts.benchmarks.process import command, run
from scripts.benchmarks.runs import only


def claims(data: Path, scratch: Path) -> Iterator[str]:
    """On generated samples of the paper's sizes, as `reproduce` times it."""
    timing.measure_once(scratch)
    yield str(Timings.read(scratch))


def report(data: Path, scratch: Path) -> Iterator[str]:
    """Of all the stored results, against a report that draws every figure of each."""
    names = list(ResultsStore.open(scratch).shipped)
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


def kth_of_real_lengths(real: Path, root: Path, random: np.random.Generator) -> None:
    """Generated videos that end where KTH's list ends them, with Lui's own windows."""
    size, sequences = (160, 120), (real / "00sequences.txt").read_text()
    for found in re.finditer(rf"{kth.NAME}\s+frames.*-(\d+)", sequences):
        video = int(found[1]), found[2], int(found[3])
        frames = 305 if video == kth.KTH_ENDS_EARLY else int(found[4])
        clip = motions.actor(random, found[2], size, frames, zoom=found[3] == "2")
        film(root / f"{found[0].split()[0]}_uncomp.avi", clip, size)
    shutil.copytree(real / "lui_annotations", root / "lui_annotations")


def reproduce(data: Path, scratch: Path) -> Iterator[str]:
    """On generated copies at the real sizes. It runs the main tables alone."""
    random = np.random.default_rng(0)
    lists = feret.read_lists(find(data / "feret"), feret.GREY_STEM, feret.GREY_LISTS)
    makers = {
        "kth": lambda root: kth_of_real_lengths(data / "kth", root, random),
        "cambridge": lambda root: cambridge.stand_in(root, random, 20, (320, 240), 71),
        "feret": lambda root: feret.grey_stand_in(root, random, lists, (256, 384)),
    }
    for name, make in makers.items():
        make(scratch / name / "data" / name)
        usage = command(scratch / name, "reproduce", "--data", "data")
        yield f"{name}, generated: {usage}; {usage.timings}"
