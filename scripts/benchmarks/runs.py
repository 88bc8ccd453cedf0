"""Whole runs, from files to result folders."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from graslab.datasets import catalogue
from graslab.datasets.known import cambridge, kth
from graslab.datasets.known.feret import GREY_LISTS, GREY_STEM, grey_stand_in, read_lists
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.files import film, write
from graslab.formats.files import find
from graslab.inputs.sources import Source
from graslab.methods import lookup
from scripts.benchmarks.process import run
from tests import literal

GRMS = ["grm-holistic", "grm-local", "grm-combined"]


def only(*methods: str) -> list[str]:
    return ["--set", f"methods=[{', '.join(methods)}]"]


def grm(data: Path, scratch: Path) -> Iterator[str]:
    rounds = [
        [run(scratch / f"{k}-{n}", data, "muct", *only(*GRMS), "--jobs", n) for n in "12"]
        for k in range(3)
    ]
    one, two = (min(usages, key=lambda u: u.seconds) for usages in zip(*rounds, strict=True))
    yield f"seconds by round: {[[round(usage.seconds, 1) for usage in pair] for pair in rounds]}"
    yield f"one worker: {one}"
    yield f"two workers: {two}; {one.seconds / two.seconds:.2f} times as fast"
    start, method, samples = (
        time.perf_counter(),
        lookup("grm-holistic"),
        catalogue.load("muct", data).table,
    )

    def faces(table: pd.DataFrame) -> Iterator[object]:
        for record in table.to_dict("records"):
            yield literal.grm_face(
                method.read.read(Source.of(record).decode()), method.embed, method.classify
            )

    known, probes = (samples[(samples["split"] == "gallery") == side] for side in (True, False))
    gallery = list(faces(known))
    first = [
        [o[0] for o in literal.grm_match(face, gallery, method.classify)] for face in faces(probes)
    ]
    plain = time.perf_counter() - start
    yield f"the plain version: {plain:.0f} s, {plain / two.seconds:.1f} times two workers' time"
    ours = pd.read_csv(scratch / "0-2/results/muct/predictions.csv", index_col=["method", "probe"])
    matches = np.array([ours.loc[name].loc[probes["sample"], "match"] for name in GRMS]).T
    agree = matches == known["sample"].to_numpy()[np.array(first)]
    yield f"its first match is ours in {agree.sum()} of {agree.size} cases"


def resume(data: Path, scratch: Path) -> Iterator[str]:
    whole = run(scratch / "whole", data, "muct")
    run(scratch / "killed", data, "muct", kill_after=0.6 * whole.seconds)
    resumed, again = run(scratch / "killed", data, "muct"), run(scratch / "whole", data, "muct")
    a, b = (scratch / name / "results/muct/summary.csv" for name in ("whole", "killed"))
    yield f"uninterrupted: {whole}"
    yield f"resumed after SIGKILL at 60%: {resumed.seconds / whole.seconds:.0%} of that time"
    yield f"the same summary.csv: {a.read_bytes() == b.read_bytes()}"
    yield f"repeated: {again.seconds / whole.seconds:.1%} of that time"


def plus(data: Path, scratch: Path) -> Iterator[str]:
    for config, *methods in [
        ("muct_plus", "grm-plus", "grm-combined"),
        ("yaleb_single_gallery", "grm-plus", "grm-combined"),
        ("weizmann_plus", "gpm-plus", "gpm"),
    ]:
        new, old = (run(scratch / config / m, data, config, *only(m)).seconds for m in methods)
        yield f"{config}: {methods[0]} {new:.1f} s, {new / old:.2f} of {methods[1]}'s {old:.1f} s"


def feret(data: Path, scratch: Path) -> Iterator[str]:
    lists = read_lists(find(data / "feret"), GREY_STEM, GREY_LISTS)
    grey_stand_in(scratch / "data/feret", np.random.default_rng(0), lists, (256, 384))
    configs = [f"feret_{split}" for split in ("fb", "fc", "dup1", "dup2")]
    yield f"generated faces under the real lists, {[len(stems) for stems in lists.values()]}"
    yield str(run(scratch, scratch / "data", *configs, *only(*GRMS)))


def video(data: Path, scratch: Path) -> Iterator[str]:
    random = np.random.default_rng(0)
    cambridge.stand_in(scratch / "data/cambridge", random, 20, (320, 240), 71)
    kth.stand_in(scratch / "data/kth", random, range(1, 26), (160, 120), 480)
    for config in ("cambridge", "kth_loo"):
        usage = run(scratch / config, scratch / "data", config, *only("gpm", "gm"))
        share = usage.timings["matching"] / usage.seconds
        yield f"{config}, generated: {usage}; matching is {share:.1%} of it; {usage.timings}"
    new = run(scratch / "plus", scratch / "data", "kth_loo_plus", *only("gpm-plus"))
    yield f"kth_loo_plus, generated: gpm-plus takes {new.seconds / usage.seconds:.2f} times as long"


def scale(data: Path, scratch: Path) -> Iterator[str]:
    """A fixed number of probes, so that samples and pairs both grow with the gallery."""
    random = np.random.default_rng(0)
    for count in (1200, 12_000):
        stems = {"gallery": "fa010_930831", "fb": "fb010_930831"}
        lists = {s: [f"{p:05d}{code}" for p in range(count)] for s, code in stems.items()}
        lists["fb"] = lists["fb"][:128]
        folder = scratch / f"faces{count}"
        grey_stand_in(folder / "data/feret", random, lists)
        usage = run(folder, folder / "data", "feret_fb", *only(*GRMS))
        yield f"{count} generated gallery faces, 128 probes: {usage}; {usage.timings}"
    for count in (900, 9000):
        folder = scratch / f"clips{count}"
        for k in range(count):
            frames = motions.hand(random, k % 9, k % 5 + 1, (64, 48), 32)
            film(folder / f"clips/{k % 9}/{k}.avi", frames, (64, 48))
        config = "protocol: {dataset: folder, path: clips, leave_out: sample}\nmethods: [gpm]\n"
        write(folder / "clips.yaml", config)
        usage = run(folder, folder, str(folder / "clips.yaml"))
        yield f"{count} generated clips, all against all: {usage}; {usage.timings}"
