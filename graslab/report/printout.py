"""Rows of plain text, which every output format takes."""

from dataclasses import dataclass, field


@dataclass
class Printout:
    title: str
    header: list[str]
    rows: list[list[str]]  # a cell may have several lines
    notes: list[str] = field(default_factory=list)
    name: str = ""  # for a reference to it
    best: set[tuple[int, int]] = field(default_factory=set)  # the rows and columns to stress
