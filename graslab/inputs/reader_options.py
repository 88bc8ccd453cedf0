"""The options that say how a user's data is read. They are inferred once, saved and reused."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from graslab.arrays import Array
from graslab.errors import UserError, some
from graslab.formats.column_names import without_unit
from graslab.formats.dialects import Dialect
from graslab.formats.text import plain_name
from graslab.imaging.shapes import COLOURS
from graslab.inputs import patterns
from graslab.steps.decoded import Kind

Axis = Literal["sample", "time", "channel", "member", "height", "width", "colour", "row", "column"]
IGNORED = "_ignored:"  # prefixes an ignored column's name, where samples keep it as an attribute
AXIS_ORDER = {"time": 0, "member": 0, "height": 1, "width": 2, "channel": 3, "colour": 4}
AXIS_ORDER |= {"row": 0, "column": 1}  # of a basis


def _split_at_commas(value: Any) -> Any:
    """Split a comma-separated string into a list. Any other value is returned unchanged."""
    return re.split(r"\s*,\s*", value) if isinstance(value, str) else value


def _as_a_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _split_sides(value: Any) -> Any:
    """Split a size such as `28x20` into its sides. Any other value is returned unchanged."""
    return re.split(r"\s*[x,]\s*", value) if isinstance(value, str) else value


def _with_one_group(pattern: str) -> str:
    """Return a regular expression unchanged, after checking that it has a capturing group."""
    try:
        if re.compile(pattern).groups:
            return pattern
    except re.error as error:
        raise ValueError(f"it is not a valid regular expression ({error})") from None
    raise ValueError("put brackets around the part that is the label")


Name = Annotated[str, AfterValidator(lambda name: plain_name(name).lower())]
Names = Annotated[list[Name], BeforeValidator(_split_at_commas)]
Pattern = Annotated[str, AfterValidator(patterns.checked)]


class StrictModel(BaseModel):
    """An immutable pydantic model that rejects unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Columns(StrictModel):
    """The role of each column of a table, such as channel, clock or label.

    Columns are given by name, or by position from 1 where there is no header.

    Attributes:
        channels: The measurements, which are all that a method sees.
        clock_unit: The clock's unit, or None where it is not known. Only timelines need it.
        sample: The columns of a long table whose values together name a recording.
        stacked: The column that names each row's channel, in a long table with one value column.
    """

    channels: Names | None = None
    clock: Name | None = None
    clock_unit: Literal["ns", "us", "ms", "s", "min", "h"] | None = None
    ignore: Names = []
    sample: Names = []
    stacked: Name | None = None
    label: Name | None = None
    person: Name | None = None

    @model_validator(mode="after")
    def _has_one_role_each(self) -> Self:
        others = {*self.ignore, *self.sample, self.clock, self.label, self.person}
        if twice := [name for name in self.channels or [] if name in others]:
            raise ValueError(f"'{twice[0]}' is a channel and has another role too. Keep one")
        return self

    @property
    def all_names(self) -> set[str]:
        """The names of the channels, the clock and the ignored columns."""
        return set(filter(None, [*(self.channels or []), *self.ignore, self.clock]))

    def with_roles(self, **roles: Any) -> Self:
        """Return a validated copy in which the given roles are replaced."""
        return self.model_validate(self.model_dump(exclude_unset=True) | roles)

    def __str__(self) -> str:
        unit = f"in {self.clock_unit}" if self.clock_unit else "in an unknown unit"
        roles = {
            "channels": some(self.channels or [], 12),
            "clock": f"{self.clock}, {unit}" if self.clock else "",
            "sample": some(self.sample),
            "channels named by": self.stacked,
            "label": self.label,
            "person": self.person,
            "ignored": some(self.ignore, 12),
        }
        return "; ".join(f"{role}: {names}" for role, names in roles.items() if names)


class ReaderOptions(StrictModel):
    """The keys of a protocol that say how its files become samples. See docs/tables.md.

    Attributes:
        pattern: What each part of a path means, in a folder of samples.
        exclude: Patterns for the files of that folder that are not samples.
        missing: What to do with the rows of a manifest whose files are absent.
        variable: The array of a NumPy or MATLAB file that holds the sample, or all the samples.
        label_variable: The array that holds their labels.
        axes: The axes of the array that holds all the samples, or of each sample's own array.
        shape: The height and width of pictures that are stored as flat rows.
        label_pattern: Finds a label in a file's name, as its first group. With a `/`, in its path.
        marks_from: Whether events' times count from the first row, or are the clock's own values.
        background: The label that means no event.
        window, stride: Cut long samples into pieces. In seconds; without a clock, in time steps.
    """

    kind: Kind | None = None
    pattern: Pattern | None = None
    exclude: Annotated[list[Pattern], BeforeValidator(_as_a_list)] | None = None
    missing: Literal["refuse", "skip"] | None = None
    dialect: Dialect = Dialect()
    columns: Columns = Columns()
    variable: str | None = None
    label_variable: str | None = None
    axes: Annotated[list[Axis], BeforeValidator(_split_at_commas)] | None = None
    shape: Annotated[tuple[PositiveInt, PositiveInt], BeforeValidator(_split_sides)] | None = None
    label_pattern: Annotated[str, AfterValidator(_with_one_group)] | None = None
    marks_from: Literal["start", "clock"] | None = None
    background: str | None = None
    window: PositiveFloat | None = None
    stride: PositiveFloat | None = None

    @property
    def options(self) -> "ReaderOptions":
        """The reader options alone, without the other keys of a protocol that extends them."""
        return ReaderOptions(**self.keys_given())

    @property
    def is_wide(self) -> bool:
        """Whether the data is a wide table, which has a labelled row for each sample."""
        return "sample" in (self.axes or []) and bool(self.columns.label)

    @property
    def sample_axes(self) -> list[Axis]:
        """The axes of one sample, which are `axes` without the axis `sample`."""
        return [axis for axis in self.axes or [] if axis != "sample"]

    @property
    def of_a_sample(self) -> "ReaderOptions":
        """The options that are needed to decode one sample.

        A wide table's column roles are dropped, as its columns are not those of its samples.
        """
        keys = self.keys_given()
        needed = {key: keys[key] for key in keys.keys() & {"variable", "axes", "shape", "dialect"}}
        return ReaderOptions(columns=Columns() if self.is_wide else self.columns, **needed)

    def arranged(self, sample: Array) -> Array:
        """Put a sample's axes in the standard order for its kind, reshaping a flat picture.

        A query may be in that order already. It is left as it is if `axes` do not describe it.
        """
        axes = self.sample_axes
        if sample.ndim == 1 and self.shape:
            height, width = self.shape
            planes, rest = divmod(sample.size, height * width)
            if rest or (planes > 1 and len(axes) == 2):
                raise UserError(
                    f"a row of {sample.size} values cannot be reshaped to a picture of 'shape' "
                    f"{height}x{width}."
                )
            sizes = {"height": height, "width": width}
            sample = sample.reshape([sizes.get(axis, planes) for axis in axes])
        elif self.shape or sample.ndim != len(axes) or _colours_lie_elsewhere(sample, axes):
            return sample
        elif axes == ["channel", "time"]:
            columns = len(self.columns.all_names)
            if sample.shape[1] == columns and len(sample) != columns:
                return sample
        return sample.transpose(sorted(range(len(axes)), key=lambda k: AXIS_ORDER[axes[k]]))

    def keys_given(self) -> dict[str, Any]:
        """Return the options that were stated or inferred, in the order of a config."""
        given = (key for key in ReaderOptions.model_fields if key in self.model_fields_set)
        unset = None, Columns(), Dialect()
        return {key: getattr(self, key) for key in given if getattr(self, key) not in unset}

    def updated(self, **keys: Any) -> Self:
        """Return a copy in which the given keys are replaced, without validating them."""
        return self.model_copy(update=keys)

    def described(self) -> str:
        """Describe the options in a sentence for users. It is empty if there is nothing to say."""
        facts = {
            "the pattern": self.pattern,
            "samples": self.variable,
            "labels": self.label_variable,
            "labels in the file names": self.label_pattern,
            "marks counted from the": self.marks_from,
            "no event": self.background,
            "windows": self.window and f"{self.window:g}, every {self.stride or self.window:g}",
            "axes": ", ".join(self.axes or []),
            "height and width": "x".join(map(str, self.shape or ())),
        }
        parts = [f"{name}: {fact}" for name, fact in facts.items() if fact]
        parts += filter(None, [str(self.dialect), str(self.columns)])
        return f"Read with {'; '.join(parts)}." if parts else ""


def find_column(wanted: str, names: Iterable[str]) -> str | None:
    """Find the column that `wanted` refers to among `names`, or return None.

    An exact match wins. Otherwise, just one name must differ from `wanted` only in punctuation, or
    in that one of the two states a unit.
    """
    if wanted in names:
        return wanted
    letters, unit = without_unit(wanted)
    alike = []
    for name in names:
        other_letters, other_unit = without_unit(name)
        if other_letters == letters and (other_unit == unit or not (other_unit and unit)):
            alike.append(name)
    return alike[0] if len(alike) == 1 else None


def are_positions(names: Sequence[str]) -> bool:
    """Tell whether column names are positions (1, 2, 3...), as in a table without a header."""
    return "1" in names or all(map(str.isdecimal, names))


def _colours_lie_elsewhere(sample: Array, axes: Sequence[Axis]) -> bool:
    return "colour" in axes and sample.shape[axes.index("colour")] not in COLOURS
