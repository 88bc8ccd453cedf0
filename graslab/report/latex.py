"""Rendering a printout as a LaTeX table, which needs booktabs, and for prose longtable."""

import re
from collections import defaultdict

from graslab.report.printout import PROSE_WIDTH, Line, Number, Printout, lines_of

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
EMPTY_PAIR = "&"
LEAST_SIZE = 6  # of a column of prose, so that a long word fits beside a column of paragraphs


def latex(printout: Printout) -> str:
    label = re.sub(r"[^a-z0-9.]+", "-", (printout.name or printout.title).lower()).strip("-")
    caption = rf"\caption{{{_text(printout.title)}}}\label{{tab:{label}}}"
    lines = [line for row in printout.rows for content in row for line in lines_of(content)]
    has_numbers = any(isinstance(line, Number) for line in lines)
    is_prose = not has_numbers and any(len(str(line)) > PROSE_WIDTH for line in lines)
    return "\n".join((_prose if is_prose else _numbers)(printout, caption)) + "\n"


def _numbers(printout: Printout, caption: str) -> list[str]:
    """Write the LaTeX lines of a table of numbers, which are aligned at their decimal points.

    Each column but the first becomes two: the number, and the text that follows it.
    """
    first, *others = printout.header
    header = [_text(first), *(rf"\multicolumn{{2}}{{c}}{{{_text(name)}}}" for name in others)]
    decimals = [0] * len(printout.header)  # the most that a number of each column has
    for row in printout.rows:
        for column, content in enumerate(row):
            own = (line.decimals for line in lines_of(content) if isinstance(line, Number))
            decimals[column] = max([decimals[column], *own])
    return [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}[htbp]\centering\footnotesize",
        caption,
        rf"\begin{{tabular}}{{l{'r@{}l' * len(others)}}}",
        r"\toprule",
        _line(header),
        r"\midrule",
        *(line for row in range(len(printout.rows)) for line in _lines(printout, row, decimals)),
        r"\bottomrule",
        r"\end{tabular}",
        *_notes(printout),
        r"\end{table}",
    ]


def _prose(printout: Printout, caption: str) -> list[str]:
    """Write the LaTeX lines of a table of paragraphs, which may run over several pages.

    A column's width grows with the length of its text.
    """
    texts = printout.texts
    columns_of_text = zip(printout.header, *texts, strict=True)
    sizes = [LEAST_SIZE + max(map(len, column)) ** 0.5 for column in columns_of_text]
    widths = (rf"\dimexpr {size / sum(sizes):.3f}\linewidth-2\tabcolsep" for size in sizes)
    columns = "".join(f"p{{{width}}}" for width in widths)
    return [
        r"% Needs \usepackage{booktabs,longtable}",
        r"{\footnotesize",
        rf"\begin{{longtable}}{{{columns}}}",
        _line([caption]),
        r"\toprule",
        _line([_text(name) for name in printout.header]),
        r"\midrule",
        *(_line([_text(cell.replace("\n", " ")) for cell in row]) for row in texts),
        r"\bottomrule",
        r"\end{longtable}",
        *_notes(printout),
        r"\par}",
    ]


def _notes(printout: Printout) -> list[str]:
    return [rf"\par\smallskip {_text(note)}" for note in printout.warnings + printout.notes]


def _lines(printout: Printout, row: int, decimals: list[int]) -> list[str]:
    """Write the LaTeX lines of one row: its main values, and then a line for each further value.

    A further value is, for instance, the published rate beneath a measured one.
    """
    name, *cells = printout.rows[row]
    blank = [EMPTY_PAIR] * len(cells)
    lines: dict[str | int, list[str]] = defaultdict(blank.copy)  # by label, or else by position
    for column, content in enumerate(cells, 1):
        for position, line in enumerate(lines_of(content)):
            key = line.label if isinstance(line, Number) and line.label else position
            is_best = key == 0 and (row, column) in printout.best
            lines[key][column - 1] = _pair(line, decimals[column], is_best)
    titles = {key: rf"\quad\emph{{{key}}}" if isinstance(key, str) else "" for key in lines}
    own = _line([_text(str(name)), *lines.pop(0, blank)])
    return [own, *(_line([titles[key], *pairs]) for key, pairs in lines.items())]


def _pair(line: Line, decimals: int, is_best: bool) -> str:
    if isinstance(line, str):
        return rf"\multicolumn{{2}}{{l}}{{{_text(line)}}}" if line else EMPTY_PAIR
    number = rf"\textbf{{{line.value:f}}}" if is_best else f"{line.value:f}"
    if lacking := "0" * (decimals - line.decimals):
        number += rf"\phantom{{{'' if line.decimals else '.'}{lacking}}}"
    return f"{number}&{_text(line.after).replace(' ', '~')}"


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _text(text: str) -> str:
    escaped = text.translate(str.maketrans(ESCAPES)).replace("--", "-{}-")
    return escaped if "\n" not in text else r"\shortstack{" + escaped.replace("\n", r"\\") + "}"
