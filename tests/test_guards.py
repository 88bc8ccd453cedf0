"""Against leaks of a probe's label, stale cache entries, and figures that claim too much."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graslab as package
from graslab import steps
from graslab.compute import answering
from graslab.compute.cache import Cache
from graslab.compute.engine import Engine
from graslab.compute.workers import Workers
from graslab.config.methods import Variant
from graslab.core.open_set import OpenSet
from graslab.evaluation.trials import Trial
from graslab.inputs.index import index
from graslab.methods import Method, Recipe, lookup
from graslab.methods.named import METHODS
from graslab.steps import Factor
from tests.conftest import model_of, samples, selected, small, under_light, write_config

SHAPES = {"image": (24, 24), "set": (4, 8, 8), "clip": (8, 16, 16), "series": (20, 2)}
CHOOSING = [steps.Ridge(), steps.GDA(), steps.SVM(), steps.Nearest()]
# These few use the labels, the seed, the training set and a choice. The others run as `slow`.
QUICK = ("gda", "raw", "csq", "set-plus", "chordal")
EVERY_METHOD = [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in METHODS]

pytestmark = pytest.mark.usefixtures("a_network_without_torch")


class Rows(steps.Embedding):
    """Each row of a sample is a description of it."""

    geometries = ("vectors",)

    def embed(self, array):
        return {Factor("", f"row {k}", "vectors"): row for k, row in enumerate(array)}


def of_people(arrays, kind, labels, people):
    groups = [frozenset({("person", str(person))}) for person in people]
    return tuple(
        replace(sample, origins=own, groups=own)
        for sample, own in zip(samples(arrays, kind, labels), groups, strict=True)
    )


def answer_to(trial, recipe, cache):
    engine = Engine(Cache(Path(cache)), Workers(1))
    entry = Variant("method", {}, {"": recipe}, {}), trial
    engine.read(answering.reading_jobs([entry], engine.cache))
    return answering.answer([entry], engine)[entry]


def scores_in(trial, recipe, cache):
    return answer_to(trial, recipe, cache).scores()


def noise_trial(name, random):
    """Four people of three classes each, against themselves; and others to train on."""
    kind, numbers = METHODS[name].takes[0], np.arange(12)
    arrays = random.uniform(0, 255, (42, *SHAPES[kind]))
    gallery = of_people(arrays[:12], kind, numbers % 3, numbers // 3)
    training = tuple(
        replace(sample, attributes=under_light(k % 3, k // 3))
        for k, sample in enumerate(samples(arrays[12:], kind))
    )
    return Trial("test", 0, gallery, gallery, training)


def relabelled(gallery, labels):
    """With new labels for its first samples."""
    changed = (replace(s, label=f"{c:03d}") for s, c in zip(gallery, labels, strict=False))
    return (*changed, *gallery[len(labels) :])


@pytest.mark.parametrize("name", EVERY_METHOD)
def test_the_label_of_a_left_out_sample_never_changes_its_scores(name, random):
    trial, recipe = noise_trial(name, random), small(METHODS[name])
    before = scores_in(trial, recipe, "cache").distances
    gallery = relabelled(trial.gallery, [2, 2, 0])
    after = scores_in(replace(trial, gallery=gallery, probes=gallery), recipe, "cache").distances
    assert_allclose(after[:3], before[:3], atol=1e-9)


@pytest.mark.parametrize("classifier", CHOOSING, ids=lambda step: type(step).__name__)
def test_a_choice_of_descriptions_never_reads_a_left_out_label(classifier, random):
    """In noise every description is as good as another, so that any label can sway the choice."""
    recipe, numbers = Recipe(embed=Rows(), classify=classifier), np.arange(18)
    gallery = of_people(random.normal(size=(18, 3, 4)), "set", numbers % 2, numbers // 6)
    choices = []
    for labels in ([0, 1, 0, 1, 0, 1], [1, 0, 1, 0, 1, 0], [0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0]):
        changed = relabelled(gallery, labels)
        choices.append(answer_to(Trial("test", 0, changed, changed), recipe, "cache").descriptions)
    assert len({tuple(chosen[:6]) for chosen in choices}) == 1
    assert len({tuple(chosen[6:]) for chosen in choices}) > 1  # they do sway the others' choices


@pytest.mark.parametrize("classifier", CHOOSING, ids=lambda step: type(step).__name__)
def test_a_choice_of_descriptions_leaves_out_people_and_not_samples(classifier, random):
    """Row 0 tells only who it is. Row 1 tells the class, a little noisily."""
    people = np.arange(80) // 4
    labels = people % 2
    who = random.normal(size=(20, 6))[people] + random.normal(0, 0.01, (80, 6))
    what = 0.9 * labels[:, None] + random.normal(0, 0.5, (80, 6))
    what[::8] = 0.9 - what[::8]
    arrays, recipe = np.stack([who, what], axis=1), Recipe(embed=Rows(), classify=classifier)

    def chosen(gallery):
        return selected(model_of(recipe, gallery)).representations.names

    assert "row 0" in chosen(samples(arrays, "set", labels))
    assert chosen(of_people(arrays, "set", labels, people)) == ("row 1",)


def one_change_each(trial, random):
    first, *others = trial.gallery
    (noise,) = samples([random.uniform(0, 255, SHAPES[first.kind])], first.kind)
    moved = replace(first, origins=others[-1].origins, groups=others[-1].groups)
    teacher, *teachers = trial.training
    return {
        "a label": replace(trial, gallery=relabelled(trial.gallery, [1])),
        "a person": replace(trial, gallery=(moved, *others)),
        "a gallery sample": replace(
            trial, gallery=(replace(first, sources=noise.sources), *others)
        ),
        "the seed": replace(trial, seed=1),
        "a training sample": replace(
            trial, training=(replace(teacher, sources=noise.sources), *teachers)
        ),
        "a training attribute": replace(
            trial, training=(replace(teacher, attributes=teachers[-1].attributes), *teachers)
        ),
    }


@pytest.mark.parametrize(
    ("name", "leaves_out"),
    [
        *((n, True) for n in QUICK),
        *(pytest.param(*p.values, False, marks=p.marks) for p in EVERY_METHOD),
    ],
)
def test_after_any_one_change_a_warm_cache_gives_a_cold_caches_scores(name, leaves_out, random):
    trial, recipe = noise_trial(name, random), small(METHODS[name])
    probes = trial.probes[3:6]
    if not leaves_out:
        probes = samples(random.uniform(0, 255, (2, *SHAPES[probes[0].kind])), probes[0].kind)
    trial = replace(trial, probes=tuple(probes))
    scores_in(trial, recipe, "warm")
    changes = {what: (changed, recipe) for what, changed in one_change_each(trial, random).items()}
    width, height = recipe.parameters.get("size") or (24, 24)
    for key, value in {"size": (width + 2, height), "ridge": 0.5, "dimension": 1, "k": 2}.items():
        if key in recipe.parameters:
            changes[key] = trial, recipe.with_parameters(**{key: value})
    for what, changed in changes.items():
        if "training" not in what or any(step.trains_on for step in recipe.features):
            warm, cold = answer_to(*changed, "warm"), answer_to(*changed, f"cold after {what}")
            found, expected = warm.scores().distances, cold.scores().distances
            assert_allclose(found, expected, rtol=1e-4, atol=1e-4, err_msg=what)
            assert_array_equal(warm.descriptions, cold.descriptions, err_msg=what)


def test_a_classifier_that_learns_is_refitted_though_it_says_that_it_is_pairwise(random):
    class ClassMeans(Method):
        pairwise = True

        def fit(self, gallery):
            x, labels = gallery["pixels"], gallery.labels
            return {"means": np.stack([x[labels == label].mean(axis=0) for label in labels])}

        def score(self, probes, gallery, fitted):
            return np.linalg.norm(probes["pixels"][:, None] - fitted["means"], axis=(2, 3))

    arrays = random.normal(size=(4, 2, 5))
    gallery = of_people(arrays, "set", [0, 0, 1, 1], range(4))
    found = scores_in(Trial("test", 0, gallery, gallery), lookup(ClassMeans), "cache").distances
    assert found[0, 1] == pytest.approx(np.linalg.norm(arrays[0] - arrays[1]))  # not half of it


def write_sets(is_easy):
    """A class for each flag, of four sets. Those of a class that is not easy are all mistaken."""
    directions = np.eye(4 * len(is_easy))
    for label, easy in enumerate(is_easy):
        Path(f"sets/{label}").mkdir(parents=True)
        for k in range(4):
            values = directions[4 * label + k] + (5 * directions[4 * label] if easy else 0)
            np.save(f"sets/{label}/{k}.npy", [values + 0.1 * directions[0]])


def summary_of(keys):
    protocol = f"{{dataset: folder, path: sets, kind: set, {keys}}}"
    return package.run(write_config("own", "[chordal]", protocol), jobs=1).iloc[0]


def test_the_held_out_classes_are_those_that_settings_may_not_be_chosen_on():
    write_sets([True, False, False, True, False, False])
    row = summary_of("leave_out: sample, development: 3")
    assert (row["n"], row["correct"]) == (24, 8)
    assert (row["held_out_n"], row["held_out_correct"]) == (16, 0)


def test_draws_that_repeat_the_same_probes_do_not_narrow_an_interval():
    write_sets([True, False] * 3)
    once, often = summary_of("leave_out: sample"), summary_of("leave_out: sample, repeats: 9")
    assert often["n"] == 9 * once["n"]
    assert often["ci_low"] <= once["ci_low"] < once["ci_high"] <= often["ci_high"]


def test_probabilities_are_calibrated_on_people_who_were_left_out(random):
    """Each person's samples are near copies, and nothing tells a new person's class.

    Unnamed, they are found as neighbours. Only a group for each sample lets them meet.
    """
    people = np.arange(120) // 4
    X = random.normal(size=(50, 1, 20))[np.r_[people, 30:50]] + random.normal(0, 0.01, (140, 1, 20))

    def sureness(groups):
        model = package.fit(X[:120], people % 2, "mean", groups=groups, kind="set", jobs=1)
        return model.predict_proba(X[120:]).max(axis=1).mean()

    assert max(sureness(people), sureness(None)) < 0.65 < 0.75 < sureness(np.arange(120))


def test_the_threshold_for_impostors_weighs_classes_and_not_samples():
    """One large class lies far from the rest, and must not hide that nine small ones are near."""
    distances, labels = np.r_[1:10, np.full(90, 50)], np.r_[0:9, np.full(90, 9)]
    for copies in (1, 90):
        impostors = OpenSet(distances[: 9 + copies], labels[: 9 + copies], share_met=1)
        assert impostors.threshold(50) == 4


def test_a_wide_tables_column_that_follows_the_label_is_no_channel(random):
    labels = random.permutation(30) % 3
    table = pd.DataFrame(random.normal(size=(30, 3)), columns=["alpha", "beta", "gamma"])
    found = index(table.assign(dose=0.5 * labels), labels)
    assert found.options.columns.channels == ["alpha", "beta", "gamma"]


def test_intervals_allow_for_probes_of_one_class_where_classes_are_people(graslab, random):
    """Half the people are always recognised, and half never, so twelve is all the evidence."""
    known = random.uniform(0, 255, (12, 8, 8))
    like = np.r_[0:6, np.roll(np.arange(6, 12), 1)].repeat(10)
    asked = known[like] + random.normal(0, 1, (120, 8, 8))
    np.savez("d.npz", X_train=known, y_train=range(12), X_test=asked, y_test=np.arange(120) // 10)
    protocol = (
        "{dataset: file, path: d.npz, kind: image, gallery: {split: train}, splits_by: split}"
    )
    graslab("run", write_config(protocol=protocol))
    (row,) = pd.read_csv("results/own/summary.csv").itertuples()
    assert row.rank1 == 50
    assert row.ci_high - row.ci_low > 40  # it would be 18 for independent probes
