"""A pattern says what paths mean, and `init` proposes one or asks for one."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat

import graslab as package
from graslab.datasets.synthetic.files import save, write
from graslab.errors import UserError
from graslab.formats.clips import read_clip
from graslab.inputs import patterns
from graslab.inputs.index import index
from graslab.inputs.reader_options import ReaderOptions

METAWEAR = "{person}-{label}-*_MetaWear_{recording}_*_{sensor}_*Hz_*.csv"


@pytest.mark.parametrize(
    ("pattern", "path", "fields"),
    [
        ("MT_{label}/Imgs/*.jpg", "MT_Crack/Imgs/a.JPG", {"label": "Crack"}),
        ("MT_{label}/Imgs/*.jpg", "MT_Crack/Imgs/a.png", None),
        ("{label}/*", "a/b/1.png", None),
        ("{label}_*", "a_b_c.png", {"label": "a"}),
        ("{label}#.*", "ann_lee (12).png", {"label": "ann_lee"}),
        ("run#{label}.*", "run#12.csv", {"label": "12"}),
        ("**/{label}/*", "a/1.png", {"label": "a"}),
        ("**/{label}/*", "x/y/a/1.png", {"label": "a"}),
        ("{label}/**", "a/x/1.png", {"label": "a"}),
        ("{label}/**.png", "a/x/1.png", {"label": "a"}),
        ("{label}/{label}_*", "a_b/a_b_1.png", {"label": "a_b"}),
        ("{label}/{label}_*", "a/b_1.png", None),
        ("{label}/*.{jpg,png}", "a/1.png", {"label": "a"}),
        (".\\{Label}\\a+[b].*", "x/a+[b].png", {"label": "x"}),
        ("Zoe\u0308/{label}.*", "Zo\u00eb/a.png", {"label": "a"}),
    ],
)
def test_what_a_pattern_matches(pattern, path, fields):
    found = patterns.match(pattern, path)
    assert (found and found.groupdict()) == fields


@pytest.mark.parametrize(
    ("pattern", "is_excluded"),
    [("*_mask.png", True), ("b", True), ("a/**", True), ("a/b/", True), ("b/**", False)],
)
def test_what_is_excluded(pattern, is_excluded):
    assert patterns.is_excluded("a/b/1_mask.png", [pattern]) == is_excluded


def pictures(random, *names):
    for name in names:
        save(Path("own", name), random.integers(0, 255, (9, 9), np.uint8))


def named(form, labels="ab", count=3, **others):
    return [form.format(c=c, k=k, **others) for c in labels for k in range(count)]


def splits(form, *names):
    return [name for split in names for name in named(form, s=split)]


@pytest.mark.parametrize(
    ("names", "pattern", "exclude"),
    [
        (named("{c}/{k}.png"), "{label}/*", None),
        ([*named("all/{c}/{k}.png"), "cover.png"], "all/{label}/*", None),
        ([*named("all/{c}/{k}.png", count=5), "examples/1.png"], "all/{label}/*", None),
        (named("{c}/Imgs/{k}.png"), "{label}/Imgs/*", None),
        (named("{c}/{c}/{k}.png"), "{label}/*/*", None),
        (named("{c}/x{k}/0.png"), "{label}/{set}/*", None),
        ([*named("{c}/{k}.png"), "a/more/9.png"], "{label}/**/*", None),
        (named("{c}_{k}.png"), "{label}#.*", None),
        (named("{c}/subject{k}_x.png"), "{label}/{person}_*", None),
        (named("{c}/x_subject_{k}.png"), "{label}/*_{person}.*", None),
        (named("{c}/s{c}{k}.png", labels="12"), "{label}/*", None),
        (named("{c}.3s47{k}x{c}.png"), "{label}.*", None),
        (
            [*splits("{s}/{s}/{c}/{k}.png", "my_train", "my_test"), "my_pred/my_pred/1.png"],
            "{split}/*/{label}/*",
            ["my_pred/**"],
        ),
        ([*named("train/{c}.{k}.png"), "test1/1.png"], "{split}/{label}#.png", ["test1/**"]),
        ([*named("train/{c}/{k}.png"), "test/images/1.png"], "{split}/{label}/*", ["test/**"]),
    ],
)
def test_a_proposed_pattern_is_recorded_and_gives_the_same_samples(random, names, pattern, exclude):
    pictures(random, *names)
    proposed = index("own")
    assert (proposed.options.pattern, proposed.options.exclude) == (pattern, exclude)
    assert proposed.table["label"].nunique() == 2
    stated = index("own", options=ReaderOptions(pattern=pattern, exclude=exclude))
    pd.testing.assert_frame_equal(stated.table, proposed.table)


def test_init_shows_what_a_pattern_gives_and_run_follows_it(graslab, random):
    pictures(random, *named("x_{c}/p{k}/day1_0.png"), *named("x_{c}/p{k}/day2_0.png"))
    pictures(random, "x_a/p0/day1_0_old.png", "logo.png")
    pattern = "x_{label}/{person}/{day}_*.png"
    shown = graslab("init", "own", "--pattern", pattern, "--exclude", "*_old.png")
    assert f"pattern: {json.dumps(pattern)}" in shown.out
    assert "leave_out: person" in shown.out
    assert "People (3): p0 (4), p1 (4), p2 (4)." in shown.err
    assert "x_a/p0/day1_0.png as label a, person p0, day day1" in shown.err
    assert "1 file (excluded): x_a/p0/day1_0_old.png" in shown.err
    assert "1 file (not matched by the pattern): logo.png" in shown.err
    (trial,) = package.trials("own.yaml", overrides={"probes": {"day": "day2"}})
    assert (len(trial.gallery), len(trial.probes)) == (12, 6)
    model = package.fit("own", "correlation", overrides={"pattern": pattern}, jobs=1)
    assert model.classes == ["a", "b"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{label}/*.jpg", r"no file matches.*such as a/0\.png"),
        ("{class}/*", r"has no \{label\}"),
        ("{label/*", "brace without its partner"),
        ("{my label}/*", "is not a valid field"),
        ("/own/{label}/*", "below the data's folder"),
    ],
)
def test_a_pattern_that_cannot_work_names_the_cause(graslab, random, pattern, message):
    pictures(random, *named("{c}/{k}.png"))
    with pytest.raises(UserError, match=message):
        package.fit("own", overrides={"pattern": pattern})


def test_sets_may_be_named_in_a_folder_above_or_in_the_files_names(random):
    pictures(random, *named("{c}/1/x{k}/0.png"), *named("{c}/2/x{k}/0.png"))
    found = index("own", options=ReaderOptions(pattern="{label}/{set}/**"))
    assert [(s.name, s.members) for s in found.samples()] == [
        (name, 3) for name in ("a/1", "a/2", "b/1", "b/2")
    ]
    pictures(random, *named("flat/{k}_ann_{c}_1.png"), *named("flat/{k}_bob_{c}_1.png"))
    found = index("own", options=ReaderOptions(pattern="flat/{view}_{person}_{label}_{set}.png"))
    assert [sample.members for sample in found.samples()] == [3] * 4


def test_a_pattern_cannot_pick_among_a_clips_frames(random):
    pictures(random, *named("{c}/x/{k}.png"), "a/x/0_mask.png")
    with pytest.raises(UserError, match="not frames of one clip"):
        index("own", options=ReaderOptions(kind="clip", exclude=["*_mask.png"]))


def test_frames_of_different_sizes_take_that_of_the_first():
    for k in range(4):
        save(Path(f"clip/{k}.png"), np.full((10 + k, 12 - k), 50 * k, np.uint8))
    frames = read_clip(Path("clip")).frames
    assert (frames.shape, frames[:, 0, 0].tolist()) == ((4, 10, 12), [0, 50, 100, 150])


def write_sensors(name, phase, sensors=("Accelerometer", "Gyroscope")):
    for sensor, step in zip(sensors, (0.08, 0.04), strict=False):
        time = np.arange(0, 3, step)
        table = pd.DataFrame({"elapsed (s)": time, "x": np.sin(2 * time + phase)})
        write(Path(name.format(sensor=sensor, rate=1 / step)), table.to_csv(index=False))


def test_files_that_agree_but_for_their_sensor_are_one_sample(graslab):
    for k, (person, label) in enumerate((p, c) for p in "ABC" for c in ("bench", "row")):
        write_sensors(f"own/{person}-{label}-heavy_MetaWear_T{k}_C4_{{sensor}}_{{rate}}Hz_1.csv", k)
    write_sensors("own/A-row-x_MetaWear_T9_C4_{sensor}_{rate}Hz_1.csv", 9, ["Gyroscope"])
    asked = graslab("init", "own", code=2).err
    assert "--pattern '*-{label}-*' gives bench, row" in asked
    shown = graslab("init", "own", "--pattern", METAWEAR)
    assert (
        "1 file (each sample must have exactly the sensors accelerometer, gyroscope)" in shown.err
    )
    (trial,) = package.trials("own.yaml")
    assert len(trial.gallery) == 6
    assert_allclose(*trial.gallery[0].load().T, atol=0.01)
    model = package.fit("own.yaml", "dtw", jobs=1)
    write_sensors("new/D-unknown-x_MetaWear_T7_C4_{sensor}_{rate}Hz_1.csv", 1)
    assert model.predict("new") == ["row"]


def test_sensors_that_no_field_tells_apart_are_refused():
    for k in range(2):
        write_sensors(f"own/a/{k}_{{sensor}}.csv", k)
    with pytest.raises(UserError, match="Add one that tells them apart"):
        index("own", options=ReaderOptions(pattern="{label}/*_{sensor}.csv"))


def test_a_manifest_may_list_folders_of_sensors(graslab):
    for k in range(4):
        write_sensors(f"take{k}/{{sensor}}.csv", k)
    write(Path("m.csv"), "\n".join(["path,label", *(f"take{k},{k % 2}" for k in range(4))]))
    assert "4 series in 2 classes" in graslab("init", "m.csv").out
    assert package.trials("m.yaml")[0].gallery[0].load().shape[1] == 2


def test_one_added_class_is_read_by_the_gallerys_pattern(random):
    pictures(random, *named("MT_{c}/Imgs/{k}.png"))
    model = package.fit("own", "correlation", overrides={"pattern": "MT_{label}/Imgs/*"}, jobs=1)
    pictures(random, *named("MT_{c}/Imgs/{k}.png", "c"), *named("plain/{c}/{k}.png", "d"))
    for folder in ("own/MT_c", "own/plain"):
        package.fit(folder, add_to=model, jobs=1)
    assert model.classes == ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    ("mask", "exclude"),
    [("{c}/{k}_mask.png", "*_mask.png"), ("{c}/{k}.bmp", "*.bmp"), ("{c}/masks/{k}.png", "masks")],
)
def test_masks_are_excluded_and_named(random, mask, exclude):
    pictures(random, *named("{c}/{k}.png"))
    for name in named(mask):
        save(Path("own", name), 255 * random.integers(0, 2, (9, 9), np.uint8))
    found = index("own")
    assert (len(found.table), found.options.exclude) == (6, [exclude])
    assert "masks" in found.remarks[0]


def test_a_class_called_mask_is_kept(random):
    pictures(random, *named("{c}/{k}.png", ["mask", "bare"]))
    assert len(index("own").table) == 6


@pytest.mark.parametrize(
    ("file", "name"),
    [("_annotations.coco.json", "COCO"), ("labels/a0.txt", "YOLO"), ("metadata.jsonl", "JSON")],
)
def test_formats_of_annotation_are_refused_by_name(graslab, random, file, name):
    pictures(random, *splits("{s}/{c}{k}.png", "train", "valid"))
    write(Path("own/train", file), "0")
    assert f"its labels in {name}" in graslab("init", "own", code=2).err


def test_lists_of_splits_are_pointed_out(random):
    pictures(random, *named("{c}/{k}.png"))
    write(Path("own/trainlist01.txt"), "a/0.png 1\nb/0.png 2\n")
    assert "The splits in trainlist01.txt are not used" in index("own").remarks[0]


def test_each_split_may_have_its_own_manifest(graslab, random):
    for split in ("train", "test"):
        pictures(random, *(f"{split}/{k}.png" for k in range(4)))
        rows = [f"{k}.png,{'ab'[k % 2]}" for k in range(4)]
        write(Path(f"own/{split}/metadata.csv"), "\n".join(["file_name,label", *rows]))
    graslab("init", "own")
    (trial,) = package.trials("own.yaml")
    assert [(p.name, p.label) for p in trial.probes[:2]] == [
        ("test/0.png", "a"),
        ("test/1.png", "b"),
    ]


@pytest.mark.parametrize("column", ["filename", "File Name"])
@pytest.mark.parametrize("title", ["Photos of spring\n", "sep=,"])
def test_a_manifest_may_have_a_title(random, title, column):
    pictures(random, *named("{c}{k}.png"))
    rows = [f"own/{name},{name[0]}" for name in named("{c}{k}.png")]
    write(Path("m.csv"), "\n".join([title, f"{column},label", *rows]))
    assert index("m.csv").table["label"].tolist() == list("aaabbb")


def test_absent_files_are_counted_and_the_rest_are_offered(graslab, random):
    pictures(random, *(f"train/id{k}.png" for k in range(54, 60)))
    rows = [f"id{k},{'ab'[k % 2]}" for k in range(60)]
    write(Path("own/labels.csv"), "\n".join(["id,breed", *rows]))
    asked = graslab("init", "own", code=2).err
    assert "54 of the 60 files" in asked
    assert "6 images in 2 classes" in graslab(*shlex.split(asked.splitlines()[-1])[1:]).out
    refusal = graslab("run", "own.yaml", "--set", "missing=refuse", code=2).err
    assert "and 44 more, of 54 in all" in refusal


def test_init_leaves_out_exact_copies_and_stops_at_a_damaged_file(graslab, random):
    pictures(random, *named("{c}/{k}.png"))
    write(Path("own/a/7.png"), Path("own/a/0.png").read_bytes())
    assert "(exact copies of other samples): a/7.png" in graslab("init", "own").err
    write(Path("own/b/7.png"), Path("own/b/0.png").read_bytes()[:60])
    assert "b/7.png" in graslab("init", "own", code=2).err.replace("\\", "/")


def test_variable_takes_a_wildcard_and_the_error_suggests_one(graslab, random):
    signals = random.normal(size=(4, 2, 50))
    for k, (drive, fan) in enumerate(signals):
        Path(f"own/{k // 2}").mkdir(parents=True, exist_ok=True)
        savemat(f"own/{k // 2}/{k}.mat", {f"X11{k}_DE_time": drive, f"X11{k}_FE_time": fan})
    refusal = graslab("init", "own", code=2).err
    assert "X110_DE_time (50,), X110_FE_time (50,)" in refusal
    assert "variable=X*_DE_time" in refusal
    graslab("init", "own", "--set", "variable=*_FE_time")
    loaded = [sample.load()[:, 0] for sample in package.trials("own.yaml")[0].gallery]
    assert_allclose(loaded, signals[:, 1])


def test_a_manifest_beside_its_pictures_folder_is_asked_for_its_label(graslab, random):
    pictures(random, *named("images/{c}{k}.png"))
    rows = [f"{k},{name},{name[0]}" for k, name in enumerate(named("{c}{k}.png"))]
    write(Path("own/data/legend.csv"), "\n".join(["rater,image,emotion", *rows]))
    asked = graslab("init", "own/data/legend.csv", code=2).err
    assert "a (3), b (3)" in graslab(*shlex.split(asked.splitlines()[-1])[1:]).err


@pytest.mark.parametrize(
    ("text", "message"),
    [("file,label\n0.png,a\n1.png,b", "'0.png' could be"), ("all/a/0.png  a", "has no header")],
)
def test_a_list_that_cannot_be_followed_names_the_cause(graslab, random, text, message):
    pictures(random, *named("all/{c}/{k}.png"))
    write(Path("own/list.csv"), text)
    assert message in graslab("init", "own/list.csv", code=2).err
