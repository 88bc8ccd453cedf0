import os
import pickle
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import graslab as package
from graslab import steps
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.files import write
from graslab.estimators import (
    ClipClassifier,
    Embedder,
    GrassmannKernel,
    ImageClassifier,
    ImageSetClassifier,
)
from graslab.formats.pictures import read_image
from graslab.methods import Method, Recipe
from graslab.methods.named import METHODS, steps_for
from graslab.methods.recipe import ROLES
from tests.conftest import CHECKOUT, blocks, gestures, portraits, strokes, write_config


@pytest.fixture
def sets(random):
    spans, labels = random.normal(size=(3, 3, 40)), np.array(list("abc") * 6)
    x = np.stack([random.normal(size=(8, 3)) @ spans[k % 3] for k in range(18)])
    return x + 0.2 * random.normal(size=x.shape), labels


@pytest.mark.parametrize("method", ["msm", "chordal", "cmsm", "dcc", "gda", "nearest-mean"])
def test_set_classifiers_in_a_pipeline(sets, method):
    pipeline = make_pipeline(
        FunctionTransformer(np.negative), ImageSetClassifier(method, dimension=3)
    )
    assert cross_val_score(pipeline, *sets, cv=3).min() == 1


def test_a_grid_search_over_methods_and_parameters(sets):
    grid = {"method": ["chordal", "gda"], "dimension": [1, 3]}
    search = GridSearchCV(ImageSetClassifier(), grid, cv=3).fit(*sets)
    assert search.best_params_["dimension"] == 3
    assert clone(search.best_estimator_).get_params()["dimension"] == 3


@pytest.mark.parametrize("kernel", ["projection", "binet-cauchy"])
def test_kernels_for_a_support_vector_machine(sets, kernel):
    pipeline = make_pipeline(GrassmannKernel(kernel, 3), SVC(kernel="precomputed"))
    assert cross_val_score(pipeline, *sets, cv=3).min() == 1


def test_clips_of_any_length(random):
    clips = [np.stack(list(motions.hand(random, k % 2, 5, (40, 30), 15 + k))) for k in range(8)]
    assert cross_val_score(ClipClassifier(size="20x20"), clips, [0, 1] * 4, cv=2).min() == 1


def test_nan_names_the_sample(sets):
    sets[0][4, 0, 0] = np.nan
    with pytest.raises(ValueError, match="sample 5: holds NaN"):
        ImageSetClassifier().fit(*sets)


def test_rgb_becomes_grey(random):
    known, asked = np.float64(portraits(random, 3, 0, 20))
    grey = ImageClassifier().fit(known, range(3)).distances(asked)
    known, asked = (np.stack([images] * 3, axis=-1) for images in (known, asked))
    assert_allclose(ImageClassifier().fit(known, range(3)).distances(asked), grey, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x / 127.5 - 1, "needs intensities"),
        (lambda x: (x - x.mean()) / x.std(), "needs intensities"),
        (lambda x: x.reshape(3, -1), "more than one axis"),
        (lambda x: x + 0j, "real numbers"),
    ],
)
def test_faces_in_a_form_that_would_mislead_are_refused(random, change, message):
    with pytest.raises(ValueError, match=message):
        ImageClassifier("grm-plus").fit(change(np.float64(portraits(random, 3, 0)[0])), range(3))


def test_sets_in_different_spaces_are_refused(sets):
    x, y = sets
    with pytest.raises(ValueError, match="sample 2: has 30 columns"):
        ImageSetClassifier().fit([x[0], x[1, :, :30], x[2]], y[:3])
    with pytest.raises(ValueError, match="sample 1: has 30 columns"):
        ImageSetClassifier().fit(x, y).predict(x[:, :, :30])


def test_numpy_values_in_overrides(faces):
    overrides = {"seed": np.int64(1), "size": np.array([8, 8]), "sweep.components": np.arange(2, 4)}
    summary = package.run(write_config(methods="[eigenfaces]"), overrides=overrides, jobs=1)
    assert summary["components"].tolist() == ["2", "3"]


def test_recipes_and_classes_run_with_nothing_installed(faces):
    def brightness(sign):
        class Brightness(Method):
            pairwise = True
            power: int

            def score(self, probes, gallery, fitted):
                a, b = (side["pixels"].reshape(len(side), -1) for side in (probes, gallery))
                return sign * (abs(a[:, None] - b) ** self.power).sum(axis=-1)

        return Brightness

    recipe = Recipe(features=steps.Gradient(), embed=steps.ShiftedRegions(), classify=steps.GDA())
    methods = [brightness(1), recipe, "correlation"]
    summary = package.run(write_config(), methods=methods, overrides={"power": 2}, jobs=2)
    assert summary["method"].tolist() == ["brightness", "shifted-regions-gda", "correlation"]
    assert summary["rank1"].min() > 60
    reversed_ = {"methods": {"mine": brightness(-1)(power=2)}}  # the same name, but other code
    assert package.run("own.yaml", overrides=reversed_, jobs=1)["rank1"][0] < 20
    images = [read_image(path) for path in sorted(faces.rglob("*.png"))]
    for method in (brightness(1)(power=2), recipe):
        assert (
            cross_val_score(ImageClassifier(method), images, np.arange(12) // 3, cv=3).mean() > 0.6
        )


def test_every_step_is_documented():
    page = (CHECKOUT / "docs/extending.md").read_text("utf-8")
    assert [name for role in ROLES for name in steps_for(role) if f"`{name}`" not in page] == []


def test_the_examples_of_the_library_page_run():
    examples, names = blocks("docs/library.md", "python"), {}
    for example in examples:
        exec(example, names)
    assert len(examples) >= 3


def test_the_documented_step_runs(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    exec("\n".join(blocks("docs/extending.md", "python")[1:]), {"__name__": "__main__"})
    summary = pd.read_csv("results/synthetic/weizmann/summary.csv")
    assert summary["method"].tolist() == ["unfoldings-centroid"]
    assert summary["rank1"][0] > 50


def test_the_configs_in_the_docs_load():
    from graslab.config import loading as config

    examples = [b for page in CHECKOUT.glob("docs/*.md") for b in blocks(page, "yaml")]
    for example in examples:
        write(Path("example.yaml"), example)
        assert config.load("example.yaml").variants
    assert examples


def test_every_method_is_documented():
    page = (CHECKOUT / "docs/methods.md").read_text("utf-8")
    assert [name for name in METHODS if f"`{name}`" not in page] == []


@pytest.mark.slow
def test_the_documented_plugin_runs_and_an_edit_to_it_is_recomputed(tmp_path):
    (source, *_), (settings,) = (blocks("docs/extending.md", kind) for kind in ("python", "toml"))
    ((group, points),) = tomllib.loads(settings)["project"]["entry-points"].items()
    ((name, target),) = points.items()
    site = tmp_path / "site"
    write(site / "mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    write(site / "mine-1.dist-info/entry_points.txt", f"[{group}]\n{name} = {target}\n")
    rates = []
    for text in (source, source.replace("return pairwise", "return -pairwise")):
        write(site / f"{target.split(':')[0]}.py", text)
        command = [sys.executable, "-m", "graslab", "run", "eth80", "--synthetic", "--jobs", "2"]
        command += ["--set", f"methods=[{name}, chordal]"]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(site)})
        rates.append(
            pd.read_csv("results/synthetic/eth80/summary.csv").set_index("method")["rank1"][name]
        )
    assert rates[0] > 60 > 20 > rates[1]


@pytest.mark.parametrize(
    ("embedding", "make"),
    [
        (Embedder("unfoldings", size="12x12", frames=8), gestures),
        (Embedder(steps.Span(dimension=3), "clip"), gestures),
        (Embedder("gpm-plus", "series"), lambda random, *labels: strokes(random, labels)),
    ],
)
def test_an_embedding_is_a_transformer_in_any_pipeline(embedding, make, random):
    y = np.arange(18) % 3
    X = make(random, *y)
    assert cross_val_score(make_pipeline(embedding, RidgeClassifier(0.05)), X, y, cv=2).mean() > 0.8
    coordinates = clone(embedding).fit_transform(X)
    kernel = clone(embedding).set_params(output="kernel").fit(X).transform(X)
    assert np.allclose(coordinates @ coordinates.T, kernel, atol=1e-4)
    assert pickle.dumps(clone(embedding).fit(X))  # as joblib and GridSearchCV's users do
