"""Samples, which are what gets recognised. Each has one or more sources that decode to arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from graslab import digests
from graslab.arrays import Array
from graslab.inputs.fingerprints import Fingerprint
from graslab.inputs.sources import Source
from graslab.steps.decoded import Kind

Group = tuple[str, str]  # a kind, such as "person", and a name
UNUSABLE = (
    "These files cannot be used. Fix them, or remove them from the data and from any manifest:"
)


def plural(kind: str) -> str:
    return kind if kind == "series" else f"{kind}s"


@dataclass(frozen=True, eq=False)
class Sample:
    """One image, image set, clip or series.

    Attributes:
        name: Its path below the data's folder, or the name of its set.
        label: Its class; empty for a query.
        kind: Its kind, which is `set` also where its sources are single images.
        groups: The groups that it is in. Samples that share one are never compared in a trial.
        origins: What it has in common with other samples, such as a person or a recording.
            Cross-validation and intervals treat samples that share one as dependent.
        attributes: The text columns of a training sample's row in the index.
        fingerprint: A summary of its content, once that has been decoded.
        point: Its embedding, where a model holds that and no longer has its sources.
    """

    name: str
    label: str
    kind: Kind
    sources: tuple[Source, ...]
    groups: frozenset[Group] = frozenset()
    origins: frozenset[Group] = frozenset()
    attributes: Mapping[str, str] = field(default_factory=dict)
    fingerprint: Fingerprint | None = None
    point: dict[Any, Array] | None = None

    @classmethod
    def of_array(cls, values: Any, kind: Kind, name: str, label: str = "") -> Self:
        """Make a sample from an array whose axes are already in the standard order for its kind."""
        return cls(name, label, kind, (Source(np.asarray(values), kind, name),))

    @cached_property
    def key(self) -> str:
        """The cache key of the sample, which is a digest of all that a method sees of it."""
        return digests.digest(self.kind, [source.key for source in self.sources])

    def origins_of(self, kind: str) -> list[str]:
        """List the names of the people, recordings or other origins that this sample comes from.

        `kind` says which of those to list.
        """
        return sorted(name for own_kind, name in self.origins if own_kind == kind)

    @property
    def identity(self) -> tuple[str, str, str]:
        """The name, label and cache key, which tell apart even samples with equal content."""
        return self.name, self.label, self.key

    def load(self, colour: bool = False) -> Array | list[Array]:
        """Decode the sample's values, before any preprocessing. A set gives a list of members."""
        parts = [source.decode(colour) for source in self.sources]
        if self.kind != "set":
            return parts[0].values
        members: list[Array] = []
        for part in parts:
            if part.kind == "set":
                members.extend(part.values)
            else:
                members.append(part.values)
        return members

    @property
    def members(self) -> int:
        """The number of images or vectors in a set."""
        return sum(source.shape[0] if source.kind == "set" else 1 for source in self.sources)
