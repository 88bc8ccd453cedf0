"""The first three kinds of step. `classifier.py` has the fourth.

A step may return several arrays by name in place of one. The later steps then take each in turn,
and all that they yield are factors of one point.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict

from graslab import digests
from graslab.arrays import Array, Arrays
from graslab.datasets.samples import KINDS, Decoded, Kind


@dataclass(frozen=True)
class Survey:
    """A gallery without its labels, as it reaches one step."""

    kind: Kind
    set_sizes: list[int]  # empty unless the samples are sets
    arrays: Iterable[Array]  # computed when asked for


class Step(BaseModel):
    """A frozen object whose annotated fields are the parameters that a config may set."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    takes: ClassVar[tuple[str, ...]] = KINDS
    reads_with: ClassVar[type["Reader"] | None] = None  # where a recipe names no reader

    def adapted(self, gallery: Survey) -> Self:
        """This step, with any parameters that it takes from the gallery filled in."""
        return self

    def cache_key(self, without: Iterable[str] = ()) -> str:
        """The digest of its parameters and its code."""
        parameters = self.model_dump(mode="json", exclude=set(without))
        return digests.digest(digests.of_class(type(self)), parameters, self.outside_files())

    def outside_files(self) -> str:
        """A name for the content of any pretrained files that it uses, which are fetched for it."""
        return ""

    def with_parameters(self, **parameters: Any) -> Self:
        """A checked copy with other values."""
        given = {key: getattr(self, key) for key in self.model_fields_set}
        return self.model_validate(given | parameters)


class Reader(Step):
    """From a decoded file to a small array with known axes."""

    colour: ClassVar[bool] = False  # whether it gets pictures in RGB

    @abstractmethod
    def read(self, sample: Decoded) -> Array | Arrays:
        """The images of a set come one at a time, and are stacked afterwards."""

    def note(self, kind: Kind) -> str:
        """What a table must say beside the figures."""
        return ""

    def crops_name(self, kind: Kind) -> str:
        """If it crops in a way that users should check, the name of its contact sheets."""
        return ""


class Features(Step):
    """From an array to an array."""

    # The attributes that it needs of the protocol's training samples, and how to supply them.
    trains_on: ClassVar[tuple[str, ...]] = ()
    training_advice: ClassVar[str] = "Add 'train' to the protocol."
    # A costly step comes first. It gets each file's array, in batches, and its output is cached.
    costly: ClassVar[bool] = False

    def train(self, arrays: Array, attributes: Arrays) -> Arrays:
        """Learn from the protocol's training samples, whose people are never among its probes."""
        return {}

    @abstractmethod
    def transform(self, array: Array, learnt: Arrays) -> Array | Arrays:
        """`learnt` is what `train` returned."""

    def transform_all(self, arrays: Sequence[Array], learnt: Arrays) -> list[Array | Arrays]:
        return [self.transform(array, learnt) for array in arrays]

    def gives(self, kind: Kind) -> Kind:
        """What its output is, to the next step."""
        return kind

    def uses_every_core(self) -> bool:
        """Whether it is better off in one process, as on a GPU."""
        return False


class Embedding(Step):
    """From an array to a point: named factors.

    A factor is a vector (n,), an orthonormal basis (n, p), or several bases (count, n, p).
    """

    geometries: ClassVar[tuple[str, ...]] = ("subspaces",)  # a classifier must fit one of them
    takes_any_length: ClassVar[bool] = True  # of a set, a clip or a series
    lazy: ClassVar[tuple[str, ...]] = ()  # the parameters that only `expand` uses

    @abstractmethod
    def embed(self, array: Array) -> Arrays:
        """What is stored of one sample."""

    def embed_all(self, arrays: Sequence[Array]) -> list[Arrays]:
        """Of several samples, for an embedding that is quicker in batches."""
        return [self.embed(array) for array in arrays]

    def narrowed(self, descriptions: Sequence[str]) -> Self:
        """For probes, which need only what the gallery chose. It may still give the others."""
        return self

    def expand(self, stored: Arrays) -> Arrays:
        """The factors, for an embedding that stores something smaller."""
        return stored

    def is_trivial(self) -> bool:
        """Whether it only reshapes, so that its output is not worth caching."""
        return False

    def pictures(self, array: Array) -> Arrays:
        """Titled stacks of images, for `graslab show`."""
        return {}
