"""The command line. Commands import their work late, so that `--help` is instant."""

import atexit
import gc
import io
import logging
import sys

import typer

from graslab import __version__
from graslab.cli import (
    experiments,
    housekeeping,
    models,
    own_data,
    pictures,
    queries,
    tables,
    terminal,
)
from graslab.errors import Questions, UserError, setting, shell_word

# Imports make many objects and no garbage, and a short command spends most of its time on them.
NEW_OBJECTS_BETWEEN_COLLECTIONS = 100_000

# The plain help shows a flag as a flag. The rich one gives it a value of type bool.
app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(short_help="Run experiments, and store their results.")(experiments.run)
app.command(short_help="Print tables, verdicts or the leaderboard.")(tables.table)
app.command(short_help="Write an HTML report of stored results.")(tables.report)
app.command(short_help="Run the two papers' experiments, and judge their claims.")(
    experiments.reproduce
)
app.command(short_help="Try graslab on synthetic data.")(experiments.demo)
app.command("list", short_help="List the shipped configs.")(housekeeping.list_configs)
app.command(short_help="Write a config for your own data.")(own_data.init)
app.command(short_help="Fit a model to a gallery, or enrol more samples.")(models.fit)
app.command(short_help="Rank a gallery's classes for new samples.")(queries.identify)
app.command(short_help="Draw why a sample gets its class.")(queries.explain)
app.command(short_help="Take classes out of a model.")(models.remove)
app.command(short_help="Group unlabelled samples.")(own_data.cluster)
app.command(short_help="Draw what a method sees of one sample.")(pictures.show)
app.command(short_help="Draw the angles between two samples.")(pictures.compare)
app.add_typer(housekeeping.data, name="data")
app.add_typer(housekeeping.cache, name="cache")


def _version(wanted: bool) -> None:
    if wanted:
        print(f"graslab {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Recognition on Grassmann and Stiefel manifolds. New here? Try: graslab demo"""


def main() -> None:
    gc.set_threshold(NEW_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # and nothing need be collected on the way out
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may be beyond the terminal's encoding
        # Windows would write a redirected table in its local code page, and so lose labels.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    logger, notices = logging.getLogger("graslab"), terminal.Notices()
    logger.addHandler(notices)
    try:
        app(prog_name="graslab")
    except (UserError, OSError, MemoryError) as error:
        lack = "Out of memory. Lower --jobs or 'size'; the same command resumes."
        message = lack if isinstance(error, MemoryError) else str(error)
        if isinstance(error, Questions):
            answers = (setting(key, value) for key, value in error.answers.items())
            command = " ".join(["graslab", *map(shell_word, sys.argv[1:]), *answers])
            message += f"\nIf the likelier reading is right, run:\n  {command}"
        terminal.say(f"Error: {message}")
        sys.exit(2)
    finally:
        logger.removeHandler(notices)
