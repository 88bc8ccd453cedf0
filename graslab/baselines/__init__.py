"""Published baselines, which the dissertation's methods and graslab's own are compared with.

They use only the public interface of `graslab.steps`, as a plug-in would. Users import them from
`graslab.steps` too.
"""

from graslab.baselines.chosen_members import ChosenMembers
from graslab.baselines.components import LDA, PCA
from graslab.baselines.constrained import CMSM, MCMSM
from graslab.baselines.covariances import CDL, CDLPLS, Covariance
from graslab.baselines.dcc import DCC
from graslab.baselines.discriminants import GDA, GGDA
from graslab.baselines.distances import Borda, ChiSquare, CityBlock, SummedFactors
from graslab.baselines.dynamics import Dynamics
from graslab.baselines.gabor import GaborJets, PhasePatterns
from graslab.baselines.gabor_patterns import GaborAndPatterns, GaborPatterns, TanTriggs
from graslab.baselines.graphs import BunchGraph
from graslab.baselines.hulls import AffineHull, ConvexHull, Oja
from graslab.baselines.interest_points import GlobalPoints, HarrisPoints, InterestPoints
from graslab.baselines.kernel_angles import KernelCMSM, KernelMSM
from graslab.baselines.linear_patches import LinearPatches
from graslab.baselines.local_features import GridSVM, MatchingSVM
from graslab.baselines.local_patterns import Patterns
from graslab.baselines.logistic import Logistic
from graslab.baselines.machines import SVM, SparseCoding
from graslab.baselines.manifolds import ManifoldDistance
from graslab.baselines.martin import Martin
from graslab.baselines.metric_learning import PML
from graslab.baselines.shifted_cells import ShiftedCells
from graslab.baselines.tensor_cca import BoostedTensorCCA, TensorCCA
from graslab.baselines.trained_features import CommonVectors, PiecewiseFDA
from graslab.baselines.warping import DTW
from graslab.baselines.words import PLSA, WordSVM

__all__ = [
    "CDL",
    "CDLPLS",
    "CMSM",
    "DCC",
    "DTW",
    "GDA",
    "GGDA",
    "LDA",
    "MCMSM",
    "PCA",
    "PLSA",
    "PML",
    "SVM",
    "AffineHull",
    "BoostedTensorCCA",
    "Borda",
    "BunchGraph",
    "ChiSquare",
    "ChosenMembers",
    "CityBlock",
    "CommonVectors",
    "ConvexHull",
    "Covariance",
    "Dynamics",
    "GaborAndPatterns",
    "GaborJets",
    "GaborPatterns",
    "GlobalPoints",
    "GridSVM",
    "HarrisPoints",
    "InterestPoints",
    "KernelCMSM",
    "KernelMSM",
    "LinearPatches",
    "Logistic",
    "ManifoldDistance",
    "Martin",
    "MatchingSVM",
    "Oja",
    "Patterns",
    "PhasePatterns",
    "PiecewiseFDA",
    "ShiftedCells",
    "SparseCoding",
    "SummedFactors",
    "TanTriggs",
    "TensorCCA",
    "WordSVM",
]
