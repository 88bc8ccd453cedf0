"""The configs and protocols that come with graslab."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from graslab.digests import PACKAGE
from graslab.errors import UserError, suggest


def folder(kind: str) -> Path:
    """Return the folder of the shipped `configs` or `protocols`.

    It lies inside an installed package, or beside the package in a checkout.
    """
    return PACKAGE / kind if (PACKAGE / kind).is_dir() else PACKAGE.parent / kind


def names(kind: str) -> list[str]:
    """List the names of the shipped `configs` or `protocols`."""
    return sorted(path.stem for path in folder(kind).glob("*.yaml"))


def outline(name: str) -> tuple[str, list[str]]:
    """Return the title and the data sets of a shipped config, without building its methods."""
    config = _content("configs", name)
    protocol = config["protocol"]
    if isinstance(protocol, str):
        protocol = _content("protocols", protocol)
    splits = [protocol, *filter(None, protocol.get("splits", {}).values())]
    trained_on = [split.get("train", {}).get("dataset") for split in splits]
    datasets = dict.fromkeys(filter(None, [protocol["dataset"], *trained_on]))
    return config.get("title") or protocol.get("title") or name, list(datasets)


@cache
def _content(kind: str, name: str) -> Any:
    return yaml.load((folder(kind) / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)


def locate(kind: str, name: str | Path, base: Path = Path()) -> Path:
    """Find the file of a config or a protocol, or raise an error that suggests a name.

    `name` is a path from `base`, with or without `.yaml`, or it names a shipped file, either bare
    or as `configs/name.yaml`.
    """
    given = Path(name)
    path = base / given.expanduser()
    if path.is_file():
        return path
    if given.stem in names(kind) and given.parent in (Path(), Path(kind)):
        return folder(kind) / f"{given.stem}.yaml"
    with_suffix = path.parent / f"{path.name}.yaml"
    if path.parent.is_dir() and with_suffix.is_file():
        return with_suffix
    hint = suggest(given.stem, names(kind))
    raise UserError(f"{name}: no such file, and not one of the shipped {kind}. {hint}")
