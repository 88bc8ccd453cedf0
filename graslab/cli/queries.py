"""The commands `identify` and `explain`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
    min_probability: Annotated[
        float,
        Option(min=0, max=1, metavar="P", help="Answer 'unsure' below this, such as 0.8."),
    ] = 0,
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
    from graslab.workflows import identifying

    if (window or draw or truth) and not timeline:
        raise UserError("--window, --truth and --draw can only be used with --timeline.")
    if draw:
        options.check_png(draw, "--draw")
    if timeline and min_probability:
        raise UserError("--min-probability cannot be used with --timeline.")
    model, columns = _model(gallery, method, kind, data, overrides or [], cache, cache_size, jobs)
    threshold = None if false_accepts is None else model.threshold(false_accepts)
    problems: list[str] = []
    labels: dict[str, str] = {}
    found = samples_of(queries, model.schema, columns, problems, labels)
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
        shown = rows if timeline else identifying.with_unsure(rows, min_probability)
        _print(shown, threshold, title, format)
    if not timeline and (
        score := identifying.accuracy(rows, labels, model.classes, min_probability)
    ):
        terminal.say(score)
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


def explain(
    gallery: Annotated[
        Path, Argument(metavar="MODEL", help="A model from 'fit', or anything that 'fit' takes.")
    ],
    query: Annotated[Path, Argument(metavar="SAMPLE", help="One sample.")],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="The PNG to write.", show_default="in results/report"),
    ] = None,
    originals: Annotated[
        Path | None,
        Option(
            metavar="FOLDER",
            help="The gallery's folder, to show the matches as they are.",
            show_default="the model's thumbnails",
        ),
    ] = None,
    method: options.MethodName = None,
    kind: options.KindOfSample = None,
    data: options.Data = options.DATA,
    overrides: options.Overrides = None,
    jobs: options.Jobs = None,
    device: options.Device = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Draw why a sample gets its class: what spoke for it, and the nearest gallery samples."""
    from graslab.methods import explaining
    from graslab.report import explanation_figure, style
    from graslab.report.printout import Printout

    out = out or options.RESULTS / "report" / "explained.png"
    options.check_png(out, "--out")
    model, columns = _model(gallery, method, kind, data, overrides or [], cache, cache_size, jobs)
    sample = model.one_query(query, columns)
    found = explaining.explain(model.fitted, sample)
    if originals is None and gallery.is_dir():
        originals = gallery
    with style.styled():
        figure = explanation_figure.figure(found, sample, model.fitted.gallery, originals)
        ownership.write(out, style.encode(figure))
    rows = [[match.label, match.name, f"{match.distance:.4g}"] for match in found.matches]
    title = f"{sample.name} is {found.label}, with a probability of {found.probability:.2f}"
    notes = [found.remark] if found.remark else []
    terminal.show([Printout(title, ["class", "nearest gallery samples", "distance"], rows, notes)])
    print(f"The picture is {out}")


def _model(
    gallery: Path,
    method: str | None,
    kind: options.Kind | None,
    data: Path,
    overrides: list[str],
    cache: Path | None,
    cache_size: float,
    jobs: int | None,
) -> "tuple[Model, Columns | None]":
    """Load a saved model, or else fit one to the labelled data at the path `gallery`.

    A loaded model comes with any column roles that `--set columns...` gives for the queries.
    """
    from graslab.methods import saving
    from graslab.methods.model import load

    if not saving.is_model(gallery):
        from graslab.workflows import fitting, initialising

        config = initialising.single_method(gallery, method, overrides, options.kind_of(kind))
        with terminal.engine(cache, cache_size, jobs) as engine:
            return fitting.fit(config, data, engine), None
    columns, overrides = _columns_in(overrides)
    if method or kind or overrides:
        raise UserError(f"{gallery} is fitted already. Give --method, --kind and --set to 'fit'.")
    model = load(gallery)
    if sentence := model.schema.options.described():
        terminal.say(sentence.replace("Read", "The gallery was read", 1))
    return model, columns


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
