"""What a cache key covers, and the cache's entries on Windows."""

import shutil
from pathlib import Path

import numpy as np

from graslab import digests
from graslab.compute.cache import Cache
from graslab.datasets import catalogue
from graslab.methods import lookup
from graslab.methods.encoder import Encoder
from graslab.methods.keys import cache_key

STAGES = ["read", "features", "points", "scores"]


def forget_digests():
    for function in (digests.of_code, digests.of_module, digests.imports_of):
        function.cache_clear()


def keys_of_grm_plus():
    forget_digests()
    encoder = Encoder(lookup("grm-plus"))
    return [*encoder.keys, encoder.key + cache_key(encoder.recipe.classify)]


def test_an_edit_renews_the_entries_that_its_code_made_and_no_others(
    tmp_path, monkeypatch, request
):
    shutil.copytree(
        digests.PACKAGE, copy := tmp_path / "graslab", ignore=lambda *_: ["__pycache__"]
    )
    monkeypatch.setattr(digests, "PACKAGE", copy)
    request.addfinalizer(forget_digests)
    first_renewed = {
        "formats/pictures.py": "read",
        "inputs/samples.py": "read",
        "imaging/registration.py": "read",
        "imaging/fields.py": "features",
        "steps/embed/shifts.py": "points",
        "steps/classify/ridge.py": "scores",
        "core/selection.py": "scores",
        "datasets/known/muct.py": None,
        "inputs/indexers/folders.py": None,
        "imaging/tracking.py": None,
        "steps/embed/spans.py": None,
        "baselines/dcc.py": None,
        "methods/saving.py": None,
    }
    for file, stage in first_renewed.items():
        before = keys_of_grm_plus()
        with (copy / file).open("a", encoding="utf-8") as source:
            source.write("# edited")
        keys = zip(STAGES, before, keys_of_grm_plus(), strict=True)
        renewed = [name for name, old, new in keys if old != new]
        assert renewed == (STAGES[STAGES.index(stage) :] if stage else []), file


def test_the_data_sets_own_decoders_lie_where_the_keys_cover_them(generated):
    tables = (catalogue.load(name, generated).table for name in catalogue.DATASETS)
    modules = {decoder.__module__ for table in tables for decoder in table.get("decoder", [])}
    assert {module.rpartition(".")[0] for module in modules} == {"graslab.formats"}


def test_an_entry_that_another_process_has_open_stops_nothing(monkeypatch):
    def refuse(source, target):
        raise PermissionError(13, "Access is denied")

    cache, key = Cache(Path("cache")), digests.digest("any")
    cache.put(key, {"x": np.ones(2)})
    monkeypatch.setattr(Path, "replace", refuse)
    cache.put(key, {"x": np.ones(2)})
    assert cache.get(key)["x"].tolist() == [1, 1]
    assert len(cache.entries()) == 1
