"""The commands `fit` and `remove`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.filesize import decimal
from typer import Argument, Option

from graslab.cli import options, terminal
from graslab.errors import UserError
from graslab.limits import CACHE_GB

if TYPE_CHECKING:
    from graslab.methods import Model


def fit(
    gallery: Annotated[Path, Argument(help="A folder, a manifest, a file of samples or a config.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="The model file to write.")] = None,
    add_to: Annotated[
        Path | None, Option(metavar="FILE", help="Enrol these samples in a model that exists.")
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Overwrite a model, even if samples of it would be lost.")
    ] = False,
    method: options.MethodName = None,
    kind: options.KindOfSample = None,
    data: options.Data = options.DATA,
    overrides: options.Overrides = None,
    jobs: options.Jobs = None,
    device: options.Device = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Fit a method to a gallery, and save it as one file that 'identify' can use anywhere."""
    from graslab.methods.model_files import check_writable
    from graslab.workflows import fitting, initialising

    if not (target := out or add_to):
        raise UserError("Name the model's file with --out; or one to enrol in, with --add-to.")
    check_writable(target)
    with terminal.engine(cache, cache_size, jobs) as engine:
        if add_to:
            if method or kind:
                raise UserError(f"--method and --kind cannot be changed when adding to {add_to}.")
            with fitting.changing(add_to, target, replace) as model:
                fitting.add(model, gallery, overrides or [], engine)
        else:
            config = initialising.single_method(
                gallery, method, overrides or [], options.kind_of(kind)
            )
            model = fitting.fit(config, data, engine, None if replace else target)
            model.save(target, replace)
    _print_contents(model, target)


def remove(
    model_file: Annotated[Path, Argument(metavar="MODEL", help="A model from 'fit'.")],
    classes: Annotated[list[str], Argument(metavar="CLASS", help="The labels to forget.")],
) -> None:
    """Take classes out of a model, with all that it holds of their samples."""
    from graslab.workflows import fitting

    with fitting.changing(model_file, model_file) as model:
        model.remove(*classes)
    _print_contents(model, model_file)


def _print_contents(model: "Model", file: Path) -> None:
    size = decimal(file.stat().st_size)
    print(terminal.printable(f"Wrote {file} ({size}): {model.contents}."))
    has_points = model.fitted.gallery.samples[0].point
    held = "data derived from the samples" if has_points else "the samples themselves"
    print(f"The file holds the samples' names, and {held}. Share it only as you would the data.")
