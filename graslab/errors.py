"""Mistakes that the user can mend, and notices that they should see."""

import logging
import platform
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

MOST_LISTED = 10  # problems in one error


class UserError(ValueError):
    """The message names the file or key, and the remedy. The command line exits 2 with it."""


class MissingData(UserError):
    """No usable copy of a data set is there."""


class Questions(UserError):
    """The data can be read in more than one way. `answers` has the likelier value of each key."""

    def __init__(self, doubts: Sequence[str] = (), answers: dict[str, str] | None = None) -> None:
        count = "one question" if len(doubts) == 1 else f"{len(doubts)} questions"
        super().__init__("\n  - ".join([f"graslab has {count} about this data.", *doubts]))
        self.answers = answers or {}

    def __reduce__(self) -> tuple[type, tuple]:
        return UserError, self.args


def setting(key: str, value: object) -> str:
    """The option that gives a key this value, as it is typed in a shell."""
    return f"--set {shell_word(f'{key}={value}')}"


def shell_word(word: str) -> str:
    """Quote one word of a suggested command. Windows' cmd.exe knows only double quotes."""
    if platform.system() != "Windows":
        return shlex.quote(word)
    if re.fullmatch(r"[\w.:/\\=+-]+", word):
        return word
    before_a_quote_doubled = re.sub(r'(\\+)(?="|$)', r"\1\1", word)
    return '"{}"'.format(before_a_quote_doubled.replace('"', '""'))


def suggest(word: str, choices: Iterable[str]) -> str:
    """Name the nearest valid choice, or all of them if none is near."""
    valid = sorted(choices)
    nearest = get_close_matches(word, valid, n=1, cutoff=0.5)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(valid)}."


def listing(headline: str, problems: Iterable[str]) -> UserError:
    """Make one error for many problems of a kind. A long list is cut short, with a count."""
    lines = list(dict.fromkeys(problems))
    if len(lines) > MOST_LISTED:
        lines[MOST_LISTED:] = [f"and {len(lines) - MOST_LISTED:,} more, of {len(lines):,} in all"]
    return UserError("\n  ".join([headline, *lines]))


def some(names: Sequence[str], most: int = 10) -> str:
    """The first few names, and a count of the rest."""
    rest = f", and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


@contextmanager
def error_context(culprit: object) -> Iterator[None]:
    """Put the name of a file or a method in front of any error."""
    try:
        yield
    except UserError as error:
        error.args = (f"{culprit}: {error}",)
        raise


def notice(message: str) -> None:
    """Tell the user, through the logger `graslab`, which prints to standard error by default."""
    logging.getLogger("graslab").warning(message)
