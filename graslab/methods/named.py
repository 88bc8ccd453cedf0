"""The registry of named methods and steps. Configs can name only these and plug-ins."""

import re
from collections.abc import Mapping
from importlib.metadata import entry_points
from inspect import isabstract
from pathlib import Path
from typing import Any

from graslab import baselines as b
from graslab import networks
from graslab import steps as s
from graslab.errors import UserError, suggest
from graslab.methods.flat import Flat
from graslab.methods.method import Method, recipe_of
from graslab.methods.outside import Predictions, is_estimator
from graslab.methods.recipe import ROLES, Recipe

GROUP = "graslab.methods"
MethodLike = str | Recipe | Method | type[Method]


def name_of(kind: type) -> str:
    """Return the name of a step's class in configs, such as `nearest-mean` for `NearestMean`."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=CDL)(?=PLS)", "-", kind.__name__)
    return words.lower()


def _exported_steps() -> dict[str, type[s.Step]]:
    """Collect by name the concrete steps that `steps`, `baselines` and `networks` export."""
    steps = {}
    for module in (s, b, networks):
        for kind in vars(module).values():
            if not isinstance(kind, type) or not issubclass(kind, s.Step):
                continue
            if not isabstract(kind) and kind is not s.Step:
                steps[name_of(kind)] = kind
    return steps


STEPS = _exported_steps()

OURS = "our implementation"  # marks a baseline whose published results the dissertation quotes
CROSS_VALIDATED_RIDGE = s.Ridge(ridge=None, wary=True, landmarks=1000)
TRAINED_SPAN = s.Span(dimension=10)
LBP = Recipe(
    read=s.Face(size=(130, 150)),
    features=b.Patterns(),
    embed=s.Vector(),
    classify=b.ChiSquare(),
    note=OURS,
)


def _relighting_recipe(classify: s.Classifier) -> Recipe:
    return Recipe(features=s.Relight(), embed=s.OrderedSet(), classify=classify)


METHODS = {
    "euclidean": Recipe(embed=s.Vector(), classify=s.Nearest(), control=True),
    "correlation": Recipe(embed=s.Vector(), classify=s.Correlation(), control=True),
    "eigenfaces": Recipe(embed=s.Vector(), classify=b.PCA()),
    "fisherfaces": Recipe(embed=s.Vector(), classify=b.LDA()),
    # Chapter 4
    "csq": _relighting_recipe(s.CSQ()),
    "geodesic": _relighting_recipe(s.Geodesic()),
    "cghp": _relighting_recipe(s.CGHP()),
    "naive": _relighting_recipe(s.Naive()),
    "novelty": _relighting_recipe(s.Novelty()),
    "harmonic": Recipe(features=s.Harmonics(), embed=s.OrderedSet(), classify=s.Novelty()),
    # Chapter 5
    "grm-holistic": Recipe(embed=s.Tangents(), classify=s.Cascade()),
    "grm-local": Recipe(embed=s.Tangents(), classify=s.Vote(face_votes=False)),
    "grm-combined": Recipe(embed=s.Tangents(), classify=s.Vote()),
    "grm-feature": Recipe(embed=s.Tangents(), classify=s.OneFeature()),
    "brute-force": Recipe(embed=s.Tangents(), classify=s.BruteForce()),
    "tangent-one-sided": Recipe(embed=s.Tangents(), classify=s.OneSided()),
    "tangent-two-sided": Recipe(embed=s.Tangents(), classify=s.TwoSided()),
    "lbp": LBP,
    "weighted-lbp": LBP.with_parameters(weighted=True),
    "sis": Recipe(
        features=s.Equalise(), embed=b.ShiftedCells(), classify=b.SummedFactors(), note=OURS
    ),
    "gabor-jets": Recipe(
        read=s.Face(size=(203, 251), eyes=((0.33, 0.5), (0.665, 0.5))),
        features=b.GaborJets(),
        embed=s.Vector(),
        classify=b.Borda(),
        note=OURS,
    ),
    "hgpp": Recipe(
        read=s.Face(size=(128, 128), eyes=((0.22, 0.26), (0.78, 0.26))),
        features=b.PhasePatterns(),
        embed=s.Vector(),
        classify=b.CityBlock(),
        note=OURS,
    ),
    "ebgm": Recipe(
        read=s.Face(size=(130, 150)),
        features=b.BunchGraph(),
        embed=s.Vector(),
        classify=s.Nearest(),
        note=OURS,
    ),
    "epfda-lbp": Recipe(
        read=s.Face(size=(80, 88)),
        features=[b.GaborPatterns(), b.PiecewiseFDA()],
        embed=s.Vector(),
        classify=s.Nearest(),
        note=OURS,
    ),
    "gabor-lbp-kdcv": Recipe(
        read=s.Face(size=(128, 128)),
        features=[b.TanTriggs(), b.GaborAndPatterns(), b.CommonVectors()],
        embed=s.Vector(),
        classify=s.Nearest(),
        note=OURS,
    ),
    "grm-bundle": Recipe(embed=s.Bundle(), classify=s.Nearest()),
    "grm-plus": Recipe(
        read=s.Face(size=(64, 72), eyes=((0.28, 0.35), (0.72, 0.35))),
        features=s.Gradient(),
        embed=s.ShiftedRegions(coordinates=64),
        classify=s.Ridge(),
    ),
    "image-plus": Recipe(embed=s.Appearance(), classify=CROSS_VALIDATED_RIDGE),
    "network-plus": Recipe(embed=networks.Tokens(), classify=CROSS_VALIDATED_RIDGE),
    "linear-probe": Recipe(
        read=s.Colour(central=224 / 256, frames=8),
        features=networks.Network(),
        embed=s.MeanVector(),
        classify=b.Logistic(),
        control=True,
    ),
    # Chapter 6
    "gpm": Recipe(embed=s.Unfoldings(), classify=s.Nearest()),
    "gm": Recipe(embed=s.Unfoldings(), classify=s.FirstFactor()),
    "tangent-bundle": Recipe(embed=s.Unfoldings(), classify=s.TangentBundle()),
    "tcca": Recipe(embed=s.Members(), classify=b.BoostedTensorCCA(), note=OURS),
    "bof-svm": Recipe(read=b.HarrisPoints(), embed=s.Members(), classify=b.GridSVM(), note=OURS),
    "lf-svm": Recipe(
        read=b.HarrisPoints(points=25, descriptor="jets"),
        embed=s.Members(),
        classify=b.MatchingSVM(),
        note=OURS,
    ),
    "stip-nmf": Recipe(read=b.GlobalPoints(), embed=s.Members(), classify=b.WordSVM(), note=OURS),
    "stip-svm": Recipe(read=b.InterestPoints(), embed=s.Members(), classify=b.WordSVM(), note=OURS),
    "stip-plsa": Recipe(read=b.InterestPoints(), embed=s.Members(), classify=b.PLSA(), note=OURS),
    "gpm-plus": Recipe(
        read=s.Views(),
        features=[s.Scale(scaling="choose"), s.Motion()],
        embed=s.Snippets(),
        classify=CROSS_VALIDATED_RIDGE,
    ),
    "arma": Recipe(embed=b.Dynamics(), classify=s.Angles()),
    "dtw": Recipe(
        read=s.Unchanged(), features=s.Scale(), embed=s.Members(), classify=b.DTW(), control=True
    ),
    # Image sets
    "chordal": Recipe(embed=s.Span(), classify=s.Angles()),
    "grassmann": Recipe(embed=s.Span(), classify=s.Angles()),
    "msm": Recipe(embed=s.Span(), classify=s.Angles(metric="geodesic", truncate=1)),
    "raw": Recipe(embed=s.Members(), classify=s.RawCompression()),
    "karcher": Recipe(embed=s.Members(), classify=s.KarcherCompression()),
    "nearest-mean": Recipe(embed=TRAINED_SPAN, classify=s.NearestMean()),
    "cmsm": Recipe(embed=TRAINED_SPAN, classify=b.CMSM()),
    "dcc": Recipe(embed=TRAINED_SPAN, classify=b.DCC()),
    "gda": Recipe(embed=TRAINED_SPAN, classify=b.GDA()),
    "projection-ridge": Recipe(embed=TRAINED_SPAN, classify=s.Ridge()),
    "set-plus": Recipe(
        embed=s.Summaries(), classify=CROSS_VALIDATED_RIDGE.with_parameters(caution=1.5)
    ),
    "mean": Recipe(embed=s.Mean(), classify=s.Ridge(), control=True),
    "oja": Recipe(embed=s.Members(), classify=b.Oja()),
    "mcmsm": Recipe(embed=TRAINED_SPAN, classify=b.MCMSM()),
    "kernel-msm": Recipe(embed=s.Members(), classify=b.KernelMSM()),
    "kernel-cmsm": Recipe(embed=s.Members(), classify=b.KernelCMSM()),
    "mmd": Recipe(embed=b.LinearPatches(), classify=b.ManifoldDistance()),
    "chosen-members": Recipe(embed=s.Members(), classify=b.ChosenMembers()),
    "affine-hull": Recipe(embed=s.Members(), classify=b.AffineHull()),
    "convex-hull": Recipe(embed=s.Members(), classify=b.ConvexHull()),
    "cdl": Recipe(embed=b.Covariance(), classify=b.CDL()),
    "cdl-pls": Recipe(embed=b.Covariance(), classify=b.CDLPLS()),
    "ggda": Recipe(embed=TRAINED_SPAN, classify=b.GGDA()),
    "sparse-coding": Recipe(embed=TRAINED_SPAN, classify=b.SparseCoding()),
    "pml": Recipe(embed=TRAINED_SPAN, classify=b.PML()),
    "svm": Recipe(embed=TRAINED_SPAN, classify=b.SVM()),
}


def steps_for(role: str) -> dict[str, type[s.Step]]:
    """Return the step classes, by name, for a role: `read`, `features`, `embed` or `classify`."""
    return {name: kind for name, kind in STEPS.items() if issubclass(kind, ROLES[role])}


def lookup(method: MethodLike, extra: Mapping[str, MethodLike] | None = None) -> Recipe:
    """Return the recipe for a name, a `Method` or its class, an estimator, or a CSV file.

    A CSV file holds predictions that were made elsewhere. A recipe is returned as it is. Names in
    `extra` take precedence over built-in and installed ones.
    """
    found: Any = method
    if extra and isinstance(method, str):
        found = extra.get(method, method)
    if is_predictions(found):
        predictions_step = Predictions(file=Path(found))
        return Recipe(embed=Flat(), classify=predictions_step, note="predictions made elsewhere")
    if is_estimator(found):
        return Recipe(embed=Flat(), classify=found, note="on flat samples")
    if isinstance(found, str):
        found = METHODS.get(found) or _load_plugin(found)
    if isinstance(found, type) and issubclass(found, Method):
        found = _with_defaults(found)
    if isinstance(found, Method):
        return recipe_of(found)
    if not isinstance(found, Recipe):
        raise UserError(
            f"{method!r} must be a Recipe or an estimator, or subclass graslab.methods.Method"
        )
    return found


def is_predictions(method: Any) -> bool:
    """Tell whether a method is given as the path of a CSV file of predictions."""
    return isinstance(method, str | Path) and str(method).lower().endswith(".csv")


def _with_defaults(kind: type[Method]) -> Method:
    """Instantiate a `Method` class. A required parameter is None until a config sets it."""
    unset: dict[str, Any] = {
        k: None for k, field in kind.model_fields.items() if field.is_required()
    }
    return kind.model_construct(**unset) if unset else kind()


def _load_plugin(name: str) -> Any:
    installed = entry_points(group=GROUP)
    if name not in installed.names:
        raise UserError(f"unknown method '{name}'. {suggest(name, [*METHODS, *installed.names])}")
    try:
        return installed[name].load()
    except (ImportError, AttributeError) as error:
        raise UserError(f"the method '{name}' does not load: {error}") from None
