"""gpm-plus with its defaults, on clips and series that are unlike one another."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.heads import texture
from graslab.estimators import ClipClassifier, SeriesClassifier
from graslab.geometry.spd import log_moments
from graslab.imaging import activity, clips, drift
from graslab.steps import Factor, Motion, Views
from graslab.steps.decoded import Decoded
from graslab.steps.embed.snippets import snippets
from tests.conftest import distances, fitted, predicted, selected, strokes, waves

ACTIONS = ["walk", "jack", "bend", "wave1", "pjump"]


def actors(random, count):
    labels = np.arange(count) % len(ACTIONS)
    films = (motions.actor(random, ACTIONS[label], (120, 90), 44, False) for label in labels)
    return [np.stack(list(film)) for film in films], labels


def panned(frames, speed=1):
    shifts = (
        np.float32([[1, 0, speed * (t - len(frames) / 2)], [0, 1, 0]]) for t in range(len(frames))
    )
    size, border = frames.shape[:0:-1], cv2.BORDER_REFLECT
    return np.stack(
        [cv2.warpAffine(f, m, size, borderMode=border) for f, m in zip(frames, shifts, strict=True)]
    )


def with_idle_ends(frames, random):
    still = np.concatenate([frames[:1].repeat(75, axis=0), frames, frames[-1:].repeat(30, axis=0)])
    return np.uint8((still + random.normal(0, 1, still.shape)).clip(0, 255))


def test_idle_time_and_the_cameras_drift_are_ignored(random):
    known, (asked, labels) = actors(random, 15), actors(random, 10)
    robust, plain = (fitted("gpm-plus", *known, "clip", trim=on, steady=on) for on in (True, False))
    for probes in ([with_idle_ends(clip, random) for clip in asked], list(map(panned, asked))):
        assert np.sum(predicted(robust, probes) == labels) >= 9
        moved = [abs(distances(m, probes) - distances(m, asked)).mean() for m in (robust, plain)]
        assert moved[0] < 0.5 * moved[1]


def test_the_cameras_path_is_found_but_an_actor_is_no_drift(random):
    (walk,), _ = actors(random, 1)
    assert not drift.camera_path(walk).any()
    assert_allclose(drift.camera_path(panned(walk, 0.7))[-1], [0.7 * 43, 0], atol=1.5)
    assert not drift.camera_path(np.stack(list(motions.hand(random, 0, 5, (120, 90), 30)))).any()


def test_the_active_frames_and_their_box():
    frames = np.zeros((60, 40, 40), np.uint8)
    frames[20:40:2, 10:20, 24:36] = 200
    frames[5] = 90  # a flash
    change = activity.changes(frames)
    assert activity.active_frames(change) == slice(19, 40)
    assert_allclose(activity.motion_box(change) * 40, [23, 9, 37, 21], atol=0.5)


def test_where_the_drift_is_the_class_the_gallery_keeps_it(random):
    labels = np.arange(18) % 3
    scenes = [np.uint8(128 + 30 * texture(random, (48, 48), 1.5)) for _ in labels]
    films = [panned(s[None].repeat(20, axis=0), c - 1) for s, c in zip(scenes, labels, strict=True)]
    model = fitted("gpm-plus", films[:12], labels[:12], "clip")
    assert "camera" in selected(model).representations.names
    assert np.mean(predicted(model, films[12:]) == labels[12:]) > 0.8


def test_the_gallery_chooses_the_view_and_an_explicit_one_holds(random):
    labels = np.arange(24) % 4
    mouths = [np.stack(list(motions.lips(random, label, 15 + k))) for k, label in enumerate(labels)]
    chosen = ClipClassifier("gpm-plus").fit(mouths[:12], labels[:12], groups=np.arange(12) // 4)
    assert chosen.score(mouths[12:], labels[12:]) == 1
    tracked = fitted("gpm-plus", mouths[:12], labels[:12], "clip", align="auto")
    assert selected(tracked).representations.names == ("track",)


def test_mirrored_fields_are_those_of_the_mirror_image(random):
    clip = np.float32(np.stack(list(motions.hand(random, 3, 5, (32, 32), 12))))
    ours, theirs = (Motion().transform(side, {}) for side in (clip, clip[..., ::-1]))
    for name in ("flow", "change", "edges"):
        mirrored = ours[Factor(name, mirrored=True)]
        assert np.corrcoef(mirrored.ravel(), theirs[Factor(name)].ravel())[0, 1] > 0.99


def levels(random, labels):
    return [random.normal(label, 1, (random.integers(30, 50), 3)) for label in labels]


@pytest.mark.parametrize("make", [waves, strokes, levels])
def test_series_of_any_kind_in_any_units(make, random):
    labels = np.arange(48) % 4
    series = make(random, labels)
    model = SeriesClassifier().fit(series[:24], labels[:24])
    assert model.score(series[24:], labels[24:]) > 0.9
    other = [x * [1000, 1, 0.001] + [0, 50, 0] for x in series]
    assert SeriesClassifier().fit(other[:24], labels[:24]).score(other[24:], labels[24:]) > 0.9
    model, again = (
        SeriesClassifier(scaling="own").fit(x[:24], labels[:24]) for x in (series, other)
    )
    assert_allclose(again.distances(other[24:]), model.distances(series[24:]), atol=1e-3)


@pytest.mark.parametrize("shape", [(40,), (2, 3), (1, 3), (30, 300), (30, 5, 3)])
def test_series_of_any_shape(shape, random):
    labels = np.arange(8) % 2
    series = [random.normal(3 * label, 0.3, shape) for label in labels]
    assert SeriesClassifier().fit(series[:6], labels[:6]).score(series[6:], labels[6:]) == 1


def test_dtw_is_the_plain_recursion(random):
    series = [random.normal(size=(length, 2)) for length in (5, 7, 1, 2)]

    def plain(a, b):
        cost = np.full((len(a) + 1, len(b) + 1), np.inf)
        cost[0, 0] = 0
        for i, j in np.ndindex(len(a), len(b)):
            cost[i + 1, j + 1] = np.sum((a[i] - b[j]) ** 2) + min(
                cost[i, j], cost[i + 1, j], cost[i, j + 1]
            )
        return np.sqrt(cost[-1, -1])

    model = fitted("dtw", series, range(4), "series", centre=(0, 0), spread=(1, 1))
    assert_allclose(distances(model, series), [[plain(a, b) for b in series] for a in series])


@pytest.mark.parametrize("shape", [(9, 4), (4, 9)])
def test_log_moments_are_the_matrix_logarithm(shape, random):
    from scipy.linalg import logm

    x = random.normal(size=(2, *shape))
    a, b = (logm(rows.T @ rows / len(rows) + 0.1 * np.eye(shape[1])) for rows in x)
    assert np.linalg.norm(np.diff(log_moments(x, 0.1), axis=0)) == pytest.approx(
        np.linalg.norm(a - b)
    )


def test_snippets_and_resampling_by_hand():
    rows = np.arange(7.0)[:, None]
    assert snippets(rows, 3, 2).tolist() == [[0, 2, 4], [1, 3, 5], [2, 4, 6]]
    assert snippets(rows[:4], 3, 5).tolist() == [[0, 1, 2], [1, 2, 3]]
    assert clips.resampled(rows[:3], 5).ravel().tolist() == [0, 0.5, 1, 1.5, 2]
    assert clips.resampled(rows[:6], 2).ravel().tolist() == [1, 4]


@pytest.mark.parametrize("drifts", [False, True])
def test_windows_that_share_their_work_are_read_as_each_is_alone(random, drifts):
    scenery = np.uint8(100 + 60 * cv2.GaussianBlur(random.normal(size=(72, 160)), (0, 0), 1.5))
    actor = np.stack(list(motions.actor(random, "jack", (96, 72), 48, zoom=False)))
    ground = np.stack([scenery[:, drifts * k :][:, :96] for k in range(48)])
    frames, reader = np.where(actor < 100, 255, ground), Views()
    windows = [slice(start, start + 25) for start in (0, 8, 20)]
    shared = reader.read_windows(Decoded("clip", frames), windows)
    for window, views in zip(windows, shared, strict=True):
        alone = reader.read(Decoded("clip", frames[window]))
        assert views[Factor(description="camera")].any() == drifts
        assert list(views) == list(alone)
        for view in alone:
            assert_allclose(views[view], alone[view], atol=1e-3)


def test_a_query_is_read_in_only_the_views_that_the_gallery_chose(random):
    frames = np.stack(list(motions.actor(random, "jack", (48, 36), 12, zoom=False)))
    views = Views().narrowed(["whole", "box"]).read(Decoded("clip", frames))
    assert [view.description for view in views] == ["whole", "box"]
