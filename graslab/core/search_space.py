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

MOST_TO_COMBINE = 4  # with more representations, only each alone and all together are tried
LEAST_SHARE = 0.25  # a representation is on offer if it is not blank in this share of the gallery


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """The hyperparameters to select among: combinations of representations, and ridge penalties."""

    classifier: Classifier
    store: PointStore

    @property
    def has_options(self) -> bool:
        return max(len(self.names), len(self._mirror_options), len(self.penalties)) > 1

    @cached_property
    def names(self) -> list[str]:
        """The representations, by name, whose arrays are of types that the classifier takes."""
        factors = self.store.layout
        unfit = {f.description for f in factors if f.geometry not in self.classifier.fits}
        return list(dict.fromkeys(f.description for f in factors if f.description not in unfit))

    @property
    def penalties(self) -> tuple[float | None, ...]:
        return self.classifier.penalties() if isinstance(self.classifier, Penalised) else (None,)

    @cached_property
    def is_weighted(self) -> bool:
        """True if the embedding lists the kernel weights to try, in place of every combination."""
        return bool(self._weighted(self.names))

    def representations(self, gallery: Points) -> list[Representations]:
        """List the combinations of representations to try on this gallery, the safest first."""
        names = self.names
        if len(names) > 1:
            names = [name for name in names if self._is_present(name, gallery)] or names
        if self.is_weighted:
            blends = self._weighted(names)
            return blends + [b._replace(mirrored=True) for b in blends if self._can_mirror(b)]
        sizes = range(len(names), 0, -1) if len(names) <= MOST_TO_COMBINE else (len(names), 1)
        subsets: list[tuple[str, ...]] = []
        for size in sizes:
            subsets.extend(combinations(names, size))
        if not subsets:
            subsets.append(())
        options = []
        for mirrored in self._mirror_options:
            for subset in subsets:
                options.append(Representations(subset, mirrored=mirrored))
        return options

    def candidate(
        self, representations: Representations, penalty: float | None = None
    ) -> Candidate:
        """Configure the classifier with these representations and, if given, this ridge penalty."""
        if penalty is None:
            return Candidate(self.classifier, representations, str(representations))
        description = ", ".join(filter(None, [str(representations), f"ridge={penalty:g}"]))
        classifier = self.classifier.model_copy(update={"ridge": penalty})
        return Candidate(classifier, representations, description)

    def _is_present(self, name: str, gallery: Points) -> bool:
        has_it = self.store.presence[Factor(description=name)]
        return bool(has_it[gallery.indices].mean() >= LEAST_SHARE)

    @property
    def _mirror_options(self) -> list[bool]:
        """The values of `mirrored` to try. Only a kernel classifier can use mirror images."""
        has_mirror = any(factor.mirrored for factor in self.store.layout)
        takes_mirror = isinstance(self.classifier, KernelClassifier)
        return [False, True] if has_mirror and takes_mirror else [False]

    def _can_mirror(self, blend: Representations) -> bool:
        """Tell whether any of a blend's representations has a mirror image to compare with."""
        mirrored = {factor.description for factor in self.store.layout if factor.mirrored}
        return True in self._mirror_options and not mirrored.isdisjoint(blend.names)

    def _weighted(self, names: list[str]) -> list[Representations]:
        embedding = self.store.embedding
        return cut_down(embedding.blends, names) if isinstance(embedding, Blends) else []


def cut_down(blends: Sequence[Blend], names: Sequence[str]) -> list[Representations]:
    """Restrict each of an embedding's sets of kernel weights to the named representations.

    Where an earlier step gave several arrays, a representation is named "array/name", and each
    array gets its own candidates. The list is empty if some representation has a weight in none of
    the sets.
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
            weights = {full_names[name]: blend[name] for name in blend if name in full_names}
            if weights:
                found.append(Representations.weighted(weights))
    return list(dict.fromkeys(found))
