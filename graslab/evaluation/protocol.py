"""The evaluation protocol of a config: which probes are compared with which gallery samples.

docs/configs.md describes the format.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from graslab import limits
from graslab.inputs.reader_options import ReaderOptions, StrictModel


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_condition(value: Any) -> Any:
    """Expand a bare value or list into the condition `{in: value}`."""
    return value if isinstance(value, dict | Condition) else {"in": value}


Values = Annotated[list[str], BeforeValidator(_as_list)]


class Condition(StrictModel):
    """A filter on one attribute of the samples: the values to keep and the values to exclude."""

    among: Values | None = Field(None, alias="in")
    outside: Values = Field([], alias="not")


Selection = dict[str, Annotated[Condition, BeforeValidator(_as_condition)]]


class Training(StrictModel):
    """The selection of training samples, for methods that must first learn from other people."""

    dataset: str | None = None  # by default, the protocol's own
    where: Selection = {}
    # Whether people may be among the probes too, as in FERET's list. No probe is trained on.
    shares_people: bool = False


class Draw(StrictModel):
    """The sizes of a random gallery and a disjoint random probe set, drawn from each class."""

    gallery: PositiveInt
    probes: PositiveInt | None = None  # by default, all that remain
    unit: str | None = None  # what is drawn whole; by default samples, or the data's own sets


class Counts(StrictModel):
    """The expected numbers of gallery, probe and training files, to detect incomplete data.

    They are counted before any random draw.
    """

    gallery: int = 0
    probes: int = 0
    train: int = 0


class Strangers(StrictModel):
    """The impostor classes, which are kept out of the gallery and should be rejected."""

    every: int | None = Field(None, ge=2)  # every nth class, in natural order
    where: Selection | None = None  # the classes of these samples
    false_accepts: float = Field(5, gt=0, lt=100)  # in percent, for the gallery's own threshold

    @model_validator(mode="after")
    def _check_one_rule_is_given(self) -> Self:
        if (self.every is None) == (self.where is None):
            raise ValueError("select the impostors' classes with either 'every' or 'where'")
        return self


class Split(StrictModel):
    """The settings that divide a data set into gallery, probes and training samples."""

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
    """The rank-one rates that a paper reports, by method and then by split, `average` or class."""

    source: str
    rank1: dict[str, dict[str, float]]
    at: dict[str, str] = {}  # the swept values that they belong to


class Protocol(Split, ReaderOptions):
    """A data set, the options for reading it, and the splits on which methods are evaluated.

    The split settings at its top level are the defaults of every split.
    """

    title: str = ""
    dataset: str
    path: str | None = None  # of a user's own data, relative to the file that names it
    splits: dict[str, Split | None] = {}
    splits_by: str | None = None  # one split for each value of this attribute outside the gallery
    classes: list[str] = []  # their order in tables
    positive: str | None = None  # of two classes, the one to detect; by default, the rarer
    development: int | None = Field(None, ge=2)  # every nth class may be used to choose settings
    clusters: Values | None = None  # up to two attributes that make probes' outcomes correlated
    copies: Literal["apart", "allowed"] = "apart"  # whether a probe may meet its own copies
    neighbours: Literal["apart", "allowed"] = "apart"  # allowed: sample order means nothing
    note: str = ""  # shown with every rate
    published: list[Published] = []

    def split(self, name: str) -> Split:
        """Return the named split, with its unset settings taken from the protocol."""
        own = self.splits.get(name) or Split()
        settings = {}
        for key in Split.model_fields:
            source = own if key in own.model_fields_set else self
            settings[key] = getattr(source, key)
        if self.splits_by:
            in_this_split = {self.splits_by: Condition.model_validate({"in": name})}
            settings["probes"] = settings["probes"] | in_this_split
        return Split(**settings)
