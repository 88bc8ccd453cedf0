"""Parsing YAML with values left as text for a schema to type, and with a line for each key."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from graslab import limits
from graslab.errors import UserError, suggest
from graslab.formats.text import read_text

M = TypeVar("M", bound=BaseModel)
Location = tuple[str | int, ...]


@dataclass
class Document:
    """The content of a YAML document, with the place that each key came from.

    A location is the path of keys and indices to a value. A place is a file and line, or a
    command-line option, as an error message names it.
    """

    origin: str
    content: Any = None
    places: dict[Location, str] = field(default_factory=dict)

    def place(self, location: Location) -> str:
        """Return where the value at a location was given, or else where its nearest parent was."""
        while location and location not in self.places:
            location = location[:-1]
        return self.places.get(location, self.origin)

    def error(self, location: Location, message: str) -> UserError:
        """Build an error whose message starts with where the value at this location was given."""
        return UserError(f"{self.place(location)}: {message}")

    def validate(self, schema: type[M], content: Any, at: Location = ()) -> M:
        """Validate part of the document against a pydantic model, and return the model's instance.

        `at` is the path of keys to that part. An error names the line or option that is at fault.
        """
        try:
            return schema.model_validate(content)
        except ValidationError as error:
            location, message = explain(schema, error)
            raise self.error(at + location, message) from None


def explain(schema: type[BaseModel], error: ValidationError) -> tuple[Location, str]:
    """Return the location and a plain message for the most telling fault in a validation error.

    An unknown key comes first, as a misspelt key also causes a missing one.
    """
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    location = fault["loc"]
    key = ".".join(part for part in location if isinstance(part, str))
    if fault["type"] == "extra_forbidden":
        word = str(location[-1])
        return location, f"unknown key '{word}'. {suggest(word, _keys(schema, location[:-1]))}"
    if fault["type"] == "missing":
        return location, f"'{key}' is missing, or has too few values."
    if fault["type"] in ("model_type", "dict_type"):
        under = f" under {key!r}" if key else ""
        return location, f"expected 'key: value' lines{under}."
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    if not key:
        return location, f"{message}."
    return location, f"'{key}': {message} (got {fault['input']!r:.60})."


def _keys(schema: type[BaseModel], location: Location) -> list[str]:
    """List the keys that a schema allows at a location."""
    for part in location:
        if part in schema.model_fields:
            schema = _model_in(schema.model_fields[str(part)].annotation) or schema
    return [field.alias or name for name, field in schema.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    """Find the first pydantic model within a type annotation, or return None."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def read(path: Path) -> Document:
    return parse(read_text(path, limits.CONFIG_BYTES), str(path))


def parse(text: str, origin: str) -> Document:
    """Parse YAML text into a document whose scalars are all strings or None.

    `origin` names the text in messages. Custom and Python tags, repeated keys and documents past
    the size limits are refused.
    """
    document = Document(origin)
    value_counter = count()

    def build(node: yaml.Node, at: Location) -> Any:
        if next(value_counter) > limits.CONFIG_VALUES or len(at) > limits.CONFIG_DEPTH:
            raise too_large
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in ("", "~", "null") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [child(item, item, (*at, k)) for k, item in enumerate(node.value)]
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise UserError(f"{line(key)}: a key must be plain text.")
            if key.value in mapping:
                raise UserError(f"{line(key)}: the key '{key.value}' is given twice. Keep one.")
            mapping[key.value] = child(key, value, (*at, key.value))
        # A mapping's own keys override merged ones, and an earlier merge overrides a later one.
        merged = mapping.pop("<<", [])
        if not isinstance(merged, list):
            merged = [merged]
        for defaults in merged:
            if not isinstance(defaults, dict):
                raise UserError(f"{line(node)}: '<<' takes the alias of a mapping, such as *base.")
            mapping |= {name: value for name, value in defaults.items() if name not in mapping}
        return mapping

    def child(marker: yaml.Node, node: yaml.Node, at: Location) -> Any:
        document.places[at] = line(marker)
        if node.tag.startswith(("!", "tag:yaml.org,2002:python")):
            raise UserError(f"{line(node)}: tags are not allowed; a config never imports code.")
        return build(node, at)

    def line(node: yaml.Node) -> str:
        return f"{origin}, line {node.start_mark.line + 1}"

    too_large = UserError(
        f"{origin}: past the limit of {limits.CONFIG_DEPTH} levels of nesting "
        f"or {limits.CONFIG_VALUES:,} values."
    )
    try:
        root = yaml.compose(text.replace("\u00a0", " ").expandtabs(2), yaml.BaseLoader)
    except RecursionError:
        raise too_large from None
    except yaml.MarkedYAMLError as error:
        where = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{origin}{where}: not valid YAML ({error.problem}).") from None
    except yaml.YAMLError:
        raise UserError(f"{origin}: not valid YAML (it holds control characters).") from None
    document.content = None if root is None else build(root, ())
    return document
