"""The style of every figure, and text that the installed fonts can draw."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from textwrap import fill
from threading import Lock

from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text

BLUE, ORANGE, GREY = "#1f6fb2", "#d9730d", "#b4b9c0"
FONT = "DejaVu Sans"
STYLE = {
    "text.parse_math": False,  # users' text stays text
    "text.usetex": False,
    "font.family": FONT,
    "font.size": 9,
    "axes.titlesize": 10,
    "figure.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "savefig.dpi": 110,
}
LETTERS_AN_INCH = 11.5  # of a title
_drawing = Lock()  # the style is global, and a Dask worker may have several threads


@contextmanager
def styled() -> Iterator[None]:
    with _drawing, rc_context(STYLE):  # type: ignore[arg-type]
        yield


def blank(title: str, width: float, height: float) -> Figure:
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(
        "\n".join(fill(line, int(LETTERS_AN_INCH * width)) for line in title.splitlines())
    )
    return figure


def untitle(figure: Figure, marks: list[str]) -> None:
    """Remove a figure's title, for a paper, but keep its caveats, such as "synthetic data"."""
    figure.suptitle("; ".join(marks), size="small").set_visible(bool(marks))


def encode(figure: Figure, kind: str = "png") -> bytes:
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            text.set_text(legible(text.get_text()))
            text.set_fontfamily(fonts_for(text.get_text()) or [FONT])
    content = io.BytesIO()
    figure.savefig(content, format=kind)
    return content.getvalue()


def fonts_for(text: str) -> list[str] | None:
    """List installed fonts that together draw all of a text, or give None if there are none."""
    names = dict.fromkeys([FONT, *map(_font_with, text)])
    return None if None in names else [name for name in names if name]


def legible(text: str) -> str:
    """Replace each character that no installed font can draw by its Unicode code point."""
    return "".join(c if _font_with(c) else f"<U+{ord(c):04X}>" for c in text)


@cache
def _font_with(character: str) -> str | None:
    if character.isascii():
        return FONT
    others = sorted({entry.name for entry in font_manager.fontManager.ttflist})
    for name in [FONT, *others]:
        if not name.startswith("Last Resort") and ord(character) in _characters(name):
            return name
    return None


@cache
def _characters(name: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError, ValueError):  # a font that cannot be loaded has none
        entry = next(entry for entry in font_manager.fontManager.ttflist if entry.name == name)
        return frozenset(font_manager.get_font(entry.fname).get_charmap())
    return frozenset()
