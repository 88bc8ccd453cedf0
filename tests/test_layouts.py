"""Data as users really lay it out is read, or gets all its questions at once."""

import shlex
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat
from scipy.sparse import coo_array

import graslab as package
from graslab.datasets.synthetic.files import save, write
from graslab.errors import Questions, UserError
from graslab.formats.clips import read_clip
from graslab.inputs.gallery import Gallery
from graslab.inputs.index import index
from graslab.inputs.reader_options import ReaderOptions

Y = np.arange(12) % 3
X = np.random.default_rng(0).normal(size=(12, 40, 3)).cumsum(axis=1).round(3)


def read(path, **keys):
    """The values and the labels of its samples, and what was said of the rest."""
    found = index(path, options=ReaderOptions(**keys))
    samples = Gallery.of(found).samples
    return [s.load() for s in samples], [s.label for s in samples], " ".join(found.remarks)


def cells(*items):
    array = np.empty(len(items), object)
    for k, item in enumerate(items):
        array[k] = item
    return array


def test_init_asks_all_at_once_gives_a_command_that_works_and_shows_what_it_understood(graslab):
    for k, label in enumerate(Y):
        table = pd.DataFrame(X[k], columns=["ax", "ay", "az"])
        table = table.assign(mark=np.arange(40) > 9 + k, odo=np.cumsum(abs(X[k, :, 0]))) * 1
        write(Path(f"my data/{label}/{k}.csv"), table.to_csv(index=False))
    asked = graslab("init", "my data", code=2).err
    assert "2 questions" in asked
    shown = graslab(*shlex.split(asked.splitlines()[-1])[1:])
    assert "ignore: [mark, odo]" in shown.out
    assert "dialect: {separator: comma, decimal: point}" in shown.out
    assert "3 classes: 0 (4), 1 (4), 2 (4)" in shown.err
    assert "40 x 3" in shown.err
    assert f"begins: {X[0, 0, 0]:g} {X[0, 0, 1]:g}" in shown.err


def test_more_channels_than_time_steps_is_a_question_and_axes_answer_it_for_each_file(random):
    series = random.normal(size=(12, 60, 10)).cumsum(axis=1)
    for k, label in enumerate(np.sort(Y)):
        Path(f"own/{label}").mkdir(parents=True, exist_ok=True)
        np.save(f"own/{label}/{k}.npy", series[k].T)
    with pytest.raises(Questions) as raised:
        read("own", kind="series")
    assert_allclose(read("own", **raised.value.answers)[0], series)
    assert_allclose(read("own", axes="channel,time")[0], series)


def test_a_folder_of_frames_is_one_series_and_so_is_a_query():
    for k, label in enumerate(np.sort(Y)):
        Path(f"own/{label}/{k}").mkdir(parents=True)
        for frame in range(12):
            np.save(f"own/{label}/{k}/{frame}.npy", X[k, frame])
    assert_allclose(read("own", kind="series")[0], X[:, :12])
    assert package.fit("own", "dtw", kind="series", jobs=1).predict(["own/2/9"]) == ["2"]


@pytest.mark.parametrize("name", ["ch{c}_t{t}", "t{t}_ch{c}"])
def test_columns_with_two_numbers_are_channels_over_time(name):
    columns = {name.format(c=c, t=t): X[:, t, c] for c in range(3) for t in range(40)}
    pd.DataFrame(columns).assign(label=Y).to_csv("wide.csv", index=False)
    assert_allclose(read("wide.csv")[0], X)


def test_a_square_number_of_values_is_a_question(random):
    np.savez("monthly.npz", X=100 + random.normal(size=(12, 144)).cumsum(axis=1), y=Y)
    with pytest.raises(Questions, match="--kind image, or --kind series") as raised:
        read("monthly.npz")
    assert raised.value.answers == {"kind": "series"}


def test_pixels_may_lie_in_one_cell(random):
    pixels = random.integers(0, 255, (12, 64))
    cells = [" ".join(map(str, row)) for row in pixels]
    pd.DataFrame({"emotion": Y, "pixels": cells}).to_csv("faces.csv", index=False)
    assert_allclose(read("faces.csv")[0], pixels.reshape(12, 8, 8))


@pytest.mark.parametrize("form", ["files", "only the test named", "a split array"])
def test_splits_of_arrays_are_found_and_other_arrays_are_named(graslab, form):
    arrays = {"X_train": X[:9], "y_train": Y[:9], "X_test": X[9:], "y_test": Y[9:]}
    if form == "only the test named":
        arrays = {name.removesuffix("_train"): array for name, array in arrays.items()}
    elif form == "a split array":
        arrays = {"X": X, "y": Y, "split": ["train"] * 9 + ["test"] * 3}
    arrays["weights"] = np.linspace(0, 1, 5)
    Path("own").mkdir()
    for name, array in arrays.items() if form == "files" else []:
        np.save(f"own/{name}.npy", array)
    if form != "files":
        np.savez("own/all.npz", **arrays)
    assert "these arrays: weights" in graslab("init", "own").err
    (trial,) = package.trials("own.yaml")
    assert_allclose([probe.load() for probe in trial.probes], X[9:])


def test_a_list_of_ids_beside_a_folder_is_a_manifest(random):
    for k in range(12):
        save(Path(f"contest/images/img_{k}.png"), random.integers(0, 255, (9, 9), np.uint8))
    table = pd.DataFrame({"image_id": [f"img_{k}" for k in range(12)], "breed": Y})
    table.to_csv("contest/train.csv", index=False)
    assert read("contest")[1] == read("contest/train.csv")[1] == list(map(str, Y))


def test_test_in_a_files_name_is_no_split():
    for k, label in enumerate(Y):
        write(Path(f"flat/{'abc'[label]}_test{k}.csv"), pd.DataFrame(X[k]).to_csv(index=False))
    assert "split" not in index("flat").table


def test_one_picture_a_person_is_a_gallery_and_inner_folders_may_be_classes(graslab, faces):
    for person in "abcd":
        write(Path(f"flat/{person * 3}.png"), (faces / person / "0.png").read_bytes())
    assert package.fit("flat", "correlation", jobs=1).classes == ["aaa", "bbb", "ccc", "ddd"]
    for group, people in {"men": "ab", "women": "cd"}.items():
        for person in people:
            Path("grouped", group).mkdir(parents=True, exist_ok=True)
            (faces / person).rename(Path("grouped", group, person))
    offer = graslab("init", "grouped").err.partition("If it is a class, add ")[2].splitlines()[0]
    assert "12 images in 4 classes" in graslab("init", "grouped", *shlex.split(offer[:-1])).out


def long(**columns):
    rows = pd.DataFrame(X.reshape(-1, 3), columns=["ax", "ay", "az"])
    return rows.assign(label=Y.repeat(40), **columns)


def test_a_clock_that_stumbles_and_a_counter_of_frames_cut_no_recording():
    stumbling = np.r_[0:20, 21, 20, 22:40]
    long(time_ms=20 * np.tile(stumbling, 12)).to_csv("clock.csv", index=False)
    long(frame=np.tile(range(40), 12)).assign(label=np.sort(Y).repeat(40)).to_csv("frames.csv")
    assert_allclose(read("clock.csv")[0], X)
    assert_allclose(read("frames.csv")[0], X)


def test_stacked_channels_are_one_recording():
    case, step, channel = np.indices(X.shape).reshape(3, -1)
    columns = {"case_id": case, "dim_id": channel, "reading_id": step, "value": X.ravel()}
    table = (
        pd.DataFrame(columns)
        .assign(label=Y[case])
        .sort_values(["case_id", "dim_id"], kind="stable")
    )
    table.to_csv("stacked.csv", index=False)
    with pytest.raises(Questions, match="dim_id"):
        read("stacked.csv")
    assert_allclose(read("stacked.csv", columns={"stacked": "dim_id"})[0], X)


def test_sensors_are_joined_by_their_clocks_and_side_files_are_named():
    for k, label in enumerate(Y):
        for sensor, delay, step in (("Accelerometer", 0, 0.02), ("Gyroscope", 0.2, 0.04)):
            time = np.arange(delay, 2, step)
            table = pd.DataFrame({"time": time, "x": np.sin(3 * time + k)})
            write(Path(f"own/{label}/{k}/{sensor}.csv"), table.to_csv(index=False))
        write(Path(f"own/{label}/{k}/Annotation.csv"), "")
        write(Path(f"own/{label}/{k}/meta/device.csv"), "property,value\nversion,1.1\n")
    series, _, remarks = read("own")
    assert len(series) == 12
    assert_allclose(*series[0].T, atol=0.01)
    assert "Annotation.csv" in remarks
    assert "device.csv" in remarks


def test_a_channel_at_half_the_rate_is_filled():
    table = long(recording=np.arange(12).repeat(40))
    table.loc[1::2, "az"] = np.nan
    table.to_csv("long.csv", index=False)
    assert_allclose(read("long.csv")[0][0][1, 2], X[0, [0, 2], 2].mean())


ARFF = """% remarks
@RELATION toy
@attribute 'first one' numeric % a remark
@attribute b REAL
@attribute c numeric
@attribute class {up, 'down hill'}
@data
1, 2, 3, up % another
3\t2\t1\t'down hill'
1,2,4,up, {5}
{0 4, 2 1, 3 'down hill'}
{1 7}
1,1,2,?
"""


def test_arff_is_read_as_weka_reads_it():
    write(Path("a.arff"), ARFF)
    series, labels, remarks = read("a.arff")
    assert np.array(series)[..., 0].tolist() == [
        [1, 2, 3],
        [3, 2, 1],
        [1, 2, 4],
        [4, 0, 1],
        [0, 7, 0],
    ]
    assert labels == ["up", "down hill", "up", "down hill", "up"]
    assert "no label" in remarks


def test_ts_files_may_have_time_stamps_and_both_kinds_of_label_line():
    head = "@timeStamps true\n@targetLabel false\n@classLabel true a b\n@data\n"
    rows = [f"(2007-01-01 00:00:00,{k}),(2007-01-01 00:01:00,5):{'ab'[k]}" for k in range(2)]
    write(Path("a.ts"), head + "\n".join(rows))
    series, labels, _ = read("a.ts")
    assert (np.array(series)[..., 0].tolist(), labels) == ([[0, 5], [1, 5]], ["a", "b"])


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("a.parquet", "Parquet"),
        ("a.h5", "HDF5"),
        ("train-images-idx3-ubyte.gz", "IDX"),
        ("a.xlsx", "sheet as CSV"),
        ("a.wav", "sound"),
        ("a.json", "JSON"),
        ("a.zip", "Unpack"),
    ],
)
def test_a_format_that_is_not_read_is_named_with_what_to_make_of_it(name, advice):
    write(Path("own/one", name), b"\0\1")
    for path in ("own", Path("own/one", name)):
        with pytest.raises(UserError, match=f"{name}.*{advice}"):
            index(path)


def test_matlabs_cells_of_cells_labels_by_column_and_sparse_variables():
    nested = cells(*(cells(*series.T) for series in X))
    huge = coo_array(([1.0], ([0], [0])), shape=(10**5, 10**4)).tocsc()
    savemat("a.mat", {"X": nested, "Y": np.eye(3)[Y].T, "graph": huge})
    series, labels, _ = read("a.mat")
    assert_allclose(series, X)
    assert labels == list(map(str, Y))


def test_a_class_may_be_called_none():
    names = np.array(["None", "NA", "some"])[Y]
    long(recording=np.arange(12).repeat(40)).assign(label=names.repeat(40)).rename(
        columns={"label": "fault"}
    ).to_csv("long.csv", index=False)
    assert read("long.csv")[1] == list(names)


def encoded(name, sizes, aspect=1):
    with av.open(name, "w") as file:
        stream = file.add_stream("mpeg2video", rate=25, width=sizes[0], height=sizes[1])
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        for level in range(0, 200, 40):
            frame = av.VideoFrame.from_ndarray(np.full(sizes[::-1], level, np.uint8), format="gray")
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return Path(name)


def test_a_video_is_read_as_a_player_shows_it():
    assert read_clip(encoded("wide.mkv", (48, 36), Fraction(4, 3))).frames.shape[1:] == (36, 64)
    parts = [encoded(f"{side}.m2v", (side, side)).read_bytes() for side in (32, 64)]
    frames = read_clip(write(Path("grows.m2v"), b"".join(parts)) or Path("grows.m2v")).frames
    assert len(frames) > 5
    assert frames.shape[1:] == (32, 32)


@pytest.mark.parametrize("cell", ["#DIV/0!", "inf", "about 2"])
def test_a_bad_cell_does_not_make_the_first_row_a_header(cell):
    rows = [f"{k}.5,{k % 3}.25,{k % 4}.75,{k % 5}.5,c{k % 2}" for k in range(8)]
    write(Path("a.csv"), "\n".join(["t0,t1,t2,t3,label", f"{cell},1.5,2.5,3.5,c0", *rows]))
    with pytest.raises(UserError, match=r"line 2|infinity"):
        read("a.csv")


@pytest.mark.parametrize("declared", ["""{café, 'up, then down', "it's", 'a \\'b\\''}""", "string"])
def test_arff_labels_may_be_accented_or_quoted_and_lie_beside_text(declared, random):
    written = ["café", "'up, then down'", '"it\'s"', r"'a \'b\''"]
    head = ["@relation r", "@attribute note string"]
    head += [f"@attribute t{step} numeric" for step in range(5)]
    head += [f"@attribute class {declared}", "@data"]
    values = random.integers(0, 99, (8, 5))
    rows = [
        f"'50% of, {{all}}', {','.join(map(str, row))}, {label}"
        for row, label in zip(values, written * 2, strict=True)
    ]
    Path("a.arff").write_text("\n".join(head + rows), "utf-8")
    series, labels, _ = read("a.arff")
    assert labels == ["café", "up, then down", "it's", "a 'b'"] * 2
    assert np.array_equal(np.array(series)[..., 0], values)


def test_an_arff_with_named_attributes_is_a_table(random):
    head = "@relation r\n@attribute af3 numeric\n@attribute o1 numeric\n@attribute eye {0,1}\n@data"
    values = random.normal(size=(80, 2)).cumsum(axis=0).round(3)
    write(
        Path("a.arff"),
        "\n".join([head, *(f"{a},{b},{k // 20 % 2}" for k, (a, b) in enumerate(values))]),
    )
    with pytest.raises(UserError, match="If rows are time steps"):
        read("a.arff")
    series, labels, _ = read("a.arff", axes="time, channel")
    assert labels == list("0101")
    assert np.allclose(np.concatenate(series), values)


def test_folders_of_sensors_may_have_their_labels_in_their_names(random):
    for name in ("Jump1-2025-10", "Jump_2-2025-11", "Walk3-2025-10", "Walk4-2025-11"):
        for sensor in ("Accelerometer", "Gyroscope"):
            rows = (f"{x},{y}" for x, y in random.normal(size=(20, 2)))
            write(Path(f"own/{name}/{sensor}.csv"), "\n".join(["x,y", *rows]))
    series, labels, _ = read("own")
    assert labels == ["Jump", "Jump", "Walk", "Walk"]
    assert series[0].shape == (20, 4)


def test_a_column_of_seldom_changes_is_asked_about_and_may_mark_events(random):
    for session, gesture in np.ndindex(2, 2):
        marks = np.arange(900) // 150 % 2 * (1 + gesture)
        rows = (
            f"{x:.2f},{y:.2f},{m}"
            for (x, y), m in zip(random.normal(size=(900, 2)), marks, strict=True)
        )
        write(Path(f"own/day{session}/{gesture}.txt"), "\n".join(rows))
    with pytest.raises(UserError, match="'3' hardly changes"):
        read("own", kind="series")
    series, labels, _ = read("own", columns={"label": "3"}, background="0")
    assert (labels, series[0].shape) == (list("111222111222"), (150, 2))
