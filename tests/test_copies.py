"""No probe is recognised by its own copy, and no two things are taken for copies of one."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

import graslab as package
from graslab.datasets.synthetic.files import save
from graslab.inputs import copies, leakage
from graslab.results.folders import Result
from tests.conftest import gestures, samples, write_config

SIDE = 64


def cloud(random):
    """A smooth picture that belongs to no class."""
    coarse = random.uniform(20, 235, (6, 6))
    return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC).clip(0, 255)


def resaved(random, picture):
    small = cv2.resize(np.uint8(picture), (48, 48), interpolation=cv2.INTER_AREA)
    return cv2.imdecode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], 0)


def relit(random, picture):
    return 255 * (picture / 255) ** random.uniform(1.5, 2.5)


def augmented(random, picture):
    warp = cv2.getRotationMatrix2D((SIDE / 2,) * 2, random.uniform(-8, 8), 1.15)
    return random.uniform(0.9, 1) * cv2.warpAffine(
        picture, warp, (SIDE, SIDE), flags=cv2.INTER_CUBIC
    )


def near_copies_in(arrays, labels, kind="image"):
    return set(copies.near_copies(leakage.with_fingerprints(samples(arrays, kind, labels))))


@pytest.mark.parametrize("copy_of", [resaved, relit, augmented])
def test_near_copies_are_found_and_nothing_else_is(random, copy_of):
    originals = [cloud(random) for _ in range(30)]
    pictures = [*originals, *(copy_of(random, picture) for picture in originals[:10])]
    found = near_copies_in(pictures, np.arange(40) % 2)
    assert found == {(k, 30 + k) for k in range(10)}


def test_a_large_class_is_searched_in_parts(random, monkeypatch):
    monkeypatch.setattr(copies, "COMPARED_AT_ONCE", 40)
    originals = [cloud(random) for _ in range(150)]
    pictures = [*originals, *(resaved(random, picture) for picture in originals[:20])]
    assert near_copies_in(pictures, [0] * 170) == {(k, 150 + k) for k in range(20)}


def test_like_shapes_on_different_grounds_are_no_copies(random):
    discs = []
    for _ in range(40):
        centre = np.rint(SIDE / 2 + random.uniform(-2, 2, 2)).astype(int).tolist()
        discs.append(cv2.circle(random.uniform(170, 215, (SIDE, SIDE)), centre, 16, 60, -1))
    assert near_copies_in(discs, np.arange(40) % 2) == set()


def test_a_resized_clip_is_a_near_copy(random):
    clips = gestures(random, *range(9))
    clips.append(np.stack([cv2.resize(frame, (80, 60)) for frame in clips[0]]))
    assert near_copies_in(clips, [0] * 10, "clip") == {(0, 9)}


def write_split(random, copied_share):
    for label, k in np.ndindex(3, 12):
        save(Path(f"data/train/c{label}/{k}.png"), np.uint8(original := cloud(random)))
        probe = resaved(random, original) if k < 12 * copied_share else cloud(random)
        save(Path(f"data/test/c{label}/{k}.png"), np.uint8(probe))
    return write_config(
        protocol="{dataset: folder, path: data, gallery: {split: train}, splits_by: split}"
    )


@pytest.mark.parametrize(
    ("share", "kept", "remedy"), [(0.25, 27, "left out"), (1, 36, "not compared with those")]
)
def test_across_a_given_split_the_rate_is_without_the_copies(graslab, random, share, kept, remedy):
    said = " ".join(graslab("run", write_split(random, share)).out.split())
    (row,) = Result(Path("results/own")).summary.itertuples()
    assert (row.n, row.rank1 < 55) == (kept, True)
    assert f"{36 * share:g} of the 36 probes have a copy" in said
    assert f"are {remedy}" in said.partition("correlation")[0]  # above the table


def test_copies_of_copies_never_meet_and_intervals_count_them_once(random):
    for label, k in np.ndindex(3, 8):
        original = cloud(random)
        for picture in (original, augmented(random, original), augmented(random, original)):
            save(Path(f"faces/c{label}/{random.integers(10**6)}_{k}.png"), np.uint8(picture))
    summary = package.run(write_config(), jobs=1)
    with np.load("results/own/distances/correlation_test.npz") as found:
        photo = pd.factorize(pd.Series([name[:2] + name[-5] for name in found["gallery"]]))[0]
        assert np.array_equal(np.isinf(found["distances"]), photo[:, None] == photo)
    assert summary["rank1"].item() < 55
    assert pd.read_csv("results/own/hits.csv")["cluster:recording"].nunique() == 24


def test_a_class_of_one_burst_is_said_to_need_a_second(graslab, random):
    scene = cloud(random)
    for k in range(8):
        save(Path(f"faces/burst/{k}.png"), np.uint8(relit(random, scene)))
        save(Path(f"faces/varied/{k}.png"), np.uint8(cloud(random)))
    said = " ".join(graslab("run", write_config()).out.split())
    assert "needs a second burst: burst." in said
    assert "count as misses" not in said


def test_probes_whose_only_classmates_are_their_exact_copies_are_left_out(graslab, random):
    twin = np.uint8(cloud(random))
    for k, suffix in enumerate(["png", "bmp"]):
        save(Path(f"faces/twins/{k}.{suffix}"), twin)
    for label, k in np.ndindex(2, 4):
        save(Path(f"faces/c{label}/{k}.png"), np.uint8(cloud(random)))
    said = " ".join(graslab("run", write_config()).out.split())
    assert "n=8" in said
    assert "Record a second burst of these classes: twins." in said


@pytest.mark.parametrize(
    ("keys", "sentence"),
    [
        ("leave_out: sample", "Each sample is taken to be independent"),
        ("gallery: {split: train}, splits_by: split", "The data's own split is trusted"),
    ],
)
def test_a_table_says_what_it_took_to_be_independent(graslab, random, keys, sentence):
    write_split(random, 0)
    assert (
        sentence
        in graslab("run", write_config(protocol=f"{{dataset: folder, path: data, {keys}}}")).out
    )


@pytest.mark.parametrize(("copied", "kept"), [(6, 18), (7, 36)])
def test_copied_probes_are_left_out_unless_they_are_the_majority(random, copied, kept):
    (trial,) = package.trials(write_split(random, (copied - 0.5) / 12))
    assert (len(trial.probes), trial.leaves_out) == (kept, kept == 36)


def test_outlines_are_unit_vectors_that_give_correlations(random):
    pictures = random.uniform(0, 255, (3, 16, 16))
    outlines = copies._outlines(pictures)
    assert outlines @ outlines.T == pytest.approx(np.corrcoef(pictures.reshape(3, -1)), abs=1e-5)


@pytest.mark.parametrize("usual", [0.2, 0.8, 0.96])
@pytest.mark.parametrize(("share", "stands_out"), [(0.48, True), (0.52, False)])
def test_a_pair_stands_out_at_half_the_usual_difference(usual, share, stands_out):
    correlations = usual + (1 - usual) * np.eye(50)
    correlations[0, 1] = correlations[1, 0] = pair = 1 - share * (1 - min(usual, 0.95))
    pairs, references = copies._alike_in_outline(np.linalg.cholesky(correlations), np.zeros(50))
    assert pairs == ({(0, 1): pytest.approx(pair)} if stands_out else {})
    assert references[0] not in (0, 1)


@pytest.mark.parametrize(("usual", "least"), [(0.2, 0.64), (0.9, 0.865)])
def test_a_copy_shares_far_more_detail_than_a_reference_does(monkeypatch, usual, least):
    details = {(0, 1): least + 0.005, (1, 2): least + 0.005, (0, 2): 0, (3, 4): least - 0.005}
    monkeypatch.setattr(copies.likeness, "shared_detail", lambda *pair: details.get(pair, usual))
    found = copies._alike_in_detail(range(6), list(details), np.full(6, 5))
    assert found == [(0, 1), (1, 2), (0, 2)]


@pytest.mark.parametrize(
    ("shared", "distinct", "is_found"), [(4, 8, True), (3, 8, False), (4, 7, False)]
)
def test_an_overlap_needs_twelve_values_of_which_eight_differ(random, shared, distinct, is_found):
    first, second = random.normal(size=(2, 10, 3))
    first[-shared:] = second[:shared] = np.resize(np.arange(distinct), (shared, 3))
    assert list(copies.overlapping(samples([first, second], "series"))) == [(0, 1)] * is_found
