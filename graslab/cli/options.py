"""Options that several commands share."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from graslab import ownership
from graslab.errors import UserError

DATA, RESULTS = Path("data"), Path("results")


class Kind(StrEnum):
    image = "image"
    set = "set"
    clip = "clip"
    series = "series"
    subspace = "subspace"


class ListFormat(StrEnum):
    text = "text"
    csv = "csv"


def _use_device(name: str | None) -> None:
    """Put the `--device` option in an environment variable, which worker processes inherit."""
    if name:
        os.environ["GRASLAB_DEVICE"] = name


Device = Annotated[
    str | None,
    Option(
        envvar="GRASLAB_DEVICE",
        callback=_use_device,
        metavar="NAME",
        help="Where a network runs, such as cpu or cuda:1.",
        show_default="a GPU if there is one",
    ),
]
Data = Annotated[Path, Option(envvar="GRASLAB_DATA", help="The folder of the data sets.")]
Out = Annotated[Path, Option(help="Where results go.")]
Results = Annotated[Path, Option(help="Where the results are.")]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, such as size=32x32 or seed=1."),
]
Jobs = Annotated[
    int | None,
    Option(
        min=1,
        metavar="N",
        help="How many worker processes.",
        show_default="one per core, or none for a small job",
    ),
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
CacheFolder = Annotated[
    Path | None,
    Option("--cache", envvar="GRASLAB_CACHE", help="The cache folder.", show_default="the user's"),
]
CacheSize = Annotated[
    float,
    Option(
        envvar="GRASLAB_CACHE_SIZE", min=0, metavar="GB", help="The most that the cache may hold."
    ),
]
MethodName = Annotated[
    str | None, Option("--method", help="Any method's name.", show_default="the config's first")
]
KindOfSample = Annotated[Kind | None, Option(help="What a sample is.", show_default="guessed")]
Listing = Annotated[ListFormat, Option(help="The output format.")]
Synthetic = Annotated[bool, Option("--synthetic", help="Use tiny generated data.")]


def kind_of(option: Kind | None) -> Any:
    return option.value if option else None


def check_png(path: Path, option: str) -> None:
    if path.suffix.lower() != ".png":
        raise UserError(f"{option} {path}: the picture is a PNG, so end the name with .png.")
    ownership.check_free(path, option)
