"""What users hand to a model."""

from itertools import product
from pathlib import Path

from tests.conftest import read_csv


def test_each_set_that_manifests_list_gets_its_own_answer(graslab, faces):
    def manifest(name, labels):
        members = product(labels, [(0, "x"), (1, "x"), (2, "y")])
        rows = [f"faces/{label}/{k}.png,{label},{group}" for label, (k, group) in members]
        Path(name).write_text("\n".join(["path,label,set", *rows]))
        return name

    graslab("fit", manifest("all.csv", "abcd"), "--method", "mean", "--out", "model")
    lists = manifest("ab.csv", "ab"), manifest("c.csv", "c"), manifest("d.csv", "d")
    answers = read_csv(graslab("identify", "model", *lists, "--top", 1, "--format", "csv").out)
    assert list(answers["label"]) == list("aabbccdd")
    assert list(answers["query"][::2]) == ["a/x", "b/x", "c.csv: x", "d.csv: x"]
    assert list(answers["match"]) == [f"{label}/{group}" for label in "abcd" for group in "xy"]
