"""The base classes of readers, features steps and embeddings.

`classifier.py` has the base class of classifiers, and `abilities.py` has the optional protocols.

A step may return several arrays in place of one, keyed by name or by `Factor`. Each later step is
then applied to each array in turn. All the arrays that the embedding makes of them are the factors
of one point.
"""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict

from graslab.arrays import Array, Arrays
from graslab.steps.decoded import KINDS, Decoded, Kind
from graslab.steps.factors import Output


@dataclass(frozen=True)
class Survey:
    """An unlabelled view of the gallery, from which a step sets its data-dependent parameters."""

    kind: Kind
    set_sizes: list[int]  # empty unless the samples are sets
    arrays: Iterable[Array]  # computed only as they are read


class Step(BaseModel):
    """One stage of a recognition pipeline: a frozen object whose fields are its parameters."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    takes: ClassVar[tuple[str, ...]] = KINDS  # the kinds of sample that the step accepts

    def adapted(self, gallery: Survey) -> Self:
        """Fit the parameters that this step takes from the gallery, and return the fitted step.

        Args:
            gallery: The gallery's `kind`, `set_sizes` and `arrays`, without its labels.

        Returns:
            This step, or a copy of it that `with_parameters` made.
        """
        return self

    def with_parameters(self, **parameters: Any) -> Self:
        """Make a copy of this step with other values for some parameters.

        Args:
            **parameters: The new values, which are validated.

        Returns:
            The copy.
        """
        given = {key: getattr(self, key) for key in self.model_fields_set}
        return self.model_validate(given | parameters)


class Reader(Step):
    """A pipeline's first step, which turns a decoded file into a small array with known axes."""

    colour: ClassVar[bool] = False  # whether it gets pictures in RGB

    @abstractmethod
    def read(self, sample: Decoded) -> Output:
        """Reduce one decoded file to a small array.

        A set's images come one at a time if each has its own file.

        Args:
            sample: The decoded file, without its path and its label.

        Returns:
            An array, such as (height, width) or (frames, height, width), or several by name.
        """


class Features(Step):
    """A step that transforms a sample's array into another array, before it is embedded."""

    trains_on: ClassVar[tuple[str, ...]] = ()  # the attributes that `train` needs
    # A costly step comes first. It gets each file's array, and its output is cached.
    costly: ClassVar[bool] = False

    def train(self, arrays: Array, attributes: Arrays) -> Arrays:
        """Learn from the protocol's training samples, none of which is among its probes.

        Args:
            arrays: The training samples, (samples, ...).
            attributes: The values of each attribute in `trains_on`, (samples,).

        Returns:
            Named arrays, which `transform` receives.
        """
        return {}

    @abstractmethod
    def transform(self, array: Array, learnt: Arrays) -> Output:
        """Compute the features of one sample.

        Args:
            array: What the previous step made of the sample.
            learnt: What `train` returned.

        Returns:
            An array of any shape that the next step takes, or several by name.
        """


class Embedding(Step):
    """A step that turns a sample's array into the vectors or subspaces that classifiers compare.

    Together, those are called the sample's point.
    """

    # The kinds of point that it makes. A classifier's `fits` must name one of them.
    geometries: ClassVar[tuple[str, ...]] = ("subspaces",)

    @abstractmethod
    def embed(self, array: Array) -> Output:
        """Turn one sample into the vectors or subspaces that a classifier compares.

        Args:
            array: An image, (height, width); a set or a clip, (count, height, width); or a series,
                (time steps, channels). A features step may have changed that shape.

        Returns:
            Named vectors, (n,), orthonormal bases, (n, p), or stacks of bases, (count, n, p).
        """
