"""Arrays and CSV files as samples."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat

from graslab import limits
from graslab.datasets import catalogue
from graslab.datasets.synthetic.files import write
from graslab.errors import UserError
from graslab.formats.array_files import read_array, read_variables
from graslab.inputs.index import index
from graslab.inputs.reader_options import ReaderOptions
from graslab.inputs.sources import Source
from tests.conftest import gestures, read_csv, strokes

VALUES = np.array([[1.5, -2], [0.25, 3], [4, 0.001], [-1, 7], [2, 2]])
PLAIN = "1.5,-2\n0.25,3\n4,1e-3\n-1,7\n2,2\n"


def with_column(header, cells):
    return header + "".join(f"{c},{row}\n" for c, row in zip(cells, PLAIN.split(), strict=True))


TIMED = with_column("Time (s),x,y\n", [0, 0.1, 0.25, 0.3, 0.4])
SAVED = {
    "plain": PLAIN,
    "a header": f"x,y\n{PLAIN}",
    "a title and units": f"Trial 3, left hand\n\nx,y\nm,m\n{PLAIN}",
    "a time column": TIMED,
    "time without a header": with_column("", [0, 0.02, 0.04, 0.06, 0.08]),
    "time under another name": with_column("Zeit,x,y\n", [10, 20, 31, 40, 50]),
    "times of day": with_column("when,x,y\n", [f"2026-01-02 10:00:0{k}" for k in range(5)]),
    "pandas' index and header": pd.DataFrame(VALUES).to_csv(),
    "a column of labels": with_column("activity,x,y\n", ["wave"] * 5),
    "semicolons and decimal commas": TIMED.replace(",", ";").replace(".", ","),
    "tabs, bom and crlf": "\ufeff" + TIMED.replace(",", "\t").replace("\n", "\r\n"),
    "a closing total": TIMED + "Total,6.75,10.001\n",
    "a header that is repeated": f"x,y\n{PLAIN}".replace("4,", "x,y\n4,"),
    "numpy's header": "# x y\n" + PLAIN.replace(",", " "),
    "newest first": "time,x,y\n" + "".join(reversed(TIMED.splitlines(keepends=True)[1:])),
    "an accountant's minus": "x,y\n" + PLAIN.replace("-2", "(2)").replace("-1", "1-"),
    "a note over two lines": with_column("note,x,y\n", ['"one\ntwo"', "", "", "a", ""]),
    "spaces": PLAIN.replace(",", "   "),
    "blank rows and spare columns": TIMED.replace("\n", ",,\n,,,,\n"),
    "blank lines": f"x,y\n{PLAIN}".replace("\n", "\n\n"),
    "a space after each comma": TIMED.replace(",", ", "),
    "rows that end in a semicolon": PLAIN.replace("\n", ";\n"),
    "quoted decimal commas": '"1,5",-2\n"0,25",3\n4,"0,001"\n-1,7\n2,2\n',
}


def series_in(name, **keys):
    """As a gallery of this one file would read it."""
    found = index([Path(name)], ["one"], ReaderOptions(kind="series", **keys))
    return found.sources(found.table)[0].decode()


@pytest.mark.parametrize("form", SAVED)
def test_a_series_as_saved_gives_the_clean_values(form):
    write(Path("a.csv"), SAVED[form])
    assert_allclose(series_in("a.csv").values, VALUES)


@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        (",", ['"1,234.5"', "12.25", '"1,000,000"', "7"]),
        (";", ["1.234,5", "12,25", "1.000.000", "7"]),
        (";", ["1 234,5", "12,25", "1\u00a0000\u00a0000", "7"]),
        ("\t", ["1'234.5", "12.25", "1'000'000", "7"]),
    ],
)
def test_thousands_may_be_separated(separator, cells):
    rows = [f"{cell}{separator}{k % 2}" for k, cell in enumerate(cells)]
    write(Path("a.csv"), "\n".join([f"load{separator}on", *rows]))
    assert_allclose(series_in("a.csv").values[:, 0], [1234.5, 12.25, 1e6, 7])


@pytest.mark.parametrize("empty", ["", "NA", "n/a", "NaN"])
def test_a_short_gap_is_filled_along_time_and_counted(empty):
    write(Path("a.csv"), PLAIN.replace("4,", f"{empty},"))
    series = series_in("a.csv")
    assert (series.values[2, 0], series.filled) == ((0.25 - 1) / 2, 1)


def test_the_clock_is_kept():
    write(Path("a.csv"), with_column("timestamp_ms,x,y\n", range(5000, 5100, 20)))
    assert_allclose(series_in("a.csv").times, np.arange(5) / 50)
    np.savez("a.npz", pose=VALUES, time=np.arange(5) / 50, rate=50, note="left")
    assert_allclose(series_in("a.npz").values, VALUES)
    assert_allclose(series_in("a.npz").times, np.arange(5) / 50)


@pytest.mark.parametrize(
    "variables",
    [
        {"s": {"data": VALUES, "fs": 50}},
        {"s": {"data": VALUES}, "t": np.arange(5) / 50},
        {"c": np.array([VALUES, "note"], object), "t": np.arange(5) / 50},
        {"eeg": VALUES.T, "t": np.arange(5) / 50},
        {"x": VALUES[:, 0], "y": VALUES[:, 1], "t": np.arange(5) / 50},
    ],
)
def test_matlab_data_is_found_in_structs_and_cells_and_beside_its_clock(variables):
    savemat("a.mat", variables)
    assert_allclose(series_in("a.mat").values, VALUES)


def test_one_of_several_arrays_can_be_named():
    savemat("a.mat", {"raw": 2 * VALUES, "clean": VALUES})
    assert_allclose(series_in("a.mat", variable="clean").values, VALUES)


@pytest.mark.parametrize(
    ("name", "save", "message"),
    [
        ("a.npy", lambda p: np.save(p, np.array([{}], object)), "pickled.*plain array"),
        ("a.npz", lambda p: np.savez(p, x=np.array([{}], object)), "pickled"),
        ("a.npz", lambda p: np.savez(p, x=VALUES, y=VALUES), r"x \(5, 2\), y .*variable=x"),
        ("a.mat", lambda p: savemat(p, {"t": np.arange(5)}), "no array of measurements"),
        ("a.mat", lambda p: savemat(p, {"x": VALUES, "y": VALUES}), "several arrays"),
        ("a.mat", lambda p: write(p, "text"), "not a MATLAB file"),
        ("a.npy", lambda p: np.save(p, VALUES * np.nan), "NaN.*Fill in"),
        ("a.npy", lambda p: np.save(p, VALUES * 1j), "real numbers"),
        ("a.npy", lambda p: write(p, ""), "damaged"),
        ("a.csv", lambda p: write(p, PLAIN.replace("7", "7o")), "line 4, column '2': '7o'"),
        (
            "a.csv",
            lambda p: write(p, PLAIN + "1,\n2,\n3,\n4,\n" + PLAIN),
            "line 6.*4 successive cells are empty",
        ),
        (
            "a.csv",
            lambda p: write(p, "x,y\n" + PLAIN * 9 + "1,234.5,2\n" + PLAIN),
            "line 47 has more",
        ),
        ("a.csv", lambda p: write(p, "1,234\t2\n5,678\t3\n"), "dialect.decimal=comma"),
        ("a.csv", lambda p: write(p, "x,y\n"), "no rows of numbers"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_with_its_remedy(name, save, message):
    save(Path(name))
    with pytest.raises(UserError, match=f"(?s){name}: .*{message}"):
        Source(Path(name), "series").decode()


def test_limits(monkeypatch):
    monkeypatch.setattr(limits, "ARRAY_VALUES", 9)
    np.save("a.npy", VALUES), np.savez_compressed("a.npz", VALUES), savemat("a.mat", {"x": VALUES})
    write(Path("a.csv"), PLAIN)
    for name in ("a.npy", "a.npz", "a.mat", "a.csv"):
        with pytest.raises(UserError, match=f"{name}: .*10 values, past the limit of 9"):
            read_array(Path(name))
    with pytest.raises(UserError, match=r"a\.npy: .*past the limit of 9"):
        read_variables(Path())


SAVERS = {
    "npy": np.save,
    "npz": np.savez,
    "mat": lambda path, x: savemat(path, {"x": x}),
    "csv": lambda path, x: pd.DataFrame(x, columns=list("xyz")).to_csv(path, index=False),
}


def folder_of(arrays, labels, suffixes=("npy",)):
    for k, (array, label) in enumerate(zip(arrays, labels, strict=True)):
        suffix = suffixes[k % len(suffixes)]
        Path(f"own/{label}").mkdir(parents=True, exist_ok=True)
        SAVERS[suffix](f"own/{label}/{k}.{suffix}", array)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["series", "set", "clip"])
def test_every_command_on_a_folder_of_arrays(kind, graslab, random):
    labels, spans = np.arange(15) % 3, random.normal(size=(3, 2, 12))
    arrays = {
        "series": lambda: strokes(random, labels),
        "set": lambda: [random.normal(size=(8 + k, 2)) @ spans[c] for k, c in enumerate(labels)],
        "clip": lambda: gestures(random, *labels),
    }[kind]()
    folder_of(arrays[:-1], labels[:-1], list(SAVERS)[: 4 if kind == "series" else 3])
    np.save("query.npy", arrays[-1])
    asked = [] if kind == "series" else ["--kind", kind]
    if asked:
        assert "--kind" in graslab("init", "own", code=2).err
    assert f"kind: {kind}" in graslab("init", "own", *asked).out
    graslab("run", "own.yaml")
    assert pd.read_csv("results/own/summary.csv")["rank1"][0] > 85
    assert (
        read_csv(graslab("identify", "own.yaml", "query.npy", "--format", "csv").out)["label"][0]
        == "2"
    )
    graslab("show", "own.yaml")
    graslab("report")


def test_a_manifest_of_csv_series_and_a_csv_query(graslab, random):
    labels = np.arange(12) % 2
    folder_of(strokes(random, labels), labels, ["csv"])
    write(
        Path("m.csv"),
        "path,label,subject\n"
        + "".join(f"own/{k % 2}/{k}.csv,{k % 2},{k // 4}\n" for k in range(11)),
    )
    assert "leave_out: person" in graslab("init", "m.csv").out
    graslab("run", "m.yaml")
    assert (
        read_csv(graslab("identify", "m.csv", "own/1/11.csv", "--format", "csv").out)["label"][0]
        == "1"
    )


def test_a_file_of_another_width_is_named(graslab, random):
    labels = np.arange(6) % 2
    series = strokes(random, labels)
    folder_of(series, labels, ["csv"])
    graslab("init", "own")
    np.save("narrow.npy", series[0][:, :2])
    message = "narrow.npy: has 2 columns, where the others have 3"
    assert message in graslab("identify", "own.yaml", "narrow.npy", code=2).err
    Path("narrow.npy").rename("own/0/0-narrow.npy")
    assert message in graslab("run", "own.yaml", code=2).err


def test_the_two_forms_of_msr_depth_agree(generated, tmp_path):
    (record, *_) = catalogue.load("msr_depth", generated).table.to_dict("records")
    frames = Source.of(record).decode().values
    assert frames.shape == (24, 30, 40)
    (tmp_path / "msr").mkdir()
    savemat(tmp_path / "msr/a01_s01_e01_sdepth.mat", {"depth": np.moveaxis(frames, 0, -1)})
    (record,) = catalogue.load("msr_depth", tmp_path).table.to_dict("records")
    assert_allclose(Source.of(record).decode().values, frames)
    assert record["substitute"].startswith("depth maps reduced to 40x30")


def test_msr_skeletons_drop_failed_frames_and_follow_the_customary_list(tmp_path):
    for take in ("a01_s01_e01", "a01_s02_e01", "a13_s09_e02"):
        write(tmp_path / f"msr/{take}_skeleton3D.txt", "0 0 0 0\n" * 20 + "1 2 3 1\n" * 40)
    records = catalogue.load("msr_skeleton", tmp_path).table.to_dict("records")
    assert [record["half"] for record in records] == ["odd", "even"]
    assert Source.of(records[0]).decode().values.tolist() == [[1, 2, 3] * 20] * 2
    write(tmp_path / "msr/files_used_in_cvpr12_paper.txt", "a01_s02_e01\n")
    assert catalogue.load("msr_skeleton", tmp_path).table["person"].tolist() == ["02"]
