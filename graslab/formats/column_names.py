"""Guessing from a column's name what it holds, such as times, labels or row numbers."""

import re

UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}  # in seconds
UNIT_WORDS = {
    "ns": "ns nsec nanos nanoseconds",
    "us": "us µs μs usec micros microseconds",
    "ms": "ms msec millis milliseconds",
    "s": "s sec secs seconds",
    "min": "min mins minutes",
    "h": "h hr hours",
}
TIME_WORDS = "time times timestamp timestamps stamp datetime elapsed clock epoch utc zeit"
CALENDAR_WORDS = "date year month day hour minute second millisecond"
COUNTER_WORDS = "frame frames index idx sample step counter packet row seq no number # unnamed"
LABEL_WORDS = "label labels class classes target category activity gesture action"
PERSON_WORDS = "person subject actor speaker participant performer signer user patient volunteer"
GROUP_WORDS = f"{PERSON_WORDS} group groups"
SPLIT_WORDS = "split usage partition"
PATH_WORDS = "path filepath file filename fname image img photo video id"
RECORDING_WORDS = (
    "recording sample series sequence segment instance case window trial session take repetition "
    "rep file filename id"
)
QUALIFIERS = {"id", "name", "no", "number", "num", "code", "index", "idx", "type"}


def words_of(name: str) -> list[str]:
    """Split a column's name into lower-case words, without a leading sensor or struct.

    So `gyro/Time_ms` gives `time` and `ms`, and `s.t` gives `t`.
    """
    unprefixed = re.sub(r"^\w+[/.](?=\w)", "", name.lower())
    return re.findall(r"[^\W\d_]+|#", unprefixed)


def unit_in(name: str) -> str | None:
    """Return the unit of time that a column's name mentions, as a key of `UNITS`, or None."""
    words = set(words_of(name))
    for unit, spellings in UNIT_WORDS.items():
        if words & set(spellings.split()):
            return unit
    return None


def is_time_name(name: str) -> bool:
    """Tell whether a column's name suggests times, as `timestamp`, `t_ms` and `seconds` do."""
    words = words_of(name)
    is_just_t = words[:1] == ["t"] and (len(words) == 1 or bool(unit_in(name)))
    is_a_unit = len(words) == 1 and words[0] in ("seconds", "millis", "milliseconds", "ms")
    has_digits = bool(re.search(r"\d", name.rpartition("/")[2]))
    has_time_word = any(word in TIME_WORDS.split() or "timestamp" in word for word in words)
    return has_time_word or ((is_just_t or is_a_unit) and not has_digits)


def is_one_of(name: str, vocabulary: str) -> bool:
    """Tell whether a column's name is one of the space-separated words of `vocabulary`.

    A qualifier such as `id` may follow the word, as in `class_id`. A name with a digit never
    matches.
    """
    pattern = f"({'|'.join(vocabulary.split())})({'|'.join(QUALIFIERS)})?"
    return bool(re.fullmatch(pattern, "".join(words_of(name)))) and not re.search(r"\d", name)


def is_identifier(name: str) -> bool:
    """Tell whether a column's name suggests who or what was recorded, and not a measurement."""
    is_an_id = words_of(name)[-1:] == ["id"]
    return is_an_id or is_one_of(name, f"{LABEL_WORDS} {PERSON_WORDS} {RECORDING_WORDS}")


def is_counter(name: str) -> bool:
    """Tell whether a column's name suggests a running number, as `frame` and `index` do."""
    return any(word in COUNTER_WORDS.split() or "count" in word for word in words_of(name))


def without_unit(name: str) -> tuple[str, str]:
    """Split a name such as `a_x (g)` into its letters and digits, `ax`, and its unit, `g`."""
    found = re.fullmatch(r"(.+?)\s*[(\[](.*)[)\]]", name)
    bare, unit = found.groups() if found else (name, "")
    return re.sub(r"[\W_]", "", bare), unit.replace(" ", "")
