"""The pictures of samples that a run stores: their crops, and the worst mistakes.

These pictures show real samples, so a report includes them only on request.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from graslab.arrays import Array, spread_over
from graslab.compute.cache import Cache
from graslab.imaging import montage
from graslab.imaging.shapes import is_rgb
from graslab.inputs.samples import Sample
from graslab.methods.encoder import Encoder
from graslab.steps.abilities import Crops
from graslab.steps.factors import Factor

if TYPE_CHECKING:  # workers draw too, and need not load pandas for it
    from graslab.compute.study import Study
    from graslab.results.outcomes import Outcome

SHEET_SAMPLES, SHEET_FRAMES, SHEET_WIDTH = 60, 8, 1600
SHEET_SIDE, SHOWN_SIDE = 60, 120


def contact_sheets(
    study: "Study", outcomes: Sequence["Outcome"], cache: Cache
) -> dict[str, Callable[[], bytes]]:
    """Make the tasks that draw contact sheets of every sample's crop, keyed by file name.

    Only the crops of a method's selected representations are drawn, or all if none was selected.
    """
    samples = list(_samples_by_name(study).values())
    work: dict[str, Callable[[], bytes]] = {}
    for outcome in reversed(outcomes):  # of two readers with one name, the first is drawn
        reader = outcome.variant.recipe.read
        if not isinstance(reader, Crops):
            continue
        title = reader.crops_name(study.design.kind)
        if not title:
            continue
        encoder = Encoder(outcome.variant.recipe, cache=cache)
        views = list(next(encoder.arrays(samples[:1], features=0)))
        selected = [view for view in views if view.description in outcome.representations]
        for view in selected or views:
            for page, start in enumerate(range(0, len(samples), SHEET_SAMPLES), 1):
                file = f"crops/{view.description or view.name or title}_{page}.png"
                work[file] = partial(_sheet, encoder, view, samples[start : start + SHEET_SAMPLES])
    return work


def mistakes_sheet(study: "Study", outcome: "Outcome") -> dict[str, Callable[[], bytes]]:
    """Make a task that draws the worst mistakes beside their matches, keyed by file name.

    There is no task unless the data is the user's own and the method made mistakes.
    """
    from graslab.results.writing import MISTAKES, worst_mistakes

    if not study.config.is_own:
        return {}
    worst = worst_mistakes(outcome.predictions)
    if worst.empty:
        return {}
    by_name = _samples_by_name(study)
    pairs = [(by_name[row.probe], by_name[row.match]) for row in worst.itertuples()]
    return {MISTAKES: partial(_mistakes_png, pairs, outcome.variant.name)}


def _samples_by_name(study: "Study") -> dict[str, Sample]:
    by_name = {}
    for trial in study.trials:
        for sample in (*trial.gallery, *trial.probes):
            by_name[sample.name] = sample
    return by_name


def _mistakes_png(pairs: list[tuple[Sample, Sample]], method: str) -> bytes:
    from graslab.report import sample_figures, style

    with style.styled():
        return style.encode(sample_figures.mistakes(pairs, f"The worst mistakes of {method}"))


def _sheet(encoder: Encoder, view: Factor, samples: list[Sample]) -> bytes:
    """Draw one page of a contact sheet, with a titled strip of crops for each sample, as a PNG."""
    strips = []
    for sample, arrays in zip(samples, encoder.arrays(samples, features=0), strict=True):
        array = grey(arrays[view], encoder.recipe.read.colour)
        images = _spread(array.reshape(-1, *array.shape[-2:]), SHEET_FRAMES)
        side, letters = (SHEET_SIDE, 60) if len(images) > 1 else (SHOWN_SIDE, 16)
        strips.append(montage.titled(sample.name[-letters:], montage.strip(images, side)))
    return montage.png(strips, columns=max(1, SHEET_WIDTH // max(s.shape[1] for s in strips)))


def grey(array: Array, is_colour: bool) -> Array:
    return array.mean(axis=-1) if is_colour and is_rgb(array) else array


def _spread(images: Array, most: int) -> Array:
    return images[spread_over(len(images), most)]
