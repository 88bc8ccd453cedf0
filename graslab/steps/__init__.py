"""The steps that recipes are made of: read, features, embed and classify.

>>> Span(dimension=5).dimension
5
"""

from graslab.inputs.samples import Decoded
from graslab.steps.base import Embedding, Features, Reader, Step
from graslab.steps.classifier import Classifier, KernelClassifier
from graslab.steps.classify.bundles import TangentBundle
from graslab.steps.classify.cascade import Cascade, OneFeature, Vote
from graslab.steps.classify.components import LDA, PCA
from graslab.steps.classify.covariances import CDL, CDLPLS
from graslab.steps.classify.dcc import DCC
from graslab.steps.classify.discriminants import GDA, GGDA
from graslab.steps.classify.hulls import AffineHull, ConvexHull, Oja
from graslab.steps.classify.kernel_angles import KernelCMSM, KernelMSM
from graslab.steps.classify.local_features import GridSVM, MatchingSVM
from graslab.steps.classify.logistic import Logistic
from graslab.steps.classify.machines import SVM, SparseCoding
from graslab.steps.classify.manifolds import ManifoldDistance
from graslab.steps.classify.martin import Martin
from graslab.steps.classify.means import KarcherCompression, NearestMean, RawCompression
from graslab.steps.classify.metric_learning import PML
from graslab.steps.classify.nearest import (
    Angles,
    Borda,
    ChiSquare,
    CityBlock,
    Correlation,
    FirstFactor,
    Nearest,
    SummedFactors,
)
from graslab.steps.classify.perturbations import BruteForce, OneSided, TwoSided
from graslab.steps.classify.ridge import Ridge
from graslab.steps.classify.selection import ChosenMembers
from graslab.steps.classify.stiefel import CGHP, CSQ, Geodesic, Naive, Novelty
from graslab.steps.classify.tensor_cca import BoostedTensorCCA, TensorCCA
from graslab.steps.classify.transforms import CMSM, MCMSM
from graslab.steps.classify.warping import DTW
from graslab.steps.classify.words import PLSA, WordSVM
from graslab.steps.embed.appearance import Appearance
from graslab.steps.embed.bundles import Bundle
from graslab.steps.embed.dynamics import Dynamics
from graslab.steps.embed.linear_patches import LinearPatches
from graslab.steps.embed.plain import Covariance, Mean, Members, OrderedSet, Vector
from graslab.steps.embed.shifts import ShiftedCells, ShiftedRegions
from graslab.steps.embed.snippets import Snippets
from graslab.steps.embed.spans import Span, Unfoldings
from graslab.steps.embed.summaries import Summaries
from graslab.steps.embed.tangents import Tangents
from graslab.steps.embed.tokens import Tokens
from graslab.steps.factors import Factor
from graslab.steps.features.discriminants import CommonVectors, PiecewiseFDA
from graslab.steps.features.gabor import GaborJets, PhasePatterns
from graslab.steps.features.gabor_patterns import GaborAndPatterns, GaborPatterns, TanTriggs
from graslab.steps.features.graphs import BunchGraph
from graslab.steps.features.harmonics import Harmonics
from graslab.steps.features.lighting import Equalise, Gradient, Patterns
from graslab.steps.features.motion import Motion, Scale
from graslab.steps.features.network import Network
from graslab.steps.features.relighting import Relight
from graslab.steps.points import Points
from graslab.steps.read.colour import Colour
from graslab.steps.read.faces import Face, PaddedFace
from graslab.steps.read.interest_points import GlobalPoints, HarrisPoints, InterestPoints
from graslab.steps.read.picture import Picture
from graslab.steps.read.pixels import Pixels, Unchanged
from graslab.steps.read.views import Views
from graslab.steps.scores import Scores
