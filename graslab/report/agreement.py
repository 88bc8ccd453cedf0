"""The scatter plot of every measured rate against its published one."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from graslab.report import style
from graslab.report.findings import CLOSE_POINTS, RatePair
from graslab.report.style import BLUE, ORANGE
from graslab.report.verdicts import Verdict
from graslab.results.record import SYNTHETIC

OWN, SWAPPED = "on the paper's own data, as printed", "the same, with probe and gallery swapped"
SUBSTITUTE = "on substitute or partial data, as printed, which decides nothing"
LOOKS: dict[str, dict[str, Any]] = {  # the last is drawn on top
    SUBSTITUTE: {"color": "#9aa1aa", "mfc": "white", "marker": "o", "ms": 4},
    f"on {SYNTHETIC}": {"color": "#9aa1aa", "marker": "x", "ms": 4},
    SWAPPED: {"color": ORANGE, "marker": "s", "ms": 6},
    OWN: {"color": BLUE, "marker": "o", "ms": 4.5},
}
NAMED_FROM = 30  # points between the two rates, from which a cell of the paper's data is named


def series(found: Sequence[Verdict]) -> dict[str, list[RatePair]]:
    """Group the pairs of measured and published rates by the kind of data that gave them."""
    cells: dict[str, list[RatePair]] = defaultdict(list)
    for verdict in found:
        for reading in verdict.stand_ins:
            cells[SUBSTITUTE] += reading.printed.cells
        if (own := verdict.own) and SYNTHETIC in own.marks:
            cells[f"on {SYNTHETIC}"] += own.printed.cells
        elif own:
            cells[OWN] += own.printed.cells
            cells[SWAPPED] += [cell for cell in own.swapped.cells if cell not in own.printed.cells]
    return {kind: cells[kind] for kind in LOOKS if cells[kind]}


def figure(cells_by_kind: dict[str, list[RatePair]]) -> Figure:
    drawing = style.blank("Measured against published rates", 4.8, 5.2)
    axes = drawing.subplots()
    ends, band = np.array([0, 100]), f"within {CLOSE_POINTS} points of the published rate"
    axes.fill_between(ends, ends - CLOSE_POINTS, ends + CLOSE_POINTS, color="#e4e8ec", label=band)
    for kind, cells in cells_by_kind.items():
        published = [cell.published.value for cell in cells]
        measured = [100 * cell.measured.value for cell in cells]
        axes.plot(published, measured, ls="", label=kind, **LOOKS[kind])
    named = {c.method: c for c in cells_by_kind.get(OWN, []) if abs(c.gap) > NAMED_FROM}
    for method, cell in named.items():
        place = cell.published.value, 100 * cell.measured.value
        axes.annotate(method, place, (6, -3), textcoords="offset points", color=BLUE)
    axes.set(xlim=(0, 103), ylim=(0, 103), aspect=1)
    axes.set(xlabel="published rank one, %", ylabel="measured rank one, %")
    drawing.legend(loc="outside lower center", reverse=True, fontsize=8.5)
    return drawing
