"""Path patterns such as `{label}/*.jpg`, by which users say what the parts of paths mean."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from graslab.formats.text import plain_name

WILDCARD = re.compile(r"(\{[^{}/]*\}|\*\*/|\*+|#)")
ANY_FOLDERS = "(?:[^/]+/)*?"
ANY_TEXT = "[^/]*?"
A_NUMBER = r"(?:#|[._ (-]*\d+\)?)"  # as in walk3, walk_3 or walk (3); or the sign itself
EVERY_FILE = "**/*"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Translate a pattern to a regular expression, which has a named group for each field.

    Raises:
        ValueError: If it is no valid pattern.
    """
    text = unicodedata.normalize("NFC", pattern).replace("\\", "/").removeprefix("./")
    if text.startswith("/") or not text:
        raise ValueError("write it as a path below the data's folder, such as {label}/*.jpg")
    text = re.sub(r"(?<![^/])\*\*(?![/*])", EVERY_FILE, text)  # as in seg_pred/** or **.jpg
    fields: list[str] = []
    pieces = [_translated(piece, fields) for piece in WILDCARD.split(text)]
    return re.compile("".join(pieces), re.IGNORECASE)


def _translated(piece: str, fields: list[str]) -> str:
    """Translate one wildcard, field or stretch of plain text to a regular expression.

    A new field's name is appended to `fields`.
    """
    if not WILDCARD.fullmatch(piece):
        if "{" in piece or "}" in piece:
            raise ValueError("it has a brace without its partner")
        return re.escape(piece)
    if not piece.startswith("{"):
        return {"**/": ANY_FOLDERS, "#": A_NUMBER}.get(piece, ANY_TEXT)
    name = piece[1:-1].strip().lower()
    if "," in name:
        choices = "|".join(re.escape(choice.strip()) for choice in name.split(","))
        return f"(?:{choices})"
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise ValueError(f"{piece} is not a valid field. Name a field by one word, as in {{label}}")
    if name in fields:
        return f"(?P={name})"
    fields.append(name)
    return f"(?P<{name}>[^/]+?)"


def checked(pattern: str) -> str:
    """Return a pattern unchanged, once it is known to be valid."""
    compiled(pattern)
    return pattern


def fields_of(pattern: str) -> list[str]:
    """List a pattern's fields, from left to right."""
    return list(compiled(pattern).groupindex)


def match(pattern: str, path: str) -> re.Match[str] | None:
    """Match a pattern against a whole path, written with slashes relative to the data's folder."""
    return compiled(pattern).fullmatch(unicodedata.normalize("NFC", path))


def values_of(field: str, pattern: str, paths: Sequence[str]) -> list[str]:
    """Give the value of one field in each path, or an empty text where the path does not match."""
    matches = (match(pattern, path) for path in paths)
    return [plain_name(found[field]) if found else "" for found in matches]


def is_excluded(path: str, exclude: Sequence[str]) -> bool:
    """Tell whether any pattern in `exclude` matches the file or a folder above it.

    As in `.gitignore`, a pattern without a slash matches a name at any depth.
    """
    for given in exclude:
        pattern = given.replace("\\", "/").rstrip("/")
        anchored = pattern if "/" in pattern else f"**/{pattern}"
        if match(anchored, path) or match(f"{anchored}/**", path):
            return True
    return False


def literal(name: str) -> str:
    """Turn a file's or folder's name into a pattern, with `*` in place of special characters."""
    return re.sub(r"[{}*\\]+", "*", name)
