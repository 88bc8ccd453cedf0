"""What a reader, a features step or an embedding may offer beyond its base class.

A step has an ability if it has the protocol's members; it inherits nothing. The abilities of
classifiers are in `classifier.py`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

from graslab.arrays import Array, Arrays
from graslab.steps.decoded import Decoded, Kind
from graslab.steps.factors import Output

Blend = Mapping[str, float]  # descriptions, and the weight of each in a kernel


@runtime_checkable
class UsesOutsideFiles(Protocol):
    def outside_files(self) -> str:
        """A digest of the pretrained files that the step uses. Asking for it fetches them."""


@runtime_checkable
class ExpectsReader(Protocol):
    reads_with: ClassVar[Any]  # the class of reader to use where a recipe names none


@runtime_checkable
class Crops(Protocol):
    def crops_name(self, kind: Kind) -> str:
        """The name of the reader's contact sheets; empty if its crops need no checking."""

    def note(self, kind: Kind) -> str:
        """What a table must say about the cropping."""


@runtime_checkable
class ChangesKind(Protocol):
    def gives(self, kind: Kind) -> Kind:
        """The kind of sample that the next step gets."""


@runtime_checkable
class UsesEveryCore(Protocol):
    uses_every_core: ClassVar[bool]  # if so, it runs in the main process and not in workers


@runtime_checkable
class TransformsInBatches(Protocol):
    def transform_all(self, arrays: Sequence[Array], learnt: Arrays) -> Sequence[Output]:
        """`transform` for several arrays at once. Only a `costly` step is called so."""


@runtime_checkable
class EmbedsInBatches(Protocol):
    def embed_all(self, arrays: Sequence[Array]) -> Sequence[Output]:
        """`embed` for several arrays at once."""


@runtime_checkable
class Lazy(Protocol):
    lazy: ClassVar[tuple[str, ...]]  # the parameters that `expand` uses and `embed` does not

    def expand(self, stored: Arrays) -> Output:
        """The factors of a point, from the smaller arrays that `embed` returned."""


@runtime_checkable
class Narrows(Protocol):
    def narrowed(self, descriptions: Sequence[str]) -> Self:
        """A step for probes, which may skip the descriptions that were not chosen."""


@runtime_checkable
class DescribesParts(Protocol):
    # The descriptions that suit the windows of a timeline.
    of_parts: ClassVar[tuple[str, ...]]


@runtime_checkable
class ReadsWindows(Protocol):
    def read_windows(self, sample: Decoded, windows: Sequence[slice]) -> Iterator[Output]:
        """`read` for each window of a long clip or series, sharing work where they overlap."""


@runtime_checkable
class Blends(Protocol):
    # What a gallery chooses among, in place of every combination. The first must be safe on any
    # data, as it serves where a gallery cannot choose.
    blends: ClassVar[tuple[Blend, ...]]


@runtime_checkable
class Trivial(Protocol):
    def is_trivial(self) -> bool:
        """Whether the embedding only reshapes, so that its points are not worth caching."""


@runtime_checkable
class NeedsOneLength(Protocol):
    needs_one_length: ClassVar[bool]  # of all the clips or series that the embedding compares


@runtime_checkable
class Draws(Protocol):
    def pictures(self, array: Array) -> Arrays:
        """Stacks of images by their titles, for `graslab show`."""
