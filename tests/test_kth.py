"""KTH's hand alignment, its reduced copy, and its windows without their videos."""

import re

import numpy as np
import pytest

from graslab.config import loading
from graslab.datasets import catalogue
from graslab.datasets.known import kth
from graslab.datasets.synthetic.files import film, write
from graslab.inputs.sources import Source


@pytest.mark.parametrize(("length", "first"), [(840, kth.EARLIER_START), (1008, 984)])
def test_the_late_window_moves_only_if_its_video_ends_too_soon(tmp_path, length, first):
    blank = np.zeros((length, 16, 16), np.uint8)
    film(tmp_path / "kth/person04_walking_d2_uncomp.avi", blank, (16, 16))
    write(tmp_path / "kth/walking.txt", "4 2 985 24 1 1 8 8\n")
    (track,) = catalogue.load("kth", tmp_path).table["hand"]
    assert track[:, 0].tolist() == list(range(first, first + 24))


def test_the_reduced_copy_has_one_clip_of_each_video_and_is_a_substitute(tmp_path):
    for name in ("d1_uncomp_sample0", "d1_uncomp_sample1", "d3_uncomp_sample0"):
        write(tmp_path / f"kth_small/Boxing/person01_boxing_{name}.avi", name)
    samples = catalogue.load("kth_small", tmp_path).table
    assert samples["scenario"].tolist() == ["s1", "s3"]
    assert samples["substitute"].str.contains("reduced copy").all()


@pytest.mark.parametrize("protocol", ["loo", "schuldt"])
def test_the_reduced_copy_quotes_the_same_published_rates(protocol):
    whole, reduced = (loading.load(f"{data}_{protocol}").protocol for data in ("kth", "kth_small"))
    assert reduced.published == whole.published


def test_a_window_is_its_frame_count_and_size_and_needs_no_video(tmp_path):
    write(tmp_path / "kth/handclapping.txt", "13 2 10 32 50 5 45 110\n13 3 1 32 1 1 9 9\n")
    (record,) = catalogue.load("kth_windows", tmp_path).table.to_dict("records")
    assert Source.of(record).decode().values.tolist() == [[32, 45, 110]]


@pytest.mark.data
def test_every_other_window_lies_within_its_video(real):
    lengths = {}
    for line in (real / "kth/00sequences.txt").read_text().splitlines():
        if found := re.match(rf"{kth.NAME}\s+frames.*-(\d+)", line):
            lengths[int(found[1]), found[2], int(found[3])] = int(found[4])
    lengths[kth.KTH_ENDS_EARLY] = 305
    tracks = kth.hand_tracks(list((real / "kth").rglob("*.txt")))
    assert len(lengths) == 599
    assert [video for video in lengths if tracks[video][-1, 0] >= lengths[video]] == [
        kth.LATE_WINDOW
    ]
