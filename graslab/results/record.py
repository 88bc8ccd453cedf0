"""The typed record of a run, which is its `run.json`."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from graslab.config import documents
from graslab.config.loading import Config
from graslab.config.schema import as_list
from graslab.digests import digest
from graslab.evaluation.protocol import Protocol, Published
from graslab.methods.named import METHODS, name_of

FORMAT = 3
SYNTHETIC, PARTIAL, SUBSTITUTE = "synthetic data", "partial data", "substitute data"
CHANGED, SHARED_PEOPLE = "changed settings", "shared people"
GIVEN_SPLIT = "split"  # `Record.independent` where the data itself separates gallery from probes
HIT, SURVIVES = "hit:", "survives:"  # prefixes to a method's name in the columns of hits.csv


class Part(BaseModel):
    """The base class of stored records. Validators are built on first use, to speed up imports."""

    model_config = ConfigDict(defer_build=True)


class ProtocolRecord(Part):
    """The stored protocol of a run.

    The keys that reports use are typed. The others are kept as they were written.
    """

    model_config = ConfigDict(extra="allow")

    dataset: str
    path: str | None = None
    note: str = ""
    classes: list[str] = []
    splits: dict[str, Any] = {}
    published: list[Published] = []


class StepRecord(Part):
    name: str
    parameters: dict[str, Any]  # except those that are tuned


class MethodRecord(Part):
    name: str
    steps: list[StepRecord]
    control: bool
    swept: dict[str, str]
    tuned: dict[str, list[str]] = {}  # the values that cross-validation selected among
    parameters: dict[str, Any] = {}  # formats 1 and 2 did not say which step had which

    @property
    def step_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step.name for step in self.steps))


class Settings(Part):
    """Every setting that decides a result, defaults included."""

    protocol: ProtocolRecord
    methods: list[MethodRecord]
    sweep: list[str]
    seed: int
    leaderboard: bool = True

    @classmethod
    def of(cls, config: Config) -> Self:
        protocol = config.protocol.model_dump(mode="json", by_alias=True, exclude_unset=True)
        methods = [
            MethodRecord(
                name=variant.name,
                steps=[
                    StepRecord(
                        name=name_of(type(step)),
                        parameters=step.model_dump(mode="json", exclude=set(variant.tuned)),
                    )
                    for step in variant.recipe.steps
                ],
                control=variant.recipe.control,
                swept=variant.swept,
                tuned=variant.tuned,
            )
            for variant in config.variants
        ]
        return cls(
            protocol=ProtocolRecord(**protocol),
            methods=methods,
            sweep=config.sweep,
            seed=config.seed,
            leaderboard=config.leaderboard,
        )

    def departs_from(self, original: "Settings") -> bool:
        """Tell whether the protocol, the seed or a method that both name differs from `original`.

        Adding or removing a method does not count.
        """
        if (self.protocol, self.seed) != (original.protocol, original.seed):
            return True
        shared = {m.name for m in self.methods} & {m.name for m in original.methods}
        own = [m for m in self.methods if m.name in shared]
        theirs = [m for m in original.methods if m.name in shared]
        return not all(method in theirs for method in own)


class Data(Part):
    """The digest and the file counts of the data that a run used."""

    digest: str
    counts: dict[str, dict[str, int]]  # of files, by split and then role


class Record(Part):
    """The contents of `run.json`: a run's settings, data, caveats, versions and file digests."""

    format: int
    name: str
    title: str
    digest: str  # of the settings, the data and the code
    seed: int
    overrides: list[str]
    edited: bool  # whether it differs from the shipped config of its name
    synthetic: bool
    partial: dict[str, str]  # by split
    substitute: dict[str, list[str]]  # by split
    clusters: list[str] | None  # the attributes that intervals allow for; unknown before format 3
    shared_people: list[str]  # the splits in which a probe meets its own person
    remarks: list[str]  # on files that were left out
    cautions: list[str] = []  # warnings that change what a rate means
    independent: str = ""  # what a user's data takes to be independent, such as "person"
    positive: str = ""  # of two classes, the one that sensitivity is about
    selected: dict[str, str] = {}  # the cross-validated hyperparameters, by the summary's `file`
    notes: dict[str, str]  # by method
    kind: str
    classes: list[str]
    data: Data
    config: Settings
    versions: dict[str, str]
    timings: dict[str, float]
    files: dict[str, str]  # the digest of each file that the run wrote; none in format 1

    def marks(self, split: str) -> str:
        """List the caveats on every rate of a split, as in "partial data; changed settings"."""
        flags = {
            SYNTHETIC: self.synthetic,
            PARTIAL: split in self.partial,
            SUBSTITUTE: split in self.substitute,
            CHANGED: changes_among(self.overrides) or self.edited,
            SHARED_PEOPLE: split in self.shared_people,
        }
        return "; ".join(mark for mark, applies in flags.items() if applies)

    @cached_property
    def benchmark(self) -> str:
        """A digest that is equal for results whose rates can be compared.

        A known data set is identified by its protocol and counts, since the digest of its data may
        change with a release.
        """
        with suppress(ValidationError):  # a protocol that only another release could run
            protocol = Protocol.model_validate(self.config.protocol.model_dump())
            splits = [protocol.split(name).model_dump() for name in self.data.counts]
            data_copy = self.data.counts, self.partial, self.substitute
            if not (protocol.path or self.synthetic):
                return digest(protocol.dataset, splits, self.seed, data_copy)
        return self.data.digest

    def text(self) -> str:
        """Serialise the record as the text of `run.json`."""
        return json_text(self.model_dump(mode="json", exclude_unset=True))


def changes_among(overrides: Sequence[str]) -> list[str]:
    """List the overrides that change an experiment's settings.

    Overrides that only name the methods to run, or set parameters of a user's own method, do not.
    """
    items: list[Any] = []
    settings = {}
    for text in overrides:
        key, _, value = (part.strip() for part in text.partition("="))
        if key == "methods":
            items = as_list(documents.parse(value, text).content)
            if not _sets_built_in_method(items):
                continue
        settings[text] = re.sub(r"^(tune|sweep|parameters|methods)\.", "", key)
    names: list[Any] = []
    for item in items:
        if isinstance(item, dict):
            names.extend(item)
        else:
            names.append(item)
    own_prefixes = tuple(f"{name}." for name in names if name not in METHODS)
    return [text for text, key in settings.items() if not key.startswith(own_prefixes)]


def _sets_built_in_method(items: list[Any]) -> bool:
    """Tell whether a config's list of methods gives settings to one of graslab's methods."""
    mappings = [item for item in items if isinstance(item, dict)]
    return any(mapping.get(name) for mapping, name in product(mappings, METHODS))


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Upgrade a stored record of an earlier format, in place, to the current keys.

    The record is also returned. Its `format` number does not change.
    """
    if stored["format"] == 1:
        stored |= {"shared_people": [], "remarks": [], "files": {}}
        for method in stored["config"]["methods"]:
            kind = method.pop("class")
            method |= {"steps": [kind], "control": kind in ("Euclidean", "Correlation")}
    if stored["format"] <= 2:
        texts = stored["substitute"]  # these formats had one list for all the splits
        stored["substitute"] = dict.fromkeys(stored["data"]["counts"], texts) if texts else {}
        stored["clusters"] = None
        for method in stored["config"]["methods"]:
            method["steps"] = [{"name": name, "parameters": {}} for name in method["steps"]]
    return stored


def variant_name(method: str, swept: Mapping[str, str]) -> str:
    """Name a method together with its swept values, as in `grm-holistic, k=16`."""
    return ", ".join([method, *(f"{key}={value}" for key, value in swept.items())])


def json_text(mapping: dict[str, Any]) -> str:
    """Format a mapping as JSON with one key a line, which is small and readable in a diff."""
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in mapping.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
