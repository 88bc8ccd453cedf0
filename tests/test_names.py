"""Labels, people and other names stay as they are written, however much they look like numbers."""

import numpy as np
import pandas as pd
import pytest

import graslab as package
from graslab import limits
from graslab.datasets.synthetic.files import save
from graslab.inputs.index import index
from tests.conftest import read_csv

NAMES = ["007", "7", "1.1", "1.10", "1e3", "1000"]
LABELS = NAMES * 3


@pytest.fixture
def manifest(tmp_path, random):
    patterns = {name: random.integers(0, 200, (12, 12)) for name in NAMES}
    rows = []
    for number, label in enumerate(LABELS):
        save(
            tmp_path / f"{number}.png", np.uint8(patterns[label] + random.integers(0, 9, (12, 12)))
        )
        rows.append((f"{number}.png", label, ["01", "1", "1.0"][number // len(NAMES)]))
    pd.DataFrame(rows, columns=["path", "label", "person"]).to_csv("list.csv", index=False)
    return "list.csv"


def test_a_manifest_keeps_its_names_in_results_and_models(manifest, graslab):
    assert set(index(manifest).table["person"]) == {"01", "1", "1.0"}
    graslab("init", manifest)
    graslab("run", "list.yaml", "--set", "methods=correlation")
    predictions = pd.read_csv("results/list/predictions.csv", dtype=str)
    assert predictions["label"].tolist() == predictions["predicted"].tolist() == LABELS
    graslab("fit", manifest, "--method", "correlation", "--out", "m.model")
    answers = read_csv(graslab("identify", "m.model", "0.png", "--top", 1, "--format", "csv").out)
    assert answers["label"].tolist() == ["007"]
    assert package.load("m.model").predict(["0.png", "1.png", "3.png"]) == ["007", "7", "1.10"]


def wide_table(random, labels):
    return pd.DataFrame(random.normal(size=(len(labels), 20)).round(3)).add_prefix("t")


@pytest.mark.parametrize("column", ["label", "y", "digit"])
def test_a_wide_table_keeps_its_labels_whatever_their_column_is_called(column, random):
    labels = ["007", "7", "70"] * 4
    table = wide_table(random, labels).assign(**{column: labels})
    table.to_csv("wide.csv", index=False)
    assert index("wide.csv").table["label"].tolist() == labels
    assert index(table).table["label"].tolist() == labels


def test_a_long_table_keeps_its_labels_and_recordings(random):
    steps = pd.DataFrame({"recording": np.repeat(["01", "1", "001", "1.0"], 9)})
    steps["label"] = np.repeat(["007", "7", "007", "7"], 9)
    steps["x"], steps["z"] = random.normal(size=(2, len(steps)))
    steps.to_csv("long.csv", index=False)
    table = index("long.csv").table
    assert table["label"].tolist() == ["007", "7", "007", "7"]
    assert table["sample"].tolist() == [f"long.csv:{name}" for name in ["01", "1", "001", "1.0"]]


@pytest.mark.parametrize(
    ("written", "read"),
    [(NAMES, NAMES), (["1.0000000e+00", "-1.0000000e+00"], ["1", "-1"])],
)
def test_an_archive_keeps_its_labels_but_for_whole_numbers_saved_as_floats(written, read, random):
    table = wide_table(random, written * 2).set_axis(written * 2)
    table.to_csv("Toy_TRAIN.tsv", sep="\t", header=False)
    assert index("Toy_TRAIN.tsv").table["label"].tolist() == read * 2


def test_a_manifest_past_its_limit_is_refused(manifest, graslab, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", 100)
    assert "larger than the limit" in graslab("init", manifest, code=2).err
