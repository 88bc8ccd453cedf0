"""Where a report's pages and figures go, and how they are written."""

import base64
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from graslab import ownership
from graslab.report import figures, style


class PageImage(NamedTuple):
    text: str  # for those who cannot see it
    png: bytes

    @property
    def base64(self) -> str:
        return base64.b64encode(self.png).decode()


@dataclass
class Site:
    """The folder of an HTML report, with the options for writing its pages and figures.

    Each page embeds its pictures, which are also saved in `figures` as PNG and PDF.

    Attributes:
        first_page: Its path. The other files lie in folders beside it.
        samples: Whether pages show the contact sheets of samples.
        titles: Whether figures have titles.
        kept: The user's files that stood where a figure would go.
    """

    first_page: Path
    samples: bool = False
    titles: bool = True
    kept: list[Path] = field(default_factory=list)

    def page_of(self, experiment: str) -> Path:
        return ownership.first_free(self.first_page.parent / "experiments" / f"{experiment}.html")

    def picture(self, name: str, figure: Figure, marks: list[str]) -> PageImage:
        """Save a figure's files, and return its image for a page. This needs `style.styled()`."""
        text = figure.get_suptitle()
        if not self.titles:
            style.untitle(figure, marks)
        png, kept = figures.save(figure, self.first_page.parent / "figures" / name)
        self.kept += kept
        return PageImage(text, png)

    def write(self, page: Path, template: str, **content: Any) -> None:
        html = _templates().get_template(template).render(content)
        ownership.write(page, html.encode(errors="replace"), kind="html")


@cache
def _templates() -> Environment:
    loader = PackageLoader("graslab.report")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
