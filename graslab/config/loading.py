"""A config: a protocol, the methods to run on it, and their parameters."""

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

RESERVED_NAMES = ("synthetic", "report")  # folders of the results folder


@dataclass(frozen=True)
class Config:
    name: str
    title: str
    protocol: Protocol
    folder: Path  # that the protocol's `path` is relative to
    variants: list[Variant]
    sweep: list[str]
    seed: int
    overrides: list[str]
    leaderboard: bool
    index: Index | None = None  # of a user's own data, once it has been listed

    @property
    def is_own(self) -> bool:
        """Whether its data is a user's folder, manifest or file."""
        return self.protocol.dataset in LAYOUTS

    @property
    def trains(self) -> bool:
        """Whether any of its methods must first learn from the protocol's training samples."""
        return any(variant.recipe.trains for variant in self.variants)

    def datasets(self) -> list[str]:
        splits = [self.protocol, *filter(None, self.protocol.splits.values())]
        others = [split.train.dataset for split in splits if split.train and split.train.dataset]
        return list(dict.fromkeys([self.protocol.dataset, *others]))


def load(
    name: str | Path, overrides: Sequence[str] = (), extra: Mapping[str, MethodLike] | None = None
) -> Config:
    """Read and check a config, given its path or shipped name and any `KEY=VALUE` overrides.

    It may name the `extra` methods too.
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
    document.validate(ConfigFile, document.content)
    changes = dict(map(_override, overrides))
    if "protocol" in changes:
        _assign(document, ("protocol",), changes.pop("protocol"))
    folder = _inline_protocol(document, folder)
    forced = _apply(document, changes)
    file = document.validate(ConfigFile, document.content)
    protocol = document.validate(Protocol, file.protocol, ("protocol",))
    config = Config(
        name=name,
        title=file.title or protocol.title or name,
        protocol=_narrowed(document, protocol, file.splits),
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
    """The overrides that say how data is read, as a reading; and the others."""
    document, others = Document("--set", {"kind": kind} if kind else {}), []
    for text in overrides:
        key, setting = _override(text)
        location = tuple(key.removeprefix("protocol.").split("."))
        if location[0] in ReaderOptions.model_fields:
            _assign(document, location, setting)
        else:
            others.append(text)
    return document.validate(ReaderOptions, document.content), others


def _apply(document: Document, changes: dict[str, Setting]) -> dict[str, Setting]:
    """Make the changes to the config and its protocol. Returns those that are for the methods."""
    forced = {}
    for key, setting in changes.items():
        location: Location = tuple(key.split("."))
        if location[0] in ("parameters", "methods") and len(location) > 1:
            forced[key.partition(".")[2]] = setting
        elif location[0] in ("sweep", "tune"):  # whose keys may be `method.parameter`
            _assign(document, tuple(key.split(".", 1)), setting)
        elif location[0] in ConfigFile.model_fields:
            _assign(document, location, setting)
        elif location[0] in Protocol.model_fields:
            for at in _holders(document.content["protocol"], location[0]):
                _assign(document, ("protocol", *at, *location), setting)
        else:
            forced[key] = setting
    return forced


def _override(text: str) -> tuple[str, Setting]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise UserError(f"--set {text}: write it as KEY=VALUE, such as size=32x32.")
    is_a_pattern = key.strip().removeprefix("protocol.") in ("pattern", "exclude", "variable")
    if is_a_pattern and not value.startswith(("[", '"', "'")) and value != "null":
        value = json.dumps(value, ensure_ascii=False)  # as { and * mean something else in YAML
    return key.strip(), (documents.parse(value, f"--set {text}").content, f"--set {text}")


def _holders(protocol: Any, key: str | int) -> list[Location]:
    """The top of a protocol, and each of its splits that has its own value of the key."""
    splits = protocol.get("splits") if isinstance(protocol, dict) else None
    if not isinstance(splits, dict):
        return [()]
    own = [name for name, split in splits.items() if isinstance(split, dict) and key in split]
    return [(), *(("splits", name) for name in own)]


def _assign(document: Document, location: Location, setting: Setting) -> None:
    parent = document.content
    for part in location[:-1]:
        if not isinstance(parent.get(part), dict):
            parent[part] = {}
        parent = parent[part]
    parent[location[-1]] = setting[0]
    document.places = {k: v for k, v in document.places.items() if k[: len(location)] != location}
    document.places[location] = setting[1]


def _inline_protocol(document: Document, folder: Path) -> Path:
    """Replace a protocol's name by its content. Returns the folder that it came from."""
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


def _narrowed(document: Document, protocol: Protocol, splits: list[str]) -> Protocol:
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
        raise document.error(at, "'path' goes with 'folder', 'manifest' and 'file' alone.")
