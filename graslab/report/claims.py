"""What the two papers claim, and the experiments that test it."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from graslab.config import documents, loading, shipped
from graslab.evaluation.protocol import Values
from graslab.inputs.reader_options import StrictModel

SWAPPED_CONFIG, SWAPPED_METHOD = "_swapped", "-swapped"  # endings of the swapped reading's names
CHAPTERS = {
    "4": "Chapter 4: CSQ, for faces under changing light",
    "5": "Chapter 5: GRM, for single images of faces",
    "6": "Chapter 6: GPM, for gestures and actions",
    "Chang": "Chang's talk: separable illumination spaces",
    "mathematics": "The mathematical statements of chapters 3 to 6 and appendix A",
}


class Place(NamedTuple):
    """The location of some evidence: a config, or one split of it, written `config/split`."""

    config: str
    split: str

    @classmethod
    def of(cls, text: str) -> "Place":
        config, _, split = text.partition("/")
        return cls(config, split)


class Claim(StrictModel):
    """One statement of a paper.

    Attributes:
        kind: What must hold of `method`. `rates`: ours are close to its published rates.
            `perfect`: it misses no probe. `beats`: it is significantly ahead of every rival.
            `beats_quoted`: it is ahead of the rivals' published rates. `keeps_up`: no rival can be
            more than `within` points ahead. `same`: none differs by more than that. `separable`:
            every draw is Grassmann separable. `survives`: the `published` percentage of true
            matches survives the first stage. `speed_up`: it is that many times as fast as without
            that search. `match_time`: one match takes that many milliseconds. `identity`: the two
            sides that the function `method` of identities.py computes are equal.
        method: A row of a table, such as `grm-holistic, k=16`; for rates, several.
        own: The places on the paper's own data. They are pooled, with every split alike.
        stand_ins: Places on other data, each of which is judged apart.
        rivals: Other rows; `*` and `?` are wildcards.
        pooled: Whether the rivals are random draws of one rival.
        rival_splits: Those of the rivals' rates, if they are others with the same probes.
        rival_setting: How those splits differ, in words that follow a method's name.
        classes: Those whose probes count; by default, all.
        failure: Describes a mathematical statement that fails, with places for its two sides.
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
        "match_time",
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
    failure: str = "the two sides of the statement are {:.3g} and {:.3g}"
    remark: str = ""

    @property
    def own_places(self) -> list[Place]:
        return [Place.of(text) for text in self.own]

    @property
    def stand_in_places(self) -> list[Place]:
        return [Place.of(text) for text in self.stand_ins]

    @property
    def configs(self) -> list[str]:
        """The names of all the configs that could bear on this claim, whether or not they exist.

        Each config on the paper's own data may have a twin with probe and gallery swapped.
        """
        own = [place.config for place in self.own_places]
        twins = [config + SWAPPED_CONFIG for config in own]
        return list(dict.fromkeys([*own, *twins, *(p.config for p in self.stand_in_places)]))

    @property
    def is_timed(self) -> bool:
        return self.kind in ("speed_up", "match_time")

    @property
    def is_mathematical(self) -> bool:
        return self.kind == "identity"

    @property
    def command(self) -> str:
        """The command that would settle this claim. Only `reproduce` times methods."""
        configs = dict.fromkeys(place.config for place in self.own_places)
        return "graslab reproduce --all" if self.is_timed else f"graslab run {' '.join(configs)}"

    @property
    def chapter(self) -> str:
        """The key in `CHAPTERS` of the chapter that makes this claim."""
        if self.is_mathematical:
            return "mathematics"
        return "Chang" if self.source.startswith("Chang") else self.source.split()[1][0]


class Catalogue(StrictModel):
    data_sets: dict[str, str]  # their names in a sentence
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
