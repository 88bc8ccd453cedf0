"""The figures that a run stores. Matplotlib loads late, as a repeated run draws nothing."""

from typing import TYPE_CHECKING

from graslab.arrays import Array

if TYPE_CHECKING:  # workers draw too, and need not load pandas for it
    from graslab.results.folders import Result


def confusion_png(counts: Array, classes: list[str], title: str) -> bytes:
    from graslab.report import confusion, style

    with style.styled():
        return style.encode(confusion.figure(counts, classes, title))


def result_pngs(result: "Result") -> dict[str, bytes]:
    """Draw the figures of a sweep or of a result on sets, and return the PNGs by file name."""
    if not result.record.config.sweep and result.record.kind != "set":
        return {}
    from graslab.report import figures, style

    with style.styled():
        return {f"{name}.png": style.encode(figure) for name, figure in figures.of_result(result)}
