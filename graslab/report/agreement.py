"""The scatter plot of every measured rate against its published one."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from graslab.report import style
from graslab.report.findings import CLOSE_POINTS, RatePair
from graslab.report.style import BLUE, GREY, ORANGE
from graslab.report.verdicts import Verdict
from graslab.results.record import SYNTHETIC

OWN, SUBSTITUTE = "on the paper's own data", "on substitute or partial data, which decides nothing"
PRINTED, ALTERNATIVE = "as printed", "in the alternative reading"
LOOKS: dict[tuple[str, str], dict[str, Any]] = {  # the last is drawn on top
    (PRINTED, f"on {SYNTHETIC}"): {"color": GREY, "marker": "x"},
    (ALTERNATIVE, f"on {SYNTHETIC}"): {"color": GREY, "marker": "+"},
    (ALTERNATIVE, SUBSTITUTE): {"color": ORANGE, "mfc": "white", "marker": "s"},
    (PRINTED, SUBSTITUTE): {"color": BLUE, "mfc": "white", "marker": "o"},
    (ALTERNATIVE, OWN): {"color": ORANGE, "marker": "s", "ms": 6},
    (PRINTED, OWN): {"color": BLUE, "marker": "o"},
}
NAMED_FROM = 40  # points, from which a reading's largest gap on the paper's own data is named

Series = dict[tuple[str, str], list[RatePair]]  # by reading, and by the kind of data


def series(found: Sequence[Verdict]) -> Series:
    """Group the pairs of measured and published accuracies into the series of a scatter plot.

    There is a series for each interpretation of the paper (as printed, or the alternative) and each
    kind of data (the paper's own, substitute or synthetic).
    """
    cells: Series = defaultdict(list)
    for verdict in found:
        for both in filter(None, [verdict.own, *verdict.stand_ins]):
            data = OWN if both is verdict.own else SUBSTITUTE
            if SYNTHETIC in both.marks:
                data = f"on {SYNTHETIC}"
            cells[PRINTED, data] += both.printed.cells
            changed = [cell for cell in both.alternative.cells if cell not in both.printed.cells]
            cells[ALTERNATIVE, data] += changed
    return {kind: cells[kind] for kind in LOOKS if cells[kind]}


def figure(cells_by_kind: Series) -> Figure:
    drawing = style.blank("Measured against published rates", 5.2, 5.8)
    axes = drawing.subplots()
    ends, band = np.array([0, 100]), f"within {CLOSE_POINTS} points of the published rate"
    axes.fill_between(ends, ends - CLOSE_POINTS, ends + CLOSE_POINTS, color="#e4e8ec", label=band)
    for kind, cells in cells_by_kind.items():
        published = [cell.published.value for cell in cells]
        measured = [100 * cell.measured.value for cell in cells]
        look: dict[str, Any] = {"ls": "", "ms": 4.5} | LOOKS[kind]
        axes.plot(published, measured, label=", ".join(kind), **look)
        worst = max(cells, key=lambda cell: abs(cell.gap))
        if OWN in kind and abs(worst.gap) > NAMED_FROM:
            place = worst.published.value, 100 * worst.measured.value
            side = {"xytext": (6, -3)} if worst.gap > 0 else {"xytext": (-6, -3), "ha": "right"}
            axes.annotate(
                worst.method, place, textcoords="offset points", color=look["color"], **side
            )
    axes.set(xlim=(0, 103), ylim=(0, 103), aspect=1)
    axes.set(xlabel="published rank one, %", ylabel="measured rank one, %")
    drawing.legend(loc="outside lower center", reverse=True, fontsize=8)
    return drawing
