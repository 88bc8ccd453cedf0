"""What the two papers claim, and the experiments that test it."""

from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from graslab.config import documents, loading, shipped
from graslab.evaluation.protocol import Values
from graslab.inputs.reader_options import StrictModel
from graslab.results.record import variant_name

CHAPTERS = {
    "4": "Chapter 4: CSQ, for faces under changing light",
    "5": "Chapter 5: GRM, for single images of faces",
    "6": "Chapter 6: GPM, for gestures and actions",
    "Chang": "Chang's talk: separable illumination spaces",
    "mathematics": "The mathematical statements of chapters 3 to 6 and appendix A",
}


class Place(NamedTuple):
    """A reference to the experiment that tests a claim: a config's name, and perhaps one split.

    It is written `config` or `config/split`.
    """

    config: str
    split: str

    @classmethod
    def of(cls, text: str) -> "Place":
        config, _, split = text.partition("/")
        return cls(config, split)


class Readings(StrictModel):
    """Two interpretations of a dissertation chapter's method: as printed, and one alternative.

    graslab's methods follow one of the two by default. Configs run the other under method names
    with the suffix `ending`, such as `gpm-all-angles`.

    Attributes:
        ending_marks_printed: Whether the names with the suffix follow the chapter as printed.
        alternative: The alternative's name, as words that can follow a verdict.
        meaning: What the alternative assumes.
    """

    ending: str
    ending_marks_printed: bool = False
    alternative: str
    meaning: str

    def with_ending(self, variant: str) -> str:
        """Add the suffix that selects the non-default interpretation of a method to its name.

        So `grm-holistic, k=16` becomes `grm-holistic-printed, k=16`.
        """
        method, comma, swept = variant.partition(",")
        return f"{method}-{self.ending}{comma}{swept}"

    def has_ending(self, variant: str) -> bool:
        return variant.partition(",")[0].endswith(f"-{self.ending}")

    def config_for(self, config: str) -> str:
        """Name the config that runs an experiment in the paper's non-default interpretation.

        It is `<config>_<ending>` if there is one, and otherwise `config`, which then runs both.
        """
        twin = f"{config}_{self.ending}"
        return twin if twin in experiments() else config


class Claim(StrictModel):
    """One statement of a paper, with the methods and experiments that test it.

    Attributes:
        kind: What must hold of `method`. `rates`: ours are close to its published rates.
            `perfect`: it misses no probe. `beats`: it is significantly ahead of every rival.
            `beats_quoted`: it is ahead of the rivals' published rates. `keeps_up`: no rival can be
            more than `within` points ahead. `same`: none differs by more than that. `separable`:
            in every random trial, all distances within a class are below all those between classes.
            `survives`: the `published` percentage of true matches makes the first shortlist of a
            staged search. `speed_up`: it is `published` times as fast as without that search.
            `identity`: the two sides that the function `method` of identities.py computes are
            equal.
        method: The method's name, such as `grm-holistic, k=16`; for rates, several.
        own: The experiments on the paper's own data, each `config` or `config/split`. They are
            pooled, and every split counts equally.
        stand_ins: Experiments on substitute data, each of which is judged separately.
        rivals: The baselines to compare with; `*` and `?` are wildcards.
        pooled: Whether the rivals are random draws of one baseline.
        rival_splits: The splits to score the rivals on, if they are others with the same probes.
        rival_setting: How those splits differ, in words that follow a method's name.
        classes: The classes whose probes count; by default, all.
        remark: What a reader must know beside any evidence.
    """

    says: str
    source: str
    kind: Literal[
        "rates",
        "perfect",
        "beats",
        "beats_quoted",
        "keeps_up",
        "same",
        "separable",
        "survives",
        "speed_up",
        "identity",
    ]
    method: Values
    own: Values = []
    stand_ins: Values = []
    rivals: Values = []
    pooled: bool = False
    rival_splits: Values = []
    rival_setting: str = ""
    classes: Values = []
    within: float = 0
    published: float = 0
    remark: str = ""

    @property
    def own_places(self) -> list[Place]:
        return [Place.of(text) for text in self.own]

    @property
    def stand_in_places(self) -> list[Place]:
        return [Place.of(text) for text in self.stand_ins]

    @property
    def configs(self) -> list[str]:
        """The names of all the configs that test this claim, in any interpretation of the paper."""
        names = [place.config for place in (*self.own_places, *self.stand_in_places)]
        twins = map(self.readings.config_for, names) if self.readings else []
        return list(dict.fromkeys([*names, *twins]))

    @property
    def readings(self) -> Readings | None:
        """The two interpretations of this claim's chapter: as printed, and one alternative.

        It is None if the chapter has no alternative, or that changes none of the claim's methods.
        """
        readings = catalogue().readings.get(self.chapter)
        if not (readings and self.own):
            return None
        variants = shipped_config(readings.config_for(self.own_places[0].config)).variants
        names = [variant_name(variant.name, variant.swept) for variant in variants]
        patterns = map(readings.with_ending, [*self.method, *self.rivals])
        is_affected = any(fnmatchcase(name, pattern) for pattern in patterns for name in names)
        return readings if is_affected else None

    @property
    def is_mathematical(self) -> bool:
        return self.kind == "identity"

    @property
    def command(self) -> str:
        """The command that would settle this claim."""
        configs = dict.fromkeys(place.config for place in self.own_places)
        return f"graslab run {' '.join(configs)}"

    @property
    def chapter(self) -> str:
        """The key in `CHAPTERS` of the chapter that makes this claim."""
        if self.is_mathematical:
            return "mathematics"
        return "Chang" if self.source.startswith("Chang") else self.source.split()[1][0]


class Catalogue(StrictModel):
    data_sets: dict[str, str]  # their names in a sentence
    own_methods: list[str]  # the papers' own, as wildcard patterns
    readings: dict[str, Readings]  # by chapter
    misprints: list[str]
    claims: list[Claim]


@cache
def catalogue() -> Catalogue:
    document = documents.read(Path(__file__).with_name("claims.yaml"))
    return document.validate(Catalogue, document.content)


@cache
def stages() -> dict[str, dict[str, str]]:
    return documents.read(Path(__file__).with_name("experiments.yaml")).content


@cache
def experiments() -> dict[str, float]:
    """Give the configs of the two papers in the order to run them, each with its CPU seconds."""
    return {name: float(seconds) for stage in stages().values() for name, seconds in stage.items()}


@cache
def shipped_config(name: str) -> loading.Config:
    return loading.load(shipped.folder("configs") / f"{name}.yaml")
