"""Rows of text and numbers, which every output format takes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Self

PROSE_WIDTH = 36  # a wider column of text is prose, and may be wrapped


@dataclass(frozen=True)
class Number:
    """A rounded number, which a format may align or stress.

    Attributes:
        after: What follows it, such as its interval.
        label: What kind of value it is, such as `published`, if it is not the cell's main one.
    """

    value: Decimal
    after: str = ""
    label: str = ""

    @classmethod
    def of(cls, value: float, rounding: str = "g", after: str = "", label: str = "") -> Self:
        """Round a value by a format specification such as `.2f`, and wrap it for a table's cell."""
        return cls(Decimal(format(value, rounding)), after, label)

    @property
    def decimals(self) -> int:
        exponent = self.value.as_tuple().exponent
        return max(0, -exponent) if isinstance(exponent, int) else 0

    def __str__(self) -> str:
        return f"{self.label} {self.value:f}{self.after}".lstrip()


Line = str | Number
Content = Line | tuple[Line, ...]  # of a cell


def lines_of(content: Content) -> list[Line]:
    if isinstance(content, str):
        return [*content.splitlines()]
    return [*content] if isinstance(content, tuple) else [content]


@dataclass
class Printout:
    """A table that is ready to render, with its title, warnings and footnotes.

    Attributes:
        warnings: What changes its meaning, and so stands above it.
        notes: Footnotes for any reader.
        advice: Footnotes for the user, which stay out of a paper.
    """

    title: str
    header: list[str]
    rows: Sequence[Sequence[Content]]
    notes: list[str] = field(default_factory=list)
    name: str = ""  # for a reference to it
    best: set[tuple[int, int]] = field(default_factory=set)  # the rows and columns to stress
    advice: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def texts(self) -> list[list[str]]:
        """The rows as plain text. A cell may have several lines."""
        return [[_text(content) for content in row] for row in self.rows]


def without_repeats(printouts: Iterable[Printout]) -> list[Printout]:
    """Keep each footnote only under the first of these tables that has it."""
    said: set[str] = set()
    shortened = []
    for printout in printouts:
        notes = [note for note in dict.fromkeys(printout.notes) if note not in said]
        advice = [note for note in dict.fromkeys(printout.advice) if note not in said]
        said.update(notes, advice)
        shortened.append(replace(printout, notes=notes, advice=advice))
    return shortened


def _text(content: Content) -> str:
    return "\n".join(map(str, content)) if isinstance(content, tuple) else str(content)
