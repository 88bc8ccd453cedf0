"""The configs and protocols that come with graslab."""

from pathlib import Path

from graslab.digests import PACKAGE
from graslab.errors import UserError, suggest


def folder(kind: str) -> Path:
    """`configs` or `protocols`: inside an installed package, or beside it in a checkout."""
    return PACKAGE / kind if (PACKAGE / kind).is_dir() else PACKAGE.parent / kind


def names(kind: str) -> list[str]:
    return sorted(path.stem for path in folder(kind).glob("*.yaml"))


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
