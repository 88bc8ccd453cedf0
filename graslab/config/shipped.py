"""The configs and protocols that come with graslab."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from graslab.digests import PACKAGE
from graslab.errors import UserError, suggest


def folder(kind: str) -> Path:
    """`configs` or `protocols`: inside an installed package, or beside it in a checkout."""
    return PACKAGE / kind if (PACKAGE / kind).is_dir() else PACKAGE.parent / kind


def names(kind: str) -> list[str]:
    return sorted(path.stem for path in folder(kind).glob("*.yaml"))


def outline(name: str) -> tuple[str, list[str]]:
    """The title and the data sets of a shipped config, without the cost of building its methods."""
    config = _content("configs", name)
    protocol = config["protocol"]
    protocol = _content("protocols", protocol) if isinstance(protocol, str) else protocol
    splits = [protocol, *filter(None, protocol.get("splits", {}).values())]
    trained_on = [split.get("train", {}).get("dataset") for split in splits]
    datasets = dict.fromkeys(filter(None, [protocol["dataset"], *trained_on]))
    return config.get("title") or protocol.get("title") or name, list(datasets)


@cache
def _content(kind: str, name: str) -> Any:
    return yaml.load((folder(kind) / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)


def locate(kind: str, name: str | Path, base: Path = Path()) -> Path:
    """A path, or a shipped file by its bare name or as `configs/name.yaml`."""
    path, given = base / Path(name).expanduser(), Path(name)
    if path.is_file():
        return path
    if given.stem in names(kind) and given.parent in (Path(), Path(kind)):
        return folder(kind) / f"{given.stem}.yaml"
    if path.parent.is_dir() and (whole := path.parent / f"{path.name}.yaml").is_file():
        return whole
    hint = suggest(given.stem, names(kind))
    raise UserError(f"{name}: no such file, and not one of the shipped {kind}. {hint}")
