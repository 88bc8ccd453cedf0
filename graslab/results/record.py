"""The typed record of a run, which is its `run.json`."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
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
GIVEN_SPLIT = "split"  # as what is independent: the data itself parts gallery from probes
HIT, SURVIVES = "hit:", "survives:"  # before a method's name, as columns of hits.csv


class Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class ProtocolRecord(Part):
    """The keys that reports use. The others are kept as they were written."""

    model_config = ConfigDict(extra="allow")

    dataset: str
    path: str | None = None
    note: str = ""
    classes: list[str] = []
    splits: dict[str, Any] = {}
    published: list[Published] = []


class StepRecord(Part):
    name: str
    parameters: dict[str, Any]  # but for those that are tuned


class MethodRecord(Part):
    name: str
    steps: list[StepRecord]
    control: bool
    swept: dict[str, str]
    tuned: dict[str, list[str]] = {}  # the values that each gallery chose among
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
        """In its protocol, its seed, or a method that both name. Other methods may come and go."""
        if (self.protocol, self.seed) != (original.protocol, original.seed):
            return True
        shared = {m.name for m in self.methods} & {m.name for m in original.methods}
        own, theirs = ([m for m in one.methods if m.name in shared] for one in (self, original))
        return not all(method in theirs for method in own)


class Data(Part):
    digest: str
    counts: dict[str, dict[str, int]]  # of files, by split and then role


class Record(Part):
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
    cautions: list[str] = []  # which change what a rate means
    independent: str = ""  # what a user's data takes to be independent, such as "person"
    notes: dict[str, str]  # by method
    kind: str
    classes: list[str]
    data: Data
    config: Settings
    versions: dict[str, str]
    timings: dict[str, float]
    files: dict[str, str]  # the digest of each file that the run wrote; none in format 1

    def marks(self, split: str) -> str:
        """What a reader must know of any figure of this split."""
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
        """Is equal for rates that compare. A known data set goes by its protocol and counts,
        since its digest may change with a release."""
        with suppress(ValidationError):  # a protocol that only another release could run
            protocol = Protocol.model_validate(self.config.protocol.model_dump())
            splits = [protocol.split(name).model_dump() for name in self.data.counts]
            copy = self.data.counts, self.partial, self.substitute
            if not (protocol.path or self.synthetic):
                return digest(protocol.dataset, splits, self.seed, copy)
        return self.data.digest

    def text(self) -> str:
        return json_text(self.model_dump(mode="json", exclude_unset=True))


def changes_among(overrides: Sequence[str]) -> list[str]:
    """The overrides that do more than name methods, or set the parameters of a user's own."""
    items: list[Any] = []
    settings = {}
    for text in overrides:
        key, _, value = (part.strip() for part in text.partition("="))
        if key == "methods":
            items = as_list(documents.parse(value, text).content)
            alters_ours = any(
                item.get(name) for item in items if isinstance(item, dict) for name in METHODS
            )
            if not alters_ours:
                continue
        settings[text] = re.sub(r"^(tune|sweep|parameters|methods)\.", "", key)
    names = [name for item in items for name in (item if isinstance(item, dict) else [item])]
    own = tuple(f"{name}." for name in names if name not in METHODS)
    return [text for text, key in settings.items() if not key.startswith(own)]


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """A record of any earlier format, with the keys of this one. It keeps its own number."""
    if stored["format"] == 1:
        stored |= {"shared_people": [], "remarks": [], "files": {}}
        for method in stored["config"]["methods"]:
            kind = method.pop("class")
            method |= {"steps": [kind], "control": kind in ("Euclidean", "Correlation")}
    if stored["format"] <= 2:
        texts = stored["substitute"]  # were said of the whole result
        stored["substitute"] = dict.fromkeys(stored["data"]["counts"], texts) if texts else {}
        stored["clusters"] = None
        for method in stored["config"]["methods"]:
            method["steps"] = [{"name": name, "parameters": {}} for name in method["steps"]]
    return stored


def variant_name(method: str, swept: Mapping[str, str]) -> str:
    """Such as `grm-holistic, k=16`."""
    return ", ".join([method, *(f"{key}={value}" for key, value in swept.items())])


def json_text(mapping: dict[str, Any]) -> str:
    """One key a line: small, and readable in a diff."""
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in mapping.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
