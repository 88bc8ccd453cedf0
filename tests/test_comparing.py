"""`graslab compare`, which draws the principal angles and canonical vectors of two samples."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest

from graslab.geometry import principal_angles
from tests.conftest import gestures


def test_the_angles_of_two_bases_are_the_principal_angles(graslab, random):
    a, b = random.normal(size=(2, 12, 3))
    np.save("a.npy", a), np.save("b.npy", b)
    out = graslab("compare", "a.npy", "b.npy", "--kind", "subspace", "--out", "both.png").out
    assert " ".join(f"{angle:.1f}" for angle in np.degrees(principal_angles(a, b))) in out
    assert cv2.imread("both.png").std() > 10


def test_two_clips_are_compared_by_each_unfolding(graslab, random):
    for name, clip in zip("ab", gestures(random, 0, 4), strict=True):
        np.save(name, clip)
    out = graslab("compare", "a.npy", "b.npy", "--kind", "clip").out
    assert all(name in out for name in ("appearance", "horizontal motion", "vertical motion"))
    assert Path("results/report/compared.png").exists()


def test_a_picture_makes_no_angle_with_itself(graslab, faces):
    first = next(Path("faces").rglob("*.png"))
    Path("copy.png").write_bytes(first.read_bytes())
    assert re.search(r"0\.0 0\.0 0\.0 0\.0 0\.0 +0\.0", graslab("compare", first, "copy.png").out)


@pytest.mark.parametrize("method", ["csq", "geodesic"])
def test_relit_faces_are_compared_within_their_config(graslab, generated, method):
    names = sorted(path.stem for path in (generated / "yaleb").rglob("*P00A+035E+15*"))[:2]
    options = ["--in", "yaleb_protocol3", "--data", generated, "--method", method]
    assert f"by {method}" in " ".join(graslab("compare", *names, *options).out.split())


def test_a_method_without_subspaces_and_a_missing_file_are_refused(graslab, faces):
    first, second = sorted(Path("faces").rglob("*.png"))[:2]
    assert "subspace" in graslab("compare", first, second, "--method", "euclidean", code=2).err
    assert "--in CONFIG" in graslab("compare", first, "nowhere.png", code=2).err
