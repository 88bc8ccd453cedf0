"""fit and identify."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from graslab import ownership
from graslab.cli import options, terminal
from graslab.errors import UserError
from graslab.limits import CACHE_GB

if TYPE_CHECKING:
    from graslab.datasets.samples import Sample
    from graslab.datasets.schema import Columns
    from graslab.methods import Model

FEW_FILES = 16  # for no more queries than this, starting workers costs more than it saves


def fit(
    gallery: Annotated[Path, Argument(help="A folder, a manifest, a file of samples or a config.")],
    out: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    method: options.MethodName = None,
    kind: options.KindOfSample = None,
    data: options.Data = options.DATA,
    overrides: options.Overrides = None,
    jobs: options.Jobs = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Fit a method to a gallery, and save it as one file that 'identify' can use anywhere."""
    from graslab.datasets.samples import plural
    from graslab.workflows import galleries, starting

    ownership.check_free(out, kind="model")
    config = starting.single_method(gallery, method, overrides or [], options.kind_of(kind))
    with terminal.engine(cache, cache_size, jobs) as engine:
        model = galleries.fit(config, data, engine)
        model.save(out, "--out")
    contents = f"{len(model.names)} {plural(model.form.kind)} in {len(model.classes)} classes"
    size = f"{out.stat().st_size / 1e6:,.1f} MB"
    print(terminal.printable(f"Wrote {out} ({size}): {model.method} on {contents}."))
    print("It holds their names, and data derived from the samples. Share it as you would them.")


def identify(
    gallery: Annotated[Path, Argument(help="A model from 'fit', or anything that 'fit' takes.")],
    queries: Annotated[
        list[Path],
        Argument(metavar="QUERY...", help="Samples; or folders, lists or files of them."),
    ],
    method: options.MethodName = None,
    kind: options.KindOfSample = None,
    top: Annotated[int, Option(min=1, help="How many classes to list for each.")] = 5,
    false_accepts: Annotated[
        float | None,
        Option(metavar="PERCENT", help="Say who is known, letting in this share of strangers."),
    ] = None,
    timeline: Annotated[
        bool, Option("--timeline", help="Label a long video or series, segment by segment.")
    ] = False,
    window: Annotated[
        int | None,
        Option(min=2, help="The timeline's window, in frames.", show_default="a gallery sample's"),
    ] = None,
    draw: Annotated[Path | None, Option(metavar="PNG", help="Draw the timeline.")] = None,
    format: options.Listing = options.ListFormat.text,
    data: options.Data = options.DATA,
    overrides: options.Overrides = None,
    jobs: options.Jobs = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Rank a gallery's classes for unlabelled images, sets, clips or series."""
    from graslab.datasets.queries import queries as samples_of
    from graslab.methods import saving
    from graslab.methods.model import load
    from graslab.workflows import identifying

    if (window or draw) and not timeline:
        raise UserError("--window and --draw go with --timeline.")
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
        if sentence := model.form.reading.described():
            terminal.say(sentence.replace("Read", "The gallery was read", 1))
    else:
        from graslab.workflows import galleries, starting

        config = starting.single_method(gallery, method, overrides or [], options.kind_of(kind))
        with terminal.engine(cache, cache_size, jobs) as engine:
            model = galleries.fit(config, data, engine, with_lengths=timeline)
    threshold = None if false_accepts is None else model.threshold(false_accepts)
    samples = list(
        {
            sample.name: sample for sample in samples_of(queries, model.form, columns=columns)
        }.values()
    )

    rows: Sequence[Any]
    if timeline:
        rows = _timelines(model, samples, window, draw)
    else:
        if sum(len(sample.sources) for sample in samples) > FEW_FILES:
            with terminal.engine(cache, cache_size, jobs) as engine:
                engine.prepare(model, samples)
        rows = identifying.identify(model, samples, top)
    title = f"{'Segments' if timeline else 'The nearest classes'} by {model.method}"
    _print(rows, threshold, title, format)


def _columns_in(overrides: list[str]) -> "tuple[Columns | None, list[str]]":
    """With a fitted model, the overrides under `columns` describe the queries."""
    own = [text for text in overrides if text.startswith("columns")]
    if not own:
        return None, overrides
    from graslab.config.loading import reading_in

    return reading_in(own)[0].columns, [text for text in overrides if text not in own]


def _timelines(
    model: "Model", samples: Sequence["Sample"], window: int | None, draw: Path | None
) -> list[Any]:
    from graslab.workflows.timelines import timeline

    with closing(terminal.Bars()) as bars:
        segments = [
            part for sample in samples for part in timeline(model, sample, window, bars.phase)
        ]
    if draw:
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

    from graslab.methods.open_set import accepted
    from graslab.report.printout import Printout
    from graslab.results.csv_text import rows_text

    header, notes = list(rows[0]._fields), []
    distances = np.array([row.distance for row in rows])
    rows = [row._replace(distance=round(row.distance, 6)) for row in rows]
    if threshold is not None:
        header.append("known")
        answers = zip(rows, accepted(distances, threshold), strict=True)
        rows = [(*row, "yes" if is_known else "no") for row, is_known in answers]
        notes.append(f"Known means a distance below {threshold:.6g}.")
    if format is options.ListFormat.csv:
        print(rows_text([header, *rows]), end="")
    else:
        terminal.show([Printout(title, header, [list(map(str, row)) for row in rows], notes)])
