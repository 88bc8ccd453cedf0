"""Small generated inputs, and the scores that graslab gives them through its public names.

`tests/stored/scores.json` holds those scores, so that any change to one is noticed. After a change
that is meant to move some, renew them with `python -m tests.recorded CASE...`.
"""

import json
import sys
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.ndimage import gaussian_filter

import graslab as package
from graslab.downloads import pretrained
from graslab.errors import UserError
from graslab.methods.named import METHODS
from tests.conftest import CHECKOUT, imitate_a_network, quick_settings, under_light

SCORES = CHECKOUT / "tests/stored/scores.json"
SHAPES = {"image": (24, 24), "set": (5, 10, 10), "clip": (10, 20, 20), "series": (24, 2)}
CLASSES, PEOPLE, LIGHTS = 3, 4, 10
DIGITS = 6


def noisy(random, labels, shape, signal=0.5):
    """Smooth noise from 0 to 255, of which the samples of a class share a part."""
    fields = random.normal(size=(max(labels) + 1 + len(labels), *shape))
    fields = gaussian_filter(fields, 1, axes=range(1, fields.ndim))
    patterns, noise = np.split(fields / fields.std(), [max(labels) + 1])
    return np.uint8((128 + 30 * (signal * patterns[labels] + noise)).clip(0, 255))


def write_manifest(kind, arrays, **columns):
    paths = [f"{number}.npy" for number in range(len(arrays))]
    for path, values in zip(paths, arrays, strict=True):
        np.save(path, values)
    pd.DataFrame({"path": paths, **columns}).to_csv("list.csv", index=False)
    return {"dataset": "manifest", "path": "list.csv", "kind": kind}


def scores_through_run(config):
    """Each split's distance from each probe to each class, and what its summary says."""
    summary, scores = package.run(config, jobs=1), {}
    for row in summary.to_dict("records"):
        for path in sorted(Path("results/own/distances").glob(f"{row['file']}[._]*npz")):
            with np.load(path) as stored:
                by_class = pd.DataFrame(stored["distances"].T).groupby(stored["gallery_labels"])
            name = row["split"] + path.stem.removeprefix(row["file"])
            scores[f"run, {name}"] = by_class.min().to_numpy().T[:: 1 + row["n"] // 50]
        rates = ["rank1", "ci_low", "ci_high", "known_named", "strangers_accepted"]
        scores[f"summary, {row['split']}"] = np.array([row[k] for k in rates if k in row])
    return scores


def answers_of(model, queries):
    answers = {"distances": model.distances(queries), "probabilities": model.predict_proba(queries)}
    try:
        return answers | {"threshold": np.array([model.threshold(90)])}
    except UserError:
        return answers


def scores_through_models(model, queries):
    model.save("saved.model")
    ways = {"fit": model, "saved": package.load("saved.model")}
    return {
        f"{way}, {name}": values
        for way, own in ways.items()
        for name, values in answers_of(own, queries).items()
    }


def write_config(protocol, method, **keys):
    config = {"protocol": protocol, "methods": [method], **keys}
    Path("own.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return "own.yaml"


def people_of_three_classes(method, kind, **keys):
    """Four people are enrolled. They are left out in turn, and a fifth is asked about."""
    random, numbers = np.random.default_rng(0), np.arange(CLASSES * (PEOPLE + 1))
    labels, people = numbers % CLASSES, numbers // CLASSES
    rows = pd.DataFrame({"label": labels, "person": people})
    rows["split"] = np.where(people < PEOPLE, "gallery", "probe")
    arrays, recipe = noisy(random, labels, SHAPES[kind]), METHODS[method]
    training = {}
    if any(step.trains_on for step in recipe.features):
        others, lights = np.divmod(np.arange(CLASSES * LIGHTS), LIGHTS)
        attributes = pd.DataFrame(map(under_light, CLASSES + others, lights))
        rows = pd.concat([rows, attributes.assign(split="train", person=9)])
        arrays = [*arrays, *noisy(random, others, SHAPES[kind])]
        training = {"train": {"where": {"split": "train"}, "shares_people": True}}
    protocol = write_manifest(kind, arrays, **rows.to_dict("list")) | training
    protocol["gallery"] = {"split": "gallery"}
    protocol["splits"] = {
        "new": {"probes": {"split": "probe"}},
        "left-out": {"probes": {"split": "gallery"}, "leave_out": "person"},
    }
    parameters = {k: v for k, v in quick_settings(recipe).items() if k not in keys.get("tune", {})}
    config = write_config(protocol, method, parameters=parameters, **keys)
    queries = [f"{number}.npy" for number in numbers[people == PEOPLE]]
    return scores_through_run(config) | scores_through_models(package.fit(config, jobs=1), queries)


def one_file(method, kind, X, y, queries, **protocol):
    np.savez("set.npz", X=X, y=y)
    protocol = {"dataset": "file", "path": "set.npz", "kind": kind} | protocol
    config = write_config(protocol, method)
    return scores_through_run(config) | scores_through_models(package.fit(config, jobs=1), queries)


def many_series(count, classes=3, method="gpm-plus", signal=0.5, **protocol):
    random = np.random.default_rng(0)
    labels = random.permutation(count + 3) % classes
    series = noisy(random, labels, (12, 1), signal) + random.uniform(size=(len(labels), 12, 1))
    return one_file(method, "series", series[3:], labels[3:], series[:3], **protocol)


def overlapping_windows():
    walks = np.random.default_rng(0).normal(size=(9, 50, 2)).cumsum(axis=1)
    windows = [walk[start : start + 20] for walk in walks for start in range(0, 30, 5)]
    labels = np.arange(len(windows)) // 18
    return one_file("gpm-plus", "series", windows, labels, walks[:2, 30:], leave_out="sample")


def marked_events():
    random, rows = np.random.default_rng(0), []
    for person in range(4):
        labels = random.permutation(np.arange(9) % 3)
        steps = np.repeat(0.3 + 0.4 * labels, 40).cumsum()
        values = np.sin(steps[:, None] + [0, 1]) + random.normal(0, 0.3, (len(steps), 2))
        np.save(f"{person}.npy", values)
        rows += [
            (f"{person}.npy", c, person, 40 * k + 1, 40 * k + 40) for k, c in enumerate(labels)
        ]
    marks = pd.DataFrame(rows, columns=["path", "label", "person", "start", "end"])
    marks[marks["person"] < 3].to_csv("marks.csv", index=False)
    model = package.fit("marks.csv", kind="series", jobs=1)
    scores = scores_through_models(model, [np.load("3.npy")[:40]])
    for way, own in {"fit": model, "saved": package.load("saved.model")}.items():
        segments = [(s.last_frame, int(s.label), s.distance) for s in own.timeline("3.npy")]
        scores[f"{way}, timeline"] = np.array(segments)
    return scores


CASES = {name: partial(people_of_three_classes, name, r.takes[0]) for name, r in METHODS.items()}
CASES |= {
    f"{name} on {kind}": partial(people_of_three_classes, name, kind)
    for name in ("gpm-plus", "image-plus", "network-plus", "linear-probe", "grm-plus", "set-plus")
    for kind in METHODS[name].takes[1:]
}
CASES |= {
    "tuned": partial(
        people_of_three_classes, "gda", "set", tune={"dimension": [1, 3], "ridge": [0.01, 1]}
    ),
    "tuned beside representations": partial(
        people_of_three_classes, "set-plus", "set", tune={"size": ["6x6", "8x8"]}
    ),
    "drawn": partial(many_series, 40, draw={"gallery": 5}, repeats=2),
    "impostors": partial(
        many_series,
        80,
        16,
        signal=3,
        leave_out="sample",
        strangers={"every": 4, "false_accepts": 40},
    ),
    "subsampled": partial(many_series, 900, leave_out="sample"),
    "landmarks": partial(many_series, 2600, leave_out="sample"),
    "overlapping windows": partial(overlapping_windows),
    "marked events": partial(marked_events),
}


def as_text(scores):
    """JSON with one array on each line, so that a diff shows what changed."""
    cases = []
    for case, arrays in scores.items():
        lines = [f"  {json.dumps(name)}: {json.dumps(values)}" for name, values in arrays.items()]
        cases.append(f" {json.dumps(case)}: {{\n" + ",\n".join(lines) + "\n }")
    return "{\n" + ",\n".join(cases) + "\n}\n"


def rounded(values):
    return np.vectorize(lambda value: float(f"{value:.{DIGITS}g}"))(values).tolist()


def renew(cases):
    scores = json.loads(SCORES.read_text()) if SCORES.exists() else {}
    for case in cases:
        with TemporaryDirectory() as folder, chdir(folder), pytest.MonkeyPatch.context() as patch:
            patch.setenv("GRASLAB_CACHE", "cache")
            patch.setattr(pretrained, "_located", lambda *_: "the tests have no detector")
            imitate_a_network(patch)
            found = CASES[case]()
        scores[case] = {k: rounded(v) for k, v in found.items() if not k.startswith("saved")}
    SCORES.write_text(as_text({case: scores[case] for case in CASES if case in scores}))


if __name__ == "__main__":
    renew(sys.argv[1:] or CASES)
