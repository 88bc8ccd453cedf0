"""The steps that recipes are made of: read, features, embed and classify.

>>> Span(dimension=5).dimension
5
"""

from importlib import import_module
from typing import Any

from graslab.steps.base import Embedding, Features, Reader, Step, Survey
from graslab.steps.classifier import Classifier, Cost, KernelClassifier, Validation
from graslab.steps.classify.bundles import TangentBundle
from graslab.steps.classify.cascade import Cascade, OneFeature, Vote
from graslab.steps.classify.means import KarcherCompression, NearestMean, RawCompression
from graslab.steps.classify.nearest import Angles, Correlation, FirstFactor, Nearest
from graslab.steps.classify.perturbations import BruteForce, OneSided, TwoSided
from graslab.steps.classify.ridge import Ridge
from graslab.steps.classify.stiefel import CGHP, CSQ, Geodesic, Naive, Novelty
from graslab.steps.decoded import Decoded
from graslab.steps.embed.appearance import Appearance
from graslab.steps.embed.bundles import Bundle
from graslab.steps.embed.plain import Mean, MeanVector, Members, OrderedSet, Vector, rows_of
from graslab.steps.embed.shifts import ShiftedRegions
from graslab.steps.embed.snippets import Snippets
from graslab.steps.embed.spans import Span, Unfoldings, as_columns, evenly, shared_count
from graslab.steps.embed.summaries import Summaries
from graslab.steps.embed.tangents import Tangents
from graslab.steps.factors import Factor, Point
from graslab.steps.features.harmonics import Harmonics
from graslab.steps.features.lighting import Equalise, Gradient
from graslab.steps.features.motion import Motion, Scale
from graslab.steps.features.relighting import Relight
from graslab.steps.kernels import each_basis
from graslab.steps.points import Points
from graslab.steps.read.colour import Colour
from graslab.steps.read.colour_and_views import ColourAndViews
from graslab.steps.read.faces import Face, PaddedFace
from graslab.steps.read.picture import Picture
from graslab.steps.read.pixels import Pixels, Unchanged
from graslab.steps.read.views import Views
from graslab.steps.scores import Scores

# These build on the steps above, so they are imported only when one of their names is asked for.
_EXTENSIONS = ("graslab.baselines", "graslab.networks")


def __getattr__(name: str) -> Any:
    if name[:1].isupper():
        for extension in map(import_module, _EXTENSIONS):
            if name in extension.__all__:
                return getattr(extension, name)
    raise AttributeError(f"module 'graslab.steps' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *(name for own in map(import_module, _EXTENSIONS) for name in own.__all__)]
