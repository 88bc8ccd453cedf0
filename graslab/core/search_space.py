"""The hyperparameters that cross-validation may select for a classifier on a gallery."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from graslab.core.scoring import Candidate
from graslab.steps.abilities import Blend, Blends
from graslab.steps.classifier import Classifier, KernelClassifier, Penalised
from graslab.steps.factors import Factor, Representations
from graslab.steps.point_store import PointStore
from graslab.steps.points import Points

MOST_TO_COMBINE = 4  # of more representations, only each alone and all together are tried
LEAST_SHARE = 0.25  # of the gallery, in which a representation must not be blank to be on offer


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """Combinations of the representations in a store, and penalties of a classifier."""

    classifier: Classifier
    store: PointStore

    @property
    def has_options(self) -> bool:
        return max(len(self.names), len(self._mirrorings), len(self.penalties)) > 1

    @cached_property
    def names(self) -> list[str]:
        """The representations whose factors all have a geometry that the classifier fits."""
        factors = self.store.layout
        unfit = {f.description for f in factors if f.geometry not in self.classifier.fits}
        return list(dict.fromkeys(f.description for f in factors if f.description not in unfit))

    @property
    def penalties(self) -> tuple[float | None, ...]:
        return self.classifier.penalties() if isinstance(self.classifier, Penalised) else (None,)

    @cached_property
    def is_weighted(self) -> bool:
        """Whether the embedding names its own weighted kernels, in place of every combination."""
        return len(self._mirrorings) == 1 and bool(self._weighted(self.names))

    def representations(self, gallery: Points) -> list[Representations]:
        """List the combinations on offer to these gallery samples, starting with the safest."""
        names = self.names
        if len(names) > 1:
            names = [name for name in names if self._is_present(name, gallery)] or names
        if self.is_weighted:
            return self._weighted(names)
        sizes = range(len(names), 0, -1) if len(names) <= MOST_TO_COMBINE else (len(names), 1)
        subsets = [subset for size in sizes for subset in combinations(names, size)] or [()]
        return [
            Representations(subset, mirrored=mirrored)
            for mirrored in self._mirrorings
            for subset in subsets
        ]

    def candidate(
        self, representations: Representations, penalty: float | None = None
    ) -> Candidate:
        if penalty is None:
            return Candidate(self.classifier, representations, str(representations))
        description = ", ".join(filter(None, [str(representations), f"ridge={penalty:g}"]))
        classifier = self.classifier.model_copy(update={"ridge": penalty})
        return Candidate(classifier, representations, description)

    def _is_present(self, name: str, gallery: Points) -> bool:
        has_it = self.store.presence[Factor(description=name)]
        return bool(has_it[gallery.indices].mean() >= LEAST_SHARE)

    @property
    def _mirrorings(self) -> list[bool]:
        """Only a kernel can let a sample stand for its mirror image."""
        has_mirror = any(factor.mirrored for factor in self.store.layout)
        takes_mirror = isinstance(self.classifier, KernelClassifier)
        return [False, True] if has_mirror and takes_mirror else [False]

    def _weighted(self, names: list[str]) -> list[Representations]:
        embedding = self.store.embedding
        return cut_down(embedding.blends, names) if isinstance(embedding, Blends) else []


def cut_down(blends: Sequence[Blend], names: Sequence[str]) -> list[Representations]:
    """Cut an embedding's kernel weights down to these representations.

    Where an earlier step gave several arrays, a representation is named "array/name", and each
    array gets its own candidates. There are none if any representation has no weight anywhere.
    """
    by_array: dict[str, dict[str, str]] = defaultdict(dict)
    for full_name in names:
        array, _, name = full_name.rpartition("/")
        if not any(name in blend for blend in blends):
            return []
        by_array[array][name] = full_name
    found = []
    for full_names in by_array.values():
        for blend in blends:
            if weights := {full_names[name]: blend[name] for name in blend if name in full_names}:
                found.append(Representations.weighted(weights))
    return list(dict.fromkeys(found))
