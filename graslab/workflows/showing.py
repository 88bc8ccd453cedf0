"""Drawing samples as a method sees them: crops, features and the worst mistakes.

These pictures show real samples, so a report includes them only on request.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from graslab.arrays import Array, spread_over
from graslab.compute.cache import Cache
from graslab.errors import UserError
from graslab.imaging import montage
from graslab.inputs.samples import Sample
from graslab.methods.encoder import Encoder
from graslab.methods.members import members_of
from graslab.steps.abilities import Crops, Draws
from graslab.steps.factors import Factor

if TYPE_CHECKING:  # workers draw too, and need not load pandas for it
    from graslab.compute.study import Study
    from graslab.results.outcomes import Outcome

SHEET_SAMPLES, SHEET_FRAMES, SHEET_WIDTH = 60, 8, 1600
SHEET_SIDE, SHOWN_SIDE, SERIES_SIDE, SHOWN_IMAGES = 60, 120, 600, 10
WHOLE_STACK = 25  # images, up to which all are shown
LEAST_SIDE = 3  # of an array that is worth drawing as a picture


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


def picture(study: "Study", name: str | None, cache: Cache) -> bytes:
    """Draw one sample at each stage of the study's first method, and return the PNG.

    The sample is the one called `name`, or else the first whose name contains it. By default it is
    the first probe.
    """
    text = (name or "").replace("\\", "/")
    found = []
    for trial in study.trials:
        for sample in (*trial.probes, *trial.gallery):
            if text in sample.name or text.endswith(f"/{sample.name}"):
                found.append((trial, sample))
    if not found:
        example = study.trials[0].probes[0].name
        raise UserError(
            f"{study.config.name} has no sample named '{name}'. Names look like {example}."
        )
    trial, sample = max(found, key=lambda pair: pair[1].name == text)
    recipe = study.config.variants[0].recipe
    if recipe.takes_apart(sample.kind):  # its first member stands for it
        sample = members_of(sample, recipe.read.colour)[0]
    encoder = Encoder(recipe, trial.training, cache)
    (arrays,) = encoder.arrays([sample], features=0)
    panels = {f"as read {key}": _grey(a, recipe.read.colour) for key, a in arrays.items()}
    if recipe.features:
        (arrays,) = encoder.arrays([sample])
        panels |= {f"features {key}": array for key, array in arrays.items() if not key.mirrored}
    if isinstance(recipe.embed, Draws):
        panels |= recipe.embed.pictures(next(iter(arrays.values())))
    side = SERIES_SIDE if sample.kind == "series" else SHOWN_SIDE
    if sample.kind == "series":  # a row for each channel
        panels = {title: (a - a.min()).T.repeat(LEAST_SIDE, axis=0) for title, a in panels.items()}
    strips = []
    for title, array in panels.items():
        if array.ndim > 1 and min(array.shape[-2:]) >= LEAST_SIDE:
            strip = montage.strip(_images(array), side)
            strips.append(montage.titled(f"{sample.name}: {title.strip()}", strip))
    if not strips:
        raise UserError(f"{sample.name} has too few values to draw.")
    return montage.png(strips, columns=1)


def _sheet(encoder: Encoder, view: Factor, samples: list[Sample]) -> bytes:
    """Draw one page of a contact sheet, with a titled strip of crops for each sample, as a PNG."""
    strips = []
    for sample, arrays in zip(samples, encoder.arrays(samples, features=0), strict=True):
        array = _grey(arrays[view], encoder.recipe.read.colour)
        images = _spread(array.reshape(-1, *array.shape[-2:]), SHEET_FRAMES)
        side, letters = (SHEET_SIDE, 60) if len(images) > 1 else (SHOWN_SIDE, 16)
        strips.append(montage.titled(sample.name[-letters:], montage.strip(images, side)))
    return montage.png(strips, columns=max(1, SHEET_WIDTH // max(s.shape[1] for s in strips)))


def _grey(array: Array, is_colour: bool) -> Array:
    return array.mean(axis=-1) if is_colour and array.ndim > 2 else array


def _images(array: Array) -> Array:
    """Pick the images to show of an array, as a stack.

    A field over time gives its first component, and a long stack gives evenly spaced images.
    """
    stack = (array[:, 0] if array.ndim == 4 else array).reshape(-1, *array.shape[-2:])
    return stack if len(stack) <= WHOLE_STACK else _spread(stack, SHOWN_IMAGES)


def _spread(images: Array, most: int) -> Array:
    return images[spread_over(len(images), most)]
