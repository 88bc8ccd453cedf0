"""Copies of the known data sets that differ from the originals say so."""

import shutil

import numpy as np

from graslab.datasets import catalogue
from graslab.datasets.synthetic.files import film


def test_weizmann_is_marked_where_clips_are_longer_than_the_originals(tmp_path):
    for frames, is_marked in ((49, False), (76, True)):
        film(tmp_path / "weizmann/eli_run.avi", np.zeros((frames, 16, 16), np.uint8), (16, 16))
        assert ("substitute" in catalogue.load("weizmann", tmp_path).table) == is_marked


def test_msr_is_marked_without_its_list(generated, tmp_path):
    shutil.copytree(generated / "msr", tmp_path / "msr")
    for name in ("msr_skeleton", "msr_depth"):
        assert "the 557 that papers use" in catalogue.load(name, tmp_path).table["substitute"][0]
    (tmp_path / "msr/files_used_in_cvpr12_paper.txt").write_text("a01_s01_e01")
    assert "substitute" not in catalogue.load("msr_skeleton", tmp_path).table
