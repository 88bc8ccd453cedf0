"""The commands `show` and `compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from graslab import ownership
from graslab.cli import options, terminal
from graslab.limits import CACHE_GB
from graslab.report.printout import Printout

PICTURES = options.RESULTS / "report"
SHOWN_FACTORS, LISTED_ANGLES = 4, 5

Png = Annotated[Path | None, Option(help="The PNG to write.", show_default="in results/report")]


def show(
    config: Annotated[Path, Argument(help="A config, a folder of classes or a manifest.")],
    sample: Annotated[
        str | None, Argument(help="Part of the sample's name.", show_default="the first probe")
    ] = None,
    method: options.MethodName = None,
    kind: options.KindOfSample = None,
    out: Png = None,
    data: options.Data = options.DATA,
    overrides: options.Overrides = None,
    synthetic: options.Synthetic = False,
    device: options.Device = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Draw what a method makes of one sample: relit faces, numbered regions, or unfoldings."""
    from graslab.compute.cache import Cache
    from graslab.compute.study import plan_trials
    from graslab.methods.encoder import Encoder
    from graslab.report import style
    from graslab.workflows import initialising, picturing, running

    loaded = initialising.single_method(config, method, overrides or [], options.kind_of(kind))
    out = out or PICTURES / f"{loaded.name}-sample.png"
    options.check_png(out, "--out")
    variant = loaded.variants[0]
    with running.data_root([loaded], data, synthetic) as root, style.styled():
        trial, found = picturing.named_sample(plan_trials(loaded, root), sample)
        encoder = Encoder(variant.recipe, trial.training, Cache(cache, cache_size))
        title = f"{found.name}, as {variant.name} sees it{_mark(synthetic)}"
        ownership.write(out, style.encode(picturing.stages(title, encoder, found)))
    print(f"The picture is {out}")


def compare(
    first: Annotated[str, Argument(metavar="A", help="A file, or a folder of pictures.")],
    second: Annotated[str, Argument(metavar="B", help="Another of the same kind.")],
    config: Annotated[
        Path | None,
        Option("--in", metavar="CONFIG", help="Take A and B as parts of its samples' names."),
    ] = None,
    method: Annotated[
        str | None, Option(help="Any method of subspaces.", show_default="the plainest")
    ] = None,
    kind: options.KindOfSample = None,
    out: Png = None,
    data: options.Data = options.DATA,
    overrides: options.Overrides = None,
    synthetic: options.Synthetic = False,
    device: options.Device = None,
) -> None:
    """Draw the principal angles between two samples, and their canonical vectors."""
    from graslab.compute.study import plan_trials
    from graslab.report import geometry_figures, style
    from graslab.workflows import comparing, initialising, picturing, running

    out = out or PICTURES / "compared.png"
    options.check_png(out, "--out")
    stated = overrides or []
    if config:
        loaded = initialising.single_method(config, method, stated, options.kind_of(kind))
        with running.data_root([loaded], data, synthetic) as root:
            pair = comparing.in_study(plan_trials(loaded, root), [first, second])
            found = picturing.comparisons(pair.encoder, pair.samples, pair.method)
    else:
        paths = [Path(first), Path(second)]
        pair = comparing.at_paths(paths, method, options.kind_of(kind), stated)
        found = picturing.comparisons(pair.encoder, pair.samples, pair.method)

    names = _short(pair.samples[0].name), _short(pair.samples[1].name)
    title = f"{names[0]} against {names[1]}, by {pair.method}{_mark(synthetic and bool(config))}"
    with style.styled():
        figure = geometry_figures.comparisons(title, names, found[:SHOWN_FACTORS])
        ownership.write(out, style.encode(figure))
    rows = []
    for one in found:
        smallest = " ".join(f"{angle:.1f}" for angle in one.degrees[:LISTED_ANGLES])
        rows.append([one.name, str(len(one.degrees)), smallest, f"{one.degrees[-1]:.1f}"])
    header = ["subspace", "angles", "the smallest, in degrees", "the largest"]
    terminal.show([Printout(title, header, rows)])
    print(f"The picture is {out}")


def _short(name: str) -> str:
    """Keep the last two parts of a sample's path, which are usually its class and its own name."""
    return "/".join(Path(name).parts[-2:])


def _mark(is_synthetic: bool) -> str:
    return " (synthetic data)" if is_synthetic else ""
