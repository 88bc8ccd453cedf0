"""The commands `fit`, `remove` and `identify`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich.filesize import decimal
from typer import Argument, Option

from graslab import ownership
from graslab.cli import options, terminal
from graslab.errors import UserError, listing
from graslab.limits import CACHE_GB

if TYPE_CHECKING:
    from graslab.inputs.reader_options import Columns
    from graslab.inputs.samples import Sample
    from graslab.methods import Model

UNTOLD = "The share of known samples that pass is not known, as no class has two independent ones."
FEW_FILES = 16  # for no more queries than this, loading the engine costs more than it saves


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


def identify(
    gallery: Annotated[Path, Argument(help="A model from 'fit', or anything that 'fit' takes.")],
    queries: Annotated[
        list[Path],
        Argument(metavar="QUERY", help="Samples; or folders, lists or files of them."),
    ],
    method: options.MethodName = None,
    kind: options.KindOfSample = None,
    top: Annotated[
        int, Option(min=1, metavar="K", help="How many classes to list for a query.")
    ] = 5,
    false_accepts: Annotated[
        float | None,
        Option(
            metavar="PERCENT",
            help="Reject queries of unknown classes, and accept at most this share of them.",
        ),
    ] = None,
    timeline: Annotated[
        bool, Option("--timeline", help="Label a long video or series, segment by segment.")
    ] = False,
    window: Annotated[
        int | None,
        Option(
            min=2,
            metavar="FRAMES",
            help="The length of the timeline's window.",
            show_default="a gallery sample's",
        ),
    ] = None,
    truth: Annotated[
        Path | None, Option(metavar="FILE", help="Score the timeline against these marked events.")
    ] = None,
    draw: Annotated[Path | None, Option(metavar="PNG", help="Draw the timeline.")] = None,
    format: options.Listing = options.ListFormat.text,
    data: options.Data = options.DATA,
    overrides: options.Overrides = None,
    jobs: options.Jobs = None,
    device: options.Device = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Rank a gallery's classes for unlabelled images, sets, clips or series."""
    from graslab.inputs.queries import queries as samples_of
    from graslab.methods import saving
    from graslab.methods.model import load
    from graslab.workflows import identifying

    if (window or draw or truth) and not timeline:
        raise UserError("--window, --truth and --draw can only be used with --timeline.")
    if draw:
        options.check_png(draw, "--draw")
    columns = None
    if saving.is_model(gallery):
        columns, overrides = _columns_in(overrides or [])
        if method or kind or overrides:
            raise UserError(
                f"{gallery} is fitted already. Give --method, --kind and --set to 'fit'."
            )
        model = load(gallery)
        if sentence := model.schema.options.described():
            terminal.say(sentence.replace("Read", "The gallery was read", 1))
    else:
        from graslab.workflows import fitting, initialising

        config = initialising.single_method(gallery, method, overrides or [], options.kind_of(kind))
        with terminal.engine(cache, cache_size, jobs) as engine:
            model = fitting.fit(config, data, engine)
    threshold = None if false_accepts is None else model.threshold(false_accepts)
    problems: list[str] = []
    found = samples_of(queries, model.schema, columns, problems)
    samples = list({sample.name: sample for sample in found}.values())

    segments = _timelines(model, samples, window, draw, jobs, problems) if timeline else []
    rows: Sequence[Any] = segments
    if not timeline and sum(len(sample.sources) for sample in samples) > FEW_FILES:
        with terminal.engine(cache, cache_size, jobs) as engine:
            rows = identifying.identify(model, samples, top, problems, engine.embed)
    elif not timeline:
        rows = identifying.identify(model, samples, top, problems)
    if rows:
        title = f"{'Segments' if timeline else 'The nearest classes'} by {model.method}"
        _print(rows, threshold, title, format)
    if segments and truth:
        scores = identifying.scored(model, samples, segments, truth)
        terminal.show([scores], to_errors=format is options.ListFormat.csv)
    if rows and false_accepts and (open_set := model.fitted.open_set):
        bound = open_set.upper_bound(false_accepts)
        known = model.known_accepted(false_accepts)
        of_known = UNTOLD if known is None else f"Of known samples, about {known:.0f}% pass."
        terminal.say(
            f"Of impostors who are like the gallery's {len(model.classes)} classes, at most "
            f"{false_accepts:g}% pass on average; with 95% confidence, at most {bound:.3g}%. "
            + of_known
        )
    if problems:
        raise listing("These queries could not be answered:", problems)


def _columns_in(overrides: list[str]) -> "tuple[Columns | None, list[str]]":
    """Split overrides into those under `columns`, which describe the queries, and the others."""
    own = [text for text in overrides if text.startswith("columns")]
    if not own:
        return None, overrides
    from graslab.config.loading import reader_options_in

    return reader_options_in(own)[0].columns, [text for text in overrides if text not in own]


def _timelines(
    model: "Model",
    samples: Sequence["Sample"],
    window: int | None,
    draw: Path | None,
    jobs: int | None,
    problems: list[str],
) -> list[Any]:
    from graslab.compute import workers
    from graslab.methods import timelines

    if model.schema.kind not in ("clip", "series"):
        raise UserError("--timeline needs a gallery of clips or series.")
    segments = []
    with closing(terminal.Bars()) as bars, workers.start(jobs, None) as started:

        def run(tasks: list[Any]) -> Iterator[tuple[int, Any]]:
            advance = bars.phase("Matching", len(tasks))
            for outcome in started.run(tasks):
                advance(1)
                yield outcome

        for sample in samples:
            try:
                segments += timelines.segments(model.fitted, sample, window, run)
            except UserError as error:
                problems.append(str(error))
    if draw and segments:
        from graslab.report import sample_figures, style

        with style.styled():
            figure = sample_figures.timelines(segments, f"Segments by {model.method}")
            ownership.write(draw, style.encode(figure), "--draw")
        terminal.say(f"Drew {draw}")
    return segments


def _print(
    rows: Sequence[Any], threshold: float | None, title: str, format: options.ListFormat
) -> None:
    import numpy as np

    from graslab.core.open_set import accepted
    from graslab.report.printout import Printout
    from graslab.results.csv_text import rows_text

    header, notes = list(rows[0]._fields), []
    distances = np.array([row.distance for row in rows])
    rows = [row._replace(distance=round(row.distance, 6)) for row in rows]
    if threshold is not None:
        header.append("known")
        answers = zip(rows, accepted(distances, threshold), strict=True)
        rows = [(*row, "yes" if is_known else "no") for row, is_known in answers]
        notes.append(f"A query counts as known if its distance is below {threshold:.6g}.")
    if format is options.ListFormat.csv:
        print(rows_text([header, *rows]), end="")
    else:
        terminal.show([Printout(title, header, [list(map(str, row)) for row in rows], notes)])
