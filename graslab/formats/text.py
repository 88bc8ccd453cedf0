"""Reading text files in whatever encoding an editor or a spreadsheet saved them."""

import bz2
import gzip
import re
import unicodedata
import zlib
from pathlib import Path
from typing import Any

from graslab import limits
from graslab.errors import UserError, notice

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
# A short file fits dozens of code pages, so the guess is kept to those that spreadsheets write.
CODE_PAGES = ["cp1252", "cp1251", "cp932", "mac-roman"]
DECOMPRESSORS = {".gz": gzip.open, ".bz2": bz2.open}
INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\u00ad\x1a\0"))


def read_text(path: Path, limit: int = limits.TEXT_BYTES) -> str:
    """Read a text file, which may be a `.gz` or `.bz2`, of at most `limit` bytes.

    UTF-8 and UTF-16 are recognised exactly. Any other encoding is a guess, and the user is told of
    it.
    """
    try:
        opener: Any = DECOMPRESSORS.get(path.suffix.lower(), open)
        with opener(path, "rb") as file:
            size = path.stat().st_size if opener is open else 0
            content = file.read(min(limit, size or limit) + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(
            f"{path}: cannot read it ({getattr(error, 'strerror', '') or error})."
        ) from None
    if len(content) > limit:
        raise UserError(f"{path}: larger than the limit of {limit // 1024:,} KiB.")
    import chardet  # imported late, as workers seldom read text

    encoding = chardet.detect(
        content, max_bytes=limit, include_encodings=UNICODE + CODE_PAGES, compat_names=False
    )["encoding"]
    if encoding is None:
        raise UserError(f"{path}: not a text file. Save it as UTF-8 text.")
    if encoding not in UNICODE:
        notice(f"{path} was read as {encoding}. If its accents look wrong, save it as UTF-8.")
    return content.decode(encoding, "replace")


def read_rows(path: Path) -> list[list[str]]:
    """Read a text file as a list of words for each line that has any.

    Commas, semicolons and double quotes separate words, as white space does.
    """
    separators = str.maketrans(',;"', "   ")
    lines = read_text(path).translate(separators).splitlines()
    return [words for words in map(str.split, lines) if words]


def plain_name(text: str) -> str:
    """Normalise a name, so that names that look alike are equal.

    Accents are composed, invisible characters are removed, and white space becomes single spaces.
    """
    return " ".join(unicodedata.normalize("NFC", text).translate(INVISIBLE).split())


def is_a_whole_number(text: str) -> bool:
    """Tell whether a text is an integer exactly as Python writes it, which `007` is not."""
    return bool(re.fullmatch(r"0|-?[1-9][0-9]*", text))
