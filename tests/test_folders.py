"""A file that looks like a sample is used or named."""

import unicodedata
from pathlib import Path

import pytest

from graslab.datasets.synthetic.files import write
from graslab.errors import UserError
from graslab.inputs.index import index as index_of
from graslab.inputs.reader_options import ReaderOptions


def index(*names, kind=None):
    for name in names:
        write(Path("root", name), "")
    return index_of(Path("root"), options=ReaderOptions(kind=kind), layout="folder")


def test_odd_names_are_samples_and_clutter_is_not():
    odd = unicodedata.normalize("NFD", "Zoë\u00a0B/été 1.JPG")
    found = index(
        odd, "Ann/x.jfif", ".DS_Store", "Ann/._x.png", "Ann/Thumbs.db", "__MACOSX/A/x.png"
    )
    assert found.table["label"].tolist() == ["Ann", "Zoë B"]
    assert not found.remarks


def test_other_files_are_named():
    found = index("a/1.png", "b/1.png", "a/photo", "b/2.png.bad")
    assert len(found.table) == 2
    assert "a/photo, b/2.png.bad" in found.remarks[0]


@pytest.mark.parametrize("link", ["a/2.png", "c"])
def test_a_dangling_link_is_named(link):
    index("a/1.png", "b/1.png")
    Path("root", link).symlink_to("gone")
    with pytest.raises(UserError, match=f"(?s)lead nowhere.*{link}"):
        index()


def test_a_second_link_to_a_folder_is_followed_but_a_loop_is_not():
    index("a/1.png", "b/1.png")
    Path("root/c").symlink_to("a")
    Path("root/b/up").symlink_to("..")
    assert index().table["label"].tolist() == ["a", "b", "c"]


@pytest.mark.parametrize(
    "splits", [("train", "test"), ("Gallery", "probe"), ("training_set", "val", "test2")]
)
@pytest.mark.parametrize("layout", ["{split}/{label}/1.png", "all/{label}/{split}/1.png"])
def test_folders_such_as_train_and_test_are_splits(splits, layout):
    samples = index(*(layout.format(split=s, label=c) for s in splits for c in "ab")).table
    assert set(samples["label"]) == {"a", "b"}
    assert set(samples["split"]) == {split.lower() for split in splits}
    assert "set" not in samples


def test_a_class_may_be_named_train():
    samples = index("train/s1/1.png", "car/s1/1.png", "bus/s1/1.png").table
    assert samples["label"].tolist() == ["bus", "car", "train"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["ann/1.png", "ann/2.png"], "just one class, 'ann'"),
        (["1.png", "2.png"], "Give each class a subfolder"),
        ([f"{s}/{s[-1]}{c}/1.png" for s in ("train", "test") for c in "ab"], "none of the gallery"),
        (["a/1.png", "a/2.png", "b/1.png", "b/2.mp4"], "are images, but.*2.mp4"),
    ],
)
def test_a_layout_that_cannot_work_names_the_cause(names, message):
    with pytest.raises(UserError, match=f"(?s){message}"):
        index(*names)
