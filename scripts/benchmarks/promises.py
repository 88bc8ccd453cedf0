"""Whether models are as sure as they say, on real data. Nothing here is timed."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.metrics import normalized_mutual_info_score

import graslab
from graslab.compute.cache import Cache
from graslab.compute.engine import start
from graslab.core import selection
from graslab.core.open_set import OpenSet
from graslab.core.scoring import Candidate
from graslab.datasets.synthetic.files import save
from graslab.downloads.pretrained import face_detector
from graslab.formats.pictures import read_image
from graslab.imaging.detection import find_face
from graslab.inputs.faces import Faces
from graslab.inputs.gallery import Gallery
from graslab.inputs.input_schema import InputSchema
from graslab.inputs.reader_options import ReaderOptions
from graslab.methods import Model, lookup
from graslab.methods.encoded import points_in_memory
from graslab.methods.fitting import fit
from graslab.steps import Classifier, Points
from graslab.steps.points import EVERY_REPRESENTATION
from graslab.workflows import clustering

DRAWS, BINS = 40, 10
OPEN_SETS = {
    "faces": ("muct_plus", "grm-plus"),
    "clips": ("weizmann", "gpm-plus"),
    "series": ("msr_skeleton", "gpm-plus"),
}
IMPOSTOR_SETS = {
    **dict.fromkeys(["hapt", "msr_skeleton", "ucr_acsf1", "ucr_japanesevowels"], "gpm-plus"),
    **dict.fromkeys(["ucr_osuleaf", "ucr_pickupgesturewiimotez"], "gpm-plus"),
    **dict.fromkeys(["stills_gt", "stills_umist", "stills_virus"], "image-plus"),
}


def model_of(method: str, gallery: list, cache: Cache | None = None) -> Model:
    form = InputSchema.of(gallery, ReaderOptions(), Faces())
    return Model(fit(lookup(method), Gallery(tuple(gallery), form), cache=cache))


def selected_by(
    model: Model, enrolled: np.ndarray, classifier: Classifier
) -> tuple[Candidate, Points]:
    """Select hyperparameters on some classes of a model's gallery, which are returned too."""
    whole = model.fitted.classifier.support.using(EVERY_REPRESENTATION)
    gallery = whole.take(np.isin(whole.labels, enrolled))
    ((_, candidate),) = selection.select(classifier, gallery)
    return candidate, gallery


def sides(config: str, data: Path) -> tuple[list, list]:
    """A gallery and probes of other people, or under other conditions."""
    trial = graslab.trials(config, data)[0]
    if not trial.leaves_out:
        return list(trial.gallery), list(trial.probes)
    people = sorted({person for sample in trial.gallery for person in sample.origins_of("person")})[
        ::2
    ]
    known = [sample for sample in trial.gallery if set(sample.origins_of("person")) <= set(people)]
    return known, [sample for sample in trial.gallery if sample not in known]


def promises(data: Path, scratch: Path) -> Iterator[str]:
    """False accepts over random choices of the enrolled classes; calibration; and enrolment."""
    random = np.random.default_rng(0)
    for kind, (config, method) in OPEN_SETS.items():
        known, asked = sides(config, data)
        model = model_of(method, known)
        probes = points_in_memory(model.fitted.encoder, asked)
        truth = np.searchsorted(model.classes, [sample.label for sample in asked])
        for count in (n for n in (3, 7 if kind == "clips" else 10, 100) if n < len(model.classes)):
            rates = []
            for _ in range(DRAWS if count < 100 else DRAWS // 4):
                enrolled = random.choice(len(model.classes), count, replace=False)
                candidate, gallery = selected_by(model, enrolled, model.recipe.classify)
                open_set = OpenSet.fit(candidate, gallery)
                promise = max(5, open_set.least_rate)
                strangers = probes.take(
                    random.permutation(np.flatnonzero(~np.isin(truth, enrolled)))[:60]
                )
                nearest = candidate.fit(gallery).score(strangers).distances.min(axis=1)
                rates.append(100 * np.mean(nearest < open_set.threshold(promise)))
            error = np.std(rates) / np.sqrt(len(rates))
            passed = f"{np.mean(rates):.1f}% (± {error:.1f})"
            yield f"{kind}, {count} classes: {passed} pass at {promise:g}%"
        distances = model.fitted.classifier.score(probes).distances
        if len(model.classes) < len(known):
            p = model.fitted.calibration.probabilities(distances)
            yield f"{kind}: calibration error {100 * calibration_error(p, truth):.1f} points"
        early = set(model.classes[: len(model.classes) // 2])
        grown = model_of(method, [sample for sample in known if sample.label in early])
        grown.enrol([sample for sample in known if sample.label not in early])
        agrees = grown.fitted.score(asked).distances.argmin(axis=1) == distances.argmin(axis=1)
        yield f"{kind}: grown from half, it agrees on {agrees.sum()} of {len(asked)} probes"
        model.save(file := scratch / f"{kind}.model")
        files = sum(source.origin.stat().st_size for sample in known for source in sample.sources)
        kept, given = np.array([file.stat().st_size, files]) / len(known) / 1e3
        yield f"{kind}: {kept:.0f} KB a sample, whose file has {given:.0f} KB"


def impostors(data: Path, scratch: Path) -> Iterator[str]:
    """The known probes that pass where a fifth of the impostors do, with `wary` and without."""
    random, every = np.random.default_rng(0), []
    for config, method in IMPOSTOR_SETS.items():
        known, asked = sides(config, data)
        model = model_of(method, known)
        probes, classes = points_in_memory(model.fitted.encoder, asked), len(model.classes)
        truth, shares = np.searchsorted(model.classes, [sample.label for sample in asked]), []
        for _ in range(DRAWS // 4):
            enrolled = random.choice(classes, 2 * classes // 3, replace=False)
            for wary in (False, True):
                classifier = model.recipe.classify.with_parameters(wary=wary)
                candidate, gallery = selected_by(model, enrolled, classifier)
                nearest, is_known = (
                    candidate.fit(gallery).score(probes).distances.min(1),
                    np.isin(truth, enrolled),
                )
                shares.append(np.mean(nearest[is_known] < np.percentile(nearest[~is_known], 20)))
        every.append(100 * np.reshape(shares, (-1, 2)).mean(axis=0))
        yield f"{config}: {every[-1][0]:.1f} plain, {every[-1][1]:.1f} wary"
    yield "mean: {:.1f} plain, {:.1f} wary".format(*np.mean(every, axis=0))


def calibration_error(p: np.ndarray, truth: np.ndarray) -> float:
    """The expected gap between confidence and accuracy, in ten bins of confidence."""
    confidence, is_right = p.max(axis=1), p.argmax(axis=1) == truth
    bins = np.minimum(BINS * confidence, BINS - 1).astype(int)
    return np.abs(np.bincount(bins, confidence - is_right)).sum() / len(p)


def photos(data: Path, scratch: Path) -> Iterator[str]:
    """Caltech's photos against a gallery of tight crops of other photos, three a person."""
    queries, labels = [], []
    for label, rows in pd.read_csv(data / "caltech/manifest.csv").groupby("label"):
        paths = [data / "caltech" / name for name in rows["path"]]
        for path in paths[:3]:
            face = find_face(image := read_image(path), face_detector())
            (x, y), side = face.eyes.mean(axis=0), face.side
            box = x - 0.45 * side, y - 0.45 * side, x + 0.45 * side, y + 0.7 * side
            crop = Image.fromarray(image).crop(box).resize((72, 92))
            save(scratch / "crops" / label / f"{path.stem}.png", np.asarray(crop))
        queries += map(read_image, paths[3:5])
        labels += [label] * len(paths[3:5])
    model = graslab.fit(scratch / "crops", jobs=1, cache=scratch / "cache")

    def tiny(photo: np.ndarray) -> np.ndarray:
        scene = np.full((3000, 4500), 120, photo.dtype)
        scene[900 : 900 + len(photo), 2000 : 2000 + photo.shape[1]] = photo
        return scene

    forms = {
        "whole": queries,
        "on their sides": [np.rot90(q, 1 + k % 3) for k, q in enumerate(queries)],
    }
    forms["within 4500x3000"] = list(map(tiny, queries[:6]))
    for name, own in forms.items():
        right = sum(a == b for a, b in zip(model.predict(own), labels, strict=False))
        yield f"photos, {name}: {right} of {len(own)} named rightly"


def weizmann(data: Path, scratch: Path) -> Iterator[str]:
    """Timelines of three joined actions, by galleries of 12 other clips; and clusters."""
    (trial,) = graslab.trials("weizmann", data)
    clips = {(min(sample.people), sample.label): sample for sample in trial.gallery}
    people, actions = (sorted(set(part)) for part in zip(*clips, strict=True))
    random, cache, rates = np.random.default_rng(7), Cache(scratch / "cache"), []
    for person, classes in product(people, (3, 4)):
        known = random.choice(actions, classes, replace=False)
        others = random.choice(
            [other for other in people if other != person], 12 // classes, replace=False
        )
        gallery = [clips[key] for key in product(others, known)]
        model = model_of("gpm-plus", gallery, cache)
        parts = [clips[person, action].load() for action in known[:3]]
        truth = np.repeat(known[:3], list(map(len, parts)))
        segments = model.timeline(np.concatenate(parts))
        said = np.repeat(
            [s.label for s in segments], [s.last_frame - s.first_frame + 1 for s in segments]
        )
        rates.append(100 * np.mean(said == truth))
    yield f"timelines: {np.mean(rates):.1f}% of frames right in {len(rates)} videos"
    yield f"  in the worst, {min(rates):.0f}%"
    with start(cache, 1) as engine:
        for count in (10, None):
            found = clustering.cluster(data / "weizmann", None, None, [], count, engine)
            score = normalized_mutual_info_score(
                [name.split("/")[0] for name in found.names], found.groups
            )
            yield f"{found.title}: mutual information {score:.2f}"
