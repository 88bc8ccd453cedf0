"""Loading and checking a config: a protocol, the methods to run on it, and their parameters."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graslab.config import documents, methods, shipped
from graslab.config.documents import Document, Location
from graslab.config.methods import Setting, Variant
from graslab.config.schema import ConfigFile
from graslab.datasets.catalogue import DATASETS
from graslab.errors import UserError, suggest
from graslab.evaluation.protocol import Protocol
from graslab.inputs.index import LAYOUTS, Index
from graslab.inputs.reader_options import ReaderOptions
from graslab.methods.named import MethodLike
from graslab.steps.decoded import Kind

RESERVED_NAMES = ("synthetic", "report")  # subfolders of the results folder, so not for configs


@dataclass(frozen=True)
class Config:
    """A validated config, with its overrides applied and its methods built."""

    name: str
    title: str
    protocol: Protocol
    folder: Path  # the folder that the protocol's `path` is relative to
    variants: list[Variant]
    sweep: list[str]
    seed: int
    overrides: list[str]
    leaderboard: bool
    index: Index | None = None  # the index of a user's own data, once `study.listed` has made it

    @property
    def is_own(self) -> bool:
        """True if the data is a user's own folder, manifest or file, and not a named data set."""
        return self.protocol.dataset in LAYOUTS

    @property
    def trains(self) -> bool:
        """True if any method must first be trained on the protocol's training samples."""
        return any(variant.recipe.trains for variant in self.variants)

    def datasets(self) -> list[str]:
        """List the names of the protocol's data set and of any others that it trains on."""
        splits = [self.protocol, *filter(None, self.protocol.splits.values())]
        others = [split.train.dataset for split in splits if split.train and split.train.dataset]
        return list(dict.fromkeys([self.protocol.dataset, *others]))


def load(
    name: str | Path, overrides: Sequence[str] = (), extra: Mapping[str, MethodLike] | None = None
) -> Config:
    """Read and check a config, given its path or shipped name and any `KEY=VALUE` overrides.

    The config may also name the methods in `extra`.
    """
    path = shipped.locate("configs", name)
    if path.stem.lower() in RESERVED_NAMES or path.stem.startswith("."):
        raise UserError(f"{path}: results cannot go under the name '{path.stem}'. Rename the file.")
    return build(path.stem, documents.read(path), path.parent, overrides, extra)


def build(
    name: str,
    document: Document,
    folder: Path,
    overrides: Sequence[str] = (),
    extra: Mapping[str, MethodLike] | None = None,
) -> Config:
    """Apply `KEY=VALUE` overrides to a parsed document, and validate it as a config.

    Relative paths in the document start from `folder`.
    """
    document.validate(ConfigFile, document.content)
    changes = dict(map(_parse_override, overrides))
    if "protocol" in changes:
        _assign(document, ("protocol",), changes.pop("protocol"))
    folder = _inline_protocol(document, folder)
    forced = _apply(document, changes)
    file = document.validate(ConfigFile, document.content)
    protocol = document.validate(Protocol, file.protocol, ("protocol",))
    config = Config(
        name=name,
        title=file.title or protocol.title or name,
        protocol=_with_only_splits(document, protocol, file.splits),
        folder=folder,
        variants=list(methods.variants(document, file, forced, extra or {})),
        sweep=list(file.sweep),
        seed=file.seed,
        overrides=list(overrides),
        leaderboard=file.leaderboard,
    )
    _check_datasets(document, config)
    return config


def reader_options_in(
    overrides: Sequence[str], kind: Kind | None = None
) -> tuple[ReaderOptions, list[str]]:
    """Split `KEY=VALUE` overrides into the reader options that they set, and the remainder."""
    document = Document("--set", {"kind": kind} if kind else {})
    others = []
    for text in overrides:
        key, setting = _parse_override(text)
        location = tuple(key.removeprefix("protocol.").split("."))
        if location[0] in ReaderOptions.model_fields:
            _assign(document, location, setting)
        else:
            others.append(text)
    return document.validate(ReaderOptions, document.content), others


def _apply(document: Document, changes: dict[str, Setting]) -> dict[str, Setting]:
    """Apply overrides to the document in place, and return those that are for the methods."""
    forced = {}
    for key, setting in changes.items():
        location: Location = tuple(key.split("."))
        if location[0] in ("parameters", "methods") and len(location) > 1:
            forced[key.partition(".")[2]] = setting
        elif location[0] in ("sweep", "tune"):  # their keys may be `method.parameter`
            _assign(document, tuple(key.split(".", 1)), setting)
        elif location[0] in ConfigFile.model_fields:
            _assign(document, location, setting)
        elif location[0] in Protocol.model_fields:
            for at in _locations_to_override(document.content["protocol"], location[0]):
                _assign(document, ("protocol", *at, *location), setting)
        else:
            forced[key] = setting
    return forced


def _parse_override(text: str) -> tuple[str, Setting]:
    """Parse `KEY=VALUE` into its key, and its value paired with the option that gave it."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise UserError(f"--set {text}: write it as KEY=VALUE, such as size=32x32.")
    is_a_pattern = key.strip().removeprefix("protocol.") in ("pattern", "exclude", "variable")
    if is_a_pattern and not value.startswith(("[", '"', "'")) and value != "null":
        value = json.dumps(value, ensure_ascii=False)  # as { and * mean something else in YAML
    return key.strip(), (documents.parse(value, f"--set {text}").content, f"--set {text}")


def _locations_to_override(protocol: Any, key: str | int) -> list[Location]:
    """List the key paths within a protocol under which an override must set `key`.

    They are the top level, `()`, and each split that has its own value for `key`.
    """
    splits = protocol.get("splits") if isinstance(protocol, dict) else None
    if not isinstance(splits, dict):
        return [()]
    own = [name for name, split in splits.items() if isinstance(split, dict) and key in split]
    return [(), *(("splits", name) for name in own)]


def _assign(document: Document, location: Location, setting: Setting) -> None:
    """Set the value at a location in the document, and record where that value came from."""
    parent = document.content
    for part in location[:-1]:
        if not isinstance(parent.get(part), dict):
            parent[part] = {}
        parent = parent[part]
    value, place = setting
    parent[location[-1]] = value
    document.places = {k: v for k, v in document.places.items() if k[: len(location)] != location}
    document.places[location] = place


def _inline_protocol(document: Document, folder: Path) -> Path:
    """Replace a protocol's name by its file's content, and return the protocol's folder."""
    name = document.content["protocol"]
    if not isinstance(name, str):
        return folder
    try:
        path = shipped.locate("protocols", name, folder)
    except UserError as error:
        raise document.error(("protocol",), str(error)) from None
    protocol = documents.read(path)
    _assign(document, ("protocol",), (protocol.content, protocol.origin))
    document.places |= {("protocol", *at): place for at, place in protocol.places.items()}
    return path.parent


def _with_only_splits(document: Document, protocol: Protocol, splits: list[str]) -> Protocol:
    """Return the protocol with only the named splits, or unchanged if none are named."""
    for name in splits:
        if name not in protocol.splits and not protocol.splits_by:
            hint = suggest(name, protocol.splits or ["test"])
            raise document.error(("splits",), f"the protocol has no split '{name}'. {hint}")
    if not splits:
        return protocol
    kept = {name: protocol.split(name) for name in splits}
    return protocol.model_copy(update={"splits": kept, "splits_by": None})


def _check_datasets(document: Document, config: Config) -> None:
    at = ("protocol", "dataset")
    for name in config.datasets():
        if name not in DATASETS and not (name in LAYOUTS and name == config.protocol.dataset):
            raise document.error(
                at, f"unknown data set '{name}'. {suggest(name, [*DATASETS, *LAYOUTS])}"
            )
    if (config.protocol.dataset in LAYOUTS) != bool(config.protocol.path):
        raise document.error(
            at,
            "'path' is required if 'dataset' is folder, manifest or file, and is not allowed "
            "otherwise.",
        )
