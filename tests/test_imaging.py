import numpy as np
import pytest
from numpy.testing import assert_allclose

from graslab.datasets.synthetic import motions
from graslab.errors import UserError
from graslab.imaging import clips, filters, tracking
from graslab.imaging.perturbation import Perturbations
from graslab.imaging.registration import resize, warp, with_mouth
from graslab.inputs.sources import fixed_window
from graslab.steps.decoded import Decoded
from graslab.steps.read.pixels import Pixels, window_track


def test_registration_puts_the_eyes_in_place():
    eyes, target = np.array([[100, 140], [190, 110]]), np.array([[15, 22], [50, 22]])
    y, x = np.indices((300, 300))
    image = sum(np.exp(-((x - ex) ** 2 + (y - ey) ** 2) / 50) for ex, ey in eyes)
    chip = warp(image, with_mouth(eyes), with_mouth(target), (65, 75))
    for half, point in zip((np.s_[:, :32], np.s_[:, 33:]), target, strict=True):
        centre = np.average(np.indices(chip.shape)[::-1][(..., *half)], (1, 2), chip[half])
        assert_allclose(centre, point, atol=0.05)


def test_shrinking_does_not_alias():
    stripes, points = np.indices((400, 400))[1] % 2, np.array([[0, 0], [390, 0], [0, 390]])
    assert warp(stripes, points, points / 9.3, (40, 40))[2:-2, 2:-2].std() < 0.05


def test_patch_collapsing_averages_blocks(random):
    image = random.uniform(size=(12, 8))
    assert_allclose(resize(image, (2, 3)), image.reshape(3, 4, 2, 4).mean(axis=(1, 3)), rtol=1e-5)


def test_729_distinct_perturbations_stay_on_the_padded():
    perturbations = Perturbations((65, 75), 0.03, 1.5)
    padded = perturbations.padded(np.ones((48, 42)), None, np.zeros((2, 2)), 0.5)
    assert len(np.unique(perturbations.maps, axis=0)) == 729
    assert perturbations.chips(padded).min() == 255
    assert perturbations.smallest[0] == 0


def test_the_gabor_filter_responds_to_horizontal_features():
    kernel = filters.gabor_kernel(13, 4 * np.pi / 5, 3 * np.pi / 2, 0)
    rows = np.cos(np.indices((30, 30), np.float32)[0] * 4 * np.pi / 5)
    horizontal, vertical = filters.magnitude(np.stack([rows, rows.T]), kernel).mean(axis=(1, 2))
    assert horizontal > 100 * vertical


def test_a_clip_is_cut_from_the_middle_or_looped():
    assert clips.middle(np.arange(10), 4).tolist() == [3, 4, 5, 6]
    assert clips.middle(np.arange(3), 7).tolist() == [0, 1, 2, 0, 1, 2, 0]


def test_a_short_clip_is_stretched_unless_its_movement_repeats():
    clip = Decoded("clip", np.arange(3.0)[:, None, None] * np.ones((4, 4)))
    assert_allclose(Pixels(frames=5).read(clip)[:, 0, 0], [0, 0.5, 1, 1.5, 2])
    assert_allclose(Pixels(frames=5, short="loop").read(clip)[:, 0, 0], [0, 1, 2, 0, 1])
    assert_allclose(Pixels(frames=2).read(clip)[:, 0, 0], [0, 1])


@pytest.mark.parametrize(
    ("action", "zoom"), [("running", False), ("handclapping", False), ("boxing", True)]
)
def test_the_crop_follows_the_actor(action, zoom, random):
    frames = np.stack(list(motions.actor(random, action, (160, 120), 150, zoom)))
    track = window_track(Decoded("clip", frames), "auto")
    assert len(track) > 20
    for index, left, top, right, bottom in track:
        y, x = np.nonzero(frames[int(index)] < 90)
        assert left < x.mean() < right
        assert top < y.mean() < bottom
        assert 0.6 < np.ptp(y) / (bottom - top) < 1.3


def test_an_empty_scene_keeps_whole_frames():
    track = window_track(Decoded("clip", np.full((9, 30, 40), 100, np.uint8)), "auto")
    assert track[:, 1:].tolist() == [[0, 0, 40, 30]] * 9


def test_hand_alignment_is_clipped_to_the_video():
    frames = np.arange(10, dtype=np.uint8)[:, None, None] * np.ones((30, 40), np.uint8)
    sample = Decoded("clip", frames, tracks={"hand": fixed_window(7, 24, 30, 5, 45, 100)})
    assert Pixels(align="hand", frames=4, short="loop").read(sample)[:, 0, 0].round().tolist() == [
        7,
        8,
        9,
        7,
    ]
    with pytest.raises(UserError, match="no 'boxes' alignment"):
        Pixels(align="boxes").read(sample)


@pytest.mark.parametrize(("dtype", "levels"), [(np.uint8, 256), (np.int16, 511), (np.uint8, 1)])
def test_counting_finds_the_value_that_sorting_does(dtype, levels, random):
    images = random.integers(0, levels, (41, 6, 7)).astype(dtype)
    for n in (0, 20, 38, 40):
        assert np.array_equal(tracking.nth_least(images, n), np.sort(images, axis=0)[n])


def test_a_track_is_smoothed_by_local_straight_lines(random):
    time, values = np.delete(np.arange(30.0), [4, 11, 12]), random.normal(size=27)
    for k, smoothed in enumerate(clips._smooth(time, values, 1.5)):
        near = slice(max(0, k - 6), k + 7)
        since = time[near] - time[k]
        root_weights = np.exp(-(since**2) / (4 * 1.5**2))
        assert smoothed == pytest.approx(np.polyfit(since, values[near], 1, w=root_weights)[1])
