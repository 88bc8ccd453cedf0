"""init, identify and show."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from graslab import ownership
from graslab.cli import options, terminal
from graslab.errors import UserError
from graslab.limits import CACHE_GB


class Kind(StrEnum):
    image = "image"
    set = "set"
    clip = "clip"
    series = "series"


class Format(StrEnum):
    text = "text"
    csv = "csv"


def init(
    source: Annotated[Path, Argument(metavar="DIR", help="One subfolder a class; or a manifest.")],
    out: Annotated[
        Path | None, Option(help="The config to write.", show_default="DIR's name + .yaml")
    ] = None,
    kind: Annotated[
        Kind | None, Option(help="What the folder holds.", show_default="guessed")
    ] = None,
) -> None:
    """Write a short config for your own images, image sets, videos or series."""
    from graslab.config.loading import RESERVED_NAMES
    from graslab.workflows.starting import first_config

    name = source.resolve().name if source.is_dir() else source.stem
    plain = name.lower() not in RESERVED_NAMES and not name.startswith(".")
    out = out or Path(f"{name if plain else 'my_' + name}.yaml")
    text = first_config(source, out.parent, kind.value if kind else None)
    ownership.write(out, text.encode(), seal=False)
    print(terminal.printable(f"{text}\nWrote {out}. Next: graslab run {shlex.quote(str(out))}"))


def identify(
    gallery: Annotated[Path, Argument(help="A folder of classes, a manifest or a config.")],
    queries: Annotated[
        list[Path], Argument(metavar="QUERY...", help="Images, videos, folders or a manifest.")
    ],
    method: options.MethodName = None,
    top: Annotated[int, Option(min=1, help="How many classes to list for each.")] = 5,
    format: Annotated[Format, Option(help="How to print them.")] = Format.text,
    data: options.Data = options.DATA,
    overrides: options.Overrides = None,
    jobs: options.Jobs = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Rank a labelled gallery for unlabelled images, sets or clips."""
    from graslab.datasets.queries import queries as samples_of
    from graslab.report.printout import Printout
    from graslab.results.csv_text import rows_text
    from graslab.workflows import galleries, identifying, starting

    config = starting.single_method(gallery, method, overrides or [])
    with terminal.engine(cache, cache_size, jobs) as engine:
        model = galleries.fit(config, data, engine)
        samples = samples_of(queries, model.form)
        identifying.prepare(model, samples, engine)
        rows = identifying.identify(model, samples, top)
    header = list(identifying.Candidate._fields)
    if format is Format.csv:
        print(rows_text([header, *rows]), end="")
    else:
        title = f"The nearest classes by {config.variants[0].name}"
        terminal.show([Printout(title, header, [list(map(str, row)) for row in rows])])


def show(
    config: Annotated[Path, Argument(help="A config, a folder of classes or a manifest.")],
    sample: Annotated[
        str | None, Argument(help="Part of its name.", show_default="the first probe")
    ] = None,
    method: options.MethodName = None,
    out: Annotated[
        Path | None, Option(help="The PNG to write.", show_default="in results/report")
    ] = None,
    data: options.Data = options.DATA,
    overrides: options.Overrides = None,
    synthetic: Annotated[bool, Option("--synthetic", help="Use tiny generated data.")] = False,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Draw what a method sees of one sample: relit faces, chips and regions, or the clip."""
    from graslab.compute.cache import Cache
    from graslab.compute.study import plan_trials
    from graslab.workflows import running, showing, starting

    loaded = starting.single_method(config, method, overrides or [])
    out = out or options.RESULTS / "report" / f"{loaded.name}-sample.png"
    if out.suffix.lower() != ".png":
        raise UserError(f"--out {out}: the picture is a PNG, so end the name with .png.")
    ownership.check_free(out)
    with running.data_root([loaded], data, synthetic) as root:
        png = showing.picture(plan_trials(loaded, root), sample, Cache(cache, cache_size))
    ownership.write(out, png)
    print(f"The picture is {out}")
