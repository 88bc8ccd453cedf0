"""`check_step` passes every step that graslab ships, and names what a faulty one breaks."""

from inspect import getmembers, isclass

import numpy as np
import pytest
from pydantic import Field

from graslab import steps
from graslab.methods import Method, Recipe
from graslab.methods.named import STEPS
from graslab.testing import check_step
from tests.conftest import small


@pytest.mark.slow
@pytest.mark.parametrize("name", STEPS)
def test_every_shipped_step_conforms(name, a_network_without_torch):
    step = STEPS[name]()
    if name == "tangents" or getattr(step, "fits", ()) == ("tangents",):  # costly at full size
        classify = steps.Nearest() if name == "tangents" else step
        step = Recipe(embed=steps.Tangents(), classify=classify)
    elif name == "bundle":
        step = Recipe(embed=step, classify=steps.Nearest())
    check_step(small(step))


def test_the_registry_names_every_step_that_is_exported():
    bases = {"Step", "Reader", "Features", "Embedding", "Classifier", "KernelClassifier"}
    classes = (kind for name, kind in getmembers(steps, isclass) if name not in bases)
    assert {kind for kind in classes if issubclass(kind, steps.Step)} == set(STEPS.values())


class Sound(Method):
    takes = ("set",)

    def represent(self, pixels, model):
        return {"mean": pixels.mean(axis=0).ravel()}

    def score(self, probes, gallery, fitted):
        return probes.distances(gallery)


class Unseeded(Sound):
    def fit(self, gallery):
        return {"weights": np.random.default_rng().random(len(gallery))}

    def score(self, probes, gallery, fitted):
        return probes.distances(gallery) * fitted["weights"]


class NormalisesOverProbes(Sound):
    def score(self, probes, gallery, fitted):
        return probes.distances(gallery) / probes.distances(gallery).sum(axis=0)


class AsksForLabels(Sound):
    def score(self, probes, gallery, fitted):
        return np.not_equal.outer(probes.labels, gallery.labels)


class LeaksWhenLeavingOut(Sound):
    def leave_out(self, probes, gallery, allowed):
        favoured = probes.distances(gallery) / np.bincount(gallery.labels)[gallery.labels]
        return steps.Scores(np.where(allowed, favoured, np.inf))


class FalselyPairwise(Sound):
    pairwise = True

    def score(self, probes, gallery, fitted):
        return probes.distances(gallery) / probes.distances(gallery).sum(axis=1, keepdims=True)


class HidesAParameter(Sound):
    power: float = Field(2, exclude=True)


class KeepsState(Sound):
    seen: list[int] = []

    def fit(self, gallery):
        self.seen.append(len(gallery))
        return {}


class LosesAParameterWhenSaved(Sound):
    pairwise = True
    scale: float = 2

    def model_dump(self, **options):
        return super().model_dump(**options) | {"scale": 1}

    def score(self, probes, gallery, fitted):
        return self.scale * probes.distances(gallery)


class NotOrthonormal(steps.Embedding):
    takes = ("set",)

    def embed(self, array):
        return {"basis": array.reshape(len(array), -1).T}


def test_a_sound_method_passes_on_generated_samples_and_on_given_ones(random):
    check_step(Sound)
    check_step(Sound(), "set", random.normal(size=(12, 4, 5)))
    assert "sound" not in STEPS
    with pytest.raises(ValueError, match="give 12 samples"):
        check_step(Sound, "set", random.normal(size=(3, 4, 5)))


@pytest.mark.parametrize(
    ("step", "rule"),
    [
        (NotOrthonormal, "Shapes"),
        (Unseeded, "Determinism"),
        (NormalisesOverProbes, "Independence"),
        (AsksForLabels, "Labels"),
        (LeaksWhenLeavingOut, "Labels"),
        (FalselyPairwise, "Leaving out"),
        (HidesAParameter, "Cache key"),
        (KeepsState, "Cache key"),
        (LosesAParameterWhenSaved, "Saving"),
    ],
)
def test_each_broken_rule_is_named(step, rule):
    with pytest.raises(AssertionError, match=f"^{rule}: "):
        check_step(step)
