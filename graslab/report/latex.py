"""A printout as a LaTeX table. It needs the package booktabs, and no other."""

import re
from collections import defaultdict

from graslab.report.printout import Printout

ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\u00b1": r"$\pm$",
}
NUMBER = re.compile(r"(-?\d+(\.\d+)?)((?:\*|\s).*|)")  # it, its fraction, and what follows
NAMED_NUMBER = re.compile(r"(published|held out) (.*)")


def latex(printout: Printout) -> str:
    """Each column but the first is a pair: numbers, aligned at their points, and what follows."""
    first, *others = printout.header
    header = [_text(first), *(rf"\multicolumn{{2}}{{c}}{{{_text(name)}}}" for name in others)]
    label = re.sub(r"[^a-z0-9.]+", "-", (printout.name or printout.title).lower()).strip("-")
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}[htbp]\centering\footnotesize",
            rf"\caption{{{_text(printout.title)}}}\label{{tab:{label}}}",
            rf"\begin{{tabular}}{{l{'r@{}l' * len(others)}}}",
            r"\toprule",
            _line(header),
            r"\midrule",
            *(line for k in range(len(printout.rows)) for line in _lines(printout, k)),
            r"\bottomrule",
            r"\end{tabular}",
            *(rf"\par\smallskip {_text(note)}" for note in printout.notes),
            "\\end{table}\n",
        ]
    )


def _lines(printout: Printout, row: int) -> list[str]:
    """The row itself, and under it a line for each further kind of thing that its cells hold."""
    name, *cells = printout.rows[row]
    longest = [_longest_fraction(column) for column in zip(*printout.rows, strict=True)][1:]
    lines: dict[str | int, list[str]] = defaultdict(lambda: ["&"] * len(cells))
    for column, cell in enumerate(cells):
        for position, text in enumerate(cell.splitlines() or [""]):
            named = NAMED_NUMBER.fullmatch(text)
            line, text = named.groups() if named else (position, text)
            is_best = not position and (row, 1 + column) in printout.best
            lines[line][column] = _pair(text, longest[column], is_best)
    titles = {key: rf"\quad\emph{{{key}}}" if isinstance(key, str) else "" for key in lines}
    own = _line([_text(name), *lines.pop(0, ["&"] * len(cells))])
    return [own, *(_line([titles[key], *pairs]) for key, pairs in lines.items())]


def _longest_fraction(cells: tuple[str, ...]) -> str:
    """Such as `.00`, for a column whose numbers have up to two decimals."""
    texts = (NAMED_NUMBER.sub(r"\2", line) for cell in cells for line in cell.splitlines())
    fractions = [number[2] or "" for text in texts if (number := NUMBER.fullmatch(text))]
    return re.sub(r"\d", "0", max(fractions, key=len, default=""))


def _pair(text: str, longest: str, is_best: bool) -> str:
    if not (found := NUMBER.fullmatch(text)):
        return rf"\multicolumn{{2}}{{l}}{{{_text(text)}}}" if text else "&"
    number, fraction, rest = found.groups("")
    number = rf"\textbf{{{number}}}" if is_best else number
    padding = rf"\phantom{{{lacking}}}" if (lacking := longest[len(fraction) :]) else ""
    return f"{number}{padding}&{_text(rest).replace(' ', '~')}"


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _text(text: str) -> str:
    escaped = text.translate(str.maketrans(ESCAPES)).replace("--", "-{}-")
    return escaped if "\n" not in text else r"\shortstack{" + escaped.replace("\n", r"\\") + "}"
