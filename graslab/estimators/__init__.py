"""graslab's methods as scikit-learn estimators."""

from graslab.estimators.classifiers import (
    ClipClassifier,
    ImageClassifier,
    ImageSetClassifier,
    SeriesClassifier,
    SubspaceClassifier,
)
from graslab.estimators.transformers import Embedder, GrassmannKernel
from graslab.geometry import binet_cauchy_kernel, projection_kernel

__all__ = [
    "ClipClassifier",
    "Embedder",
    "GrassmannKernel",
    "ImageClassifier",
    "ImageSetClassifier",
    "SeriesClassifier",
    "SubspaceClassifier",
    "binet_cauchy_kernel",
    "projection_kernel",
]
