"""The commands `list`, `data` and `cache`."""

from contextlib import closing
from typing import Annotated

from typer import Argument, Exit, Option, Typer, confirm

from graslab.cli import options, terminal
from graslab.errors import UserError, suggest
from graslab.limits import CACHE_GB

data = Typer(no_args_is_help=True, help="Fetch the data sets, or check your copies.")
cache = Typer(no_args_is_help=True, help="Inspect or clear the cache.")


def list_configs(data: options.Data = options.DATA, cache: options.CacheFolder = None) -> None:
    """List the shipped configs, and whether their data is there."""
    from graslab.compute.cache import Cache
    from graslab.config import shipped
    from graslab.report.printout import Printout
    from graslab.workflows.listing import states

    state_of = states(data, Cache(cache))
    rows = []
    for name in shipped.names("configs"):
        title, datasets = shipped.outline(name)
        rows.append([name, ", ".join(f"{own}: {state_of[own]}" for own in datasets), title])
    note = "Any of them runs without data, as: graslab run NAME --synthetic"
    terminal.show(
        [Printout(f"Configs, with the data in {data}", ["config", "data", "what"], rows, [note])]
    )


@data.command()
def check(
    names: Annotated[
        list[str] | None,
        Argument(metavar="DATASET", help="The data sets to check.", show_default="all"),
    ] = None,
    data: options.Data = options.DATA,
) -> None:
    """Count the samples found against those expected."""
    from graslab.datasets.catalogue import DATASETS, survey
    from graslab.report.printout import Printout

    rows, notes = [], []
    for name in names or DATASETS:
        if name not in DATASETS:
            raise UserError(f"There is no data set '{name}'. {suggest(name, DATASETS)}")
        found, full = survey(name, data), DATASETS[name]
        counts = _share(found.samples, full.samples), _share(found.classes, full.classes)
        rows.append([name, found.state, *counts])
        notes += [f"{name}: {remark}" for remark in found.remarks]
    terminal.show(
        [Printout(f"Data sets in {data}", ["data set", "state", "samples", "classes"], rows, notes)]
    )
    if any(row[1] == "broken" for row in rows):
        raise Exit(2)


@data.command(short_help="Download data sets, or say how to get them.")
def fetch(
    names: Annotated[list[str], Argument(metavar="DATASET", help="The data sets to fetch.")],
    data: options.Data = options.DATA,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask before downloading.")] = False,
    mirror: Annotated[
        str | None,
        Option(
            metavar="URL", envvar="GRASLAB_MIRROR", help="Another place that holds the archives."
        ),
    ] = None,
    accept_changed: Annotated[
        bool,
        Option("--accept-changed", help="Take an archive whose checksum differs, and mark it."),
    ] = False,
) -> None:
    """Download, check and unpack kth, yaleb, muct, weizmann, eth80 or virus.

    For the other data sets, it says how to get them.
    """
    from graslab.datasets import fetching
    from graslab.datasets.catalogue import DATASETS

    for name in names:
        if name not in DATASETS:
            raise UserError(f"There is no data set '{name}'. {suggest(name, DATASETS)}")
    for name in dict.fromkeys(names):
        publication = DATASETS[name].publication
        credit = f"  Terms:  {publication.terms}\n  Cite:   {publication.citation}"
        if not publication.archives:
            print(f"{name} has no public address. {fetching.by_hand(name, data)}\n{credit}")
        elif fetching.is_taken(name, data):
            print(f"{name} is in {data} already, and is left alone. See: graslab data check {name}")
        else:
            first, *others = (file.source(mirror) for file in publication.archives)
            more = f", and {len(others)} more beside it" if others else ""
            print(f"{name}\n  Source: {first}{more}\n  Size:   {publication.size}\n{credit}")
            if yes or confirm(f"Download it to {data}?", abort=True):
                with closing(terminal.Bars()) as bars:
                    fetching.fetch(name, data, mirror, bars.phase, accept_changed)
                print(f"{name} is in {data}. Next: graslab reproduce, or graslab list")


def _share(count: int, full: int) -> str:
    return f"{count} of {full}" if count < full else str(count)


@cache.command()
def info(folder: options.CacheFolder = None, cache_size: options.CacheSize = CACHE_GB) -> None:
    """Show where the cache is, and how full."""
    from graslab.compute.cache import Cache

    sizes = [size for _, size, _ in Cache(folder).entries()]
    print(
        f"{Cache(folder).root}: {len(sizes):,} entries, {sum(sizes) / 1e9:.2f} of {cache_size:g} GB"
    )


@cache.command()
def clear(folder: options.CacheFolder = None) -> None:
    """Delete every entry. Results, and other files in the folder, stay."""
    from graslab.compute.cache import Cache

    emptied = Cache(folder, cap_gb=0)
    count = len(emptied.entries())
    emptied.prune()
    print(f"Deleted {count:,} entries from {emptied.root}")
