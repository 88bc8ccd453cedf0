"""A method as a pipeline of four steps: reader, features, embedding and classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from graslab import digests
from graslab.errors import UserError, suggest
from graslab.inputs.gallery import Gallery
from graslab.inputs.samples import plural
from graslab.methods.keys import cache_key
from graslab.methods.members import has_means
from graslab.methods.outside import ScikitLearn, is_estimator
from graslab.steps import Classifier, Embedding, Features, Pixels, Reader, Step
from graslab.steps.abilities import ChangesKind, Crops, ExpectsReader, Narrows
from graslab.steps.decoded import KINDS, Kind

ROLES: dict[str, type[Step]] = {
    "read": Reader,
    "features": Features,
    "embed": Embedding,
    "classify": Classifier,
}


@dataclass(frozen=True, eq=False, init=False)
class Recipe:
    """A method made of four steps, which read, take features, embed and classify.

    Args:
        read: The reader. By default, it is the one that the other steps expect, or else `Pixels()`.
        features: One features step, or several in order. By default, there is none.
        embed: Any embedding.
        classify: Any classifier that fits the embedding's geometry, or a scikit-learn estimator.
        control: Whether it is only a baseline for other methods to beat. Reports say less about it.
        note: A remark that tables print beside its results.

    Examples:
        >>> from graslab.steps import GDA, Unfoldings
        >>> Recipe(embed=Unfoldings(), classify=GDA()).with_parameters(ridge=0.1).classify
        GDA(caution=0, kernel='projection', ridge=0.1)
    """

    read: Reader
    features: tuple[Features, ...]
    embed: Embedding
    classify: Classifier
    control: bool
    note: str

    def __init__(
        self,
        *,
        read: Reader | None = None,
        features: Features | tuple[Features, ...] | list[Features] = (),
        embed: Embedding,
        classify: Classifier | Any,
        control: bool = False,
        note: str = "",
    ) -> None:
        features = tuple(features) if isinstance(features, tuple | list) else (features,)
        if is_estimator(classify):
            classify = ScikitLearn(estimator=classify)
        read = read or expected_reader([*features, embed]) or Pixels()
        vars(self).update(read=read, features=features, embed=embed, classify=classify)
        vars(self).update(control=control, note=note)
        for role, step in zip(self.roles, self.steps, strict=True):
            base = ROLES[role]
            if not isinstance(step, base):
                raise UserError(f"'{role}' takes an instance of {base.__name__}, not {step}.")
        if not set(embed.geometries) & set(classify.fits):
            raise UserError(
                f"{type(classify).__name__} classifies {' or '.join(classify.fits)}, but "
                f"{type(embed).__name__} gives {embed.geometries[0]}."
            )
        if any(step.costly for step in features[1:]):
            raise UserError("a costly step, such as a network, must be the first of the features.")

    @property
    def roles(self) -> list[str]:
        """The role of each of `steps`: `read`, `features`, `embed` or `classify`."""
        return ["read", *["features"] * len(self.features), "embed", "classify"]

    @property
    def steps(self) -> list[Step]:
        return [self.read, *self.features, self.embed, self.classify]

    @cached_property
    def key(self) -> str:
        """The digest of every step's parameters and code."""
        return digests.digest([cache_key(step) for step in self.steps])

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters of all the steps in one dict, under the keys that a config sets.

        If two steps have the same key, the later step's value is shown.
        """
        return {k: v for step in self.steps for k, v in step.model_dump(mode="json").items()}

    @property
    def takes(self) -> list[Kind]:
        """The kinds of sample (image, set, clip or series) that the recipe accepts."""
        return [kind for kind in KINDS if self._accepts(kind) or self.takes_apart(kind)]

    @property
    def trains(self) -> bool:
        """True if a features step must first be trained on a protocol's training samples."""
        return any(step.trains_on for step in self.features)

    @property
    def costly(self) -> Features | None:
        """The features step that is expensive to run, such as a network, or None."""
        return next((step for step in self.features if step.costly), None)

    def embeds_like(self, other: "Recipe") -> bool:
        """Tell whether two recipes differ in their classifiers alone."""
        return self.steps[:-1] == other.steps[:-1]

    def check(self, gallery: Gallery, name: str) -> None:
        """Raise a `UserError` if the recipe cannot be fitted to this gallery.

        The samples may be of the wrong kind, or a step may lack its training data. `name` is what
        the message calls the method.
        """
        kind = gallery.schema.kind
        if kind not in self.takes:
            takes = (
                " or ".join(map(plural, self.takes))
                or "no kind of sample, as its steps do not fit together"
            )
            raise UserError(
                f"'{name}' compares {takes}, but these samples are {plural(kind)}. "
                "Choose another method."
            )
        attributes = gallery.training[0].attributes if gallery.training else {}
        for step in self.features:
            if not all(attribute in attributes for attribute in step.trains_on):
                raise UserError(
                    f"'{name}' must be trained first, on other people with the attributes "
                    f"{', '.join(step.trains_on)}. Add 'train' to a config's protocol, such as "
                    "--set train.dataset=yaleb."
                )

    def takes_apart(self, kind: Kind) -> bool:
        """Tell whether samples of this kind are split into images, which are embedded one by one.

        That happens when the samples are sets and the steps accept only single images.
        """
        return kind == "set" and self._accepts("image") and not self._accepts("set")

    def notes(self, kind: Kind) -> str:
        """Compose the remark that tables print beside the recipe's results on this kind of sample.

        It holds the recipe's `note`, how samples are cropped, and how a set is summarised.
        """
        parts = [self.note]
        if isinstance(self.read, Crops):
            parts.append(self.read.note(kind))
        if self.takes_apart(kind):
            is_averaged = has_means(self.embed)
            parts.append("the mean of a set" if is_averaged else "a set's most central member")
        return ", ".join(filter(None, parts))

    def with_parameters(self, **parameters: Any) -> "Recipe":
        """Return a copy with these parameters changed in every step that has them."""
        known = self.parameters
        for key in parameters:
            if key not in known:
                raise UserError(f"unknown key '{key}'. {suggest(key, known)}")
        return self.with_steps([_with_own_parameters(step, parameters) for step in self.steps])

    def narrowed(self, descriptions: Sequence[str]) -> "Recipe":
        """Return a copy whose steps need compute only the named representations of a sample."""
        return self.with_steps(
            [s.narrowed(descriptions) if isinstance(s, Narrows) else s for s in self.steps]
        )

    def with_steps(self, steps: list[Any]) -> "Recipe":
        """Return a copy with other steps, given in the order of the `steps` property."""
        read, *features, embed, classify = steps
        return replace(self, read=read, features=tuple(features), embed=embed, classify=classify)

    def _accepts(self, kind: Kind) -> bool:
        """Tell whether a sample of this kind can pass through every step in turn."""
        for step in self.steps:
            if kind not in step.takes:
                return False
            kind = kind_after(step, kind)
        return True


def kind_after(step: Step, kind: Kind) -> Kind:
    """Return the kind of sample that a step outputs when it is given this kind."""
    return step.gives(kind) if isinstance(step, ChangesKind) else kind


def expected_reader(steps: list[Step]) -> Reader | None:
    """Build the reader that the first step with a preferred reader asks for, or return None."""
    return next((step.reads_with() for step in steps if isinstance(step, ExpectsReader)), None)


def _with_own_parameters(step: Step, parameters: Mapping[str, Any]) -> Step:
    """Return the step with those of the parameters that it has, and ignore the rest."""
    own = {key: value for key, value in parameters.items() if key in type(step).model_fields}
    return step.with_parameters(**own) if own else step
