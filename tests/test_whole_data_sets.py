"""A data set in one file, in the forms that people have it, or in a program as X and y."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat
from scipy.ndimage import gaussian_filter

import graslab as package
from graslab.datasets.synthetic.files import save, write
from graslab.errors import Questions, UserError
from graslab.inputs.index import index
from graslab.inputs.reader_options import ReaderOptions
from tests.conftest import read_csv

RANDOM = np.random.default_rng(0)
Y = np.repeat([1, 2, 3], 4)
LABELS = list(map(str, Y))
STEPS = np.arange(30)
WAVES = np.sin(np.multiply.outer(np.outer(Y, STEPS), [0.2, 0.3]))
SERIES = (WAVES + RANDOM.normal(0, 0.1, WAVES.shape)).round(4)  # (12, 30, 2)
RAGGED = [series[: 30 - k] for k, series in enumerate(SERIES)]
LOOKS = gaussian_filter(RANDOM.uniform(size=(4, 20, 16)), (0, 2, 2))
PICTURES = LOOKS[Y] + RANDOM.normal(0, 0.003, (12, 20, 16))
SQUARES = PICTURES[:, :16]


def cells(items):
    array = np.empty(len(items), object)
    for k, item in enumerate(items):
        array[k] = item
    return array


def joined(values, separator=","):
    return separator.join(map(str, values))


def ts(path):
    rows = [
        f"{joined(map(joined, series.T), ':')}:{y}" for series, y in zip(RAGGED, Y, strict=True)
    ]
    write(
        path, "\n".join(["# A toy", "@problemName Toy", "@classLabel true 1 2 3", "@data", *rows])
    )


def arff(path, channels):
    head = [
        "% A toy",
        "@relation Toy",
        *["@attribute channels relational"] * (channels > 1),
        *(f"@attribute a{step} numeric" for step in STEPS),
        *["@end channels"] * (channels > 1),
        "@attribute target {1,2,3}",
        "@data",
    ]
    bodies = [joined(map(joined, series.T[:channels]), "\\n") for series in SERIES]
    rows = [
        f"'{body}',{y}" if channels > 1 else f"{body},{y}"
        for body, y in zip(bodies, Y, strict=True)
    ]
    write(path, "\n".join([*head, *rows]))


def ucr(path, separator, padding=()):
    rows = [[float(y), *s[:, 0], *padding * (30 - len(s))] for s, y in zip(RAGGED, Y, strict=True)]
    write(path, "\n".join(joined(row, separator) for row in rows))


def long(**changes):
    parts = [
        pd.DataFrame(series, columns=["a", "b"]).assign(
            time=STEPS[: len(series)] / 50, label=y, recording=k
        )
        for k, (series, y) in enumerate(zip(RAGGED, Y, strict=True))
    ]
    return pd.concat(parts, ignore_index=True).assign(**changes)


def wide(rows, prefix="t"):
    return pd.DataFrame(rows).add_prefix(prefix).assign(label=Y)


FIRST, FIRST_RAGGED = SERIES[..., :1], [series[:, :1] for series in RAGGED]
FORMS = {
    "a.npz": (lambda p: np.savez(p, X=SERIES, y=Y), SERIES),
    "channels-first.npz": (lambda p: np.savez(p, data=SERIES.mT, labels=LABELS), SERIES),
    "unnamed.npz": (lambda p: np.savez(p, SERIES[..., 0], Y), FIRST),
    "pictures.npz": (lambda p: np.savez(p, images=PICTURES, target=Y), PICTURES),
    "flat.npz": (lambda p: np.savez(p, X=SQUARES.reshape(12, -1), y=Y), SQUARES),
    "last.mat": (lambda p: savemat(p, {"x": np.moveaxis(PICTURES, 0, -1), "label": Y}), PICTURES),
    "fea.mat": (lambda p: savemat(p, {"fea": SQUARES.mT.reshape(12, -1), "gnd": Y}), SQUARES),
    "columns.mat": (lambda p: savemat(p, {"X": SQUARES.mT.reshape(12, -1).T, "Y": Y}), SQUARES),
    "cells.mat": (lambda p: savemat(p, {"s": {"X": cells(RAGGED), "Y": cells(LABELS)}}), RAGGED),
    "a.ts": (ts, RAGGED),
    "one.arff": (lambda p: arff(p, 1), FIRST),
    "two.arff": (lambda p: arff(p, 2), SERIES),
    "A_TRAIN.tsv": (lambda p: ucr(p, "\t", ("NaN",)), FIRST_RAGGED),
    "A_TRAIN.txt": (lambda p: ucr(p, "  "), FIRST_RAGGED),
    "long.csv": (lambda p: long().to_csv(p), RAGGED),
    "by-time.csv": (lambda p: long().sort_values("time", kind="stable").to_csv(p), RAGGED),
    "no-names.csv": (lambda p: long().drop(columns="recording").to_csv(p, index=False), RAGGED),
    "takes.csv": (lambda p: long(recording=lambda t: t["recording"] % 4).to_csv(p), RAGGED),
    "wide.csv": (lambda p: wide(SERIES[..., 0]).to_csv(p), FIRST),
    "counted.csv": (lambda p: wide(SERIES[..., 0], "").to_csv(p, index=False), FIRST),
    "bare.csv": (lambda p: wide(SERIES[..., 0]).to_csv(p, header=False, index=False), FIRST),
    "pixels.csv": (lambda p: wide(SQUARES.reshape(12, -1), "pixel").to_csv(p), SQUARES),
}  # fmt: skip
NEED_A_KIND = ("flat.npz", "last.mat", "columns.mat")  # no name says that they are pictures


def read(path, **keys):
    found = index(Path(path), options=ReaderOptions(**keys))
    return found.table, [source.decode().values for source in found.sources(found.table)]


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_its_samples_and_so_does_the_config_that_init_writes(graslab, name):
    save_as, expected = FORMS[name]
    save_as(Path(name))
    if name in NEED_A_KIND:
        assert "--set kind=image" in graslab("init", name, code=2).err
    graslab("init", name, "--out", "own.yaml", *["--kind", "image"] * (name in NEED_A_KIND))
    (trial,) = package.trials("own.yaml")
    assert [sample.label for sample in trial.gallery] == LABELS
    for sample, values in zip(trial.gallery, expected, strict=True):
        assert_allclose(sample.load(), values)


@pytest.mark.parametrize("name", ["channels-first.npz", "fea.mat", "a.ts", "long.csv", "wide.csv"])
def test_fit_identify_and_cluster_take_the_file(graslab, name):
    save_as, samples = FORMS[name]
    save_as(Path(name))
    method = ["--method", "euclidean" if "mat" in name else "dtw"]
    graslab("fit", name, "--out", "model", *method)
    answers = read_csv(graslab("identify", "model", name, "--top", 1, "--format", "csv").out)
    assert list(answers["label"]) == package.load("model").predict(samples) == LABELS
    groups = read_csv(graslab("cluster", name, "--clusters", 3, "--format", "csv", *method).out)
    assert groups["cluster"].groupby(Y).nunique().tolist() == [1, 1, 1]


@pytest.mark.parametrize("named", ["Toy", "Toy/Toy_TRAIN.tsv", "toy.npz"])
def test_train_and_test_are_splits(graslab, named):
    for half, split in enumerate(["TRAIN", "TEST"]):
        rows = np.column_stack([Y, SERIES[..., 0]])[half::2]
        write(Path(f"Toy/Toy_{split}.tsv"), "\n".join(joined(row, "\t") for row in rows))
    np.savez("toy.npz", x_test=SERIES[1::2], y_test=Y[1::2], x_train=SERIES[::2], y_train=Y[::2])
    graslab("init", named, "--out", "own.yaml")
    (trial,) = package.trials("own.yaml")
    assert_allclose([probe.load()[:, 0] for probe in trial.probes], SERIES[1::2, :, 0])
    assert len(trial.gallery) == 6


def test_people_are_left_out_and_labels_stay_text(graslab):
    table = long(
        subject=lambda t: t["recording"] % 4,
        label=lambda t: t["label"].map({1: "007", 2: "7", 3: "NA"}),
    )
    table.to_csv("long.csv", index=False)
    assert "leave_out: person" in graslab("init", "long.csv").out
    assert set(read("long.csv")[0]["label"]) == {"007", "7", "NA"}


@pytest.mark.parametrize("order", ["C", "F"])
def test_flat_pictures_that_are_not_square_need_their_shape(order):
    np.savez("flat.npz", X=[picture.ravel(order) for picture in PICTURES], y=Y)
    with pytest.raises(Questions, match="--set shape="):
        read("flat.npz")
    keys = {"shape": "20x16"}
    if order == "F":  # which is not how NumPy lays them out
        with pytest.raises(Questions) as raised:
            read("flat.npz", **keys)
        keys |= raised.value.answers
    assert_allclose(read("flat.npz", **keys)[1], PICTURES)


@pytest.mark.parametrize(
    ("save_as", "key"),
    [
        (lambda: np.savez("a.npz", raw=SERIES, clean=SERIES, y=Y), "variable="),
        (lambda: np.savez("a.npz", X=SERIES, kind=Y, day=Y % 2), "label_variable="),
        (lambda: np.savez("a.npz", X=SERIES[:, :12, 0], y=Y), "axes="),
        (lambda: np.savez("a.npz", X=RANDOM.normal(size=(12, 20, 16)), y=Y), "--kind"),
        (
            lambda: (
                long(activity=Y[0], gesture=lambda t: t["label"])
                .drop(columns="label")
                .to_csv("a.csv")
            ),
            "columns.label=",
        ),
        (lambda: long()[["a", "b", "label"]].to_csv("a.csv", index=False), "columns.sample="),
        (
            lambda: (
                long()
                .melt(["recording", "label", "time"])
                .sort_values(["recording", "time"])
                .to_csv("a.csv", index=False)
            ),
            "columns.stacked",
        ),
    ],
)
def test_where_two_readings_are_plausible_the_error_names_the_key(save_as, key):
    save_as()
    with pytest.raises(UserError, match=key):
        read(next(Path().glob("a.*")))


def test_a_copy_within_one_file_is_left_out_aloud(graslab):
    np.savez("a.npz", X=SERIES[[*range(12), 0]], y=[*Y, 1])
    assert "Left out 1 sample (copies of other samples): a.npz:13" in graslab("init", "a.npz").err
    graslab("run", "a.yaml", "--set", "methods=dtw")


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("subject0{c}.{word}.png", {"subject01", "subject02", "subject03"}),
        ("Ann_{person}_{k:04d}.png", {"Ann_Lee", "Ann_Roe", "Ann_Poe"}),
        ("{person}{k}.png", {"Lee", "Roe", "Poe"}),
        ("{c}_{k}.png", {"1", "2", "3"}),
        ("{half}/{person}.{k}.png", {"Lee", "Roe", "Poe"}),
        ("{word}_{person}.png", None),
    ],
)
def test_labels_may_be_in_the_names_of_files(name, labels):
    for k, (picture, c) in enumerate(zip(PICTURES, Y, strict=True)):
        parts = {"word": ["sad", "glad", "wink", "calm"][k % 4], "half": ["train", "test"][k % 2]}
        file = name.format(c=c, k=k % 4, person=["Lee", "Roe", "Poe"][c - 1], **parts)
        save(Path("flat", file), (255 * picture).astype(np.uint8))
    if labels is None:
        with pytest.raises(UserError, match=r"--pattern .*Lee, Poe, Roe"):
            read("flat")
    table, _ = read("flat", **({} if labels else {"label_pattern": "_(.*)"}))
    assert set(table["label"]) == (labels or {"Lee", "Roe", "Poe"})
    assert ("split" in table) == ("half" in name)


FRAMES = [
    pd.DataFrame(s, columns=["a", "b"]).assign(code=y) for s, y in zip(RAGGED, Y, strict=True)
]


@pytest.mark.parametrize(
    "X", [SERIES, SERIES.mT, SERIES[..., 0], RAGGED, FRAMES, PICTURES, SQUARES.reshape(12, -1)]
)
def test_fit_takes_x_and_y(X):
    kind = "image" if np.shape(X[0]) in [(20, 16), (256,)] else None
    package.fit(X[::2], Y[::2], kind=kind, jobs=1).save("model")
    model = package.load("model")
    assert list(map(str, model.predict(X[1::2]))) == LABELS[1::2]
    assert "code" not in model.schema.columns


def test_fit_still_takes_a_method_after_a_path(faces):
    assert package.fit(faces, "euclidean", jobs=1).method == "euclidean"
    paths = sorted(faces.rglob("*.png"))
    assert package.fit(paths, [p.parent.name for p in paths], "lbp", jobs=1).classes == list("abcd")
    with pytest.raises(UserError, match="files give the labels"):
        package.fit(faces, Y)
    with pytest.raises(UserError, match="12 samples and 3 labels"):
        package.fit(RAGGED, [1, 2, 3])


@pytest.mark.data
def test_every_file_of_stills_and_ucr_goes_from_init_to_a_rate(graslab, real):
    sources = [*real.glob("stills/*.mat"), *real.glob("ucr/*")]
    assert len(sources) == 12
    for source in sources:
        graslab("init", source, "--out", f"{source.stem}.yaml")
        method = "correlation" if source.is_file() else "gpm-plus"
        assert package.run(f"{source.stem}.yaml", methods=method, jobs=1)["rank1"][0] > 40


def test_a_stray_space_does_not_cut_a_recording_and_a_stray_label_is_an_error():
    text = long(label=lambda table: "c" + table["label"].astype(str)).to_csv(index=False)
    write(Path("long.csv"), text.replace(",c1,", ",c1 ,", 1))
    assert len(read("long.csv")[0]) == 12
    write(Path("long.csv"), text.replace(",c1,", ",cl,", 1))
    with pytest.raises(UserError, match="line 2 is the only row"):
        read("long.csv")


def test_init_leaves_out_a_control_that_would_cost_more_than_the_method(graslab, random):
    for name, count in {"few": 20, "many": 500}.items():
        np.savez(f"{name}.npz", X=random.normal(size=(count, 60, 2)), y=np.arange(count) % 2)
    assert "[gpm-plus, dtw]" in graslab("init", "few.npz").out
    assert "[gpm-plus]  # dtw is left out" in graslab("init", "many.npz").out


def test_a_config_runs_when_it_is_written_beside_the_only_file_of_its_folder(graslab, monkeypatch):
    Path("own").mkdir()
    monkeypatch.chdir("own")
    np.savez("all.npz", X=SERIES, y=Y)
    graslab("init", ".")
    assert len(package.trials("own.yaml")[0].gallery) == 12
