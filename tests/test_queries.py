"""What users hand to a model."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graslab as package
from graslab.errors import UserError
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


@pytest.mark.parametrize(("hertz", "said"), [(1 / 86400, "1.16e-05 Hz"), (1e6, "1e+06 Hz")])
def test_a_query_at_a_far_other_rate_is_refused_with_both_rates(random, hertz, said):
    def recording(rate):
        return pd.DataFrame({"time_s": np.arange(50) / rate, "x": random.normal(size=50)})

    model = package.fit([recording(64) for _ in range(4)], list("aabb"), "dtw", jobs=1)
    assert len(model.predict([recording(16), recording(200)])) == 2
    with pytest.raises(UserError, match=re.escape(f"at {said}, and the gallery at 64.")):
        model.predict([recording(hertz)])
