"""Finding the label and the person within names, as in `subject01.happy.png` or `walk_3.csv`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from graslab.formats.column_names import PERSON_WORDS
from graslab.inputs import patterns
from graslab.inputs.indexers.sensors import SENSOR

SEPARATOR = re.compile(r"([._ -]+)")
CLASS_WORD = re.compile(r"(class|label|category|obj|object)\d+", re.IGNORECASE)
IDENTITY_WORD = re.compile(r"(subject|person|user|id|s|p)\d+", re.IGNORECASE)
PERSON = re.compile(
    rf"(?<![a-z0-9])((?:{PERSON_WORDS.replace(' ', '|')}|subj|sub|p|s)[_ -]?)\d+(?![a-z0-9])",
    re.IGNORECASE,
)
CAMERA_WORDS = {"img", "dsc", "dscn", "dscf", "pxl", "vid", "image", "photo", "frame"}
# Two parts of a name are independent if together they make this many times as many groups.
INDEPENDENCE_FACTOR = 1.5
LEAST_CLASS_SIZE = 1.5  # samples, on average, for a part of the names to be a label
MOST_WORDS = 8  # the words that may come before the person in a name


def label_patterns(names: Sequence[str], are_files: bool, are_pictures: bool) -> list[str]:
    """List the patterns that could find the label in these file or folder names, best first."""
    ending = ending_of(names) if are_files else ""
    before_a_number = "{label}#" + ending
    by_word = list(_each_word_as_the_label(names[0], ending))
    options = {
        pattern: patterns.values_of("label", pattern, names)
        for pattern in [before_a_number, *by_word]
    }
    letters = patterns.values_of("label", "{label}#*", names)
    if letters not in options.values():
        options["{label}#*"] = letters if all(map(str.isalpha, letters)) else [""]
    usable = {pattern: labels for pattern, labels in options.items() if _are_classes(labels)}
    if before_a_number in usable:  # so the closing number only counts a class's samples
        words = {pattern: usable[pattern] for pattern in by_word[:-1] if pattern in usable}
        most = max((len(set(labels)) for labels in words.values()), default=len(names))
        if len(set(usable[before_a_number])) < INDEPENDENCE_FACTOR * most:
            return [before_a_number]
        usable = words
    else:
        worded = {p: labels for p, labels in usable.items() if not all(map(str.isdecimal, labels))}
        usable = worded or usable
    label_words = [CLASS_WORD, IDENTITY_WORD] if are_pictures else [CLASS_WORD]
    for label_word in label_words:
        for pattern, labels in usable.items():
            if all(map(label_word.fullmatch, labels)):
                return [pattern]
    return sorted(usable, key=lambda pattern: _is_unlike_a_label(usable[pattern]))


def each_is_a_class(names: Sequence[str]) -> bool:
    """Tell whether whole names may be labels, as in a gallery with one photo of each person."""
    stems = (PurePosixPath(name).stem for name in names)
    words: set[str] = set()
    for stem in stems:
        words.update(word.lower() for word in re.findall(r"[^\W\d_]+", stem))
    return len(names) > 1 and bool(words) and not words & CAMERA_WORDS


def ending_of(names: Sequence[str]) -> str:
    """Make the pattern that matches these files' suffixes, such as `.*` or `.{jpg,png}`.

    The suffixes are spelt out if a name has an earlier full stop, which a wildcard would swallow.
    """
    unpacked = [re.sub(r"\.(bz2|gz)$", "", name) for name in names]
    if all(name.count(".") == 1 for name in unpacked):
        return ".*"
    suffixes = sorted({PurePosixPath(name).suffix.lower()[1:] for name in unpacked})
    choices = suffixes[0] if len(suffixes) == 1 else f"{{{','.join(suffixes)}}}"
    return f".{choices}" if unpacked == list(names) else f".{choices}*"


def with_person(pattern: str, paths: Sequence[str]) -> str | None:
    """Return the pattern with `{person}` added, or None if the paths do not name people.

    Every path must have a word such as `subject01` that is not its label.
    """
    named = [(found[0], found[1]) for found in PERSON.finditer(paths[0])]
    has_labels = "label" in patterns.fields_of(pattern)
    labels = patterns.values_of("label", pattern, paths) if has_labels else []
    for person, prefix in named:
        for option, skipped in _places_for_a_person(pattern, paths[0], prefix):
            if skipped + patterns.values_of("person", option, paths[:1])[0] != person:
                continue
            people = [skipped + value for value in patterns.values_of("person", option, paths)]
            recur = 1 < len(set(people)) < len(people) or not has_labels
            keeps_labels = not labels or patterns.values_of("label", option, paths) == labels
            if all(map(PERSON.fullmatch, people)) and recur and keeps_labels:
                return option
    return None


def _places_for_a_person(pattern: str, path: str, prefix: str) -> Iterator[tuple[str, str]]:
    """Yield candidate path patterns, each with `{person}` in place of all or part of one `*`.

    The person is first sought as the nth word, and then as the number after `prefix`, such as
    `subject`. Each pattern comes with the prefix that it leaves out of the person's name, or "".
    """
    separators = list(dict.fromkeys(SEPARATOR.findall(path)))
    stars = [star.start() for star in re.finditer(r"(?<!\*)\*(?!\*)", pattern)]
    by_position = []
    for count in range(MOST_WORDS):
        by_position += [(f"*{mark}" * count, "") for mark in separators]
    leading_words = ["", *(f"*{mark}" for mark in separators)]
    by_prefix = [(f"{leading}{prefix}", prefix) for leading in leading_words]
    for before, skipped in dict.fromkeys([("", ""), *by_position, *by_prefix]):
        for star in stars:
            for after in ["", *(f"{mark}*" for mark in separators)]:
                yield f"{pattern[:star]}{before}{{person}}{after}{pattern[star + 1 :]}", skipped


def _each_word_as_the_label(name: str, ending: str) -> Iterator[str]:
    """Yield one pattern for each word of a name, which takes that word as the label."""
    stem = PurePosixPath(re.sub(r"\.(bz2|gz)$", "", name)).stem if ending else name
    separators = SEPARATOR.findall(stem)
    for position in range(len(separators) + 1):
        before = "".join(f"*{mark}" for mark in separators[:position])
        after = f"{separators[position]}*" if position < len(separators) else ending
        yield f"{before}{{label}}{after}"


def _are_classes(labels: list[str]) -> bool:
    """Tell whether values could be labels: several, recurring, and none empty or like `IMG`."""
    classes = {label.lower() for label in labels}
    recur = 2 <= len(classes) <= len(labels) / LEAST_CLASS_SIZE
    return all(labels) and recur and not classes & CAMERA_WORDS


def _is_unlike_a_label(values: list[str]) -> bool:
    """Tell whether all the values are single characters or sensors' names.

    Single letters usually stand for people, and a sensor is never a class.
    """
    return all(len(value) == 1 or SENSOR.fullmatch(value) for value in values)
