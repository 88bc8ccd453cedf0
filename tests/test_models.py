"""Saved models, strangers, timelines and clusters."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.metrics import normalized_mutual_info_score

import graslab as package
from graslab import limits
from graslab.core.open_set import OpenSet
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.files import film, save, write
from graslab.errors import UserError
from graslab.evaluation.open_set import open_set_curve
from graslab.methods import Method
from graslab.methods.named import METHODS
from graslab.methods.saving import HEADER
from graslab.methods.timelines import best_path, sliding_windows
from tests.conftest import fitted, gestures, portraits, read_csv, strokes, waves


def test_a_saved_model_answers_as_its_gallery_does_from_paths_and_arrays(graslab, faces):
    queries = [shutil.move(faces / name / "0.png", f"{name}.png") for name in "cb"]
    expected = graslab("identify", faces, *queries, "--format", "csv").out
    assert "derived from the samples" in graslab("fit", faces, "--out", "faces.model").out
    shutil.rmtree(faces), shutil.rmtree("cache")
    assert graslab("identify", "faces.model", *queries, "--format", "csv").out == expected
    assert not Path("cache").exists()
    model, arrays = (
        package.load("faces.model"),
        [np.array(Image.open(q).convert("RGB")) for q in queries],
    )
    assert model.predict([*queries, queries[0]]) == ["c", "b", "c"]
    assert_allclose(model.distances(arrays), model.distances(queries), atol=1e-6)
    with np.load("faces.model", allow_pickle=False) as archive:
        assert all(archive[name].dtype != object for name in archive if name != HEADER)


@pytest.mark.parametrize(
    "name", [n for n, r in METHODS.items() if not any(s.trains_on for s in r.features)]
)
def test_every_method_survives_saving(name, random, a_network_without_torch):
    kind, labels = METHODS[name].takes[0], np.arange(6) % 3
    arrays = {
        "image": lambda: [face for row in portraits(random, 3, 0, 9) for face in row],
        "set": lambda: [random.uniform(size=(5 + k, 9, 9)) for k in range(6)],
        "clip": lambda: gestures(random, *labels),
        "series": lambda: strokes(random, labels),
    }[kind]()
    small = {"size": "30x35", "k": 8} if "gabor_window" in METHODS[name].parameters else {}
    model = fitted(name, arrays, labels, kind, **small)
    model.save("model")
    # A model that keeps its samples embeds them again, in float32 and in other batches.
    keeps_samples = "samples" in np.load("model")
    tolerance = 1e-6 if keeps_samples else 1e-9
    loaded = package.load("model")
    assert_allclose(loaded.distances(arrays[:2]), model.distances(arrays[:2]), atol=tolerance)


def test_what_was_learnt_from_other_people_is_saved_too(graslab, faces, generated):
    options = ["--method", "csq", "--set", "train.dataset=yaleb", "--data", generated]
    graslab("fit", faces, "--out", "m", *options)
    queries = [faces, faces / "c", faces / "d", "--format", "csv"]
    assert (
        graslab("identify", "m", *queries).out == graslab("identify", faces, *queries, *options).out
    )


def test_any_flipped_or_cut_byte_gives_the_same_answers_or_an_error_that_names_the_file(random):
    arrays, path = random.normal(size=(4, 3, 6)), Path("spoilt.model")
    fitted("gda", arrays, [0, 1, 0, 1], "set").save(path)
    whole, expected = path.read_bytes(), package.load(path).distances(arrays[:1])
    directory = whole.index(b"PK\x01\x02")
    places = [*range(directory, directory + 130), *range(len(whole) - 90, len(whole))]
    places += random.integers(0, directory, 100).tolist()
    flipped = [
        whole[:k] + bytes([whole[k] ^ bits]) + whole[k + 1 :]
        for k in places
        for bits in (8, 14, 255)
    ]
    refused = 0
    for content in [
        *flipped,
        *(whole[:k] for k in places),
        *(whole[:k] + whole[k + 1 :] for k in places),
    ]:
        path.write_bytes(content)
        try:
            assert_allclose(package.load(path).distances(arrays[:1]), expected)
        except UserError as error:
            refused += 1
            assert str(error).startswith("spoilt.model: ")
    assert refused > len(flipped)


def rewritten(path, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in change(members).items():
            archive.writestr(name, content)


def with_header(**changes):
    return lambda members: members | {HEADER: json.dumps(json.loads(members[HEADER]) | changes)}


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (flip_a_byte, "damaged"),
        (lambda path: rewritten(path, with_header(format=99)), "later graslab"),
        (lambda path: rewritten(path, with_header(classes=["a"])), "damaged"),
        (
            lambda path: rewritten(path, lambda m: m | {"labels.npy": m["labels.npy"][:-8]}),
            "damaged",
        ),
        (
            lambda path: rewritten(
                path, lambda m: m | {"x.npy": bytes(2**27)}, zipfile.ZIP_DEFLATED
            ),
            "unpacks to more",
        ),
    ],
)
def test_a_spoilt_model_is_refused(graslab, faces, spoil, message):
    graslab("fit", faces, "--out", "m.bin", "--method", "correlation")
    spoil(Path("m.bin"))
    outcome = graslab("identify", "m.bin", faces / "a/0.png", code=2)
    assert "m.bin" in outcome.err
    assert message in outcome.err


def test_a_model_past_the_limit_is_refused_and_a_failed_write_keeps_the_old_one(
    graslab, faces, monkeypatch
):
    graslab("fit", faces, "--out", "kept/m")
    before = Path("kept/m").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(
            np.lib.format, "write_array", lambda *_, **__: Path("/dev/full").write_text("x")
        )
        assert (
            "Cannot write"
            in graslab("fit", faces, "--out", "kept/m", "--method", "sis", code=2).err
        )
    files = [path for path in Path("kept").iterdir() if path.suffix != ".lock"]
    assert [path.read_bytes() for path in files] == [before]
    assert "exists already" in graslab("fit", faces, "--out", faces / "a/0.png", code=2).err
    monkeypatch.setattr(limits, "MODEL_BYTES", 1000)
    with pytest.raises(UserError, match="past the limit"):
        package.load("kept/m")


def test_a_method_that_is_not_installed_fits_but_cannot_be_saved(faces):
    class Nearest(Method):
        def score(self, probes, gallery, fitted):
            return abs(probes["pixels"][:, None] - gallery["pixels"]).sum(axis=(2, 3))

    model = package.fit(faces, Nearest, jobs=1)
    assert model.predict([faces / "d/1.png"]) == ["d"]
    with pytest.raises(UserError, match="holds no code"):
        model.save("m")


@pytest.mark.parametrize("method", ["projection-ridge", "chordal", "gda"])
def test_a_threshold_from_the_gallery_lets_in_about_its_share_of_strangers(method, random):
    spans = random.normal(size=(400, 2, 30))

    def sets(people):
        return [
            random.normal(size=(6, 2)) @ spans[k] + random.normal(0, 0.1, (6, 30)) for k in people
        ]

    enrolled = np.arange(200) % 100
    model = fitted(method, sets(enrolled), enrolled, "set", dimension=2)
    assert model.predict(sets(range(20)), false_accepts=10) == model.classes[:20]
    accepted = np.mean([label is not None for label in model.predict(sets(range(100, 400)), 10)])
    assert 0.02 < accepted < 0.2


def test_identify_says_who_is_known_and_refuses_a_promise_that_it_cannot_keep(graslab, faces):
    stranger = shutil.move(faces / "d", "stranger")
    arguments = ["identify", faces, faces / "a/0.png", f"{stranger}/1.png", "--top", 1]
    assert "known" not in graslab(*arguments).out
    assert "50% at best" in graslab(*arguments, "--false-accepts", 25, code=2).err
    outcome = graslab(*arguments, "--false-accepts", 50, "--format", "csv")
    assert read_csv(outcome.out)["known"][0] == "yes"
    assert "95% confidence" in outcome.err
    refused = graslab(*arguments, "--false-accepts", 50, "--method", "grm-holistic", code=2)
    assert "cannot reject impostors" in refused.err


@pytest.mark.parametrize(("classes", "rate"), [(3, 50), (10, 20), (40, 5)])
def test_the_promise_holds_though_the_samples_of_a_class_are_alike(random, classes, rate):
    labels, passed = np.repeat(range(classes), 6), []
    for _ in range(400):
        points = random.normal(size=(classes + 20, 1, 4)) + random.normal(
            0, 0.1, (classes + 20, 6, 4)
        )
        known, strangers = points[:classes].reshape(-1, 4), points[classes:].reshape(-1, 4)
        nearest = np.where(labels == labels[:, None], np.inf, cdist(known, known)).min(axis=1)
        threshold = OpenSet(nearest, labels, 1).threshold(rate)
        passed.append(100 * np.mean(cdist(strangers, known).min(axis=1) < threshold))
    assert rate / 3 < np.mean(passed) < rate * 1.1


def test_a_protocol_with_strangers(graslab, generated):
    out = graslab("run", "muct_open", "--data", generated, "--set", "methods=[grm-plus]")
    assert "too few classes to promise 5%" in out.err
    settings = {"methods": ["grm-plus"], "strangers.false_accepts": 30}
    out = graslab(
        "run", "muct_open", "--data", generated, *(f"--set={k}={v}" for k, v in settings.items())
    ).out
    summary, strangers = (
        pd.read_csv(f"results/muct_open/{n}.csv", dtype={"label": str})
        for n in ("summary", "strangers")
    )
    assert summary[["n", "strangers", "absent"]].to_numpy().tolist() == [[6, 6, 0]] * 2
    assert set(strangers["label"]) == {f"{k:03d}" for k in range(1, 12, 2)}
    assert summary["strangers_accepted"].mean() == pytest.approx(
        100 * np.mean(strangers["known"] == "yes"), abs=0.01
    )
    assert "impostors accepted" in out
    graslab("report")
    assert "open set" in Path("results/report/index.html").read_text()


def test_the_open_set_curve_by_hand():
    known, is_right, strangers = (
        np.array([1, 2, 5, 7]),
        np.array([1, 0, 1, 1], bool),
        np.array([3, 6]),
    )
    assert open_set_curve(known, is_right, strangers, np.array([0, 0.5, 1])).tolist() == [
        0.25,
        0.5,
        0.75,
    ]


def test_the_timeline_of_a_long_video(graslab, random):
    actions, size = ["jack", "bend", "wave1"], (96, 72)
    for k in range(9):
        film(
            Path(f"gallery/{actions[k % 3]}/{k}.avi"),
            motions.actor(random, actions[k % 3], size, 40, False),
            size,
        )
    film(
        Path("long.avi"),
        [f for a in actions for f in motions.actor(random, a, size, 75, False)],
        size,
    )
    graslab("fit", "gallery", "--out", "m")
    out = graslab(
        "identify", "m", "long.avi", "--timeline", "--draw", "line.png", "--format", "csv"
    ).out
    segments = read_csv(out)
    assert segments["label"].tolist() == actions
    assert set(segments["unit"]) == {"seconds"}
    assert_allclose(segments["end"].astype(float), [3, 6, 9], atol=0.6)
    assert Image.open("line.png").width > 500


def test_the_timeline_of_a_series(graslab, random):
    labels = np.arange(12) % 3
    for k, series in enumerate(waves(random, labels)):
        Path(f"own/{labels[k]}").mkdir(parents=True, exist_ok=True)
        np.save(f"own/{labels[k]}/{k}.npy", series[:80])
    np.save("long.npy", np.vstack([series[:200] for series in waves(random, np.array([2, 0, 1]))]))
    out = graslab("identify", "own", "long.npy", "--timeline", "--format", "csv").out
    assert read_csv(out)["label"].tolist() == ["2", "0", "1"]
    assert_allclose(read_csv(out)["last_frame"].astype(int), [200, 400, 600], atol=25)


def test_windows_cover_every_frame_and_a_blip_is_no_segment():
    for count in (1, 3, 50, 333):
        assert {k for w in sliding_windows(count, 40) for k in range(count)[w]} == set(range(count))
    costs = np.array([[0, 1]] * 4 + [[1, 0]] + [[0, 1]] * 2 + [[1, 0]] * 4)
    assert best_path(costs, switch=1).tolist() == [0] * 7 + [1] * 4


@pytest.mark.parametrize("kind", ["image", "set", "clip", "series"])
def test_clusters_of_each_kind(kind, graslab, random):
    labels = np.arange(18) % 3
    Path("loose").mkdir()
    if kind == "image":
        for k, face in enumerate(f for row in portraits(random, 3, *range(0, 30, 5)) for f in row):
            save(Path(f"loose/{k}.png"), face)
    elif kind == "set":
        shapes = random.normal(0, 0.4, (3, 5, 4))
        for k, label in enumerate(labels):
            for j, view in enumerate(motions.turntable(random, shapes[label], 12)):
                save(Path(f"loose/{k}/{j}.png"), view)
    else:
        for k, array in enumerate(
            gestures(random, *(4 * labels)) if kind == "clip" else strokes(random, labels)
        ):
            np.save(f"loose/{k}.npy", array)
    groups = read_csv(
        graslab("cluster", "loose", "--kind", kind, "--clusters", 3, "--format", "csv").out
    )
    assert list(groups) == ["sample", "cluster"]
    assert normalized_mutual_info_score(labels, groups["cluster"]) > 0.7
    assert "3 clusters, a number chosen" in graslab("cluster", "loose", "--kind", kind).out
    assert np.load("results/clusters/loose/distances.npz")["distances"].shape == (18, 18)
    assert Image.open("results/clusters/loose/map.png").width > 500


def test_clustering_by_a_pairwise_method_ignores_a_manifests_labels(graslab, faces):
    rows = "".join(f"{path},{k % 2}\n" for k, path in enumerate(sorted(faces.rglob("*.png"))))
    write(Path("m.csv"), f"path,label\n{rows}")
    out = graslab("cluster", "m.csv", "--method", "sis", "--clusters", 4, "--format", "csv").out
    assert read_csv(out)["cluster"].tolist() == list("111222333444")
    assert "from 20" in graslab("cluster", "m.csv", "--clusters", 20, code=2).err
