"""Drawing the dissertation's Figures 4.2 and 5.5, from generated faces or from real samples."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.figure import Figure

from graslab.arrays import spread_over
from graslab.compute.study import prepare
from graslab.datasets.catalogue import survey
from graslab.evaluation.trials import Trial
from graslab.methods import Recipe
from graslab.methods.encoder import Encoder
from graslab.report import figures, illustrations, style
from graslab.report.claims import catalogue, shipped_config
from graslab.report.tables import ILLUSTRATIONS
from graslab.results.record import SYNTHETIC
from graslab.steps.embed.tangents import Tangents
from graslab.steps.factors import by_name
from graslab.workflows.running import data_root

SHOWN_FACES = 6


def draw(number: str, data: Path | None, folder: Path, titles: bool = True) -> list[Path]:
    """Write a figure as PNG and PDF, from the real samples under `data` if that is given.

    The returned list holds the PNG's path, or is empty if an existing file was kept in its place.
    """
    configs, drawing = FIGURES[number]
    at_hand = [c for c in configs if data and survey(_data_set(c), data).state != "missing"]
    config = shipped_config((at_hand or configs)[0])
    mark = catalogue().data_sets[config.protocol.dataset] if data else SYNTHETIC
    with data_root([config], data or Path(), synthetic=data is None) as root, style.styled():
        trial = prepare(config, root).trials[0]
        title = f"{ILLUSTRATIONS[number]} ({mark})"
        figure = drawing(title, config.variants[0].recipe, trial)
        if not titles:
            style.untitle(figure, [] if data else [SYNTHETIC])
        stem = folder / f"figure-{number}{'-samples' if data else ''}"
        _, kept = figures.save(figure, stem)
    figures.name_kept(kept)
    png = Path(f"{stem}.png")
    return [] if png in kept else [png]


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


# For each figure, the configs that can supply its faces, in order of preference, and its drawing.
FIGURES: dict[str, tuple[list[str], Callable[[str, Recipe, Trial], Figure]]] = {
    "4.2": (["yaleb_protocol3"], _relighting),
    "5.5": (["feret_fc", "yaleb_rivals"], _gabor_chips),  # MUCT's faces may not be shown
}
