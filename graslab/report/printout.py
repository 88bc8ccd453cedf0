"""Rows of plain text, which every output format takes."""

from dataclasses import dataclass, field


@dataclass
class Printout:
    title: str
    header: list[str]
    rows: list[list[str]]  # a cell may have several lines
    notes: list[str] = field(default_factory=list)
