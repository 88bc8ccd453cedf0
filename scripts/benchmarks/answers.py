"""How well graslab explains an answer and finds wrong labels, and what that adds to a run."""

import json
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import graslab
from tests import planted

FOLDS, PATCHES_A_SIDE = 4, 16
OBJECTS = ("fruit", "vegetables", "aerial", "signs")
DRAWS, CHANGED_SHARE = 3, 0.1
CUE_QUERIES = 40


def maps(data: Path, scratch: Path) -> Iterator[str]:
    """How often the hottest patch touches a tile's defect. No tile is in its own gallery."""
    table = pd.read_csv(data / "tiles/tiles.csv")
    table["path"] = [str(data / "tiles" / path) for path in table["path"]]
    folds = pd.factorize(table["recording"])[0] % FOLDS
    scratch.mkdir(exist_ok=True)
    rows = []
    for fold in range(FOLDS):
        table[folds != fold].to_csv(scratch / "gallery.csv", index=False)
        model = graslab.fit(scratch / "gallery.csv", method="network-plus", cache=scratch / "cache")
        for probe in table[folds == fold].itertuples():
            mask = cv2.imread(str(Path(probe.path).with_suffix(".png")), cv2.IMREAD_GRAYSCALE)
            on_defect = _patches(mask > 127) > 0
            if on_defect.any():
                found = model.explain(probe.path)
                hottest = on_defect.flat[_patches(found.relevance).argmax()]
                centre = on_defect[PATCHES_A_SIDE // 2, PATCHES_A_SIDE // 2]
                rows.append((hottest, centre, found.label == probe.label, fold >= FOLDS / 2))
    hottest, centre, is_right, is_held_out = np.array(rows).T
    yield (
        f"tiles, {len(rows)} pictures with a defect: the hottest patch touches it in "
        f"{hottest.mean():.1%} (at least 62%), and the central patch in {centre.mean():.1%}"
    )
    yield f"of the {is_held_out.sum()} that chose no setting: {hottest[is_held_out].mean():.1%}"
    yield f"of the {is_right.sum()} that are classified rightly: {hottest[is_right].mean():.1%}"


def cues(data: Path, scratch: Path) -> Iterator[str]:
    """How often the map's peak lies on a cue that was planted in synthetic noise."""
    for kind, method in planted.RECOMMENDED:
        share = planted.share_found(kind, method, CUE_QUERIES, seed=0)
        yield f"{kind}, {method}: {share:.0%} of {CUE_QUERIES} (at least 90%)"


def suspects(data: Path, scratch: Path) -> Iterator[str]:
    """The average precision of suspects.csv, after a tenth of the labels are changed at random."""
    scratch.mkdir(exist_ok=True)
    means = []
    for name in OBJECTS:
        paths = sorted((data / "objects" / name).glob("*/*/*"))
        draws = [_with_changed_labels(paths, draw, scratch) for draw in range(DRAWS)]
        precisions, shares = np.transpose(draws)
        means.append(precisions.mean())
        yield (
            f"{name}: {means[-1]:.1f}; the diagnosis took {shares[0]:.1%} of a first run (at most "
            f"10%), and {shares[-1]:.1%} of one that found its embeddings in the cache"
        )
    yield f"mean: {np.mean(means):.1f} (at least 95)"


def _with_changed_labels(paths: list[Path], draw: int, scratch: Path) -> tuple[float, float]:
    """Give the average precision, and the diagnosis's share of the run's time."""
    random = np.random.default_rng(draw)
    labels, classes = pd.factorize(pd.Series([path.parent.name for path in paths]))
    is_changed = random.permutation(len(paths)) < CHANGED_SHARE * len(paths)
    given = (labels + is_changed * random.integers(1, len(classes), len(paths))) % len(classes)
    splits = [path.parent.parent.name for path in paths]
    table = pd.DataFrame({"path": map(str, paths), "label": classes[given], "split": splits})
    table.to_csv(scratch / "changed.csv", index=False)
    protocol = {"dataset": "manifest", "path": "changed.csv"}
    protocol |= {"gallery": {"split": "train"}, "splits_by": "split"}
    config = scratch / "changed.yaml"
    config.write_text(json.dumps({"protocol": protocol, "methods": ["network-plus"]}))
    graslab.run(config, out=scratch / "results", cache=scratch / "cache")

    listed = pd.read_csv(scratch / "results/changed/suspects.csv").set_index("sample")["score"]
    scores = table["path"].map(listed).fillna(listed.min() - 1)  # an unlisted sample comes last
    seconds = json.loads((scratch / "results/changed/run.json").read_text())["timings"]
    return 100 * average_precision_score(is_changed, scores), seconds["diagnosing"] / seconds[
        "total"
    ]


def _patches(values: np.ndarray) -> np.ndarray:
    size = (PATCHES_A_SIDE, PATCHES_A_SIDE)
    return cv2.resize(values.astype(np.float32), size, interpolation=cv2.INTER_AREA)
