"""Tables and progress on the terminal."""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from graslab.report.printout import PROSE_WIDTH, Printout, without_repeats

if TYPE_CHECKING:
    from graslab.compute.engine import Engine

PIPED_WIDTH, UNLIMITED_WIDTH = 120, 400


def printable(text: str) -> str:
    """Replace control characters by question marks, so that no label can steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


class Notices(logging.Handler):
    """A logging handler that prints each distinct message once, to standard error."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.said:
            self.said.add(message)
            say(message)


def show(printouts: Iterable[Printout], fit: bool = False, to_errors: bool = False) -> None:
    """Print tables with their titles and footnotes.

    When the output is piped, `fit` wraps them to 120 columns. Otherwise each row stays on one line.
    """
    piped_width = PIPED_WIDTH if fit else UNLIMITED_WIDTH
    console = Console(
        width=None if sys.stdout.isatty() else piped_width, highlight=False, stderr=to_errors
    )
    for printout in without_repeats(printouts):
        if printout.title:
            console.print(Text(printable(printout.title), "bold"))
        for warning in printout.warnings:
            console.print(Text(printable(warning)))
        widths = _widths(printout)
        for columns in _runs(widths, console.width) if printout.rows else []:
            table = Table(
                box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
            )
            plain = [k for k in columns if widths[k] <= PROSE_WIDTH]
            has_room = sum(widths[k] for k in plain) + PROSE_WIDTH <= console.width
            for k in columns:
                title = Text(printable(printout.header[k]))
                table.add_column(title, overflow="fold", no_wrap=has_room and k in plain)
            for row in printout.texts:
                cells = [Text(printable(row[k])) for k in columns]
                for cell in cells:
                    cell.highlight_regex(r"published \S+|not run.*|held out.*|\[[\d., ]+\]", "dim")
                table.add_row(*cells)
            console.print(table)
        for note in printout.notes + printout.advice:
            console.print(Text(printable(note), "dim"))
        console.print()


def _widths(printout: Printout) -> list[int]:
    """Measure the width of each column in characters, with the space beside it."""
    columns = zip(printout.header, *printout.texts, strict=True)
    return [2 + max(len(line) for cell in c for line in cell.split("\n")) for c in columns]


def _runs(widths: list[int], width: int) -> list[list[int]]:
    """Cut a table's columns into groups that fit the width. Each repeats the first column."""
    runs, widths = [[0]], [min(widths[0], PROSE_WIDTH), *widths[1:]]
    for k in range(1, len(widths)):
        is_full = len(runs[-1]) > 1 and sum(widths[j] for j in [*runs[-1], k]) > width
        if is_full and max(widths[1:]) <= PROSE_WIDTH:
            runs.append([0])
        runs[-1].append(k)
    return runs


class Bars:
    """The progress display: a bar for each phase, or without a terminal, a line at each quarter."""

    def __init__(self) -> None:
        columns: tuple[Any, ...] = (
            *Progress.get_default_columns(),
            "left,",
            TimeElapsedColumn(),
            "spent",
        )
        self.bars = Progress(*columns, console=Console(stderr=True), transient=True)

    def phase(self, title: str, total: float) -> Callable[[float], None]:
        self.close()
        task = self.bars.add_task(title, total=total)
        if self.bars.console.is_terminal:
            self.bars.start()

        def advance(amount: float) -> None:
            state = self.bars.tasks[0]
            before = state.percentage // 25
            self.bars.advance(task, amount)
            spent, done = state.elapsed or 0, state.percentage
            if done > 99.999:
                self.close()
            elif not self.bars.console.is_terminal and done // 25 > before and spent > 2:
                say(f"{title}: {done:.0f}%, about {spent * (100 - done) / done:.0f} s left")

        return advance

    def close(self) -> None:
        if self.bars.live.is_started:
            self.bars.stop()
        for task in self.bars.task_ids:
            self.bars.remove_task(task)


@contextmanager
def engine(
    cache: Path | None, cap_gb: float, jobs: int | None, scheduler: str | None = None
) -> Iterator["Engine"]:
    from graslab.compute.cache import Cache
    from graslab.compute.engine import start

    bars = Bars()
    try:
        with start(Cache(cache, cap_gb), jobs, scheduler, bars.phase) as started:
            yield started
    except KeyboardInterrupt:
        say("Stopped. Run the same command to resume.")
        raise
    finally:
        bars.close()
