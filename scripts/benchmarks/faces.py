"""Faces on the path that a new user takes, with no option: times in CPU seconds, and sizes."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import graslab
from graslab.datasets import catalogue
from graslab.datasets.synthetic.files import save
from graslab.datasets.synthetic.heads import Head
from graslab.inputs.queries import queries
from scripts.benchmarks.floors import cpu_seconds
from scripts.benchmarks.process import Usage, command

REGIONS, ENTRIES = 110, 50 * 51 // 2  # of a face's projectors, and each one's triangle
REGIONS_AT_ONCE, BATCH = 10, 200
YALE_FACES = 2414


def plain_products_and_inverse(faces: int) -> float:
    """Of the exact projection kernel."""
    features = np.random.default_rng(0).random((faces, REGIONS_AT_ONCE * ENTRIES), np.float32)
    products = cpu_seconds(lambda: features @ features.T) * REGIONS / REGIONS_AT_ONCE
    kernel = features[:, :faces] + faces * np.eye(faces)
    return products + cpu_seconds(lambda: np.linalg.inv(kernel))


def generated(folder: Path, people: int, each: int) -> Path:
    random = np.random.default_rng(0)
    for person in range(people):
        head = Head(random)
        for k, light in enumerate(random.uniform(-50, 50, each)):
            save(folder / f"faces/{person}/{k}.png", head.crop(random, (64, 72), light, 0))
    return folder


def init_and_run(folder: Path) -> tuple[float, Usage]:
    first, usage = command(folder, "init", "faces"), command(folder, "run", "faces.yaml")
    return first.cpu + usage.cpu, usage


def fitted(folder: Path, faces: int) -> tuple[Usage, str]:
    shutil.rmtree(folder / "cache", ignore_errors=True)
    usage = command(folder, "fit", "faces", "--out", "model")
    size = (folder / "model").stat().st_size / faces / 1e3
    return (
        usage,
        f"fit on {faces:,}: {usage}; {size:.1f} KB and {1e3 * usage.cpu / faces:.1f} ms a face",
    )


def faces(data: Path, scratch: Path) -> Iterator[str]:
    yale, few, files = scratch / "yale", scratch / "few", []
    for face in catalogue.load("yaleb", data).table.itertuples():
        (yale / "faces" / face.label).mkdir(parents=True, exist_ok=True)
        files.append(shutil.copyfile(face.path, yale / "faces" / face.label / face.path.name))
    seconds, usage = init_and_run(yale)
    plain = plain_products_and_inverse(len(files))
    yield f"init and run on Yale B's {len(files)}: {seconds:.1f} CPU s; {usage}; {usage.timings}"
    yield f"  {seconds / plain:.1f} times the plain products and inverse, {plain:.1f} s"
    yield fitted(yale, len(files))[1]

    for file in files[:: len(files) // 20][:20]:
        (few / "faces" / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, few / "faces" / file.parent.name)
    fitted(few, 20)
    many_s, few_s = (
        min(command(folder, "identify", "model", str(files[1])).cpu for _ in range(3))
        for folder in (yale, few)
    )
    yield f"one query: {many_s:.2f} s, {many_s / few_s:.2f} times that against 20 faces"
    model = graslab.load(yale / "model")
    batch = queries(files[:BATCH], model.schema)
    embedding = cpu_seconds(lambda: list(model.fitted.query_encoder.embed(batch)))
    answering = cpu_seconds(lambda: model.predict(files[:BATCH]))
    yield f"a batch: {1e3 * answering / BATCH:.1f} ms, {answering / embedding:.2f} times embedding"

    longer, usage = init_and_run(generated(scratch / "many", 5000, 2))
    yield f"init and run on 10,000 generated faces in 5,000 classes: {usage}; {usage.timings}"
    yield f"  {longer / seconds:.1f} times as long as on Yale B"


def crowd(data: Path, scratch: Path) -> Iterator[str]:
    """Generated faces, ten a person."""
    for people in (YALE_FACES // 10, 5000):
        yield fitted(generated(scratch / str(people), people, 10), 10 * people)[1]
