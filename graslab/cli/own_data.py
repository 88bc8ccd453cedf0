"""The commands `init` and `cluster`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from graslab import ownership
from graslab.cli import options, terminal
from graslab.errors import UserError, shell_word, some
from graslab.limits import CACHE_GB

LISTED_MEMBERS = 12


def init(
    source: Annotated[
        Path,
        Argument(metavar="DATA", help="A folder, a manifest, or a whole data set in one file."),
    ],
    out: Annotated[
        Path | None, Option(help="The config to write.", show_default="DATA's name + .yaml")
    ] = None,
    pattern: Annotated[
        str | None,
        Option(
            help="What a folder's paths mean, as in '{split}/{label}/{person}_*.jpg'.",
            show_default="proposed",
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(
            metavar="PATTERN", help="Files to leave out, as in '*_mask.png'. It may be repeated."
        ),
    ] = None,
    kind: options.KindOfSample = None,
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Say how to read it, as in columns.clock=time."),
    ] = None,
    jobs: options.Jobs = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Write a short config for your own images, image sets, videos or series."""
    from graslab.config.loading import RESERVED_NAMES
    from graslab.workflows.initialising import first_config, is_for_other_data

    name = source.resolve().name if source.is_dir() else source.stem.removesuffix("_TRAIN")
    is_usable = name.lower() not in RESERVED_NAMES and not name.startswith(".")
    paths = {"pattern": pattern, "exclude": exclude}
    stated = [
        f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in paths.items() if value
    ]
    stated += overrides or []
    with terminal.engine(cache, cache_size, jobs) as engine:
        folder = out.parent if out else Path()
        text = first_config(source, folder, engine, options.kind_of(kind), stated)
    if out is None:
        usual = Path(f"{name if is_usable else 'my_' + name}.yaml")
        out = ownership.first_free(usual, lambda path: not is_for_other_data(path, text))
    elif is_for_other_data(out, text):
        raise UserError(f"{out} is the config of other data. Name another file with --out.")
    ownership.write(out, text.encode(), kind="config")
    print(terminal.printable(f"{text}\nWrote {out}. Next: graslab run {shell_word(str(out))}"))


def cluster(
    source: Annotated[
        Path, Argument(metavar="DATA", help="A folder, a manifest or a file of samples.")
    ],
    clusters: Annotated[
        int | None, Option(min=1, metavar="K", help="How many groups.", show_default="chosen")
    ] = None,
    format: options.Listing = options.ListFormat.text,
    method: Annotated[
        str | None, Option(help="The method whose embedding to use.", show_default="init's first")
    ] = None,
    kind: options.KindOfSample = None,
    out: Annotated[
        Path | None,
        Option(help="The folder for the matrix and the map.", show_default="results/clusters/DATA"),
    ] = None,
    overrides: options.Overrides = None,
    jobs: options.Jobs = None,
    device: options.Device = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Group unlabelled images, sets, clips or series. Labels, if there are any, are not used."""
    from graslab.report.printout import Printout
    from graslab.results.csv_text import rows_text
    from graslab.workflows import clustering

    name = source.resolve().name if source.is_dir() else source.stem
    usual = options.RESULTS / "clusters" / name
    out = out or ownership.first_free(usual, lambda folder: clustering.is_free(folder, source))
    clustering.check_free(out, source)
    with terminal.engine(cache, cache_size, jobs) as engine:
        found = clustering.cluster(
            source, options.kind_of(kind), method, overrides or [], clusters, engine
        )
    clustering.write(found, out, source)
    if format is options.ListFormat.csv:
        pairs = zip(found.names, found.groups.tolist(), strict=True)
        print(rows_text([("sample", "cluster"), *pairs]), end="")
    else:
        rows = [
            [str(group), str(len(own)), some(own, LISTED_MEMBERS)]
            for group, own in found.members().items()
        ]
        note = "--format csv lists every sample."
        terminal.show([Printout(found.title, ["cluster", "size", "samples"], rows, [note])])
    terminal.say(f"The distance matrix and a two-dimensional map of the samples are in {out}")
