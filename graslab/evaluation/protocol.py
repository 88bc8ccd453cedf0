"""Who is compared with whom. docs/configs.md describes the format."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from graslab import limits
from graslab.inputs.reader_options import ReaderOptions, StrictModel


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _condition(value: Any) -> Any:
    return value if isinstance(value, dict | Condition) else {"in": value}


Values = Annotated[list[str], BeforeValidator(_listed)]


class Condition(StrictModel):
    among: Values | None = Field(None, alias="in")
    outside: Values = Field([], alias="not")


Selection = dict[str, Annotated[Condition, BeforeValidator(_condition)]]


class Training(StrictModel):
    dataset: str | None = None  # by default, the protocol's own
    where: Selection = {}
    shares_people: bool = False  # with the probes, as FERET's list does; no probe is ever in it


class Draw(StrictModel):
    """Disjoint random draws from each class."""

    gallery: PositiveInt
    probes: PositiveInt | None = None  # by default, all that remain
    unit: str | None = None  # what is drawn whole; by default samples, or the data's own sets


class Counts(StrictModel):
    """The files that each selection holds in a complete copy, before any draw."""

    gallery: int = 0
    probes: int = 0
    train: int = 0


class Strangers(StrictModel):
    """Impostors: classes that are kept out of the gallery. Their probes should be refused."""

    every: int | None = Field(None, ge=2)  # every nth class, in natural order
    where: Selection | None = None  # the classes of these samples
    false_accepts: float = Field(5, gt=0, lt=100)  # in percent, for the gallery's own threshold

    @model_validator(mode="after")
    def _names_some(self) -> Self:
        if (self.every is None) == (self.where is None):
            raise ValueError("name the strangers by either 'every' or 'where'")
        return self


class Split(StrictModel):
    train: Training | None = None
    gallery: Selection = {}
    probes: Selection = {}
    leave_out: str | None = None  # a probe never meets gallery samples that share this attribute
    within: str | None = None  # each value of this attribute is evaluated on its own samples
    sets: str | None = None  # images that share this attribute form one sample
    draw: Draw | None = None
    strangers: Strangers | None = None
    repeats: int = Field(1, ge=1, le=limits.REPEATS)
    expect: Counts = Counts()


class Published(StrictModel):
    """Rank-one rates by method, and then by split, `average` or class."""

    source: str
    rank1: dict[str, dict[str, float]]
    at: dict[str, str] = {}  # the swept values that they belong to


class Protocol(Split, ReaderOptions):
    """Its own split settings are the defaults of every split."""

    title: str = ""
    dataset: str
    path: str | None = None  # of a user's own data, relative to the file that names it
    splits: dict[str, Split | None] = {}
    splits_by: str | None = None  # one split for each value of this attribute outside the gallery
    classes: list[str] = []  # their order in tables
    development: int | None = Field(None, ge=2)  # every nth class may be used to choose settings
    clusters: Values | None = None  # up to two attributes whose probes succeed or fail together
    copies: Literal["apart", "allowed"] = "apart"  # whether a probe may meet its own copies
    neighbours: Literal["apart", "allowed"] = "apart"  # allowed says that order means nothing
    note: str = ""  # shown with every figure
    published: list[Published] = []

    def split(self, name: str) -> Split:
        """One split, with the defaults filled in."""
        own = self.splits.get(name) or Split()
        sources = {key: own if key in own.model_fields_set else self for key in Split.model_fields}
        settings = {key: getattr(source, key) for key, source in sources.items()}
        if self.splits_by:
            mine = {self.splits_by: Condition.model_validate({"in": name})}
            settings["probes"] = settings["probes"] | mine
        return Split(**settings)
