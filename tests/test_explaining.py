"""`explain`, and the probabilities that `identify` prints."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import graslab as library
from graslab.errors import UserError
from graslab.methods.explaining import PATCH_BLUR
from graslab.networks import tokens
from tests import planted
from tests.conftest import read_csv


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        pytest.param(*pair, marks=[pytest.mark.pretrained] if pair[1] == "network-plus" else [])
        for pair in planted.RECOMMENDED
    ],
)
def test_the_map_finds_a_planted_cue(kind, method):
    assert planted.share_found(kind, method, queries=4, seed=3) == 1


def test_the_map_is_about_the_class_and_not_about_what_stands_out(random):
    """A second burst is louder, but every class has one like it. It does sway some answers."""

    def with_a_distraction(label):
        values, cue = planted.MAKERS["series"](label, random)
        loud = np.c_[np.zeros(150), 3 * np.sin(np.arange(150)) * (abs(np.arange(150) - 75) < 15)]
        return np.r_[values, random.normal(0, 0.3, (150, 2)) + loud], np.r_[cue, [False] * 150]

    labels = np.arange(24) % 3
    model = library.fit([with_a_distraction(c)[0] for c in labels], labels, kind="series", jobs=1)
    queries = [with_a_distraction(label) for label in labels[:9]]
    assert not any(cue[abs(values).max(axis=1).argmax()] for values, cue in queries)
    found = [cue[model.explain(values).relevance.argmax()] for values, cue in queries]
    assert np.mean(found) > 0.5


def test_a_patch_counts_by_its_centred_token_in_the_weighted_projectors(
    random, a_network_without_torch, monkeypatch
):
    """The literal z'Mz, where M sums the gallery's projectors by their ridge weights."""

    def sixteen_patches(folder, pictures, depths, precision):
        values = np.float32([cv2.resize(picture, (8, 17)) for picture in pictures]) - 128
        return [values.reshape(len(pictures), 17, -1)] * len(depths)

    monkeypatch.setattr(tokens, "tokens", sixteen_patches)
    pictures, labels = random.integers(0, 256, (9, 32, 32, 3), np.uint8), np.arange(8) % 2
    settings = {"descriptions": ["last"], "dimension": 2, "ridge": 0.1}
    model = library.fit(pictures[:8], labels, "network-plus", overrides=settings, jobs=1)
    found = model.explain(pictures[8])

    reader = model.fitted.encoder.recipe.read
    read = [reader.read(model.one_query(one).sources[0].decode(True)) for one in pictures]
    patches = tokens.tokens(None, np.array(read), [1], "auto")[0][:, 1:]
    bases = np.linalg.svd(patches[:8].mT)[0][..., :2]
    projectors = bases @ bases.mT
    kernel = np.einsum("aij,bij->ab", projectors, projectors) / 2
    signs = np.where(labels == found.label, 1, -1)
    weights = np.linalg.solve(kernel + 0.1 * np.eye(8), signs)
    z = patches[8] - patches[8].mean(axis=0)
    side = round(len(z) ** 0.5)
    parts = np.einsum("a,pi,aij,pj->p", weights, z, projectors, z).reshape(side, side)
    expected = cv2.GaussianBlur(parts, (0, 0), PATCH_BLUR)
    by_patch = cv2.resize(found.relevance, (side, side), interpolation=cv2.INTER_AREA)
    assert np.corrcoef(by_patch.ravel(), expected.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("kind", planted.MAKERS)
def test_an_explanation_agrees_with_the_model(random, kind):
    model = planted.model_of(kind, {"image": "lbp", "clip": "gm"}.get(kind), random)
    values, cue = planted.MAKERS[kind](1, random)
    found = model.explain(values)
    (probabilities,) = model.predict_proba([values])
    first, second = np.argsort(-probabilities, kind="stable")[:2]
    assert (found.label, found.probability) == (first, pytest.approx(probabilities[first]))
    assert [match.label for match in found.matches] == [first] * 3 + [second] * 3
    assert found.matches[0].distance <= found.matches[1].distance <= found.matches[2].distance
    assert found.relevance.shape == cue.shape
    assert (found.relevance.min(), found.relevance.max()) == (0, 1)


def test_a_method_without_a_map_says_so_and_still_shows_the_matches(graslab, random):
    bases = np.linalg.qr(random.normal(size=(6, 10, 2))).Q
    library.fit(bases, [0, 1] * 3, "chordal", kind="subspace", jobs=1).save("bases.graslab")
    np.save("query.npy", bases[3])
    out = " ".join(graslab("explain", "bases.graslab", "query.npy", "--out", "why.png").out.split())
    assert "There is no map of what spoke for this answer, as a subspace has no parts." in out
    assert "1 X:4 0" in out
    assert Path("why.png").exists()


@pytest.mark.parametrize("kind", planted.MAKERS)
def test_the_command_draws_every_kind_from_a_saved_model(graslab, random, kind):
    planted.model_of(kind, {"image": "lbp", "clip": "gm"}.get(kind), random).save("cues.graslab")
    np.save("query.npy", planted.MAKERS[kind](2, random)[0])
    assert "with a probability of" in graslab("explain", "cues.graslab", "query.npy").out
    assert cv2.imread("results/report/explained.png").std() > 10


def test_only_one_sample_is_explained(faces):
    with pytest.raises(UserError, match="only one sample"):
        library.fit("faces", method="correlation", jobs=1).explain("faces")


def test_identify_prints_the_models_probabilities_and_scores_itself(graslab, faces):
    model = library.fit("faces", method="correlation", jobs=1)
    model.save("faces.graslab")
    shutil.copytree("faces", "queries")
    first, second = sorted(Path("queries").iterdir())[:2]
    next(first.iterdir()).rename(second / "misfiled.png")
    outcome = graslab("identify", "faces.graslab", "queries", "--top", 1, "--format", "csv")
    probabilities = read_csv(outcome.out)["probability"].astype(float)
    assert_allclose(probabilities, model.predict_proba("queries").max(axis=1), atol=1e-4)
    count = len(probabilities)
    assert f"{count - 1} of {count}" in outcome.err


def test_a_query_below_the_least_probability_is_unsure(graslab, random):
    planted.model_of("set", "chordal", random).save("sets.graslab")
    np.save("clear.npy", planted.MAKERS["set"](0, random)[0])
    np.save("vague.npy", random.normal(size=(12, 40)) * (np.arange(40) > 2))
    command = ["identify", "sets.graslab", "clear.npy", "vague.npy", "--format", "csv"]
    plain = read_csv(graslab(*command).out)
    clear, vague = plain["probability"][plain["rank"] == "1"].astype(float)
    assert clear > vague
    answers = read_csv(graslab(*command, "--min-probability", (clear + vague) / 2).out)
    assert list(answers["label"][answers["rank"] == "1"]) == ["0", "unsure"]
    assert len(answers) == 3 + 1
