"""`network-plus` and `linear-probe` on clips."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import graslab as library
from graslab.downloads import pretrained
from graslab.errors import UserError
from graslab.networks import clip_spans, tokens
from graslab.steps import MeanVector
from graslab.steps.factors import Representations
from tests import planted
from tests.conftest import distances, fitted, gallery_of, selected

pytestmark = pytest.mark.usefixtures("a_network_without_torch")
LABELS = np.arange(12) % 3


def drifting(random, labels=LABELS):
    return np.array([planted.MAKERS["clip"](label, random)[0] for label in labels])


def coloured(random, labels=LABELS):
    """A square flickers in the class's colour, and looks the same in grey in every class."""
    tints = np.array([[60, -30.6, 0], [-50, 15.8, 50], [0, -11.7, 60]])
    clips = random.normal(128, 8, (len(labels), 16, 48, 48, 1)).repeat(3, axis=-1)
    for clip, label in zip(clips, labels, strict=True):
        clip[::2, 10:30, 10:30] += tints[label]
    return clips.round().astype(np.uint8)


def test_look_and_move_are_the_leading_singular_vectors_of_the_tokens(random):
    patches = random.normal(size=(5, 9, 12)) + 3 * random.normal(size=(9, 12))
    found = clip_spans.token_spans(patches, 4)
    for factor, rows in ((clip_spans.LOOK, patches), (clip_spans.MOVE, patches - patches.mean(0))):
        basis = np.linalg.svd(rows.reshape(-1, 12).T)[0][:, :4]
        assert_allclose(found[factor] @ found[factor].T, basis @ basis.T, atol=1e-4)


def test_a_still_clip_has_a_look_and_no_movement(random):
    found = clip_spans.token_spans(np.float32([random.normal(size=(9, 12))] * 7), 4)
    assert found[clip_spans.LOOK].any(axis=0).all()
    assert not found[clip_spans.MOVE].any()


def test_the_views_are_those_of_gpm_plus(random):
    clips, box = drifting(random), Representations(("box",), mirrored=True)
    ours, plain = (
        gallery_of(fitted(method, clips, LABELS, "clip")).using(box)
        for method in ("network-plus", "gpm-plus")
    )
    assert_allclose(ours.kernel(ours), plain.kernel(plain), atol=5e-3)


def test_a_mirror_image_shares_its_views_weight(random):
    gallery = gallery_of(fitted("network-plus", drifting(random), LABELS, "clip"))
    view, look, both = (
        gallery.kernel(gallery, part=Representations(names, mirrored=True))
        for names in (("box",), ("look",), ("box", "look"))
    )
    assert_allclose(both, (view + look) / 2)


@pytest.mark.parametrize("make", [drifting, coloured])
def test_it_tells_clips_apart_by_their_motion_or_their_look(make, random):
    model = library.fit(make(random), LABELS, "network-plus", kind="clip", jobs=1)
    model.save("model")
    queries = make(random)
    assert list(library.load("model").predict(queries)) == list(LABELS)
    if make is coloured:
        assert {"look", "move"} & set(selected(model).representations.names)


def test_the_network_does_not_run_unless_its_tokens_are_wanted(random, monkeypatch):
    monkeypatch.setattr(tokens, "tokens", None)
    clips = drifting(random)
    model = fitted("network-plus", clips, LABELS, "clip", descriptions=["box"])
    assert {factor.description for factor in gallery_of(model).layout} == {"box"}
    assert distances(model, clips[:2]).shape == (2, 12)


def test_a_pictures_representation_is_refused_for_clips(random):
    with pytest.raises(UserError, match=r"names 'middle', but .* whole, box"):
        fitted("network-plus", drifting(random), LABELS, "clip", descriptions=["middle"])


def test_a_timeline_finds_each_part_of_a_joined_clip(random):
    model = library.fit(coloured(random), LABELS, "network-plus", kind="clip", jobs=1)
    joined = np.concatenate(coloured(random, [2, 2, 0, 0]))
    assert [segment.label for segment in model.timeline(joined)] == [2, 0]


def test_the_probe_averages_a_clips_frames():
    assert MeanVector().embed(np.array([[1, 2], [3, 6]]))["vector"].tolist() == [2, 4]


def test_init_recommends_it_and_the_commands_draw_it(graslab, random, monkeypatch):
    for number, (label, clip) in enumerate(zip(LABELS, coloured(random), strict=True)):
        Path(f"clips/{label}").mkdir(parents=True, exist_ok=True)
        np.save(f"clips/{label}/{number}.npy", clip)
    monkeypatch.setattr(pretrained, "can_run_networks", lambda: True)
    monkeypatch.setattr(pretrained, "local_network", lambda name: Path())
    graslab("init", "clips", "--kind", "clip")
    assert "[network-plus, linear-probe]" in Path("clips.yaml").read_text()
    assert "network-plus" in graslab("run", "clips.yaml", "--jobs", "1").out
    assert list(Path("results/clips/crops").iterdir())
    graslab("show", "clips.yaml", "--out", "steps.png")
    assert Path("steps.png").stat().st_size
