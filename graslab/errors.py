"""Errors that the user can fix, notices that they should see, and help with wording both."""

import logging
import platform
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

MOST_LISTED = 10  # problems in one error


class UserError(ValueError):
    """An error that the user can fix, whose message names the file or key and the remedy.

    The command line prints the message and exits with status 2.
    """


class MissingData(UserError):
    """The error raised when no usable copy of a data set is found."""


class Questions(UserError):
    """The error raised when data can be read in more than one way, so the user must choose.

    `answers` maps each config key in question to its likelier value.
    """

    def __init__(self, doubts: Sequence[str] = (), answers: dict[str, str] | None = None) -> None:
        count = "one question" if len(doubts) == 1 else f"{len(doubts)} questions"
        super().__init__("\n  - ".join([f"graslab has {count} about this data.", *doubts]))
        self.answers = answers or {}

    def __reduce__(self) -> tuple[type, tuple]:
        return UserError, self.args


def setting(key: str, value: object) -> str:
    """Format the `--set key=value` option, quoted as it would be typed in a shell."""
    return f"--set {shell_word(f'{key}={value}')}"


def shell_word(word: str) -> str:
    """Quote one word of a suggested command. Windows' cmd.exe knows only double quotes."""
    if platform.system() != "Windows":
        return shlex.quote(word)
    if re.fullmatch(r"[\w.:/\\=+-]+", word):
        return word
    before_a_quote_doubled = re.sub(r'(\\+)(?="|$)', r"\1\1", word)
    return '"{}"'.format(before_a_quote_doubled.replace('"', '""'))


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """Return a hint for a mistyped word: the nearest valid choice, or all if none is near.

    Where the choices are too many to list, `otherwise` describes them.
    """
    valid = sorted(set(choices))
    if nearest := get_close_matches(word, valid, n=1, cutoff=0.5):
        return f"Did you mean '{nearest[0]}'?"
    return otherwise or f"Choose from: {', '.join(valid)}."


def listing(headline: str, problems: Iterable[str]) -> UserError:
    """Make one error for many problems of a kind. A long list is cut short, with a count."""
    lines = list(dict.fromkeys(problems))
    if len(lines) > MOST_LISTED:
        lines[MOST_LISTED:] = [f"and {len(lines) - MOST_LISTED:,} more, of {len(lines):,} in all"]
    return UserError("\n  ".join([headline, *lines]))


def some(names: Sequence[str], most: int = 10) -> str:
    """Join the first `most` names with commas, and add a count of the rest."""
    rest = f", and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


@contextmanager
def error_context(culprit: object) -> Iterator[None]:
    """Prefix any `UserError` raised in the block with `culprit`, such as a file or method name."""
    try:
        yield
    except UserError as error:
        error.args = (f"{culprit}: {error}",)
        raise


def notice(message: str) -> None:
    """Warn the user through the logger `graslab`, which prints to standard error by default."""
    logging.getLogger("graslab").warning(message)
