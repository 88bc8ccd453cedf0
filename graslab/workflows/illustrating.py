"""Drawing the dissertation's illustrations, from generated samples or from real ones."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.figure import Figure

from graslab.arrays import spread_over
from graslab.compute.study import plan_trials
from graslab.datasets.catalogue import survey
from graslab.evaluation.trials import Trial
from graslab.geometry import ordered_basis
from graslab.imaging import montage
from graslab.methods import Recipe
from graslab.methods.encoder import Encoder
from graslab.report import figures, geometry_figures, illustrations, style
from graslab.report.claims import catalogue, shipped_config
from graslab.report.geometry_figures import Row
from graslab.report.tables import ILLUSTRATIONS
from graslab.results.record import SYNTHETIC
from graslab.steps import Relight, Tangents, as_columns
from graslab.steps.factors import by_name
from graslab.workflows import picturing
from graslab.workflows.running import data_root

SHOWN_FACES = 6


def draw(number: str, data: Path | None, folder: Path, titles: bool = True) -> list[Path]:
    """Write a figure as PNG and PDF, from the real samples under `data` if that is given.

    The returned list holds the PNG's path, or is empty if an existing file was kept in its place.
    """
    with style.styled():
        drawn = figure(number, data)
        if not titles:
            style.untitle(drawn, [] if data else [SYNTHETIC])
        stem = folder / f"figure-{number}{'-samples' if data else ''}"
        _, kept = figures.save(drawn, stem)
    figures.name_kept(kept)
    png = Path(f"{stem}.png")
    return [] if png in kept else [png]


def figure(number: str, data: Path | None = None) -> Figure:
    """Draw the figure of Lui's dissertation that has this number, within `style.styled()`."""
    configs, drawing = FIGURES[number]
    at_hand = [c for c in configs if data and survey(_data_set(c), data).state != "missing"]
    config = shipped_config((at_hand or configs)[0])
    mark = catalogue().data_sets[config.protocol.dataset] if data else SYNTHETIC
    with data_root([config], data or Path(), synthetic=data is None) as root:
        trial = plan_trials(config, root).trials[0]
        return drawing(f"{ILLUSTRATIONS[number]} ({mark})", config.variants[0].recipe, trial)


def of_chapters() -> dict[str, Figure]:
    """Draw the one figure that explains each chapter, from generated samples."""
    return {number[0]: figure(number) for number in ("4.3", "5.4", "6.1")}


def _data_set(config: str) -> str:
    return shipped_config(config).protocol.dataset


def _relighting(title: str, recipe: Recipe, trial: Trial) -> Figure:
    """Draw Figure 4.2: a probe's face, the mean basis images and the relit faces."""
    encoder = Encoder(recipe, trial.training)
    (images,) = next(encoder.arrays(trial.probes[:1])).values()
    novel, relit = images[0], images[1:]
    means = encoder.learnt[0]["basis_mean"].T.reshape(relit.shape)
    return illustrations.relighting(title, novel, means, relit)


def _gabor_chips(title: str, recipe: Recipe, trial: Trial) -> Figure:
    """Draw Figure 5.5: the chips of a few gallery faces, before and after Gabor filtering."""
    encoder = Encoder(recipe)
    tangents = cast(Tangents, recipe.embed)
    samples = [trial.gallery[k] for k in spread_over(len(trial.gallery), SHOWN_FACES)]
    faces = [tangents.embed(*arrays.values()) for arrays in encoder.arrays(samples)]
    chips = np.concatenate([tangents.chips(by_name(face), k=0) for face in faces])
    return illustrations.gabor_chips(title, chips, tangents.filtered(chips) * tangents.mask)


def _csq_algorithm(title: str, recipe: Recipe, trial: Trial) -> Figure:
    """Draw Figure 4.3: how CSQ relights and compares a probe and a gallery image of one person."""
    encoder = Encoder(recipe, trial.training)
    probe = trial.probes[0]
    match = [s for s in trial.gallery if s.label == probe.label and s.name != probe.name][-1]
    (z,), (known,) = (arrays.values() for arrays in encoder.arrays([probe, match]))
    names = cast(Relight, recipe.features[0]).image_names(encoder.learnt[0])
    y = ordered_basis(as_columns(known[1:]))
    outside = as_columns(z[1:]) - y @ (y.T @ as_columns(z[1:]))
    shape = z[1:].shape
    means = encoder.learnt[0]["basis_mean"].T.reshape(shape)
    rows = [
        Row("Training: the selected lights, and the mean face under each", means, names[1:]),
        Row("Test: relight the probe, which gives the set Z", z, names),
        Row("Relight the gallery image", known, names),
        Row("Orthonormalise those in order: a point Y of the Stiefel manifold", y.T.reshape(shape)),
        Row("The part of Z outside Y's span, which CSQ (4.36) measures", outside.T.reshape(shape)),
    ]
    return geometry_figures.rows(title, rows)


def _stages(title: str, recipe: Recipe, trial: Trial) -> Figure:
    jumping_jacks = (sample for sample in trial.gallery if sample.label == "jack")
    return picturing.stages(title, Encoder(recipe), next(jumping_jacks, trial.gallery[0]))


def _feature_numbers(title: str, recipe: Recipe, trial: Trial) -> Figure:
    """Draw Figure 5.9: a face with its regions outlined and numbered, as the key to Figure 5.8.

    Lui's dissertation does not give the order of the regions, so this one is ours.
    """
    tangents = cast(Tangents, recipe.embed)
    (padded,) = next(Encoder(recipe).arrays(trial.gallery[:1])).values()
    (chip,) = tangents.chips(by_name(tangents.embed(padded)), k=0)
    key = montage.numbered(chip, tangents.region_numbers)
    name = "Feature 0 is the whole face. The regions follow in reading order, which is our choice."
    return geometry_figures.rows(title, [Row(name, key[None])])


FACES = ["feret_fc", "yaleb_rivals"]  # MUCT's faces may not be shown
# For each figure, the configs that can supply its samples, in order of preference, and its drawing.
FIGURES: dict[str, tuple[list[str], Callable[[str, Recipe, Trial], Figure]]] = {
    "4.2": (["yaleb_protocol3"], _relighting),
    "4.3": (["yaleb_protocol3"], _csq_algorithm),
    "5.4": (FACES, _stages),
    "5.5": (FACES, _gabor_chips),
    "5.9": (FACES, _feature_numbers),
    "6.1": (["weizmann"], _stages),
}
