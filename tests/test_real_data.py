"""On the real data sets: `scripts/test -m data`, with GRASLAB_DATA set."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat
from sklearn.metrics import normalized_mutual_info_score

from graslab.datasets import catalogue
from graslab.datasets.known import feret
from graslab.formats.files import find
from graslab.imaging import clips
from graslab.inputs.sources import Source
from graslab.steps.read.pixels import window_track
from tests.conftest import read_csv

pytestmark = pytest.mark.data


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def by_init_and_run(graslab, manifest):
    graslab("init", manifest, "--out", "own.yaml")
    graslab("run", "own.yaml", "--jobs", 2)
    return pd.read_csv("results/own/summary.csv")


def test_ordinary_indoor_video_with_the_defaults(real, graslab):
    assert by_init_and_run(graslab, real / "office")["rank1"][0] >= 96


def test_uncropped_photos_with_the_defaults(real, graslab, detector):
    assert by_init_and_run(graslab, real / "caltech")["rank1"][0] >= 95


def test_detected_eyes_do_nearly_as_well_as_given_ones(real, graslab, detector):
    table = pd.read_csv(real / "muct/manifest.csv", dtype=str)[["path", "label", "split"]]
    table.assign(path=[real / "muct" / path for path in table["path"]]).to_csv("m.csv", index=False)
    rates = by_init_and_run(graslab, "m.csv").query("method == 'grm-plus'").set_index("split")
    assert (rates["rank1"][["lighting", "viewpoint"]] >= [97, 92]).all()


def test_clusters_of_weizmann_follow_its_classes(real, graslab, cache):
    options = ["--clusters", 10, "--format", "csv", "--cache", cache, "--jobs", 2]
    found = read_csv(graslab("cluster", real / "weizmann", *options).out)
    classes = found["sample"].str.partition("/")[0]
    assert normalized_mutual_info_score(classes, found["cluster"]) >= 0.8


def test_the_counts(real):
    subsets = catalogue.load("yaleb", real).table["subset"].value_counts().sort_index()
    assert subsets.tolist() == [263, 456, 455, 526, 714]
    for name in ("yaleb", "pie", "muct", "weizmann", "eth80", "virus", "avletters"):
        assert catalogue.survey(name, real).state == "complete"


def test_the_feret_lists(real):
    files = find(real / "feret")
    lists = feret.read_lists(files, feret.GREY_STEM, feret.GREY_LISTS)
    assert [len(lists[name]) for name in feret.GREY_LISTS] == [1196, 1195, 194, 722, 234]
    stems = {stem for listed in lists.values() for stem in listed}
    assert stems <= feret.read_eyes(files, stems).keys()
    colour = feret.read_lists(files, feret.COLOUR_STEM, feret.COLOUR_LISTS)
    assert [len(colour[name]) for name in feret.COLOUR_LISTS] == [994, 992, 736, 228]


def fit(sample, boxes):
    """The share of chosen frames whose crop holds the box's centre, and the typical fill."""
    holds, fills = [], []
    for index, left, top, right, bottom in clips.middle(window_track(sample, "auto"), 32):
        x0, y0, x1, y1 = boxes.get(int(index), [np.nan] * 4)
        holds.append(left < (x0 + x1) / 2 < right and top < (y0 + y1) / 2 < bottom)
        fills.append((y1 - y0) / (bottom - top))
    return np.mean(holds), np.nanmedian(fills)


def test_automatic_alignment_against_the_kth_boxes(real):
    sources = [Source.of(r) for r in catalogue.load("kth", real).table.to_dict("records")]
    fits = [fit(s.decode(), {row[0]: row[1:] for row in s.tracks["boxes"]}) for s in sources]
    print(np.round(fits, 2).tolist())
    assert (np.min(fits, axis=0) >= [0.9, 0.5]).all()


def test_automatic_alignment_against_the_weizmann_masks(real):
    masks, fits = loadmat(real / "weizmann/original_masks.mat")["original_masks"][0, 0], []
    for record in catalogue.load("weizmann", real).table.to_dict("records"):
        sample, stem = Source.of(record).decode(), record["path"].stem
        takes = [
            masks[name] for name in masks.dtype.names if name in (stem, f"{stem}1", f"{stem}2")
        ]
        mask = min(takes, key=lambda take: abs(take.shape[2] - len(sample.values)))
        points = {k: np.argwhere(frame) for k, frame in enumerate(mask.T) if frame.any()}
        fits.append(fit(sample, {k: [*p.min(axis=0), *p.max(axis=0)] for k, p in points.items()}))
    print(np.mean(fits, axis=0), np.median(fits, axis=0))
    assert np.mean(fits, axis=0)[0] > 0.97
    assert 0.8 < np.median(fits, axis=0)[1] < 1.1


@pytest.mark.parametrize("align", ["auto", "hand", "boxes"])
def test_a_partial_kth_runs_and_says_so(align, real, graslab):
    out = graslab("run", "kth_schuldt", "kth_loo", "--data", real, "--set", f"align={align}").out
    assert "partial data" in out
    assert {"auto": "automatic", "hand": "hand alignment, which", "boxes": "per-frame"}[
        align
    ] in out
