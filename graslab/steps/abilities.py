"""Optional protocols that a reader, a features step or an embedding may implement.

A step has such an ability if it has the protocol's members; it need not inherit from the protocol.
The abilities of classifiers are in `classifier.py`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

from graslab.arrays import Array, Arrays
from graslab.steps.decoded import Decoded, Kind
from graslab.steps.factors import Factor, Output, Point

Blend = Mapping[str, float]  # kernel weights, by the name of each representation


@runtime_checkable
class UsesOutsideFiles(Protocol):
    """A step that depends on pretrained files, such as a network's weights."""

    def outside_files(self) -> str:
        """Return a digest of the step's pretrained files, fetching them if necessary."""


@runtime_checkable
class ExpectsReader(Protocol):
    """A step that names the reader which should come before it."""

    reads_with: ClassVar[Any]  # the class of reader to use where a recipe names none


@runtime_checkable
class Crops(Protocol):
    """A reader that crops or aligns its samples, so that the user may want to check the result."""

    def crops_name(self, kind: Kind) -> str:
        """Name the contact sheets that show the crops. The name is empty if none need checking."""

    def note(self, kind: Kind) -> str:
        """Describe the cropping in a phrase for tables of results, or return an empty string."""


@runtime_checkable
class ChangesKind(Protocol):
    """A features step that changes the kind of a sample, such as from an image to a set."""

    def gives(self, kind: Kind) -> Kind:
        """Return the kind of sample that the next step gets, given the kind that this one gets."""


@runtime_checkable
class UsesEveryCore(Protocol):
    """A step that runs in parallel by itself."""

    uses_every_core: ClassVar[bool]  # if so, it runs in the main process and not in workers


@runtime_checkable
class TransformsInBatches(Protocol):
    """A features step that can transform several samples at once."""

    def transform_all(self, arrays: Sequence[Array], learnt: Arrays) -> Sequence[Output]:
        """Apply `transform` to several arrays at once. This is used only for a `costly` step."""


@runtime_checkable
class EmbedsInBatches(Protocol):
    """An embedding that can embed several samples at once."""

    def embed_all(self, arrays: Sequence[Array]) -> Sequence[Output]:
        """Apply `embed` to several arrays at once."""


@runtime_checkable
class Lazy(Protocol):
    """An embedding that stores small arrays, and rebuilds its full output from them on demand."""

    lazy: ClassVar[tuple[str, ...]]  # the parameters that `expand` uses and `embed` does not

    def expand(self, stored: Arrays) -> Output:
        """Rebuild a sample's vectors or subspaces from the smaller arrays that `embed` returned."""


@runtime_checkable
class Narrows(Protocol):
    """A step that can skip the representations which cross-validation did not select."""

    def narrowed(self, descriptions: Sequence[str]) -> Self:
        """Return a version of this step that need compute only the named representations."""


@runtime_checkable
class DescribesParts(Protocol):
    """A step that names the representations which suit short windows of a long recording."""

    of_parts: ClassVar[tuple[str, ...]]  # the representations for the windows of a timeline


@runtime_checkable
class ReadsWindows(Protocol):
    """A reader that can read many windows of one recording at once."""

    def read_windows(self, sample: Decoded, windows: Sequence[slice]) -> Iterator[Output]:
        """Apply `read` to each window of a long clip or series, sharing work where they overlap."""


@runtime_checkable
class Blends(Protocol):
    """An embedding that lists the weighted combinations of its representations to try."""

    # Cross-validation selects among these kernel weights, in place of every combination. The first
    # must be safe on any data, as it is used where the gallery cannot be cross-validated.
    blends: ClassVar[tuple[Blend, ...]]


@runtime_checkable
class Trivial(Protocol):
    """An embedding that may be too cheap to be worth caching."""

    def is_trivial(self) -> bool:
        """Tell whether the embedding only reshapes its input, so that it is not worth caching."""


@runtime_checkable
class NeedsOneLength(Protocol):
    """An embedding that needs all its clips or series to have the same length."""

    needs_one_length: ClassVar[bool]


@runtime_checkable
class Draws(Protocol):
    """A step that can illustrate what it makes of a sample."""

    def pictures(self, array: Array) -> Arrays:
        """Return stacks of images, keyed by their titles, for `graslab show` to display."""


@runtime_checkable
class NamesImages(Protocol):
    """A features step that makes a stack of images, each of which has a meaning of its own."""

    def image_names(self, learnt: Arrays) -> list[str]:
        """Name each image that `transform` returns, for `graslab show` to display."""


@runtime_checkable
class DrawsVectors(Protocol):
    """An embedding that can turn the basis vectors of its subspaces into pictures, for figures.

    It is needed where a basis vector is not simply a flattened image of the sample, as when it
    holds only the pixels inside a mask.
    """

    def as_pictures(self, vectors: Array, factor: Factor, array: Array) -> Array:
        """Reshape vectors of one subspace, (count, n), into pictures, (count, height, width).

        `factor` is the key of that subspace in the embedding's output, and `array` is the sample
        that was embedded.
        """

    def name_of(self, factor: Factor) -> str:
        """Return a short title, for figures, of the subspace that has the key `factor`."""


@runtime_checkable
class SpansPatches(Protocol):
    """An embedding whose subspaces are spanned by a vector for each patch of a picture."""

    def patch_points(self, array: Array) -> tuple[list[Point], tuple[int, int]]:
        """Embed a picture once for each of its patches, with only that patch spanning the subspace.

        Scoring the results shows which patches support a class. They come row by row, with the
        shape of the grid of patches.
        """
