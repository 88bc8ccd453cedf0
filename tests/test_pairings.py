"""Any two steps either work together, or are refused with a message."""

from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from graslab import steps
from graslab.errors import UserError
from graslab.methods import Recipe
from graslab.methods.named import steps_for
from tests.conftest import model_of, samples, under_light, write_config

SHAPES = {"image": (16, 16), "set": (3, 12, 12), "clip": (6, 12, 12), "series": (12, 2)}
SMALL = {"size": (16, 16), "frames": 6, "k": 3, "lights": 2, "words": 4, "iterations": 1}
EMBEDDINGS, FEATURES = (list(steps_for(role).values()) for role in ("embed", "features"))
FOR_ANY_GEOMETRY = [steps.Nearest, steps.Oja, steps.CDL, steps.CSQ, steps.ManifoldDistance]
KEEP_PICTURES = [steps.Equalise, steps.TanTriggs]
TAKE_COLOUR = [steps.Network, steps.Gradient, steps.CommonVectors, steps.PiecewiseFDA]

pytestmark = pytest.mark.usefixtures("a_network_without_torch")


def works(kind, **roles):
    """Whether it gives scores. Any error but a `UserError` fails the test."""
    random = np.random.default_rng(0)
    every = samples(random.uniform(0, 255, (5, *SHAPES[kind])), kind, [0, 1, 0, 1, 0])
    training = [replace(s, attributes=under_light(k % 2, k // 2)) for k, s in enumerate(every)]
    with suppress(UserError):
        recipe = Recipe(**roles)
        recipe = recipe.with_parameters(**{k: SMALL[k] for k in SMALL.keys() & recipe.parameters})
        if kind in recipe.takes:
            model = model_of(recipe, every[:4], training)
            return np.isfinite(model.fitted.score(every[4:]).distances).all()
    return False


def classifier_for(embed):
    return next(kind() for kind in FOR_ANY_GEOMETRY if set(kind.fits) & set(embed.geometries))


@pytest.mark.slow
@pytest.mark.parametrize("features", FEATURES)
def test_features_with_every_embedding(features):
    outcomes = [
        works(kind, features=features(), embed=embed(), classify=classifier_for(embed))
        for kind, embed in product(SHAPES, EMBEDDINGS)
    ]
    assert any(outcomes)


@pytest.mark.slow
@pytest.mark.parametrize("features", FEATURES)
def test_features_after_other_features_and_after_colour(features):
    ending = {"embed": steps.Vector(), "classify": steps.Nearest()}
    followers = {t for t in FEATURES if works("image", features=[features(), t()], **ending)}
    is_for_pictures = "image" in features.takes
    assert bool(followers) <= is_for_pictures
    assert all("image" in then.takes and not then.costly for then in followers)
    if features in KEEP_PICTURES:
        assert followers >= {steps.Gradient, steps.Equalise, steps.Patterns}
    after_colour = works("image", read=steps.Colour(), features=features(), **ending)
    assert after_colour == (features in TAKE_COLOUR)
    if "image" in features.takes and not (features.costly or features.trains_on):
        assert works("image", features=[steps.Equalise(), features()], **ending)


@pytest.mark.parametrize("start", [{"features": steps.Motion()}, {"read": steps.Colour()}])
@pytest.mark.parametrize("embed", [steps.Members, steps.Covariance, steps.Span, steps.Mean])
def test_every_classifier_after_several_arrays_or_colour(start, embed):
    classifiers = steps_for("classify").values()
    outcomes = [works("clip", **start, embed=embed(), classify=kind()) for kind in classifiers]
    fitting = [kind for kind in classifiers if set(kind.fits) & set(embed.geometries)]
    assert {kind for kind, worked in zip(classifiers, outcomes, strict=True) if worked} <= {
        *fitting
    }
    needs_one_array = "features" in start and embed in (steps.Members, steps.Covariance)
    assert any(outcomes) != needs_one_array


def test_grm_plus_on_a_networks_features_names_the_step_that_does_not_fit(graslab, faces):
    said = graslab(
        "run", write_config(methods="[grm-plus]"), "--set", "features=network", code=2
    ).err
    assert "grm-plus: 'shifted-regions' takes a grey picture" in said
    assert "shape (48,)" in said


def test_ggda_fits_a_gallery_whose_graph_has_a_negative_trace():
    assert works("series", embed=steps.Span(), classify=steps.GGDA())
    assert works("set", embed=steps.Span(dimension=2), classify=steps.GGDA())
